//! Finding the worst run.

use crate::sweep::batch::Batch;
use crate::sweep::{BATCH_ROWS, Played, Sweep, SweepError};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The run that came out worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Worst {
    /// Its cell's number in the grid.
    pub cell: usize,
    /// Its number.
    pub run: u64,
    /// How many runs are as bad, itself included.
    pub equals: u64,
}

impl Sweep<'_> {
    /// Plays every run of every cell, and finds the one of the highest `badness`. Of equals, it is the
    /// first in the order of `runs.csv`.
    pub fn worst(&self, badness: impl Fn(Played) -> i64 + Sync) -> Result<Worst, SweepError> {
        // `highest` changes only under the lock. Reading it first lets most runs pass the lock by.
        let (highest, worst) = (AtomicI64::new(i64::MIN), Mutex::new(Worst::default()));
        let judge = |played: Played, _: &mut Vec<u8>| {
            let badness = badness(played);
            if badness < highest.load(Relaxed) {
                return;
            }
            let mut worst = worst.lock().unwrap_or_else(PoisonError::into_inner);
            let before = highest.fetch_max(badness, Relaxed);
            if badness > before || worst.equals == 0 {
                *worst = Worst { cell: played.cell, run: played.run, equals: 1 };
            } else if badness == before {
                let (cell, run) = (worst.cell, worst.run).min((played.cell, played.run));
                *worst = Worst { cell, run, equals: worst.equals + 1 };
            }
        };
        let turn = self.runs().min(BATCH_ROWS);
        for cells in self.batches((0..self.grid().cells()).collect(), turn) {
            let batch = Batch::new(self.grid(), &cells)?;
            let mut tallies = batch.tallies(turn);
            for first in (0..self.runs()).step_by(turn as usize) {
                batch.play(self, first..self.runs().min(first + turn), 0, &mut tallies, Some(&judge))?;
            }
        }
        Ok(worst.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
