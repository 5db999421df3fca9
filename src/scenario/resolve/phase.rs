//! `[[phases]]`, and the checks on how their keys go together.

use super::model::Models;
use super::sampled;
use crate::random::Distribution;
use crate::scenario::dist::{Drawn, UsageDist, or_zero};
use crate::scenario::file::{BatchTable, PhaseTable, SpawnTable};
use crate::scenario::limit;
use crate::scenario::linked::Files;
use crate::scenario::path::{Fault, Path, unknown};
use crate::scenario::scalar::{Steps, cap, steps_or};
use crate::scenario::spec::{
    Agent, Batch, Compaction, Escalation, Estimate, KeptBack, Phase, Spawn, Width, Work,
};
use crate::units::{Nanos, Tokens, Usd, grouped};
use rust_decimal::Decimal;

fn path_of(phase: usize) -> Path {
    Path::of(["phases", &phase.to_string()])
}

pub fn all(
    mut tables: Vec<PhaseTable>,
    models: &mut Models,
    files: &mut dyn Files,
) -> Result<Vec<Phase>, Fault> {
    if !(1..=limit::PHASES).contains(&tables.len()) {
        return Err(Path::of(["phases"]).fault(format!("a scenario needs 1 to {} [[phases]]", limit::PHASES)));
    }
    let names: Vec<String> = tables.iter().map(|table| table.name.clone()).collect();
    let mut spawns = Vec::new();
    for (index, table) in tables.iter_mut().enumerate() {
        let is_taken = table.name.trim().is_empty() || names[..index].contains(&table.name);
        path_of(index).forbid("name", is_taken, "each phase needs a name of its own")?;
        spawns.push(table.spawn.take().map(|table| spawn(table, &names, &path_of(index))).transpose()?);
    }
    let children: Vec<Option<usize>> =
        spawns.iter().map(|spawn| spawn.as_ref().map(|spawn| spawn.phase)).collect();
    let mut phases: Vec<Phase> = Vec::new();
    for (index, (table, spawn)) in tables.into_iter().zip(spawns).enumerate() {
        let here = path_of(index);
        let width = match children.iter().position(|&child| child == Some(index)) {
            Some(parent) => spawned_width(&table, &names[parent], &here)?,
            None => width(&table, &phases, &here)?,
        };
        phases.push(phase(table, width, spawn, models, files, &here)?);
    }
    let roots = (0..phases.len()).filter(|&index| phases[index].width != Width::Spawned);
    let line =
        |root| std::iter::successors(Some(root), |&parent: &usize| children[parent]).take(phases.len());
    let reached: Vec<usize> = roots.flat_map(line).collect();
    match (0..phases.len()).find(|index| !reached.contains(index)) {
        Some(lost) => Err(path_of(lost)
            .fault("never starts: no phase with `workers` spawns it, or spawns a phase that does")),
        None => Ok(phases),
    }
}

