//! The pending events: at most one for each slot, in a tournament tree.

use crate::units::Nanos;
use std::hint::select_unpredictable;

/// Time, then the order of scheduling, then the slot: one comparison orders two events.
type Key = u128;
const SLOT_BITS: u32 = 24;
const NOTHING: Key = Key::MAX;
const NO_SLOT: usize = usize::MAX;

/// The most events that a run may schedule.
pub const MOST_EVENTS: u64 = 1_000_000_000_000;

#[derive(Debug, Default)]
pub struct Calendar {
    /// Match 1 is the final, and match m's winner plays in match m ÷ 2. The slots play in the last half.
    matches: Vec<[Key; 2]>,
    winner: Key,
    scheduled: u64,
    /// The slot whose event was taken but is still in the tree. Most often that slot is scheduled again
    /// at once, and one pass up the tree does for both.
    taken: usize,
}

impl Calendar {
    /// Empties it, with room for at least this many slots.
    pub fn reset(&mut self, slots: usize) {
        self.matches.clear();
        self.matches.resize(slots.next_power_of_two().max(2), [NOTHING; 2]);
        (self.winner, self.scheduled, self.taken) = (NOTHING, 0, NO_SLOT);
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.matches.clone_from(&other.matches);
        (self.winner, self.scheduled, self.taken) = (other.winner, other.scheduled, other.taken);
    }

    /// Makes room for a slot that is one past those used so far.
    #[inline]
    pub fn add_slot(&mut self, slot: usize) {
        if slot == self.matches.len() {
            self.double();
        }
    }

    /// The old tree becomes the left half of the new one.
    #[cold]
    fn double(&mut self) {
        let slots = self.matches.len();
        self.matches.resize(2 * slots, [NOTHING; 2]);
        for round in (0..slots.ilog2()).rev().map(|depth| 1 << depth) {
            self.matches.copy_within(round..2 * round, 2 * round);
            self.matches[3 * round..4 * round].fill([NOTHING; 2]);
        }
        self.matches[1] = [self.winner, NOTHING];
    }

    pub fn scheduled(&self) -> u64 {
        self.scheduled
    }

    /// Sets a slot's event, in place of any that it had.
    #[inline(always)]
    pub fn schedule(&mut self, slot: usize, at: Nanos) {
        self.taken = if self.taken == slot { NO_SLOT } else { self.taken };
        self.replay(
            slot,
            Key::from(at.0 as u64) << 64 | Key::from(self.scheduled << SLOT_BITS | slot as u64),
        );
        self.scheduled += 1;
    }

    /// The time and slot of the next event.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<(Nanos, usize)> {
        if self.taken != NO_SLOT {
            self.replay(self.taken, NOTHING);
            self.taken = NO_SLOT;
        }
        let at = Nanos((self.winner >> 64) as i64);
        (at >= Nanos::ZERO).then_some((at, self.winner as usize % (1 << SLOT_BITS)))
    }

    /// Removes the event that [`Self::peek`] has just shown.
    #[inline(always)]
    pub fn take(&mut self, slot: usize) {
        self.taken = slot;
    }

    /// Removes a slot's event, if it has one.
    #[inline]
    pub fn cancel(&mut self, slot: usize) {
        if self.taken != slot {
            self.replay(slot, NOTHING);
        }
    }

    #[inline(always)]
    fn replay(&mut self, slot: usize, mut key: Key) {
        let mut place = self.matches.len() + slot;
        while place > 1 {
            let players = &mut self.matches[place / 2];
            let rival = players[(place & 1) ^ 1];
            players[place & 1] = key;
            key = select_unpredictable(rival < key, rival, key);
            place /= 2;
        }
        self.winner = key;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_by_time_and_then_as_scheduled_while_the_tree_grows() {
        let mut calendar = Calendar::default();
        calendar.reset(1);
        let time = |slot: usize| Nanos((slot * 7 % 5) as i64);
        for slot in 0..37 {
            calendar.add_slot(slot);
            calendar.schedule(slot, time(slot));
        }
        calendar.schedule(0, time(0));
        let mut expected: Vec<_> = (1..37).chain([0]).map(|slot| (time(slot), slot)).collect();
        expected.sort_by_key(|&(at, _)| at);
        let taken = std::iter::from_fn(|| calendar.peek().inspect(|&(_, slot)| calendar.take(slot)));
        assert_eq!(taken.collect::<Vec<_>>(), expected);
    }
}
