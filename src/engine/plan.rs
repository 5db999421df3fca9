//! A scenario made ready to run: all that is the same in every run and under every cap.

use super::needs::Needs;
use super::{Span, TooLarge};
use crate::budget::{SetAside, UNLIMITED};
use crate::scenario::{Cap, Caps, KeptBack, Phase, Scenario, Scope, Width, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::Recipe;

/// A scenario that is ready to run.
#[derive(Debug)]
pub struct Plan {
    pub(super) scenario: Scenario,
    pub(super) phases: Vec<PhasePlan>,
    /// One shared cache entry for each model of each phase.
    pub(super) cache_entries: usize,
    pub(super) has_pipeline: bool,
    /// Whether something other than a session budget calls for playing out each request.
    by_request: bool,
}

/// What a phase looks like if every earlier worker finishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline {
    /// Its workers. A random width counts as results × its mean, rounded up.
    pub workers: u64,
    /// The results that each is given, a `fan_in` remainder apart.
    pub given: u64,
    /// The results that a last, smaller `fan_in` worker is given, or 0.
    pub remainder: u64,
    /// What earlier phases must leave for it.
    pub set_aside: SetAside,
}

#[derive(Debug)]
pub(super) struct PhasePlan {
    pub recipe: Recipe,
    pub needs: Needs,
    pub outline: Outline,
    /// The prompt tokens that the outline's results add.
    pub usual_given: Tokens,
    /// The sum of the set-asides of all later phases.
    pub kept_for_later: SetAside,
    /// Where its models' shared cache entries begin among the run's.
    pub first_entry: usize,
    /// Equal numbers, among plans that are played together, mean equal draws and equal quotes.
    pub draws_id: u32,
    pub quotes_id: u32,
    /// Whether two runs can draw differently, the jitter after an outage included.
    pub is_random: bool,
}

/// A setting that no run could work with.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{key}: {message}")]
pub struct PlanError {
    /// Its key, such as `phases.merge.set_aside`.
    pub key: String,
    /// What is wrong.
    pub message: String,
}

fn too_large(phase: &Phase, key: &str, limit: TooLarge) -> PlanError {
    PlanError { key: format!("phases.{}.{key}", phase.name), message: format!("is too large: {limit}") }
}

impl Plan {
    /// Works out needs and set-asides.
    pub fn new(scenario: Scenario) -> Result<Self, PlanError> {
        let platform = &scenario.platform;
        let (mut phases, mut results, mut cache_entries) = (Vec::new(), 0, 0);
        for (index, phase) in scenario.phases.iter().enumerate() {
            let mut outline = Outline::of(&phase.width, results);
            let usual_given = phase.tokens_for(outline.given);
            let recipe = Recipe::of(&scenario, index);
            let needs = Needs::new(&scenario, index, &recipe, usual_given)
                .map_err(|limit| too_large(phase, "estimate", limit))?;
            outline.set_aside =
                set_aside(phase, &outline, &needs).map_err(|limit| too_large(phase, "set_aside", limit))?;
            phases.push(PhasePlan {
                is_random: recipe.is_random() || !platform.outages.is_empty(),
                recipe,
                needs,
                outline,
                usual_given,
                kept_for_later: SetAside::default(),
                first_entry: cache_entries,
                draws_id: 0,
                quotes_id: 0,
            });
            (results, cache_entries) =
                (outline.workers, cache_entries + phase.models.len() + phase.logged_models.len());
        }
        let mut kept = SetAside::default();
        for (plan, phase) in phases.iter_mut().zip(&scenario.phases).rev() {
            plan.kept_for_later = kept;
            kept = kept + plan.outline.set_aside;
            if kept.usage.is_too_large() {
                return Err(too_large(phase, "set_aside", TooLarge::Usage));
            }
        }
        let has_pipeline = scenario.phases.iter().any(|phase| phase.pipeline);
        let by_request = has_pipeline
            || scenario.scope == Scope::Request
            || platform.max_agents != UNLIMITED
            || platform.lifetime != Nanos::UNLIMITED
            || platform.poll_interval != Nanos::ZERO
            || !platform.outages.is_empty()
            || scenario.phases.iter().zip(&phases).any(|(phase, plan)| {
                phase.work.has_turns()
                    || plan.needs.models.iter().any(|model| model.caching.is_some() || model.meter.is_some())
                    || phase.max_output != Tokens::UNLIMITED
                    || phase.timeout != Nanos::UNLIMITED
            });
        Ok(Self { phases, cache_entries, has_pipeline, by_request, scenario })
    }

