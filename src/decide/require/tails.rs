//! The part of a mean that lies in draws too rare to have been played. No sample can show it, but the scenario does.

use crate::engine::Plan;
use crate::random::{Distribution, Shape};
use crate::scenario::{Width, Work};
use crate::sweep::{Column, Figure};

/// What is expected this often is all but sure to be in a sample.
const SURELY_SEEN: f64 = 6.0;
/// Less than this is lost in any interval.
const NEGLIGIBLE: f64 = 0.001;
const STEP: f64 = 1.25;

#[derive(Debug)]
struct Tail {
    distribution: Distribution,
    draws_a_run: f64,
    moves_bill: bool,
    moves_time: bool,
}

/// All that is drawn in a plan and that a bill or a time grows with.
#[derive(Debug, Default)]
pub struct Tails(Vec<Tail>);

impl Tails {
    pub fn of(plan: &Plan) -> Self {
        let (scenario, mut all) = (plan.scenario(), Vec::new());
        let jobs = scenario.traffic.as_ref().map_or(1.0, |traffic| traffic.expected_jobs());
        for (index, phase) in scenario.phases.iter().enumerate() {
            let workers = jobs * plan.outline(index).workers as f64;
            let mut add = |distribution: &Distribution, draws_a_run, (moves_bill, moves_time)| {
                if distribution.is_random() && workers > 0.0 {
                    all.push(Tail {
                        distribution: distribution.clone(),
                        draws_a_run,
                        moves_bill,
                        moves_time,
                    });
                }
            };
            let (size, time, count) = ((true, !phase.has_given_times), (false, true), (true, true));
            let sigma = phase.drift;
            add(
                &Distribution { shape: Shape::LogNormal { median: 1.0, sigma }, max: f64::INFINITY },
                1.0,
                size,
            );
            match &phase.work {
                Work::Request { input, output, duration, .. } => {
                    output.iter().chain([input]).for_each(|factor| add(factor, workers, size));
                    duration.iter().for_each(|duration| add(duration, workers, time));
                }
                Work::Agent(agent) => {
                    let turns = workers * agent.turns.mean().clamp(1.0, phase.max_turns as f64);
                    add(&agent.turns.at_most(phase.max_turns as f64), workers, count);
                    add(&agent.prompt, workers, size);
                    add(&agent.output.at_most(phase.max_output.0 as f64), turns, size);
                    add(&agent.tool_tokens, turns, size);
                    add(&agent.tool_time.at_most(phase.timeout.0 as f64), turns, time);
                    agent.tool_usd.iter().for_each(|fee| add(fee, turns, (true, false)));
                }
                Work::Samples(work) => work.duration.iter().for_each(|duration| add(duration, workers, time)),
            }
            if let Width::PerResult(width) = &phase.width {
                add(width, workers / width.mean(), count);
            }
            for drawn in phase.spawn.iter().flat_map(|spawn| [&spawn.count, &spawn.rounds]) {
                add(drawn, workers, count);
            }
        }
        Self(all)
    }

    /// The share of a column's mean that so many runs may have missed.
    pub fn unseen(&self, column: &Column, runs: u64) -> f64 {
        let matters = |tail: &&Tail| match column.zero() {
            Figure::Time(_) => tail.moves_time,
            Figure::Usd(_) => tail.moves_bill,
            _ => tail.moves_bill && column.name == "tokens_mean",
        };
        let share = |tail: &Tail| unseen(&tail.distribution, tail.draws_a_run * runs as f64);
        self.0.iter().filter(matters).map(share).filter(|&share| share > NEGLIGIBLE).fold(0.0, f64::max)
    }
}

/// The share of a mean that lies beyond the largest value that so many draws can be counted on to reach.
fn unseen(distribution: &Distribution, draws: f64) -> f64 {
    let mean = distribution.mean();
    if !mean.is_normal() {
        return f64::from(mean > 0.0);
    }
    let (mut reach, mut seen) = (mean, distribution.at_most(mean).mean());
    loop {
        let more = distribution.at_most(STEP * reach).mean();
        // A clamped mean grows with its clamp by the chance of passing that.
        let chance = (more - seen) / (STEP * reach - reach);
        if chance * draws <= SURELY_SEEN || !chance.is_finite() {
            return 1.0 - seen / mean;
        }
        (reach, seen) = (STEP * reach, more);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pareto_hides_what_its_closed_form_says() {
        let pareto = |alpha| Distribution { shape: Shape::Pareto { min: 1.0, alpha }, max: f64::INFINITY };
        // 6,000 draws reach 100, and beyond that lies 100^(1 − alpha) ÷ alpha of the mean.
        assert!((unseen(&pareto(1.5), 6000.0) / (0.1 / 1.5) - 1.0).abs() < 0.1);
        assert_eq!(unseen(&pareto(0.9), 1e9), 1.0);
        assert!(unseen(&pareto(1.5).at_most(20.0), 6000.0) < 1e-12);
    }
}
