//! All that decides a phase's draws, apart from the run's number.

use crate::random::Distribution;
use crate::scenario::{Batch, Scenario, Spawn, Width, Work};

/// Equal recipes share their draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub seed: u64,
    pub phase: u16,
    pub work: Work,
    pub drift: f64,
    pub failure_rate: Distribution,
    pub workers_per_result: Option<Distribution>,
    pub escalation_share: Option<Distribution>,
    pub batch: Option<Batch>,
    pub spawn: Option<Spawn>,
    /// Whether any of the phase's models has `latency_sigma`.
    pub has_latency_noise: bool,
    /// That of its first model.
    pub usual_sigma: f32,
}

impl Recipe {
    pub fn of(scenario: &Scenario, index: usize) -> Self {
        let phase = &scenario.phases[index];
        let sigma = |model: usize| phase.latency_sigma(&scenario.models[model]);
        let escalation = phase.escalate.as_ref();
        Self {
            seed: scenario.seed,
            phase: index as u16,
            work: phase.work.clone(),
            drift: phase.drift,
            failure_rate: phase.failure_rate.clone(),
            workers_per_result: match &phase.width {
                Width::PerResult(width) => Some(width.clone()),
                Width::Workers(_) | Width::FanIn(_) | Width::Spawned => None,
            },
            escalation_share: escalation.map(|escalate| escalate.share.clone()),
            batch: phase.batch.clone(),
            spawn: phase.spawn.clone(),
            usual_sigma: sigma(phase.models[0]) as f32,
            has_latency_noise: phase.all_models().any(|model| sigma(model) > 0.0)
                || escalation
                    .is_some_and(|up| phase.unbatched().latency_sigma(&scenario.models[up.to]) > 0.0),
        }
    }

    /// The same without what is applied only after drawing, so that more recipes are equal.
    pub fn of_draws_alone(&self) -> Self {
        let mut recipe = self.clone();
        if let Work::Request { base, .. } = &mut recipe.work {
            (base.input, base.output) = Default::default();
        }
        recipe
    }

    /// Whether two runs can draw differently.
    pub fn is_random(&self) -> bool {
        let (mut amounts, mut is_sampled) = (Vec::new(), false);
        match &self.work {
            Work::Request { input, output, duration, .. } => {
                amounts.extend([Some(input), output.as_ref(), duration.as_ref()]);
            }
            Work::Agent(agent) => {
                amounts.extend(
                    [&agent.turns, &agent.prompt, &agent.output, &agent.tool_tokens, &agent.tool_time]
                        .map(Some),
                );
                amounts.extend([agent.tool_usd.as_ref(), agent.compact.as_ref().map(|compact| &compact.to)]);
            }
            Work::Samples(work) => {
                is_sampled = work.uncertain || work.samples.workers() > 1;
                amounts.push(work.duration.as_ref());
            }
        }
        let spawn = self.spawn.as_ref();
        amounts
            .extend([spawn.map(|spawn| &spawn.rounds), self.batch.as_ref().map(|batch| &batch.turnaround)]);
        let counts = [self.workers_per_result.as_ref(), spawn.map(|spawn| &spawn.count)];
        let chances = [Some(&self.failure_rate), self.escalation_share.as_ref()];
        is_sampled
            || self.drift > 0.0
            || self.has_latency_noise
            || amounts.into_iter().flatten().any(Distribution::is_random)
            || counts.into_iter().flatten().any(|count| count.is_random() || count.has_fractional_counts())
            || chances.into_iter().flatten().any(Distribution::is_uncertain_chance)
    }
}
