//! Identical rows with no id in one table: requests that were alike, or exports that were pasted together.
//!
//! Nothing tells the two apart for sure, so where chance is no likely cause the user is asked.

use super::options::Repeats;
use super::repeats::{Digest, digest};
use crate::units::Nanos;
use foldhash::{HashMap, HashSet};

/// Past this many different rows only a share is followed, picked by digest so that it has all of a row's copies.
const MOST_FOLLOWED: usize = 1 << 14;
/// What comes more often than this is a pattern of the work, unless its times repeat too.
const MOST_PASTED: u32 = 4;
/// A time that is no multiple of this is precise.
const ROUND_TIME: Nanos = Nanos::millis(100);

/// The rows of the present table.
#[derive(Default)]
pub struct Twins {
    followed: HashMap<Digest, Row>,
    /// The bits that are zero in the digest of a row that is followed.
    mask: Digest,
    /// The last row and the one before it.
    before: [Digest; 2],
    last_start: Option<Nanos>,
    /// All rows, if the user has said to drop repeats.
    kept: HashSet<Digest>,
}

struct Row {
    copies: u32,
    /// The rows that it first came after, if they are varied enough to make a run.
    run: Option<Digest>,
    /// Whether its time is not that of the row before it, and whether it is precise too.
    has_own_time: bool,
    is_precise: bool,
}

impl Row {
    /// Its later copies, unless they are plausible.
    fn suspects(&self) -> u32 {
        let is_rare = self.copies <= MOST_PASTED;
        let is_suspect = self.run.is_some() && (is_rare || self.has_own_time) || self.is_precise && is_rare;
        if is_suspect { self.copies - 1 } else { 0 }
    }
}

impl Twins {
    /// Whether the user has said to leave out a row with this digest of all that it says.
    #[inline]
    pub fn drops(&mut self, row: Digest, repeats: Option<Repeats>) -> bool {
        repeats == Some(Repeats::Drop) && !self.kept.insert(row)
    }

    /// Notes a row that counts.
    #[inline]
    pub fn see(&mut self, row: Digest, start: Option<Nanos>) {
        if row & self.mask == 0 {
            self.follow(row, start.filter(|_| start != self.last_start));
        }
        (self.before, self.last_start) = ([row, self.before[0]], start);
    }

    fn follow(&mut self, row: Digest, own_time: Option<Nanos>) {
        let [last, earlier] = self.before;
        let known = self.followed.entry(row).or_insert(Row {
            copies: 0,
            run: None,
            has_own_time: own_time.is_some(),
            is_precise: own_time.is_some_and(|time| time.0 % ROUND_TIME.0 != 0),
        });
        let run = if known.has_own_time {
            (row != last).then_some(last)
        } else {
            (row != last && row != earlier && last != earlier).then(|| digest(self.before))
        };
        known.run = run.filter(|_| known.copies == 0 || known.run == run);
        known.copies += 1;
        if self.followed.len() > MOST_FOLLOWED {
            self.mask = self.mask << 1 | 1;
            self.followed.retain(|row, _| row & self.mask == 0);
        }
    }

    /// Ends a table, and gives the share of its rows that look like copies.
    pub fn end_table(&mut self) -> f64 {
        let rows = std::mem::take(self).followed;
        let sum = |count: fn(&Row) -> u32| f64::from(rows.values().map(count).sum::<u32>());
        sum(Row::suspects) / sum(|row| row.copies).max(1.0)
    }
}
