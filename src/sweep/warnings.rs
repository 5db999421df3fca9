//! Plans that cannot work, found by arithmetic before anything is simulated.

use crate::engine::Plan;
use crate::provider::Quota;
use crate::scenario::{Caps, Model, Phase, Width, Work};
use crate::units::{Nanos, Rate, Tokens, Usd, grouped};
use crate::workload::{round_half_up, round_time};
use rust_decimal::prelude::ToPrimitive;
use std::collections::BTreeMap;

/// Something that will go wrong, with its arithmetic and its fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// What it is in the first cell that it holds for.
    pub text: String,
    /// That cell.
    pub first_cell: usize,
    /// How many cells it holds for.
    pub cells: usize,
}

/// What a warning is about. Each is given once, however many cells it holds for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Context(usize),
    PriceCliff(usize),
    MaxWorkers,
    MaxAgents,
    Quota(String),
    SetAside,
}

/// What a phase's mean worker does, if every earlier worker finishes.
struct Typical {
    /// Its first prompt without the results, and what each result adds.
    own_prompt: f64,
    result_tokens: f64,
    first_prompt: f64,
    last_prompt: f64,
    /// For each [`Quota`], the least that it takes.
    takes: [f64; 3],
}

impl Typical {
    fn of(phase: &Phase, model: &Model, given: u64) -> Self {
        let (own_prompt, scale, turns, output, tool_tokens) = match &phase.work {
            Work::Request { base, input, output, .. } => {
                let output = base.output.0 as f64 * output.as_ref().unwrap_or(input).mean();
                (base.input.0 as f64 * input.mean(), input.mean(), 1.0, output, 0.0)
            }
            Work::Agent(agent) => (
                agent.prompt.mean(),
                1.0,
                agent.turns.mean().max(1.0),
                agent.output.mean(),
                agent.tool_tokens.mean(),
            ),
            Work::Samples(work) => {
                let mean = work.samples.mean();
                (mean.first_prompt, 1.0, mean.requests, mean.output / mean.requests, 0.0)
            }
        };
        let (result_tokens, output) =
            (phase.input_per_result.0 as f64 * scale, output.min(phase.max_output.0 as f64));
        let first_prompt = own_prompt + result_tokens * given as f64;
        let (last_prompt, all_prompts, unread) = if let Work::Samples(work) = &phase.work {
            let (mean, results) = (work.samples.mean(), first_prompt - own_prompt);
            (mean.longest_prompt + results, mean.prompt + turns * results, mean.unread + results)
        } else {
            let last_prompt = first_prompt + (turns - 1.0) * (output + tool_tokens);
            (last_prompt, turns * (first_prompt + last_prompt) / 2.0, last_prompt)
        };
        let input = if phase.cache && model.caches && !model.quotas.count_cache_reads {
            (unread - phase.shared_prefix.0 as f64).max(0.0)
        } else {
            all_prompts
        };
        let counted = phase
            .max_output
            .limited()
            .filter(|_| model.quotas.count_max_output)
            .map_or(output, |most| most.0 as f64);
        Self { own_prompt, result_tokens, first_prompt, last_prompt, takes: [turns, input, turns * counted] }
    }

    /// The arithmetic of a prompt that passes `limit`, and how to bring it under.
    fn passes(&self, phase: &Phase, given: u64, limit: Tokens) -> (String, String) {
        let fitting = ((limit.0 as f64 - self.own_prompt) / self.result_tokens).floor();
        if self.result_tokens == 0.0 || fitting < 1.0 {
            return (format!("{} tokens", tokens(self.first_prompt)), "Shorten the prompt".to_owned());
        }
        let (own, each, all) =
            (tokens(self.own_prompt), tokens(self.result_tokens), tokens(self.first_prompt));
        let fix = match phase.width {
            Width::FanIn(_) => format!("Lower its fan_in to {fitting} or less"),
            _ => format!("Merge in a tree: put a phase with fan_in = {fitting} or less before it"),
        };
        (format!("{own} + {} results × {each} = {all} tokens", grouped(given)), fix)
    }
}

