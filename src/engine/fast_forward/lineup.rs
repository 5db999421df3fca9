//! A few events in vector registers, each of which is followed by another in its slot.
//!
//! Each is one word: its time from the start of the lineup, then its number in the order of scheduling, then its
//! slot. Such words also compare rightly as floats, for which every CPU has a vector minimum and maximum.

use crate::engine::calendar::{Listed, MOST_LISTED};
use crate::units::Nanos;
use fearless_simd::{Level, dispatch, prelude::*};

type Key = u64;

const SLOT_BITS: u32 = MOST_LISTED.ilog2();
const NUMBER_BITS: u32 = 12;
const TIME_SHIFT: u32 = SLOT_BITS + NUMBER_BITS;
const NUMBER_MASK: Key = (1 << TIME_SHIFT) - (1 << SLOT_BITS);
const NEVER: Key = 1 << 62;
const MOST_ROWS: usize = 8;

/// The first numbers are for the events that it begins with.
pub const MOST_ADDED: u32 = (1 << NUMBER_BITS) - MOST_LISTED as u32;
/// A start and a duration below this add up to a time that a key can hold: 2.4 hours.
pub const LONGEST: Nanos = Nanos(NEVER as i64 >> (TIME_SHIFT + 1));

pub struct Lineup {
    /// In order, and then only [`NEVER`].
    keys: [Key; 2 + MOST_LISTED],
    events: usize,
    origin: Nanos,
    added: u32,
}

impl Lineup {
    /// `None` if the events are too many for this CPU, or too late.
    #[inline(always)]
    pub fn of(events: &[Listed], now: Nanos) -> Option<Self> {
        #[inline(always)]
        fn lanes<S: Simd>(_: S) -> usize {
            S::f64s::LEN
        }
        if events.len() > MOST_ROWS * dispatch!(Level::new(), simd => lanes(simd))
            || events.last()?.at - now >= LONGEST
        {
            return None;
        }
        let mut keys = [NEVER; _];
        for ((key, event), number) in keys.iter_mut().zip(events).zip(0..) {
            *key = stamp(event.at - now, number) | Key::from(event.slot());
        }
        Some(Self { keys, events: events.len(), origin: now, added: 0 })
    }

    #[inline(always)]
    fn time_of(&self, key: Key) -> Nanos {
        self.origin + Nanos((key >> TIME_SHIFT) as i64)
    }

    /// Each event's time and slot, in order, and how many were added before it if it was added.
    #[inline(always)]
    pub fn events(&self) -> impl Iterator<Item = (Nanos, u32, Option<u32>)> {
        self.keys[..self.events].iter().map(|&key| {
            let number = ((key & NUMBER_MASK) >> SLOT_BITS) as u32;
            (self.time_of(key), key as u32 % MOST_LISTED as u32, number.checked_sub(MOST_LISTED as u32))
        })
    }

    /// For each of these durations in turn, replaces the next event by one that much later in its slot, and notes
    /// its time in `starts`. Stops at one that is not before `until`, and returns how many it replaced.
    #[inline(always)]
    pub fn relay(&mut self, durations: &[Nanos], until: Nanos, starts: &mut [Nanos]) -> usize {
        let until = stamp((until - self.origin).clamp(Nanos::ZERO, LONGEST), 0);
        let relayed = dispatch!(Level::new(), simd => self.relay_with(simd, durations, until, starts));
        self.added += relayed as u32;
        relayed
    }

    #[inline(always)]
    fn relay_with<S: Simd>(
        &mut self,
        simd: S,
        durations: &[Nanos],
        until: Key,
        starts: &mut [Nanos],
    ) -> usize {
        match self.events.saturating_sub(2).div_ceil(S::f64s::LEN) {
            0..=2 => self.relay_in::<S, 2>(simd, durations, until, starts),
            3..=4 => self.relay_in::<S, 4>(simd, durations, until, starts),
            5..=6 => self.relay_in::<S, 6>(simd, durations, until, starts),
            _ => self.relay_in::<S, MOST_ROWS>(simd, durations, until, starts),
        }
    }

    /// Dropping the first of sorted keys and inserting another leaves `min(next, max(own, new))` in each place.
    /// The first two places are scalars, so that no step waits for a vector. The rest are dealt to the rows like
    /// cards, so that "next" is the next row, and only one row needs shifting.
    #[inline(always)]
    fn relay_in<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        durations: &[Nanos],
        until: Key,
        starts: &mut [Nanos],
    ) -> usize {
        let ([mut first, mut second], mut relayed) = ([self.keys[0], self.keys[1]], 0);
        let mut rows = [S::f64s::splat(simd, 0.0); ROWS];
        for (number, row) in rows.iter_mut().enumerate() {
            *row = S::f64s::from_fn(simd, |lane| f64::from_bits(self.keys[2 + lane * ROWS + number]));
        }
        for (&duration, start) in durations.iter().zip(starts) {
            if first >= until {
                break;
            }
            *start = self.time_of(first);
            let new = (first & !NUMBER_MASK) + stamp(duration, MOST_LISTED as u32 + self.added + relayed);
            (first, second) = (second.min(new), rows[0][0].to_bits().min(second.max(new)));
            let (new, last) = (f64::from_bits(new), rows[0].shift_elements_left::<1>(f64::from_bits(NEVER)));
            for number in 0..ROWS {
                rows[number] =
                    rows[number].max(new).min(if number + 1 < ROWS { rows[number + 1] } else { last });
            }
            relayed += 1;
        }
        (self.keys[0], self.keys[1]) = (first, second);
        for (number, row) in rows.into_iter().enumerate() {
            (0..S::f64s::LEN).for_each(|lane| self.keys[2 + lane * ROWS + number] = row[lane].to_bits());
        }
        relayed as usize
    }
}

#[inline(always)]
fn stamp(time: Nanos, number: u32) -> Key {
    (time.0 as Key) << TIME_SHIFT | Key::from(number) << SLOT_BITS
}
