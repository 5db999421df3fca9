//! The run that is most worth replaying.

use super::reading::Findings;
use crate::report::figures::{exact_money, money};
use crate::sweep::{Figure, Summary};

/// A configuration's worst run.
pub struct WorstRun {
    /// The configuration's number in the grid.
    pub cell: usize,
    /// What is bad about the run, as words to follow `the run`.
    pub fault: String,
    /// The `fansim trace` command that replays it.
    pub command: String,
}

/// The runs that were complete, but after the deadline.
fn late(row: &Summary) -> u64 {
    row.complete.hits - row.on_time.hits
}

impl WorstRun {
    /// Of a few configurations, that of the one that fares worst. Among many, that is one that nobody would
    /// choose, so it is the focus's instead.
    pub fn of_sweep(findings: &Findings) -> Self {
        let harm = |&cell: &usize| {
            let row = &findings.results.rows[cell];
            let undone = -Figure::Share(row.coverage_mean).steps();
            (row.deadlock.hits > 0, row.overshoot.max, row.tokens_over_max, undone, late(row), row.spent.max)
        };
        let cells = (0..findings.results.rows.len()).filter(|_| findings.has_few());
        Self::of(findings, cells.rev().max_by_key(harm).unwrap_or(findings.focus()))
    }

    /// The worst run by the fault that this configuration has most often, or else its dearest.
    pub fn of(findings: &Findings, cell: usize) -> Self {
        let row = &findings.results.rows[cell];
        let (incomplete, overshot) = (row.complete.runs - row.complete.hits, row.overshot.hits);
        let (fault, column) = match row.intended {
            _ if row.deadlock.hits > 0 => ("that deadlocks".to_owned(), Some("stop")),
            _ if incomplete > overshot.max(late(row)) => {
                ("that leaves the most undone".to_owned(), Some("coverage"))
            }
            _ if late(row) > overshot => {
                (format!("that takes longest, {}", row.duration.max), Some("duration_s"))
            }
            Some(intended) if overshot > 0 => {
                let (bill, by, cap) = (money(row.spent.max), money(row.overshoot.max), exact_money(intended));
                (format!("that is billed {bill}, which is {by} over the {cap} intended"), None)
            }
            _ => (format!("with the highest bill, {}", money(row.spent.max)), None),
        };
        let command = match column.filter(|_| row.traffic.is_some() || findings.has_chance() && row.runs > 1)
        {
            Some(column) => findings.replay.worst_command(cell, column),
            None => findings.replay.dearest_command(cell, row),
        };
        Self { cell, fault, command }
    }
}