fn tokens(mean: f64) -> Tokens {
    Tokens(round_half_up(mean))
}

/// The warnings of a grid, gathered family by family.
#[derive(Default)]
pub(super) struct Warnings(BTreeMap<Topic, Warning>);

impl Warnings {
    pub fn into_vec(self) -> Vec<Warning> {
        self.0.into_values().collect()
    }

    fn note(&mut self, topic: Topic, cell: usize, cells: usize, text: impl FnOnce() -> String) {
        self.0.entry(topic).or_insert_with(|| Warning { text: text(), first_cell: cell, cells: 0 }).cells +=
            cells;
    }

    /// Checks a plan under the caps of each of its cells, of which there is at least one.
    pub fn check(&mut self, plan: &Plan, cells: &[(usize, Caps)]) {
        let scenario = plan.scenario();
        let mut demand = vec![[0.0; 3]; scenario.models.len()];
        for (index, phase) in
            scenario.phases.iter().enumerate().filter(|&(index, _)| plan.outline(index).workers > 0)
        {
            let (outline, model) = (plan.outline(index), &scenario.models[phase.models[0]]);
            if phase.logged_models.iter().any(|&logged| logged != phase.models[0]) {
                // Its mean worker is spread over models, and says nothing of any one.
                continue;
            }
            let typical = Typical::of(phase, model, outline.given);
            for (total, each) in demand[phase.models[0]].iter_mut().zip(typical.takes) {
                *total += each * outline.workers as f64;
            }
            if let Some((topic, text)) = prompt_trouble(index, phase, model, &typical, outline.given) {
                self.note(topic, cells[0].0, cells.len(), || text);
            }
        }
        let floors: Vec<_> = scenario
            .models
            .iter()
            .zip(demand)
            .filter_map(|(model, demand)| Floor::of(model, demand))
            .collect();
        let outlines = || (0..scenario.phases.len()).map(|phase| plan.outline(phase));
        let workers: u64 = outlines().map(|outline| outline.workers).sum();
        let kept = outlines()
            .skip(1)
            .map(|outline| outline.set_aside)
            .reduce(std::ops::Add::add)
            .unwrap_or_default();
        let too_many = |key: &str, cap: i64, result: &str| {
            let terms: Vec<String> = outlines().map(|outline| grouped(outline.workers)).collect();
            let sum = if terms.len() > 1 { format!("{} = ", terms.join(" + ")) } else { String::new() };
            let (workers, cap) = (grouped(workers), grouped(cap));
            format!(
                "the job plans {sum}{workers} workers, but {key} is {cap}, so {result}. Raise it to {workers} plus any retries, or plan fewer."
            )
        };
        for &(cell, caps) in cells {
            let (limits, platform) = (caps.limits, &scenario.platform);
            if workers as i64 > limits.max_workers {
                self.note(Topic::MaxWorkers, cell, 1, || {
                    too_many("max_workers", limits.max_workers, "some are refused")
                });
            }
            if (workers as i64).min(limits.max_workers) > platform.max_agents {
                self.note(Topic::MaxAgents, cell, 1, || {
                    too_many("max_agents", platform.max_agents, "the run is ended early")
                });
            }
            let (latest, name) = (caps.deadline, "deadline").min((platform.lifetime, "lifetime"));
            for floor in floors.iter().filter(|floor| floor.time > latest) {
                self.note(Topic::Quota(floor.model.name.clone()), cell, 1, || floor.explain(latest, name));
            }
            let mut too_much = |kept: &dyn Fn() -> String, key: &str, cap: &dyn Fn() -> String| {
                self.note(Topic::SetAside, cell, 1, || {
                    let (kept, cap) = (kept(), cap());
                    format!("later phases set aside {kept}, but {key} is {cap}, so the first phase gets nothing. Raise {key} above {kept}, or set less aside.")
                });
            };
            if kept.usage.usd > limits.max_usd {
                too_much(&|| kept.usage.usd.to_string(), "max_usd", &|| limits.max_usd.to_string());
            } else if kept.usage.tokens > limits.max_tokens {
                too_much(&|| format!("{} tokens", kept.usage.tokens), "max_tokens", &|| {
                    limits.max_tokens.to_string()
                });
            } else if kept.starts > limits.max_workers {
                too_much(&|| format!("{} starts", grouped(kept.starts)), "max_workers", &|| {
                    grouped(limits.max_workers)
                });
            }
        }
    }
}