    /// The scenario that it was made from.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// What a phase looks like if every earlier worker finishes.
    pub fn outline(&self, phase: usize) -> Outline {
        self.phases[phase].outline
    }

    /// What the gate expects, before the margin, of one of a phase's outlined workers on its first model.
    pub fn estimate(&self, phase: usize) -> Usage {
        self.phases[phase].needs.usual_estimate()
    }

    /// Whether two runs can differ.
    pub fn has_chance(&self) -> bool {
        self.phases.iter().any(|phase| phase.is_random)
    }

    /// The values of [`Cap::BINDING`] that a run under these caps obeys.
    pub(crate) fn binding(&self, caps: &Caps) -> [i64; 5] {
        let mut caps = *caps;
        caps.limits.max_concurrent = caps.limits.max_concurrent.min(self.scenario.platform.max_threads);
        Cap::BINDING.map(|cap| caps.get(cap))
    }

    pub(super) fn is_by_request(&self, span: &Span) -> bool {
        self.by_request || span.tightest[Cap::SessionUsd as usize] != Usd::UNLIMITED.0
    }
}

impl Outline {
    fn of(width: &Width, results: u64) -> Self {
        let (workers, given, remainder) = match *width {
            Width::Workers(workers) => (workers.into(), results, 0),
            Width::FanIn(size) if results <= size.into() => (results.min(1), results, 0),
            Width::FanIn(size) => (results.div_ceil(size.into()), size.into(), results % u64::from(size)),
            Width::Spawned => (0, 0, 0),
            Width::PerResult(_) if results == 0 => (0, 1, 0),
            // The mean is a float, and 10 × 0.7 must not round up to 8.
            Width::PerResult(ref width) => {
                ((results as f64 * width.mean() * (1.0 - 1e-13)).ceil() as u64, 1, 0)
            }
        };
        Self { workers: workers.min(limit::WORKERS + 1), given, remainder, set_aside: SetAside::default() }
    }
}

impl Phase {
    /// The prompt tokens that so many results add, levelling off beyond what any run accepts.
    #[inline]
    pub(crate) fn tokens_for(&self, results: u64) -> Tokens {
        Tokens(self.input_per_result.0.saturating_mul(results as i64).min(2 * Tokens::MAX.0))
    }
}

fn set_aside(phase: &Phase, outline: &Outline, needs: &Needs) -> Result<SetAside, TooLarge> {
    match phase.set_aside {
        KeptBack::Nothing => Ok(SetAside::default()),
        KeptBack::Usd(usd) => Ok(SetAside { usage: Usage { usd, tokens: Tokens::ZERO }, starts: 0 }),
        KeptBack::Needs if outline.workers > limit::WORKERS => Err(TooLarge::Workers),
        KeptBack::Needs => {
            let smaller = u64::from(outline.remainder > 0);
            let mut usage = Usage::ZERO;
            for (workers, results) in
                [(outline.workers - smaller, outline.given), (smaller, outline.remainder)]
            {
                if workers > 0 {
                    usage += needs
                        .of_worker(0, phase.tokens_for(results))?
                        .scaled(workers.into(), 1)
                        .ok_or(TooLarge::Usage)?;
                }
            }
            if usage.is_too_large() {
                Err(TooLarge::Usage)
            } else {
                Ok(SetAside { usage, starts: outline.workers as i64 })
            }
        }
    }
}
