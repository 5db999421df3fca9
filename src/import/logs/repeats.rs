//! Which records are the same.

use super::record::{Kind, Record};
use super::records::Records;
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;

/// Stands for an id, which would take several times the memory. It is the same in every process.
pub type Digest = u64;

pub fn digest(id: impl Hash) -> Digest {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(id)
}

/// The ids of the records so far.
#[derive(Default)]
pub struct Ids(HashMap<Digest, Use>);

#[derive(Clone, Copy)]
enum Use {
    /// The position of the one request that has it.
    One(u32),
    /// A relay has given it to different requests, so it proves nothing.
    Reused,
}

impl Ids {
    /// The position of the record that this one repeats. If there is none, it is taken to be the next of `records`.
    pub fn repeated(&mut self, id: Digest, record: &Record, records: &Records) -> Option<u32> {
        let next = Use::One(records.len() as u32);
        let mut known = match self.0.entry(id) {
            Entry::Occupied(known) => known,
            Entry::Vacant(new) => {
                new.insert(next);
                return None;
            }
        };
        if let Use::One(position) = *known.get() {
            // A total grows from one listing to the next. A request's prompt does not.
            let prompts = [record, &records.get(position as usize)].map(|record| record.counts.prompt().0);
            if record.kind != Kind::Request || prompts[0] == prompts[1] || prompts.contains(&0) {
                return Some(position);
            }
            known.insert(Use::Reused);
        }
        None
    }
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
            let Record { start, model, counts, stated, .. } = records.get(position);
            let amounts =
                [counts.input, counts.output, counts.cache_read, counts.cache_write()].map(|count| count.0);
            let key =
                digest((start.map(|time| time.0), model, amounts, stated.map(|usd| usd.0), label(position)));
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
