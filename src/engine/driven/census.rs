//! What became of each worker.
//!
//! The engine counts a worker out when its attempt ends. A driver may still retry it, throw its result away or
//! never start it, so its workers are counted when the run is over.

use super::crew::Crew;
use crate::engine::result::{Fate, Losses, RunResult};
use crate::units::Usd;

/// What an attempt passes on to its descendants.
#[derive(Clone, Copy, Default)]
struct Legacy {
    is_wasted: bool,
    /// Whether another attempt takes its place, and has children of its own.
    is_superseded: bool,
}

/// Puts the workers' counts and the waste in a run's result.
pub fn count(crew: &Crew, result: &mut RunResult) {
    let (totals, mut legacies) = (&mut result.totals, Vec::<Legacy>::with_capacity(crew.tries.len()));
    (totals.losses, totals.wasted, totals.escalated) = (Losses::default(), Usd::ZERO, 0);
    for (place, attempt) in crew.tries.iter().enumerate() {
        let worker = &crew[attempt.worker];
        let inherited = worker.parent.map_or(Legacy::default(), |parent| legacies[parent]);
        let is_wasted = inherited.is_wasted || !attempt.fate.is_worth_its_bill();
        let is_superseded = inherited.is_superseded || attempt.has_retry || worker.latest != Some(place);
        legacies.push(Legacy { is_wasted, is_superseded });
        totals.wasted += if is_wasted { attempt.billed.usd } else { Usd::ZERO };
        totals.escalated += u32::from(attempt.fate == Fate::Escalated);
    }

    result.phases.iter_mut().for_each(|phase| (phase.planned, phase.finished) = (0, 0));
    for (id, worker) in (0..).zip(&crew.workers) {
        if worker.parent.is_some_and(|parent| legacies[parent].is_superseded) {
            continue;
        }
        let (phase, losses) = (&mut result.phases[usize::from(worker.entry.group.phase)], &mut totals.losses);
        phase.planned += 1;
        match crew.latest(id) {
            None if worker.was_passed_over => losses.refused += 1,
            Some(last) if last.fate == Fate::Finished => phase.finished += 1,
            Some(last) if last.has_retry && worker.was_passed_over => losses.failed += 1,
            Some(last) if !last.has_retry && last.fate.is_failure() => {
                losses.failed += 1;
                losses.lost_to_429 += u32::from(last.fate == Fate::RateLimited);
            }
            _ => losses.stopped += 1,
        }
    }
}
