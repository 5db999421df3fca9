//! A file's tables to a [`Scenario`]: defaults, names, and the checks that span several keys.

mod sampled;

pub use sampled::SamplesAt;

use super::builtin::{Defaults, PRICES};
use super::dist::{Drawn, UsageDist};
use super::error::{Fault, Path, unknown};
use super::file::{LimitsTable, ModelTable, PhaseTable, PlatformTable, Preset, ScenarioFile};
use super::scalar::{CountCap, Dollars, Duration, OrInf, Price, Steps};
use super::{
    Agent, Cap, Caps, Estimate, KeptBack, Model, Outage, Phase, Platform, Quotas, Rates, Scenario, Width,
    Work, limit,
};
use crate::budget::{Limits, UNLIMITED};
use crate::random::Distribution;
use crate::units::{Nanos, Rate, Tokens, Usd, grouped};
use rust_decimal::Decimal;
use serde::Deserialize;

const DEFAULT_RUNS: u64 = 1000;

fn steps_or(value: Option<impl Steps>, default: i64) -> i64 {
    value.map_or(default, Steps::steps)
}

fn cap(value: Option<impl Steps>) -> i64 {
    steps_or(value, UNLIMITED)
}

pub fn scenario(file: ScenarioFile, default_name: &str, samples: SamplesAt) -> Result<Scenario, Fault> {
    if !(1..=limit::PHASES).contains(&file.phases.len()) {
        return Err(Path::of(["phases"]).fault(format!("a scenario needs 1 to {} [[phases]]", limit::PHASES)));
    }
    let defaults = Defaults::of(file.platform.preset);
    let mut catalogue = Catalogue {
        defined: file.models.iter().map(|(name, table)| model(name, table)).collect::<Result<_, _>>()?,
        used: Vec::new(),
    };
    let mut phases: Vec<Phase> = Vec::new();
    for table in file.phases {
        phases.push(phase(table, &phases, &defaults, &mut catalogue, samples)?);
    }
    Ok(Scenario {
        name: file.name.unwrap_or_else(|| default_name.to_owned()),
        seed: file.seed.map_or(0, |seed| seed.0),
        runs: file.runs.map_or(DEFAULT_RUNS, |runs| runs.0),
        require: file.require,
        caps: caps(&file.limits, &file.platform),
        policy: file.limits.policy.unwrap_or_default(),
        policy_may_not_fit_preset: file.limits.policy.is_none()
            && matches!(file.platform.preset, Some(Preset::ClaudeCode)),
        margin: file.limits.margin.map_or(Decimal::ONE, |margin| margin.0.round_dp(12).normalize()),
        scope: file.limits.scope.unwrap_or_default(),
        settle_failures: file.limits.settle_failures.unwrap_or_default(),
        models: catalogue.used,
        phases,
        platform: platform(&file.platform, defaults.platform)?,
    })
}

fn caps(limits: &LimitsTable, platform: &PlatformTable) -> Caps {
    Caps {
        limits: Limits {
            max_concurrent: cap(limits.max_concurrent),
            max_workers: cap(limits.max_workers),
            max_usd: Usd(cap(limits.max_usd)),
            max_tokens: Tokens(cap(limits.max_tokens)),
        },
        session_usd: Usd(cap(platform.session_usd)),
        intended_usd: limits.intended_usd.map(|usd| Usd(usd.steps())),
        deadline: Nanos(cap(limits.deadline)),
    }
}

/// One value of a cap alone, which spares an axis of caps from reading the scenario for each.
pub fn cap_value(cap: Cap, value: toml::Value) -> Result<i64, toml::de::Error> {
    Ok(match cap {
        Cap::Concurrent => CountCap::<1>::deserialize(value)?.steps(),
        Cap::Workers | Cap::Tokens => CountCap::<0>::deserialize(value)?.steps(),
        Cap::Usd | Cap::SessionUsd | Cap::IntendedUsd => OrInf::<Dollars>::deserialize(value)?.steps(),
        Cap::Deadline => OrInf::<Duration>::deserialize(value)?.steps(),
    })
}

fn platform(table: &PlatformTable, default: Platform) -> Result<Platform, Fault> {
    let mut outages: Vec<_> =
        table.outages.iter().map(|span| Outage { from: span.from.0, to: span.to.0 }).collect();
    if let Some(index) = outages.iter().position(|outage| outage.to < outage.from) {
        return Err(Path::of(["platform", "outages", &index.to_string()]).fault("`to` comes before `from`"));
    }
    outages.sort();
    outages.dedup_by(|later, earlier| {
        let overlaps = later.from <= earlier.to;
        if overlaps {
            earlier.to = earlier.to.max(later.to);
        }
        overlaps
    });
    Ok(Platform {
        usd_per_hour: Usd(steps_or(table.usd_per_hour, default.usd_per_hour.0)),
        max_threads: steps_or(table.max_threads, default.max_threads),
        max_agents: steps_or(table.max_agents, default.max_agents),
        lifetime: Nanos(steps_or(table.lifetime, default.lifetime.0)),
        poll_interval: Nanos(steps_or(table.poll_interval, default.poll_interval.0)),
        rate_limited: table.rate_limited.unwrap_or(default.rate_limited),
        request_retries: table.request_retries.map_or(default.request_retries, |retries| retries.0 as u16),
        outages,
    })
}

