//! Runs that were played elsewhere, for a sweep to show in place of its own.

use super::batch::Batch;
use super::collector::Collector;
use crate::engine::{BudgetResult, RunResult};
use std::ops::Range;

/// One job, and what it left in the gateway's budgets.
pub type Recorded = (RunResult, Vec<BudgetResult>);

/// Cell by cell, and run by run.
pub type Record = [Vec<Recorded>];

pub fn show(record: &Record, batch: &Batch, runs: Range<u64>, collector: &mut impl Collector) {
    for run in runs {
        for (number, member) in batch.members().iter().enumerate() {
            let ((result, budgets), alone) = (&record[member.cell][run as usize], number..number + 1);
            collector.job_ended(run, result, std::slice::from_ref(&alone));
            collector.run_ended(budgets, std::slice::from_ref(&alone));
        }
    }
}
