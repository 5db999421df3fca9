//! A phase's `samples`, and the keys that must agree with what its file holds.

use super::{Catalogue, model};
use crate::scenario::error::{Fault, Path};
use crate::scenario::file::{ModelTable, PhaseTable};
use crate::scenario::scalar::Price;
use crate::scenario::{AS_LOGGED, Resampled, Samples};
use crate::units::Rate;
use std::sync::Arc;

/// Gives the workers of the file at a path, or says why it cannot.
pub type SamplesAt<'a> = &'a mut dyn FnMut(&str) -> Result<Arc<Samples>, String>;

pub(super) fn work(table: &PhaseTable, at: SamplesAt, here: &Path) -> Result<Option<Resampled>, Fault> {
    let forbid =
        |key: &str, is_there: bool, why: &str| if is_there { Err(here.join(key).fault(why)) } else { Ok(()) };
    let Some(path) = &table.samples else {
        forbid("sample_uncertainty", table.sample_uncertainty.is_some(), "needs `samples`")?;
        return Ok(None);
    };
    forbid("usage", table.usage.is_some(), "cannot stand beside `samples`, which replaces it")?;
    forbid("agent", table.agent.is_some(), "cannot stand beside `samples`, which replaces it")?;
    let samples = at(path).map_err(|why| here.join("samples").fault(why))?;
    forbid(
        "duration",
        table.duration.is_some() && samples.has_turns(),
        "cannot stand beside samples of several requests, which set a worker's time",
    )?;
    forbid(
        "shared_prefix",
        table.shared_prefix.is_some_and(|tokens| tokens.0 > 0) && samples.states_cache(),
        &format!(
            "would change nothing, as {path} says what each request found in the cache; remove its cache columns to simulate that instead"
        ),
    )?;
    if samples.has_bare_costs() {
        let why = format!("{path} has rows with a cost and no tokens, which no model can price");
        forbid("model", table.model != AS_LOGGED, &format!("{why}: write model = \"{AS_LOGGED}\""))?;
        forbid("fallback", !table.fallback.is_empty(), &why)?;
        forbid(
            "estimate",
            table.estimate.output.is_some(),
            &format!("{why}: leave it out, and set limits.margin instead"),
        )?;
    }
    Ok(Some(Resampled {
        samples,
        uncertain: table.sample_uncertainty.unwrap_or(true),
        duration: table.duration.as_ref().map(|duration| duration.0.clone()),
    }))
}

/// The first model of a phase's chain and, if that is `as-logged`, those that its rows name.
pub(super) fn first_model(
    table: &PhaseTable,
    work: Option<&Resampled>,
    models: &mut Catalogue,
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
            // Costs alone need no prices.
            let free = Some(Price(Rate(0)));
            models
                .defined
                .push(model(AS_LOGGED, &ModelTable { input: free, output: free, ..ModelTable::default() })?);
            AS_LOGGED
        }
        name => name,
    };
    let mut index_of = |name: &str| models.index_of(if name.is_empty() { main } else { name }, at.clone());
    Ok((index_of(main)?, samples.models().iter().map(|name| index_of(name)).collect::<Result<_, _>>()?))
}
