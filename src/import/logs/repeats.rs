//! Which records are the same.

use super::record::{Kind, Record};
use super::records::Records;
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

/// Stands for an id, which would take several times the memory. It is the same in every process.
pub type Digest = u64;

pub fn digest(id: impl Hash) -> Digest {
    foldhash::quality::FixedState::default().hash_one(id)
}

/// The ids of the records so far.
#[derive(Default)]
pub struct Ids {
    uses: HashMap<Digest, Use>,
    /// The requests whose id is reused, by that and their counts.
    by_counts: HashMap<Digest, u32>,
    /// The position of the present file's first record.
    pub file_start: u32,
}

#[derive(Clone, Copy)]
enum Use {
    /// The position of the one request that has it.
    One(u32),
    /// A relay has given it to different requests, so it proves nothing within a file.
    Reused,
}

impl Ids {
    /// The position of the record that this one repeats. If there is none, it is taken to be the next of `records`.
    pub fn repeated(&mut self, id: Digest, record: &Record, records: &Records) -> Option<u32> {
        let next = records.len() as u32;
        let mut known = match self.uses.entry(id) {
            Entry::Occupied(known) => known,
            Entry::Vacant(new) => {
                new.insert(Use::One(next));
                return None;
            }
        };
        let with_counts = |record: &Record| digest((id, amounts(record)));
        if let Use::One(position) = *known.get() {
            // A total grows from one listing to the next. A request's prompt does not.
            let first = records.get(position as usize);
            let prompts = [record, &first].map(|record| record.counts.prompt().0);
            if record.kind != Kind::Request || prompts[0] == prompts[1] || prompts.contains(&0) {
                return Some(position);
            }
            known.insert(Use::Reused);
            self.by_counts.insert(with_counts(&first), position);
        }
        Some(*self.by_counts.entry(with_counts(record)).or_insert(next)).filter(|&at| at < self.file_start)
    }
}

/// A record's counts and cost.
pub fn amounts(Record { counts, stated, .. }: &Record) -> [i64; 5] {
    [
        counts.input.0,
        counts.output.0,
        counts.cache_read.0,
        counts.cache_write().0,
        stated.unwrap_or_default().0,
    ]
}

/// The rows with no time that an earlier table has too, each with the position of that one. Tables that begin with
/// the same few rows are copies of one log, for as long as they agree.
pub fn copies(
    tables: &[Range<usize>],
    records: &Records,
    label: impl Fn(usize) -> Digest,
) -> Vec<(usize, usize)> {
    const TELLING_ROWS: usize = 3;
    let row = |position: usize| {
        let record = records.get(position);
        record
            .start
            .is_none()
            .then(|| (record.model, amounts(&record), record.duration.map(|time| time.0), label(position)))
    };
    let (mut longest, mut repeated) = (HashMap::<Digest, &Range<usize>>::default(), Vec::new());
    for table in tables {
        let first: Vec<_> = table.clone().take(TELLING_ROWS).map_while(row).collect();
        if first.len() < TELLING_ROWS || first.iter().all(|other| other.1 == first[0].1) {
            continue;
        }
        if let Some(earlier) = longest.insert(digest(&first), table) {
            let pairs = table.clone().zip(earlier.clone());
            repeated.extend(pairs.take_while(|&(own, other)| row(own).is_some() && row(own) == row(other)));
            if earlier.len() >= table.len() {
                longest.insert(digest(&first), earlier);
            }
        }
    }
    repeated
}

/// The rows that an earlier table has too, each with the position of that one. Two rows are the same if they have the same
/// time, model, counts and `label` of their worker. A table may repeat a row of its own.
pub fn overlaps(
    tables: &[Range<usize>],
    records: &Records,
    label: impl Fn(usize) -> Digest,
) -> Vec<(usize, usize)> {
    if tables.len() < 2 {
        return Vec::new();
    }
    let period = |table: &Range<usize>| {
        let starts = records.packed[table.clone()].iter().filter_map(|packed| packed.start());
        starts.clone().min().zip(starts.max())
    };
    let periods: Vec<_> = tables.iter().map(period).collect();
    // For each row: the table that last had it, how often, how often any earlier one did, and its first position.
    let mut seen: HashMap<Digest, (usize, u32, u32, usize)> = HashMap::default();
    let mut repeated = Vec::new();
    let mut by_start: Vec<_> = periods.iter().flatten().copied().collect();
    by_start.sort();
    let mut shared = Vec::new();
    by_start.into_iter().reduce(|so_far, next| {
        shared.extend((next.0 <= so_far.1).then_some((next.0, next.1.min(so_far.1))));
        (so_far.0, so_far.1.max(next.1))
    });
    shared.dedup_by(|later, earlier| {
        let touches = later.0 <= earlier.1;
        earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
        touches
    });
    let is_shared =
        |start| shared.get(shared.partition_point(|span| span.1 < start)).is_some_and(|span| span.0 <= start);
    for (number, table) in tables.iter().enumerate() {
        for position in table.clone().filter(|&at| records.packed[at].start().is_some_and(is_shared)) {
            let record = records.get(position);
            let key =
                digest((record.start.map(|time| time.0), record.model, amounts(&record), label(position)));
            let (last, here, before, first) = seen.entry(key).or_insert((number, 0, 0, position));
            if *last != number {
                (*last, *before, *here) = (number, (*before).max(*here), 0);
            }
            *here += 1;
            repeated.extend((*here <= *before).then_some((position, *first)));
        }
    }
    repeated
}
