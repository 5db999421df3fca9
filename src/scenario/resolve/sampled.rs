//! A phase's `samples`, and the keys that must agree with what its file holds.

use super::model::Models;
use crate::scenario::dist::Drawn;
use crate::scenario::file::PhaseTable;
use crate::scenario::linked::Files;
use crate::scenario::path::{Fault, Path};
use crate::scenario::samples::AS_LOGGED;
use crate::scenario::spec::Resampled;
use std::sync::Arc;

pub(super) fn work(
    table: &PhaseTable,
    files: &mut dyn Files,
    here: &Path,
) -> Result<Option<Resampled>, Fault> {
    let Some(path) = &table.samples else {
        here.forbid("sample_uncertainty", table.sample_uncertainty.is_some(), "needs `samples`")?;
        here.forbid("random_pilot", table.random_pilot.is_some(), "needs `samples`")?;
        here.forbid("sample_scale", table.sample_scale.is_some(), "needs `samples`")?;
        return Ok(None);
    };
    here.forbid("usage", table.usage.is_some(), "cannot stand beside `samples`, which replaces it")?;
    here.forbid("agent", table.agent.is_some(), "cannot stand beside `samples`, which replaces it")?;
    let samples = files.samples(path).map_err(|why| here.join("samples").fault(why))?;
    here.forbid(
        "duration",
        table.duration.is_some() && samples.has_turns(),
        "cannot stand beside samples of several requests, which set a worker's time",
    )?;
    here.forbid(
        "shared_prefix",
        table.shared_prefix.is_some_and(|tokens| tokens.0 > 0) && samples.states_cache(),
        &format!(
            "would change nothing, as {path} says what each request found in the cache; remove its cache columns to simulate that instead"
        ),
    )?;
    if samples.has_bare_costs() {
        let why = format!("{path} has rows with a cost and no tokens, which no model can price");
        here.forbid("model", table.model != AS_LOGGED, &format!("{why}: write model = \"{AS_LOGGED}\""))?;
        here.forbid("fallback", !table.fallback.as_slice().is_empty(), &why)?;
        here.forbid("escalate", table.escalate.is_some(), &why)?;
        here.forbid(
            "estimate",
            table.estimate.output.is_some(),
            &format!("{why}: leave it out, and set limits.margin instead"),
        )?;
    }
    let scale = table.sample_scale.map(Drawn::value).filter(|&scale| scale != 1.0);
    let samples = scale.map(|scale| Arc::new(samples.scaled(scale))).unwrap_or(samples);
    Ok(Some(Resampled {
        samples,
        uncertain: table.sample_uncertainty.unwrap_or(true),
        random_pilot: table.random_pilot.unwrap_or(false),
        duration: table.duration.as_ref().map(|duration| duration.0.clone()),
    }))
}

/// The first model of a phase's chain and, if that is `as-logged`, those that its rows name.
pub(super) fn first_model(
    table: &PhaseTable,
    work: Option<&Resampled>,
    models: &mut Models,
    here: &Path,
) -> Result<(usize, Vec<usize>), Fault> {
    let at = here.join("model");
    let samples = match work {
        _ if table.model != AS_LOGGED => return Ok((models.index_of(&table.model, at)?, Vec::new())),
        None => return Err(at.fault(format!("`{AS_LOGGED}` needs `samples`"))),
        Some(work) if work.samples.has_unnamed_tokens() => {
            return Err(at.fault("the samples have rows with tokens and no `model`: name one here instead"));
        }
        Some(work) => &work.samples,
    };
    let main = match &samples.models()[samples.main_model()][..] {
        "" => {
            models.allow_bare_costs();
            AS_LOGGED
        }
        name => name,
    };
    let mut index_of = |name: &str| models.index_of(if name.is_empty() { main } else { name }, at.clone());
    Ok((index_of(main)?, samples.models().iter().map(|name| index_of(name)).collect::<Result<_, _>>()?))
}