fn phase(
    mut table: PhaseTable,
    width: Width,
    spawn: Option<Spawn>,
    models: &mut Models,
    files: &mut dyn Files,
    here: &Path,
) -> Result<Phase, Fault> {
    let fallbacks = table.fallback.as_slice();
    here.forbid(
        "fallback",
        fallbacks.len() > limit::FALLBACKS,
        &format!("takes at most {} models", limit::FALLBACKS),
    )?;
    let sampled = sampled::work(&table, files, here)?;
    let (first, logged_models) = sampled::first_model(&table, sampled.as_ref(), models, here)?;
    let mut chain = vec![first];
    for (index, name) in fallbacks.iter().enumerate() {
        chain.push(models.index_of(name, here.join("fallback").join(&index.to_string()))?);
    }
    let escalate = match table.escalate.take() {
        Some(next) => Some(Escalation {
            share: next.share.0,
            to: models.index_of(&next.to, here.join("escalate").join("to"))?,
        }),
        None => None,
    };
    let samples = sampled.as_ref().map(|work| &work.samples);
    if let Some(samples) = samples {
        logged_models.iter().chain([&first]).for_each(|&model| models.trust_logged_prompts(model, samples));
    }
    let shared_prefix = Tokens(steps_or(table.shared_prefix, 0));
    let repeats_prompts = table.agent.is_some()
        || shared_prefix > Tokens::ZERO
        || samples.is_some_and(|samples| samples.has_turns() || samples.has_cached_tokens());
    let has_given_times = table.duration.is_some() || samples.is_some_and(|samples| samples.has_times());
    let estimate = estimate(&table, here)?;
    let phase = Phase {
        work: match sampled {
            Some(sampled) => Work::Samples(sampled),
            None => work(&mut table, estimate, here)?,
        },
        name: table.name,
        width,
        models: chain,
        logged_models,
        estimate,
        input_per_result: Tokens(steps_or(table.estimate.input_per_result, 0)),
        drift: table.drift.map_or(0.0, Drawn::value),
        failure_rate: or_zero(table.failure_rate),
        retries: steps_or(table.retries, 0) as u16,
        set_aside: table.set_aside.map_or(KeptBack::Nothing, |set_aside| set_aside.0),
        shared_prefix,
        cache: table.cache.unwrap_or(repeats_prompts),
        stagger: table.stagger.unwrap_or(false) && table.batch.is_none(),
        max_output: Tokens(cap(table.max_output)),
        timeout: Nanos(cap(table.timeout)),
        worker_max_usd: Usd(cap(table.worker_max_usd)),
        pipeline: table.pipeline.unwrap_or(false),
        max_turns: cap(table.max_turns),
        escalate,
        batch: table.batch.map(|table| batch(table, &here.join("batch"))).transpose()?,
        spawn,
        has_given_times,
    };
    let has_no_cache = !phase.all_models().any(|model| models.used[model].caches);
    here.forbid(
        "cache",
        table.cache == Some(true) && has_no_cache,
        "needs a model with `cache_read` or `cache_write` prices",
    )?;
    check_combinations(&phase, here)?;
    Ok(phase)
}

fn check_combinations(phase: &Phase, here: &Path) -> Result<(), Fault> {
    let is_agent = matches!(phase.work, Work::Agent(_));
    let (spawns, is_batch) = (phase.spawn.is_some(), phase.batch.is_some());
    let rules = [
        (
            "pipeline",
            phase.pipeline && matches!(phase.width, Width::Workers(_)),
            "needs `fan_in` or `workers_per_result` in place of `workers`",
        ),
        ("spawn", spawns && !is_agent, "needs `agent`, since spawning is a tool call between two turns"),
        ("escalate", spawns && phase.escalate.is_some(), "cannot stand beside `spawn`"),
        (
            "set_aside",
            spawns && phase.set_aside == KeptBack::Needs,
            "cannot be `true` on a phase that spawns, whose needs leave out its children. Give a number of dollars",
        ),
        ("batch", is_batch && is_agent, "cannot stand beside `agent`, whose requests wait on one another"),
        (
            "batch",
            is_batch && phase.work.has_turns(),
            "cannot stand beside samples of several requests a worker",
        ),
        ("batch", is_batch && phase.pipeline, "cannot stand beside `pipeline`, since a batch is sent whole"),
    ];
    rules.into_iter().try_for_each(|(key, is_broken, why)| here.forbid(key, is_broken, why))
}

fn spawn(table: SpawnTable, names: &[String], here: &Path) -> Result<Spawn, Fault> {
    let no_phase = || {
        here.join("spawn").join("phase").fault(unknown(
            "phase",
            &table.phase,
            names.iter().map(String::as_str),
        ))
    };
    Ok(Spawn {
        phase: names.iter().position(|name| *name == table.phase).ok_or_else(no_phase)?,
        count: table.count.0,
        rounds: table.rounds.map_or(Distribution::constant(1.0), |rounds| rounds.0),
        result_tokens: Tokens(steps_or(table.result_tokens, 0)),
    })
}

