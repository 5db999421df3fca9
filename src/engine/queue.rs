//! One phase's queue: first in, first out, with neighbours that are alike kept as a count.

use crate::units::{Tokens, Usage};
use crate::workload::AttemptId;
use std::collections::VecDeque;

/// A failed worker at the back of the queue.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    id: AttemptId,
    /// How many workers had joined when it did.
    behind: u32,
}

/// The front of a queue: workers that the gate cannot tell apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Head {
    /// The first of them.
    pub id: AttemptId,
    /// How many there are. With none, the rest of this is stale.
    pub alike: u32,
    /// The prompt tokens that each one's results add.
    pub given: Tokens,
    /// The model that the first asks for, by its place in the phase's chain.
    pub model: u8,
    /// What it needs on that model.
    pub need: Usage,
    /// Whether it is a first attempt on the first model, given the usual results.
    pub is_usual: bool,
    /// How many of them are being refused in one step.
    pub refused_together: u32,
}

impl Head {
    /// Workers before this one start on a usual quote and leave another like them at the head.
    #[inline(always)]
    pub fn last_usual(&self) -> u32 {
        self.id.worker + if self.is_usual { self.alike - 1 } else { 0 }
    }
}

/// Workers are numbered as they join, so those not yet tried are a range of numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Queue {
    pub head: Head,
    /// Workers that have joined.
    pub joined: u32,
    /// Those of them that have been moved to the head.
    moved: u32,
    retrying: u32,
    /// The prompt tokens that results add for each worker but the smaller one.
    pub given: Tokens,
    /// A `fan_in`'s last worker, and the tokens that its fewer results add.
    pub smaller: Option<(u32, Tokens)>,
}

impl Queue {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.head.alike == 0 && self.moved == self.joined && self.retrying == 0
    }

    #[inline]
    pub fn given_to(&self, worker: u32) -> Tokens {
        self.smaller.filter(|&(smaller, _)| smaller == worker).map_or(self.given, |(_, given)| given)
    }

    pub fn retry(&mut self, retries: &mut VecDeque<Retry>, failed: AttemptId) {
        retries.push_back(Retry {
            id: AttemptId { attempt: failed.attempt + 1, ..failed },
            behind: self.joined,
        });
        self.retrying += 1;
    }

    /// Moves up to `most` workers to a head that has run out. The queue must not be empty.
    #[inline]
    pub fn move_up(&mut self, retries: &mut VecDeque<Retry>, most: u32) {
        let next_retry = if self.retrying == 0 { None } else { retries.front().copied() };
        (self.head.id, self.head.alike) = match next_retry {
            Some(retry) if retry.behind <= self.moved => {
                retries.pop_front();
                self.retrying -= 1;
                (retry.id, 1)
            }
            _ => {
                let first = self.moved;
                let unlike = self.smaller.map(|(smaller, _)| smaller).filter(|&smaller| smaller > first);
                let end =
                    next_retry.map_or(self.joined, |retry| retry.behind).min(unlike.unwrap_or(u32::MAX));
                self.moved += (end - first).min(most);
                (AttemptId { worker: first, attempt: 0 }, self.moved - first)
            }
        };
        self.head.given = self.given_to(self.head.id.worker);
    }

    /// Removes so many workers from the head.
    #[inline(always)]
    pub fn remove(&mut self, workers: u32) {
        self.head.id.worker += workers;
        self.head.alike -= workers;
    }
}