/// A model from its own table, laid over the built-in one of the same name.
pub fn model(name: &str, own: &ModelTable) -> Result<Model, Fault> {
    let builtin = PRICES.models.get(name);
    macro_rules! key {
        ($($key:ident).+) => { own.$($key).+.or(builtin.and_then(|builtin| builtin.$($key).+)) };
    }
    let at = |key: &str| Path::of(["models", name, key]);
    let required = |price: Option<Price>, key| {
        price
            .map(|price| price.0)
            .ok_or_else(|| at(key).fault("is missing: give it in USD per million tokens"))
    };
    let or = |price: Option<Price>, default: Rate| price.map_or(default, |price| price.0);
    let (input, output) = (required(key!(input), "input")?, required(key!(output), "output")?);
    let rates = Rates {
        input,
        output,
        cache_write: or(key!(cache_write), input),
        cache_read: or(key!(cache_read), input),
    };
    let long_input = or(key!(long_prompt.input), input);
    let long_rates = Rates {
        input: long_input,
        output: or(key!(long_prompt.output), output),
        cache_write: or(key!(long_prompt.cache_write).or(key!(cache_write)), long_input),
        cache_read: or(key!(long_prompt.cache_read).or(key!(cache_read)), long_input),
    };
    if long_rates != rates && key!(long_prompt.above).is_none() {
        return Err(at("long_prompt").fault("needs `above`: the longest prompt that pays the usual prices"));
    }
    let tokens_per_second = key!(tokens_per_second).map_or(60.0, Drawn::value);
    if tokens_per_second == 0.0 {
        return Err(at("tokens_per_second").fault("must be above 0"));
    }
    let other_traffic = key!(other_traffic).map_or(Decimal::ZERO, |share| share.0.round_dp(6));
    if other_traffic == Decimal::ONE {
        return Err(at("other_traffic").fault("must be below 1, or no request could ever be sent"));
    }
    let burst = Nanos(steps_or(key!(burst), Nanos::MINUTE.0));
    if burst == Nanos::ZERO {
        return Err(at("burst").fault("must be above 0"));
    }
    Ok(Model {
        name: name.to_owned(),
        rates,
        long_above: Tokens(cap(key!(long_prompt.above))),
        long_rates,
        caches: key!(cache_write).or(key!(cache_read)).is_some(),
        cache_ttl: Nanos(steps_or(key!(cache_ttl), Nanos::seconds(300).0)),
        cache_min: Tokens(steps_or(key!(cache_min), 512)),
        context: Tokens(cap(key!(context))),
        first_token: Nanos(steps_or(key!(first_token), Nanos::millis(1500).0)),
        tokens_per_second,
        latency_sigma: key!(latency_sigma).map_or(0.0, Drawn::value),
        quotas: Quotas {
            per_minute: [
                key!(requests_per_minute),
                key!(input_tokens_per_minute),
                key!(output_tokens_per_minute),
            ]
            .map(|quota| Some(quota?.0?.0)),
            burst,
            other_traffic,
            count_cache_reads: key!(count_cache_reads).unwrap_or(false),
            count_max_output: key!(count_max_output).unwrap_or(false),
        },
    })
}

/// The models that phases may name, and those that they have named.
struct Catalogue {
    defined: Vec<Model>,
    used: Vec<Model>,
}

impl Catalogue {
    fn index_of(&mut self, name: &str, at: Path) -> Result<usize, Fault> {
        if let Some(index) = self.used.iter().position(|model| model.name == name) {
            return Ok(index);
        }
        self.used.push(match self.defined.iter().find(|model| model.name == name) {
            Some(defined) => defined.clone(),
            None if PRICES.models.contains_key(name) => model(name, &ModelTable::default())?,
            None => {
                let known = self.defined.iter().map(|model| &model.name).chain(PRICES.models.keys());
                let message = unknown("model", name, known.map(String::as_str));
                return Err(at.fault(format!("{message} To price a new one, add a [models.NAME] table.")));
            }
        });
        Ok(self.used.len() - 1)
    }
}

