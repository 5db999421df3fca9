//! The pending events: at most one for each slot, in a tournament tree.
//!
//! The tree holds one word for each event: its time, with the low bits replaced by its slot. Nearly always
//! one branch-free comparison orders two. Only events that agree in the rest of their time are looked up,
//! to be ordered by their exact time and then by when they were scheduled.

use super::copy::copy_from;
use crate::units::Nanos;
use std::hint::{cold_path, select_unpredictable};

const NO_SLOT: u32 = u32::MAX;

type Key = u64;

/// A key that comes after every event, and is not close to that of another number.
#[inline(always)]
fn nothing(number: usize) -> Key {
    1 << 63 | (number as u64) << 32
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    at: Nanos,
    /// How many events were scheduled before it.
    order: u64,
}

#[derive(Debug, Default)]
pub struct Calendar {
    /// Place 1 has the next event, and place p the earlier of 2p and 2p + 1. The slots are the last half.
    tree: Vec<Key>,
    /// For each slot. There is a power of two of them.
    entries: Vec<Entry>,
    scheduled: u64,
    /// The slot whose event was taken but is still in the tree. Most often that slot is scheduled again
    /// at once, and one pass up the tree does for both.
    taken: u32,
    /// Whether only the slots' own places are right. The rest is then played in one go when it is next
    /// needed, so that a large wave of starts costs no more for each than a small one.
    unplayed: bool,
}

copy_from!(Calendar { values: scheduled, taken, unplayed; parts: tree, entries });

/// A calendar in the hands of a loop that keeps its next event in a register.
pub struct Open<'a> {
    tree: &'a mut [Key],
    entries: &'a mut [Entry],
    scheduled: &'a mut u64,
    next: Key,
}

impl Open<'_> {
    /// The time and slot of the next event. It stays the next until that slot is scheduled or cancelled.
    #[inline(always)]
    pub fn next(&self) -> Option<(Nanos, u32)> {
        let slot = self.next as usize & (self.entries.len() - 1);
        (self.next < nothing(0)).then(|| (self.entries[slot].at, slot as u32))
    }

    #[inline(always)]
    pub fn schedule(&mut self, slot: u32, at: Nanos) {
        let key = self.enter(slot as usize, at);
        self.replay(slot as usize, key);
    }

    /// Notes a slot's event, and returns its key.
    #[inline(always)]
    fn enter(&mut self, slot: usize, at: Nanos) -> Key {
        self.entries[slot] = Entry { at, order: *self.scheduled };
        *self.scheduled += 1;
        at.0 as u64 & !(self.entries.len() as u64 - 1) | slot as u64
    }

    #[inline(always)]
    pub fn cancel(&mut self, slot: u32) {
        self.replay(slot as usize, nothing(slot as usize));
    }

    #[inline(always)]
    fn replay(&mut self, slot: usize, mut key: Key) {
        let mut place = self.entries.len() + slot;
        // Masking changes no place, and spares the bounds checks.
        let mask = self.tree.len() - 1;
        let tree = &mut self.tree[..=mask];
        place &= mask;
        loop {
            tree[place] = key;
            key = earlier(key, tree[(place ^ 1) & mask], self.entries);
            place /= 2;
            if place <= 1 {
                break;
            }
        }
        (tree[1 & mask], self.next) = (key, key);
    }
}

#[inline(always)]
fn earlier(key: Key, rival: Key, entries: &[Entry]) -> Key {
    if key ^ rival < entries.len() as u64 {
        cold_path();
        let entry = |key: Key| entries[key as usize & (entries.len() - 1)];
        return select_unpredictable(entry(rival) < entry(key), rival, key);
    }
    select_unpredictable(rival < key, rival, key)
}

impl Calendar {
    /// Empties it, with room for at least this many slots.
    pub fn reset(&mut self, slots: usize) {
        self.entries.clear();
        (self.scheduled, self.taken) = (0, NO_SLOT);
        self.grow(slots.next_power_of_two().max(2));
    }

    /// Makes room for a slot that is one past those used so far.
    #[inline]
    pub fn add_slot(&mut self, slot: u32) {
        if slot as usize == self.entries.len() {
            self.grow(2 * slot as usize);
        }
    }

    /// Makes room for at least twice as many slots, which take up more bits of a key.
    #[inline(never)]
    fn grow(&mut self, slots: usize) {
        let old = self.entries.len();
        self.entries.resize(slots, Entry::default());
        self.tree.resize(2 * slots, 0);
        for slot in 0..slots {
            let has_event = slot < old && self.tree[old + slot] < nothing(0);
            self.tree[slots + slot] = if has_event {
                self.tree[old + slot] & !(slots as u64 - 1) | slot as u64
            } else {
                nothing(slot)
            };
        }
        self.unplayed = true;
    }

    #[inline(never)]
    fn play_all(&mut self) {
        self.unplayed = false;
        for place in (1..self.entries.len()).rev() {
            self.tree[place] = earlier(self.tree[2 * place], self.tree[2 * place + 1], &self.entries);
        }
    }

    #[inline(always)]
    fn view(&mut self) -> Open<'_> {
        Open {
            next: self.tree[1],
            tree: &mut self.tree,
            entries: &mut self.entries,
            scheduled: &mut self.scheduled,
        }
    }

    #[inline(always)]
    pub fn open(&mut self) -> Open<'_> {
        if self.unplayed {
            self.play_all();
        }
        let taken = std::mem::replace(&mut self.taken, NO_SLOT);
        let mut open = self.view();
        if taken != NO_SLOT {
            open.cancel(taken);
        }
        open
    }

    /// Sets a slot's event, in place of any that it had.
    #[inline(always)]
    pub fn schedule(&mut self, slot: u32, at: Nanos) {
        self.taken = if self.taken == slot { NO_SLOT } else { self.taken };
        if self.unplayed {
            let (place, key) = (self.entries.len() + slot as usize, self.view().enter(slot as usize, at));
            self.tree[place] = key;
        } else {
            self.view().schedule(slot, at);
        }
    }

    /// The time and slot of every event, in no useful order.
    #[inline]
    pub fn pending(&self) -> impl Iterator<Item = (Nanos, u32)> {
        let slots = self.tree[self.entries.len()..].iter().zip(&self.entries).enumerate();
        slots.filter_map(|(slot, (&key, entry))| {
            (key < nothing(0) && slot as u32 != self.taken).then_some((entry.at, slot as u32))
        })
    }

    /// Removes every event.
    #[inline]
    pub fn clear(&mut self) {
        self.tree.iter_mut().enumerate().for_each(|(place, key)| *key = nothing(self.entries.len() + place));
        (self.taken, self.unplayed) = (NO_SLOT, false);
    }

    /// The time and slot of the next event.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<(Nanos, u32)> {
        self.open().next()
    }

    /// Removes the event that [`Self::peek`] has just shown.
    #[inline(always)]
    pub fn take(&mut self, slot: u32) {
        self.taken = slot;
    }

    /// Removes a slot's event, if it has one.
    #[inline]
    pub fn cancel(&mut self, slot: u32) {
        if self.taken != slot {
            self.view().cancel(slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_by_time_and_then_as_scheduled_while_the_tree_grows() {
        let mut calendar = Calendar::default();
        calendar.reset(1);
        // Some at the same instant, some a few nanoseconds apart, and some far apart.
        let time = |slot: u32| Nanos((slot * 7 % 5 + slot % 3 * 1000) as i64);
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
