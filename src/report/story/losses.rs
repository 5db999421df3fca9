//! A phase's attempts that gave no result, by how they ended.

use super::reasons;
use crate::engine::{Event, Fate, What};
use crate::report::words::count;
use crate::scenario::Phase;
use std::collections::{BTreeMap, BTreeSet};

pub struct Losses {
    max_turns: i64,
    /// The slots of the attempts that have sent the last turn that they may.
    at_last_turn: BTreeSet<usize>,
    counts: BTreeMap<&'static str, u64>,
}

impl Losses {
    pub fn new(phase: &Phase) -> Self {
        Self { max_turns: phase.max_turns, at_last_turn: BTreeSet::new(), counts: BTreeMap::new() }
    }

    #[inline]
    pub fn hear(&mut self, event: &Event) {
        match (event.what, event.who.slot) {
            (What::Sent { turn, compacts: false, .. }, Some(slot))
                if i64::from(turn) + 1 == self.max_turns =>
            {
                self.at_last_turn.insert(slot);
            }
            (What::Ended(fate), Some(slot)) => {
                let how = match (fate, self.at_last_turn.remove(&slot)) {
                    (Fate::Finished | Fate::Escalated, _) => return,
                    (Fate::Stopped, true) => "stopped at max_turns",
                    _ => reasons::of_fate(fate).words,
                };
                *self.counts.entry(how).or_default() += 1;
            }
            _ => {}
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.counts.iter().map(|(how, &attempts)| format!("{} {how}", count(attempts, "attempt")))
    }
}
