//! Records at 48 bytes each: a log may hold tens of millions.

use super::model::ModelId;
use super::record::{Counts, Extras, Kind, Output, Record};
use crate::units::{Nanos, Tokens, Usd};

const ABSENT: i64 = i64::MIN;
const NO_MODEL: u16 = u16::MAX;
const KINDS: [Kind; 3] = [Kind::Request, Kind::Total, Kind::CostOnly];
const OUTPUTS: [Output; 5] =
    [Output::Measured, Output::Placeholder, Output::Missing, Output::Unmetered, Output::Assumed];

static NOTHING_RARE: (u32, Extras) =
    (0, Extras { special: [0; 6], requests: 0, reasoning: 0, fee: Usd::ZERO, gap: None });

#[derive(Clone, Copy, Debug)]
pub struct Packed {
    /// Input, output, short cache writes and cache reads.
    counts: [u32; 4],
    /// One more than its position among the rare parts, or 0.
    rare: u32,
    model: u16,
    /// The kind in the low four bits, and the output in the high four.
    flags: u8,
    unsettled: u8,
    stated: i64,
    start: i64,
    duration: i64,
}

impl Packed {
    #[inline(always)]
    pub fn start(&self) -> Option<Nanos> {
        present(self.start).map(Nanos)
    }
}

/// A list of records. `packed` may be put in any order.
#[derive(Clone, Debug, Default)]
pub struct Records {
    pub packed: Vec<Packed>,
    /// Long cache writes, and the extras.
    rare: Vec<(u32, Extras)>,
}

#[inline(always)]
fn present(steps: i64) -> Option<i64> {
    (steps != ABSENT).then_some(steps)
}

impl Records {
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> Record {
        self.unpack(&self.packed[position])
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record> + Clone {
        self.packed.iter().map(|packed| self.unpack(packed))
    }

    #[inline(always)]
    pub fn push(&mut self, record: &Record) {
        let packed = self.pack(record, 0);
        self.packed.push(packed);
    }

    pub fn set(&mut self, position: usize, record: &Record) {
        self.packed[position] = self.pack(record, self.packed[position].rare);
    }

    pub fn forget_gaps(&mut self, positions: std::ops::Range<usize>) {
        for packed in self.packed[positions].iter().filter(|packed| packed.rare > 0) {
            self.rare[packed.rare as usize - 1].1.gap = None;
        }
    }

    /// Replaces each record for which `change` gives another.
    #[inline]
    pub fn update(&mut self, mut change: impl FnMut(Record) -> Option<Record>) {
        for position in 0..self.len() {
            if let Some(changed) = change(self.get(position)) {
                self.set(position, &changed);
            }
        }
    }

    #[inline(always)]
    pub fn unpack(&self, packed: &Packed) -> Record {
        // Nothing here can panic, so a pass over all records unpacks only the fields that it reads.
        let (long, extras) = self.rare.get((packed.rare as usize).wrapping_sub(1)).unwrap_or(&NOTHING_RARE);
        let (long, extras) = (*long, *extras);
        let count = |at: usize| Tokens(packed.counts[at].into());
        let (input, output, cache_write_short, cache_read) = (count(0), count(1), count(2), count(3));
        Record {
            kind: KINDS.get(usize::from(packed.flags & 15)).copied().unwrap_or_default(),
            model: (packed.model != NO_MODEL).then_some(ModelId(packed.model)),
            counts: Counts {
                input,
                output,
                cache_write_short,
                cache_write_long: Tokens(long.into()),
                cache_read,
            },
            output: OUTPUTS.get(usize::from(packed.flags >> 4)).copied().unwrap_or_default(),
            stated: present(packed.stated).map(Usd),
            start: packed.start(),
            duration: present(packed.duration).map(Nanos),
            extras,
            unsettled: packed.unsettled,
        }
    }

    #[inline(always)]
    fn pack(&mut self, record: &Record, mut rare: u32) -> Packed {
        let narrow = |count: Tokens| count.0.clamp(0, Counts::MOST.0) as u32;
        let (counts, parts) = (record.counts, (narrow(record.counts.cache_write_long), record.extras));
        if rare > 0 {
            self.rare[rare as usize - 1] = parts;
        } else if parts != NOTHING_RARE {
            self.rare.push(parts);
            rare = self.rare.len() as u32;
        }
        Packed {
            counts: [
                narrow(counts.input),
                narrow(counts.output),
                narrow(counts.cache_write_short),
                narrow(counts.cache_read),
            ],
            rare,
            model: record.model.map_or(NO_MODEL, |model| model.0),
            flags: record.kind as u8 | (record.output as u8) << 4,
            unsettled: record.unsettled,
            stated: record.stated.map_or(ABSENT, |usd| usd.0),
            start: record.start.map_or(ABSENT, |time| time.0),
            duration: record.duration.map_or(ABSENT, |time| time.0),
        }
    }
}
