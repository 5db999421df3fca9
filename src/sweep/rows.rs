//! A row of text for each job of each run of each cell.

use super::batch::Member;
use super::collector::{Collector, Members};
use crate::engine::{BudgetResult, RunResult};
use crate::scenario::{Caps, Scenario};
use std::ops::Range;

/// One job of one run of one cell.
#[derive(Clone, Copy, Debug)]
pub struct Played<'a> {
    /// The cell's number in the grid.
    pub cell: usize,
    /// The run's number.
    pub run: u64,
    /// The cell's caps.
    pub caps: &'a Caps,
    /// The rest of its scenario.
    pub scenario: &'a Scenario,
    /// What happened.
    pub result: &'a RunResult,
}

/// Appends a job's row to a buffer.
pub type RowFormat<'a> = &'a (dyn Fn(Played, &mut Vec<u8>) + Sync);

/// One member's rows.
#[derive(Default)]
pub struct Text {
    pub bytes: Vec<u8>,
    /// Where each job of the latest run has its row. They end in any order.
    jobs: Vec<(u32, Range<usize>)>,
}

pub struct Rows<'a> {
    format: RowFormat<'a>,
    members: Vec<(&'a Member, &'a Scenario)>,
    pub texts: Vec<Text>,
}

impl<'a> Rows<'a> {
    pub fn new(members: Vec<(&'a Member, &'a Scenario)>, format: RowFormat<'a>) -> Self {
        Self { format, texts: members.iter().map(|_| Text::default()).collect(), members }
    }
}

impl Collector for Rows<'_> {
    fn job_ended(&mut self, run: u64, result: &RunResult, members: Members) {
        for number in members.iter().cloned().flatten() {
            let ((Member { cell, caps, .. }, scenario), text) =
                (self.members[number], &mut self.texts[number]);
            let from = text.bytes.len();
            (self.format)(Played { cell: *cell, run, caps, scenario, result }, &mut text.bytes);
            text.jobs.push((result.job, from..text.bytes.len()));
        }
    }

    fn run_ended(&mut self, _: &[BudgetResult], members: Members) {
        for number in members.iter().cloned().flatten() {
            let Text { bytes, jobs } = &mut self.texts[number];
            if !jobs.is_sorted_by_key(|(job, _)| *job) {
                let from = jobs[0].1.start;
                let unsorted = bytes.split_off(from);
                jobs.sort_unstable_by_key(|(job, _)| *job);
                jobs.iter().for_each(|(_, row)| {
                    bytes.extend_from_slice(&unsorted[row.start - from..row.end - from])
                });
            }
            jobs.clear();
        }
    }
}