fn phase(
    table: PhaseTable,
    earlier: &[Phase],
    defaults: &Defaults,
    models: &mut Catalogue,
    samples: SamplesAt,
) -> Result<Phase, Fault> {
    let here = Path::of(["phases", &earlier.len().to_string()]);
    if table.name.trim().is_empty() || earlier.iter().any(|phase| phase.name == table.name) {
        return Err(here.join("name").fault("each phase needs a name of its own"));
    }
    if table.fallback.len() > limit::FALLBACKS {
        return Err(here.join("fallback").fault(format!("takes at most {} models", limit::FALLBACKS)));
    }
    let sampled = sampled::work(&table, samples, &here)?;
    let (first, logged_models) = sampled::first_model(&table, sampled.as_ref(), models, &here)?;
    let mut chain = vec![first];
    for (index, name) in table.fallback.iter().enumerate() {
        chain.push(models.index_of(name, here.join("fallback").join(&index.to_string()))?);
    }
    if table.cache == Some(true)
        && !chain.iter().chain(&logged_models).any(|&model| models.used[model].caches)
    {
        return Err(here.join("cache").fault("needs a model with `cache_read` or `cache_write` prices"));
    }
    let width = width(&table, earlier, &here)?;
    let pipeline = table.pipeline.unwrap_or(false);
    if pipeline && matches!(width, Width::Workers(_)) {
        return Err(here
            .join("pipeline")
            .fault("needs `fan_in` or `workers_per_result` in place of `workers`"));
    }
    let estimate = estimate(&table, &here)?;
    let shared_prefix = Tokens(steps_or(table.shared_prefix, 0));
    Ok(Phase {
        width,
        models: chain,
        logged_models,
        estimate,
        input_per_result: Tokens(steps_or(table.estimate.input_per_result, 0)),
        drift: table.drift.map_or(0.0, Drawn::value),
        failure_rate: table.failure_rate.as_ref().map_or(Distribution::constant(0.0), |rate| rate.0.clone()),
        retries: table.retries.map_or(defaults.retries, |retries| retries.0 as u16),
        set_aside: table.set_aside.unwrap_or(KeptBack::Nothing),
        shared_prefix,
        cache: table.cache.unwrap_or(
            table.agent.is_some()
                || shared_prefix > Tokens::ZERO
                || sampled
                    .as_ref()
                    .is_some_and(|work| work.samples.has_turns() || work.samples.has_cached_tokens()),
        ),
        stagger: table.stagger.unwrap_or(defaults.stagger),
        max_output: Tokens(cap(table.max_output)),
        timeout: Nanos(steps_or(table.timeout, defaults.timeout.0)),
        worker_max_usd: Usd(cap(table.worker_max_usd)),
        pipeline,
        name: table.name.clone(),
        work: match sampled {
            Some(sampled) => Work::Samples(sampled),
            None => work(table, estimate, &here)?,
        },
    })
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
        (None, ..) if earlier.is_empty() => {
            Err(here.fault("the first phase has no results, so it needs `workers`"))
        }
        (None, Some(results), None) => Ok(Width::FanIn(results.0 as u32)),
        (None, None, Some(workers)) => Ok(Width::PerResult(workers.0.clone())),
        _ => Err(here.fault("needs exactly one of `workers`, `fan_in` and `workers_per_result`")),
    }
}

fn estimate(table: &PhaseTable, here: &Path) -> Result<Option<Estimate>, Fault> {
    let given = &table.estimate;
    match (given.input, given.output) {
        (None, None) => Ok(None),
        (input, Some(output)) if input.or(given.input_per_result).is_some() => {
            Ok(Some(Estimate { input: Tokens(steps_or(input, 0)), output: Tokens(output.steps()) }))
        }
        _ => Err(here.join("estimate").fault("needs both `input` and `output`, in tokens")),
    }
}

fn work(table: PhaseTable, estimate: Option<Estimate>, here: &Path) -> Result<Work, Fault> {
    let Some(agent) = table.agent else {
        let missing = || here.join("estimate").fault("is missing: give it as { input = 6000, output = 600 }");
        let usage = table.usage.unwrap_or(UsageDist { input: Distribution::constant(1.0), output: None });
        let duration = table.duration.map(|duration| duration.0);
        return Ok(Work::Request {
            base: estimate.ok_or_else(missing)?,
            input: usage.input,
            output: usage.output,
            duration,
        });
    };
    if table.usage.is_some() {
        return Err(here.join("usage").fault("cannot stand beside `agent`, which replaces it"));
    }
    if table.duration.is_some() {
        return Err(here.join("duration").fault("cannot stand beside `agent`, whose requests set its time"));
    }
    if agent.turns.0.range().1 < 1.0 {
        return Err(here.join("agent").join("turns").fault("must be at least 1"));
    }
    let nothing = Distribution::constant(0.0);
    Ok(Work::Agent(Agent {
        turns: agent.turns.0,
        prompt: agent.prompt.0,
        output: agent.output.0,
        tool_tokens: agent.tool_tokens.map_or(nothing.clone(), |tokens| tokens.0),
        tool_time: agent.tool_time.map_or(nothing, |time| time.0),
    }))
}
