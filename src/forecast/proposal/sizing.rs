//! How the tasks' own text enters the prompts of each kind of worker.

use super::measured::{is_bare_cost, with_longer_prompts};
use crate::random::{Distribution, Shape};
use crate::scenario::{Model, Phase, Resampled, Work, limit};
use crate::units::{Tokens, Usd};
use crate::workload::round_half_up;
use toml::{Table, Value};

/// A text's tokens, at 3.5 bytes of UTF-8 each, rounded up. It is an approximation: no tokenizer runs.
pub fn approximate_tokens(text: &str) -> Tokens {
    Tokens((2 * text.len()).div_ceil(7) as i64)
}

/// What the workers' prompts grow by, context included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    /// Each by its own task.
    Own,
    /// All by the mean, since a quantity is either drawn by chance or listed worker by worker.
    Mean(Tokens),
    /// All by the largest, since the mean would hide that it passes a price tier or the context.
    Largest(Tokens),
    /// Not at all in samples that are only a cost, which has no tokens to add to.
    Unpriced,
}

/// The prompt tokens to add to each worker of a phase.
pub(super) struct Additions<'a> {
    pub tokens: Vec<Tokens>,
    pub model: &'a Model,
}

impl Additions<'_> {
    /// Rewrites the table of this phase. If it has samples, also returns the text that replaces theirs.
    pub fn enter(&self, phase: &Phase, table: &mut Table) -> (Sizing, Option<String>) {
        let mut raise_estimate = |turns: f64| {
            if let Some(estimate) = phase.estimate {
                let in_all_turns = self.mean().0 as f64 * turns.clamp(1.0, limit::TURNS as f64);
                set(table, "estimate", "input", estimate.input.0 + round_half_up(in_all_turns));
            }
        };
        match &phase.work {
            Work::Request { base, input, .. } => (self.enter_request(base.input, input, table), None),
            Work::Samples(Resampled { samples, .. }) => {
                raise_estimate(samples.mean().requests);
                let (sizing, added) = self.for_all(samples.mean().first_prompt);
                let has_bare_costs =
                    samples.requests().iter().any(|request| request.usd > Usd::ZERO && is_bare_cost(request));
                (
                    if has_bare_costs { Sizing::Unpriced } else { sizing },
                    Some(with_longer_prompts(samples, added)),
                )
            }
            Work::Agent(agent) => {
                raise_estimate(agent.turns.mean());
                let (sizing, prompt) = match self.own_prompts(1.0, &agent.prompt) {
                    Some(prompts) => (Sizing::Own, cycle(prompts)),
                    None => {
                        let (sizing, added) = self.for_all(agent.prompt.mean());
                        (sizing, shifted(&agent.prompt, added.0 as f64))
                    }
                };
                set(table, "agent", "prompt", prompt);
                (sizing, None)
            }
        }
    }

    fn enter_request(&self, base: Tokens, factor: &Distribution, table: &mut Table) -> Sizing {
        let Some(prompts) = self.own_prompts(base.0 as f64, factor) else {
            let (sizing, added) = self.for_all(base.0 as f64 * factor.mean());
            // The factor multiplies what is added too, so allow for its mean.
            let mean = Some(factor.mean()).filter(|mean| mean.is_normal()).unwrap_or(1.0);
            set(table, "estimate", "input", base.0 + round_half_up(added.0 as f64 / mean));
            return sizing;
        };
        let estimate = base + self.mean();
        set(table, "estimate", "input", estimate.0);
        let output = match table.get("usage") {
            Some(split) if split.get("input").or(split.get("output")).is_some() => split.get("output"),
            shared => shared,
        };
        let output = output.cloned().unwrap_or(1.into());
        let factors = prompts.into_iter().map(|prompt| prompt as f64 / estimate.0 as f64).collect();
        table.insert("usage".into(), inline([("input", cycle(factors)), ("output", output)]));
        Sizing::Own
    }

    /// Each worker's first prompt, if chance plays no part in it.
    fn own_prompts(&self, scale: f64, before: &Distribution) -> Option<Vec<i64>> {
        let values = before.fixed_values()?.iter().cycle();
        let prompt = |(value, added): (&f64, &Tokens)| round_half_up(scale * value.min(before.max)) + added.0;
        Some(values.zip(&self.tokens).map(prompt).collect())
    }

    fn mean(&self) -> Tokens {
        let total: u64 = self.tokens.iter().map(|tokens| tokens.0 as u64).sum();
        Tokens(total.div_ceil(self.tokens.len() as u64) as i64)
    }

    /// One addition for all workers, whose prompts have this mean without it.
    fn for_all(&self, prompt: f64) -> (Sizing, Tokens) {
        let (mean, largest) = (self.mean(), self.tokens.iter().copied().max().unwrap_or_default());
        let passes = |added: Tokens, edge: Tokens| prompt + added.0 as f64 > edge.0 as f64;
        let edges = [self.model.long_above, self.model.context];
        if edges.into_iter().any(|edge| passes(largest, edge) && !passes(mean, edge)) {
            (Sizing::Largest(largest), largest)
        } else {
            (Sizing::Mean(mean), mean)
        }
    }
}

fn set(phase: &mut Table, table: &str, key: &str, value: impl Into<Value>) {
    if let Some(Value::Table(table)) = phase.get_mut(table) {
        table.insert(key.to_owned(), value.into());
    }
}

fn inline<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// A value for each worker, or one for all if they are the same.
fn cycle<T: Copy + PartialEq + Into<Value>>(values: Vec<T>) -> Value {
    if values.iter().all(|&value| value == values[0]) {
        values[0].into()
    } else {
        inline([("cycle", values.into())])
    }
}

/// A distribution moved up by a constant. A family that cannot move keeps its spread and takes the new mean.
fn shifted(distribution: &Distribution, by: f64) -> Value {
    let moved = |values: &[f64]| Value::from(values.iter().map(|value| value + by).collect::<Vec<_>>());
    let mean = Distribution { max: f64::INFINITY, ..distribution.clone() }.mean();
    let lognormal = |relative_variance: f64| {
        let shrink = mean / (mean + by);
        let sigma = libm::log1p(relative_variance * shrink * shrink).sqrt();
        ("lognormal", inline([("mean", (mean + by).into()), ("sigma", sigma.into())]))
    };
    let family = match &distribution.shape {
        &Shape::Constant(value) => ("cycle", moved(&[value])),
        Shape::Cycle(values) => ("cycle", moved(values)),
        Shape::Choice(values) => ("choice", moved(values)),
        &Shape::Uniform { low, high } => ("uniform", moved(&[low, high])),
        Shape::LogNormal { sigma, .. } => lognormal(libm::expm1(sigma * sigma)),
        Shape::Mixture(parts, weights) => {
            let parts: Vec<Value> =
                parts.iter().map(|part| shifted(&part.at_most(distribution.max), by)).collect();
            return inline([
                ("choice", parts.into()),
                ("weights", weights.shares().collect::<Vec<_>>().into()),
            ]);
        }
        Shape::Exponential { .. } => lognormal(1.0),
        &Shape::Pareto { min, alpha } => {
            let alpha = if mean.is_finite() && mean > min { (mean + by) / (mean - min) } else { alpha };
            ("pareto", inline([("min", (min + by).into()), ("alpha", alpha.into())]))
        }
    };
    match distribution.max {
        f64::INFINITY => inline([family]),
        max => inline([family, ("max", (max + by).into())]),
    }
}
