//! Workers and their records, in memory.

use super::model::{LoggedModel, ModelId};
use super::record::{Counts, Kind, Output, Record};
use super::records::{Packed, Records};
use crate::units::Nanos;
use std::ops::Range;

/// Logged workers: in order of their start if all have one, else in the order of the files.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The models that the records name.
    pub models: Vec<LoggedModel>,
    /// The phases' labels, in order of their first worker. They are the log's own text. A log that is not
    /// split into phases has one, which is empty.
    pub phases: Vec<String>,
    /// Each worker's records, one worker after another.
    pub(super) records: Records,
    pub(super) workers: Vec<Bounds>,
}

/// What a log keeps of a worker beside its records.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    /// Where its records end.
    pub end: u32,
    pub phase: u16,
    pub running: bool,
}

/// One worker of a [`Log`].
#[derive(Clone, Copy, Debug)]
pub struct Worker<'a> {
    /// A position in [`Log::phases`].
    pub phase: usize,
    /// Whether it was still at work when it was logged.
    pub running: bool,
    own: &'a [Packed],
    all: &'a Records,
}

impl<'a> Worker<'a> {
    /// Its records, in order: at least one. They may differ in model and in kind, as when a `claude -p`
    /// result has a total for each model.
    #[inline]
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> + Clone + use<'a> {
        let all = self.all;
        self.own.iter().map(|packed| all.unpack(packed))
    }

    /// When its first record began.
    #[inline]
    pub fn start(&self) -> Option<Nanos> {
        self.own.first()?.start()
    }

    /// Whether its records' starts are fine enough to say what lay between them.
    pub fn has_clock(&self) -> bool {
        has_clock(self.own)
    }
}

/// Sums over records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Records that are one request.
    pub requests: u64,
    /// Records that are a total over requests.
    pub totals: u64,
    /// The requests that those add up, where the logs say.
    pub requests_in_totals: u64,
    /// Records that are only a cost.
    pub costs: u64,
    /// Calls to a model that logged no usage. They are in no other sum.
    pub unmetered: u64,
    /// Records whose output count is missing, or is a placeholder.
    pub placeholders: u64,
    /// Their tokens.
    pub counts: Counts,
}

impl Totals {
    /// Counts one more record.
    #[inline]
    pub fn add(&mut self, record: &Record) {
        if record.output == Output::Unmetered {
            self.unmetered += 1;
            return;
        }
        *match record.kind {
            Kind::Request => &mut self.requests,
            Kind::Total => &mut self.totals,
            Kind::CostOnly => &mut self.costs,
        } += 1;
        self.requests_in_totals += u64::from(record.extras.requests);
        self.placeholders += u64::from(matches!(record.output, Output::Placeholder | Output::Missing));
        self.counts = self.counts + record.counts;
    }

    /// Counts another's records too.
    pub fn include(&mut self, other: &Self) {
        self.requests += other.requests;
        self.totals += other.totals;
        self.requests_in_totals += other.requests_in_totals;
        self.costs += other.costs;
        self.unmetered += other.unmetered;
        self.placeholders += other.placeholders;
        self.counts = self.counts + other.counts;
    }
}

impl Log {
    /// A log with no workers yet.
    pub fn new(models: Vec<LoggedModel>, phases: Vec<String>) -> Self {
        Self { models, phases, ..Self::default() }
    }

    /// Adds a finished worker at the end, unless it has no record.
    pub fn push(&mut self, phase: usize, records: impl IntoIterator<Item = Record>) {
        let before = self.records.len();
        records.into_iter().for_each(|record| self.records.push(&record));
        if self.records.len() > before {
            self.workers.push(Bounds { end: self.records.len() as u32, phase: phase as u16, running: false });
        }
    }

    /// Where a worker's records are.
    #[inline]
    pub(super) fn span(&self, position: usize) -> Range<usize> {
        let from = position.checked_sub(1).map_or(0, |before| self.workers[before].end);
        from as usize..self.workers[position].end as usize
    }

    /// The worker at this position.
    #[inline]
    pub fn worker(&self, position: usize) -> Worker<'_> {
        let Bounds { phase, running, .. } = self.workers[position];
        Worker {
            phase: phase.into(),
            running,
            own: &self.records.packed[self.span(position)],
            all: &self.records,
        }
    }

    /// All workers, in order.
    pub fn workers(&self) -> impl ExactSizeIterator<Item = Worker<'_>> + Clone {
        (0..self.workers.len()).map(|position| self.worker(position))
    }

    /// All records, worker by worker.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> + Clone {
        self.records.iter()
    }

    /// The model that a record names.
    pub fn model(&self, id: ModelId) -> &LoggedModel {
        &self.models[usize::from(id.0)]
    }

    /// Sums over all records.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        self.records().for_each(|record| totals.add(&record));
        totals
    }

    /// About `most` records of a log that has more. Each phase keeps the same share of its workers, in evenly
    /// spaced stretches of neighbours, so that both slow and quick drift still show.
    pub fn thinned(&self, most: usize) -> Option<Self> {
        const STRETCHES: usize = 2000;
        let one_in = Some(self.records.len().div_ceil(most)).filter(|&one_in| one_in > 1)?;
        let mut sizes = vec![0; self.phases.len()];
        self.workers().for_each(|worker| sizes[worker.phase] += 1);
        let (mut kept, mut seen) =
            (Self::new(self.models.clone(), self.phases.clone()), vec![0; sizes.len()]);
        for worker in self.workers() {
            let stretch = (sizes[worker.phase] / one_in / STRETCHES).max(1);
            if usize::is_multiple_of(seen[worker.phase] / stretch, one_in) {
                kept.push(worker.phase, worker.records());
            }
            seen[worker.phase] += 1;
        }
        Some(kept)
    }

    /// Shortens each longer gap between a worker's records to `most`, and says how many there were.
    pub fn clip_gaps(&mut self, most: Nanos) -> u64 {
        let mut clipped = 0;
        for worker in 0..self.workers.len() {
            for position in self.span(worker).skip(1) {
                let mut record = self.records.get(position);
                if gap_between(&self.records.get(position - 1), &record).is_some_and(|gap| gap > most) {
                    record.extras.gap = Some(most);
                    self.records.set(position, &record);
                    clipped += 1;
                }
            }
        }
        clipped
    }

    /// The longest time between two records of a worker.
    pub fn longest_gap(&self) -> Option<Nanos> {
        let pairs = |worker: Worker<'_>| {
            let pairs = worker.records().zip(worker.records().skip(1));
            pairs.filter_map(|(earlier, later)| gap_between(&earlier, &later)).max()
        };
        self.workers().filter(|worker| worker.own.len() > 1).filter_map(pairs).max()
    }
}

pub(super) fn has_clock(records: &[Packed]) -> bool {
    let moves = records.windows(2).filter(|pair| pair[0].start() < pair[1].start()).count();
    moves > 0
        && records.iter().all(|record| record.start().is_some())
        && records.iter().filter_map(Packed::start).any(|start| start.0 % Nanos::MINUTE.0 != 0)
}

/// The time from one record's end, or from its start if it has no duration, to the next one's start.
fn gap_between(earlier: &Record, later: &Record) -> Option<Nanos> {
    later.extras.gap.or_else(|| Some(later.start? - earlier.start? - earlier.duration.unwrap_or_default()))
}
