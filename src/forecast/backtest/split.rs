//! Which workers a trial fits on, and which it predicts.

use super::design::{Design, Subject};
use crate::random::{BLOCK, Luck, Quantity, unit_uniform};
use std::collections::BTreeMap;

/// A way to part a phase's workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Both parts are drawn from anywhere in the log, in random order.
    Random,
    /// The pilot is a stretch of the log, and the job is the workers right after it.
    PastToFuture,
}

impl Split {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Random, Self::PastToFuture];

    /// What JSON and CSV call it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::PastToFuture => "past_to_future",
        }
    }

    /// No stretch is tried twice.
    pub(super) fn trials(self, subject: &Subject, design: &Design) -> usize {
        match self {
            Self::Random => design.trials,
            Self::PastToFuture => design.trials.min(spare(subject) + 1),
        }
    }

    pub(super) fn choose(
        self,
        subject: &Subject,
        design: &Design,
        number: usize,
    ) -> (Vec<usize>, Vec<usize>) {
        let both = subject.pilot + subject.workers;
        let places = match self {
            Self::Random => {
                let luck = Luck { seed: design.seed, run: number as u64, phase: subject.phase as u16 };
                shuffled(luck, subject.positions.len(), both)
            }
            Self::PastToFuture => {
                let first = number * spare(subject) / (self.trials(subject, design) - 1).max(1);
                (first..first + both).collect()
            }
        };
        let mut pilot: Vec<usize> = places.into_iter().map(|place| subject.positions[place]).collect();
        let held_out = pilot.split_off(subject.pilot);
        (pilot, held_out)
    }
}

fn spare(subject: &Subject) -> usize {
    subject.positions.len() - subject.pilot - subject.workers
}

/// The first `count` of the numbers below `all`, shuffled: Fisher and Yates's way, keeping only what moved.
fn shuffled(luck: Luck, all: usize, count: usize) -> Vec<usize> {
    let mut moved = BTreeMap::new();
    let words =
        (0..count).step_by(BLOCK).flat_map(|first| luck.key(Quantity::Split, 0, first as u32).words());
    let draw = |(next, word)| {
        let picked = next + (unit_uniform(word) * (all - next) as f64) as usize;
        let displaced = moved.get(&next).copied().unwrap_or(next);
        moved.insert(picked, displaced).unwrap_or(picked)
    };
    (0..count).zip(words).map(draw).collect()
}