fn batch(table: BatchTable, here: &Path) -> Result<Batch, Fault> {
    let expiry = Nanos(steps_or(table.expiry, Nanos::seconds(24 * 3600).0));
    here.forbid("expiry", expiry == Nanos::ZERO, "must be above 0")?;
    Ok(Batch {
        turnaround: table.turnaround.0,
        size: cap(table.size).try_into().unwrap_or(u32::MAX),
        expiry,
        discount: table.discount.map_or(Decimal::new(5, 1), |share| share.0.round_dp(6)),
    })
}

fn spawned_width(table: &PhaseTable, parent: &str, here: &Path) -> Result<Width, Fault> {
    let why = format!(
        "cannot be set on a phase that is spawned: `{parent}` calls for its workers, outside the order of phases"
    );
    for (key, is_there) in [
        ("workers", table.workers.is_some()),
        ("fan_in", table.fan_in.is_some()),
        ("workers_per_result", table.workers_per_result.is_some()),
        ("pipeline", table.pipeline == Some(true)),
        ("set_aside", table.set_aside.is_some_and(|set_aside| set_aside.0 != KeptBack::Nothing)),
    ] {
        here.forbid(key, is_there, &why)?;
    }
    Ok(Width::Spawned)
}

fn width(table: &PhaseTable, earlier: &[Phase], here: &Path) -> Result<Width, Fault> {
    let fixed = |phase: &Phase| if let Width::Workers(workers) = phase.width { workers.into() } else { 0 };
    match (table.workers, table.fan_in, &table.workers_per_result) {
        (Some(workers), None, None)
            if earlier.iter().map(fixed).sum::<u64>() + workers.0 > limit::WORKERS =>
        {
            let most = grouped(limit::WORKERS);
            Err(here.join("workers").fault(format!("takes the run past the limit of {most} workers")))
        }
        (Some(workers), None, None) => Ok(Width::Workers(workers.0 as u32)),
        (None, ..) if earlier.iter().all(|phase| phase.width == Width::Spawned) => {
            Err(here.fault("the first phase has no results, so it needs `workers`"))
        }
        (None, Some(results), None) => Ok(Width::FanIn(results.0 as u32)),
        (None, None, Some(workers)) => Ok(Width::PerResult(workers.0.clone())),
        _ => Err(here.fault("needs exactly one of `workers`, `fan_in` and `workers_per_result`")),
    }
}

fn estimate(table: &PhaseTable, here: &Path) -> Result<Option<Estimate>, Fault> {
    let stated = &table.estimate;
    match (stated.input, stated.output) {
        (None, None) => Ok(None),
        (input, Some(output)) if input.or(stated.input_per_result).is_some() => {
            Ok(Some(Estimate { input: Tokens(steps_or(input, 0)), output: Tokens(output.steps()) }))
        }
        _ => Err(here.join("estimate").fault("needs both `input` and `output`, in tokens")),
    }
}

fn work(table: &mut PhaseTable, estimate: Option<Estimate>, here: &Path) -> Result<Work, Fault> {
    let Some(agent) = table.agent.take() else {
        let missing = || here.join("estimate").fault("is missing: give it as { input = 6000, output = 600 }");
        let usage =
            table.usage.take().unwrap_or(UsageDist { input: Distribution::constant(1.0), output: None });
        return Ok(Work::Request {
            base: estimate.ok_or_else(missing)?,
            input: usage.input,
            output: usage.output,
            duration: table.duration.take().map(|duration| duration.0),
        });
    };
    here.forbid("usage", table.usage.is_some(), "cannot stand beside `agent`, which replaces it")?;
    here.forbid(
        "duration",
        table.duration.is_some(),
        "cannot stand beside `agent`, whose requests set its time",
    )?;
    here.join("agent").forbid("turns", agent.turns.0.range().1 < 1.0, "must be at least 1")?;
    Ok(Work::Agent(Agent {
        turns: agent.turns.0,
        prompt: agent.prompt.0,
        output: agent.output.0,
        tool_tokens: or_zero(agent.tool_tokens),
        tool_time: or_zero(agent.tool_time),
        tool_usd: agent.tool_usd.map(|fee| fee.0),
        compact: agent.compact.map(|compact| Compaction { at: Tokens(compact.at.steps()), to: compact.to.0 }),
    }))
}
