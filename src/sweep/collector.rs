//! The one way in which results leave a batch.

use crate::engine::{BudgetResult, RunResult};
use std::ops::Range;

/// Some of a batch's members, by their numbers in it.
pub type Members<'a> = &'a [Range<usize>];

/// Gathers what comes of some consecutive runs. Each thread has its own.
///
/// A member is shown all the jobs of a run as they end, then the end of that run, and then the next run.
pub trait Collector: Send {
    fn job_ended(&mut self, run: u64, result: &RunResult, members: Members);

    fn run_ended(&mut self, _budgets: &[BudgetResult], _members: Members) {}
}

impl<A: Collector, B: Collector> Collector for (A, Option<B>) {
    #[inline]
    fn job_ended(&mut self, run: u64, result: &RunResult, members: Members) {
        self.0.job_ended(run, result, members);
        self.1.iter_mut().for_each(|other| other.job_ended(run, result, members));
    }

    #[inline]
    fn run_ended(&mut self, budgets: &[BudgetResult], members: Members) {
        self.0.run_ended(budgets, members);
        self.1.iter_mut().for_each(|other| other.run_ended(budgets, members));
    }
}
