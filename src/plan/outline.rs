//! What a job looks like if every worker finishes.

use crate::budget::SetAside;
use crate::scenario::{Scenario, Width, limit};

/// What a phase looks like if every earlier worker finishes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// Its workers. A random width counts as its mean, and the total is rounded up.
    pub workers: u64,
    /// The results that each is given, a `fan_in` remainder apart.
    pub results: u64,
    /// The results that a last, smaller `fan_in` worker is given, or 0.
    pub remainder: u64,
    /// The rounds that its workers come in, if it is spawned, and the least depth of any.
    pub rounds: u64,
    pub(crate) depth: i64,
    /// What earlier phases must leave for it.
    pub set_aside: SetAside,
}

/// Of each phase, without its set-aside. Counts level off just beyond the limit on workers.
pub fn outlines(scenario: &Scenario) -> Vec<Outline> {
    let (mut outlines, mut results) = (vec![Outline::default(); scenario.phases.len()], 0);
    let mut spawned = vec![(0.0, 0.0, i64::MAX); scenario.phases.len()];
    for root in scenario.order() {
        outlines[root] = Outline::of(&scenario.phases[root].width, results);
        results = outlines[root].workers;
        let (mut phase, mut parents) = (root, results as f64);
        for depth in 1..=scenario.max_depth.min(limit::DEPTH as i64) {
            let Some(spawn) = &scenario.phases[phase].spawn else { break };
            let rounds = parents * spawn.rounds.mean();
            (phase, parents) = (spawn.phase, (rounds * spawn.count.mean()).min(2.0 * limit::WORKERS as f64));
            let (workers, all_rounds, least_depth) = &mut spawned[phase];
            (*workers, *all_rounds, *least_depth) =
                (*workers + parents, *all_rounds + rounds, depth.min(*least_depth));
        }
    }
    for (outline, (workers, rounds, depth)) in
        outlines.iter_mut().zip(spawned).filter(|(_, sums)| sums.2 < i64::MAX)
    {
        *outline = Outline { workers: rounded_up(workers), rounds: rounded_up(rounds), depth, ..*outline };
    }
    outlines
}

/// A mean is a float, and 10 × 0.7 must not round up to 8.
fn rounded_up(mean: f64) -> u64 {
    ((mean * (1.0 - 1e-13)).ceil() as u64).min(limit::WORKERS + 1)
}

impl Outline {
    fn of(width: &Width, results: u64) -> Self {
        let (workers, results, remainder) = match *width {
            Width::Workers(workers) => (workers.into(), results, 0),
            Width::FanIn(size) if results <= size.into() => (results.min(1), results, 0),
            Width::FanIn(size) => (results.div_ceil(size.into()), size.into(), results % u64::from(size)),
            Width::PerResult(_) if results == 0 => (0, 1, 0),
            Width::PerResult(ref width) => (rounded_up(results as f64 * width.mean()), 1, 0),
            Width::Spawned => (0, 0, 0),
        };
        Self { workers: workers.min(limit::WORKERS + 1), results, remainder, ..Self::default() }
    }
}