fn prompt_trouble(
    index: usize,
    phase: &Phase,
    model: &Model,
    typical: &Typical,
    given: u64,
) -> Option<(Topic, String)> {
    let (name, context) = (&phase.name, model.context);
    if !typical.last_prompt.is_finite() {
        None
    } else if tokens(typical.first_prompt) > context {
        let (sum, fix) = typical.passes(phase, given, context);
        let text = format!(
            "`{name}` has a prompt of {sum}, but {} takes {context}, so it fails. {fix}.",
            model.name
        );
        Some((Topic::Context(index), text))
    } else if tokens(typical.last_prompt) > context {
        let (first, last) = (tokens(typical.first_prompt), tokens(typical.last_prompt));
        let text = format!(
            "the prompt of a mean `{name}` agent grows from {first} to {last} tokens, but {} takes {context}, so it fails midway. Give it fewer turns or tool_tokens.",
            model.name
        );
        Some((Topic::Context(index), text))
    } else if tokens(typical.first_prompt) > model.long_above && model.long_rates.input > model.rates.input {
        let ((sum, fix), prompt) =
            (typical.passes(phase, given, model.long_above), tokens(typical.first_prompt));
        let cost = |rate: Rate| Usd::checked(i128::from(rate.0) * i128::from(prompt.0));
        let (long, usual) = (cost(model.long_rates.input)?, cost(model.rates.input)?);
        let text = format!(
            "`{name}` has a prompt of {sum}, above the {} at which {} charges more: {long} for the prompt instead of {usual}. {fix}.",
            model.long_above, model.name
        );
        Some((Topic::PriceCliff(index), text))
    } else {
        None
    }
}

/// The least time that a model's tightest quota lets the job take.
struct Floor<'a> {
    model: &'a Model,
    quota: Quota,
    demand: f64,
    /// The job's share of the quota, and of its bucket.
    per_minute: f64,
    bucket: f64,
    time: Nanos,
}

impl<'a> Floor<'a> {
    fn of(model: &'a Model, demand: [f64; 3]) -> Option<Self> {
        let quotas = &model.quotas;
        let floor = |quota: Quota| {
            let per_minute =
                quotas.per_minute[quota as usize]? as f64 * (1.0 - quotas.other_traffic.to_f64()?);
            let (demand, bucket) = (demand[quota as usize], per_minute * quotas.burst.as_f64() / 60.0);
            let time = round_time((demand - bucket).max(0.0) / per_minute * Nanos::MINUTE.0 as f64);
            demand.is_finite().then_some(Self { model, quota, demand, per_minute, bucket, time })
        };
        Quota::ALL.into_iter().filter_map(floor).max_by_key(|floor| floor.time)
    }

    fn explain(&self, latest: Nanos, name: &str) -> String {
        let (key, quotas) = (self.quota.key(), &self.model.quotas);
        let whole = quotas.per_minute[self.quota as usize].unwrap_or_default() as f64;
        let enough = whole / self.per_minute * self.demand * 60.0 / (latest + quotas.burst).as_f64();
        format!(
            "{key} of {} lets the job end no sooner than ({} − {} at once) ÷ {} a minute = {}, but the {name} is {latest}. Raise the quota above {}, or allow more time.",
            self.model.name,
            tokens(self.demand),
            tokens(self.bucket),
            tokens(self.per_minute),
            self.time,
            tokens(enough),
        )
    }
}
