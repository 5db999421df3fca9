//! Playing one run for many settings: simulate once, and copy it wherever they would disagree.

use super::collector::Collector;
use super::lattice::{Lattice, Region};
use crate::engine::{Context, CopyFrom, Draws, Interrupt, Run, RunResult};
use crate::plan::{Plan, TooLarge};
use std::ops::{ControlFlow, Range};

/// Why a run was not played to its end.
pub enum Unfinished {
    TooLarge { member: usize, limit: TooLarge },
    CalledOff,
}

/// The copies of a run that are in progress, kept so that the next run allocates nothing.
#[derive(Default)]
pub struct Forks {
    /// A stack: each run, and the region that it stands for.
    runs: Vec<Run>,
    regions: Vec<Region>,
    result: RunResult,
    members: Vec<Range<usize>>,
}

impl Forks {
    /// Plays the run that `draws` is set up for, for all of a lattice's cells. Returns about how many attempts it
    /// played.
    #[inline]
    pub fn play(
        &mut self,
        (plans, lattice): (&[Plan], &Lattice),
        (run, draws): (u64, &mut Draws),
        collector: &mut impl Collector,
        pause: &dyn Fn() -> ControlFlow<()>,
    ) -> Result<u64, Unfinished> {
        let (mut cx, mut attempts) = (Context::new(plans, lattice.whole.span, draws, None), 0);
        self.regions.clear();
        self.regions.push(lattice.whole);
        if self.runs.is_empty() {
            self.runs.push(Run::default());
        }
        self.runs[0].begin(&cx);
        while let Some(region) = self.regions.last() {
            let depth = self.regions.len() - 1;
            cx.stand_for(region.span);
            self.runs[depth].narrow(&cx);
            match self.finish(depth, &mut cx, lattice, run, collector) {
                Ok(played) => attempts += played,
                Err(Interrupt::Fork { knob, from }) => {
                    self.fork(lattice, knob as usize, from);
                    continue;
                }
                Err(Interrupt::Pause) if pause().is_break() => return Err(Unfinished::CalledOff),
                Err(Interrupt::Pause) => continue,
                Err(Interrupt::Lost(_)) => unreachable!("a run starts over by itself"),
                Err(Interrupt::TooLarge(limit)) => {
                    lattice.cells(&self.regions[depth], &mut self.members);
                    // A region may have no cell in it.
                    if let Some(member) = self.members.iter().cloned().flatten().next() {
                        return Err(Unfinished::TooLarge { member, limit });
                    }
                }
            }
            self.regions.pop();
        }
        Ok(attempts)
    }

    /// Copies the latest run, and parts its region. Finishing the smaller part first keeps the copies few.
    #[inline(always)]
    fn fork(&mut self, lattice: &Lattice, knob: usize, from: i64) {
        let depth = self.regions.len() - 1;
        self.regions.push(self.regions[depth]);
        lattice.part(self.regions.last_chunk_mut().expect("there are two copies"), knob, from);
        if self.runs.len() == depth + 1 {
            self.runs.push(Run::default());
        }
        let (original, copy) = self.runs[depth..].split_at_mut(1);
        copy[0].copy_from(&original[0]);
    }

    /// Plays one copy to its end, unless it is interrupted.
    #[inline(always)]
    fn finish(
        &mut self,
        depth: usize,
        cx: &mut Context,
        lattice: &Lattice,
        number: u64,
        collector: &mut impl Collector,
    ) -> Result<u64, Interrupt> {
        let (run, mut attempts) = (&mut self.runs[depth], 0);
        loop {
            run.advance(cx, &mut self.result)?;
            if attempts == 0 {
                lattice.cells(&self.regions[depth], &mut self.members);
            }
            attempts += self.result.started + 1;
            collector.job_ended(number, &self.result, &self.members);
            if run.is_over() {
                collector.run_ended(run.budgets(), &self.members);
                return Ok(attempts);
            }
        }
    }
}
