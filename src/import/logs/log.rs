//! Workers and their records, in memory.

use super::record::{Counts, Kind, ModelId, Output, Packed, Record};
use crate::units::{Nanos, Tokens};

/// A model as a log names it. The same name in and out of a batch is two models, as the prices differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LoggedModel {
    /// The log's own text, so it may hold any character.
    pub name: String,
    /// Whether its requests went through a batch API.
    pub batch: bool,
}

impl LoggedModel {
    /// A name that tells it from the log's other models.
    pub fn label(&self) -> String {
        format!("{}{}", self.name, if self.batch { "-batch" } else { "" })
    }
}

/// Logged workers: in order of their start if all have one, else in the order of the files.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The models that the records name.
    pub models: Vec<LoggedModel>,
    /// The phases' labels, in order of their first worker. They are the log's own text. A log that is not
    /// split into phases has one, which is empty.
    pub phases: Vec<String>,
    /// Each worker's records, one worker after another.
    pub(super) records: Vec<Packed>,
    /// Where each worker's records end, and its phase.
    pub(super) workers: Vec<(u32, u32)>,
}

/// One worker of a [`Log`].
#[derive(Clone, Copy, Debug)]
pub struct Worker<'a> {
    /// A position in [`Log::phases`].
    pub phase: usize,
    records: &'a [Packed],
}

impl<'a> Worker<'a> {
    /// Its records, in order: at least one. They may differ in model and in kind, as when a `claude -p`
    /// result has a total for each model.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> + Clone + use<'a> {
        self.records.iter().map(Packed::get)
    }

    /// When its first record began.
    pub fn start(&self) -> Option<Nanos> {
        self.records.first()?.get().start
    }
}

/// Sums over records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Records that are one request.
    pub requests: u64,
    /// Records that are a total over requests.
    pub totals: u64,
    /// Records that are only a cost.
    pub costs: u64,
    /// Records whose output count is a placeholder.
    pub placeholders: u64,
    /// Their tokens.
    pub counts: Counts,
}

impl Totals {
    /// Counts one more record.
    pub fn add(&mut self, record: &Record) {
        *match record.kind {
            Kind::Request => &mut self.requests,
            Kind::Total => &mut self.totals,
            Kind::CostOnly => &mut self.costs,
        } += 1;
        self.placeholders += u64::from(record.output == Output::Placeholder);
        self.counts = self.counts + record.counts;
    }
}

impl Log {
    /// A log with no workers yet.
    pub fn new(models: Vec<LoggedModel>, phases: Vec<String>) -> Self {
        Self { models, phases, ..Self::default() }
    }

    /// Adds a worker at the end, unless it has no record.
    pub fn push(&mut self, phase: usize, records: impl IntoIterator<Item = Record>) {
        let before = self.records.len();
        self.records.extend(records.into_iter().map(Packed::from));
        if self.records.len() > before {
            self.workers.push((self.records.len() as u32, phase as u32));
        }
    }

    /// The worker at this position.
    pub fn worker(&self, position: usize) -> Worker<'_> {
        let from = position.checked_sub(1).map_or(0, |before| self.workers[before].0);
        let (to, phase) = self.workers[position];
        Worker { phase: phase as usize, records: &self.records[from as usize..to as usize] }
    }

    /// All workers, in order.
    pub fn workers(&self) -> impl ExactSizeIterator<Item = Worker<'_>> + Clone {
        (0..self.workers.len()).map(|position| self.worker(position))
    }

    /// All records, worker by worker.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> + Clone {
        self.records.iter().map(Packed::get)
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

    /// Gives each placeholder this output, or its logged count if that is higher.
    pub fn assume_output(&mut self, output: Tokens) {
        for packed in &mut self.records {
            let mut record = packed.get();
            if record.output == Output::Placeholder {
                record.output = Output::Assumed;
                record.counts.output = record.counts.output.max(output);
                *packed = record.into();
            }
        }
    }
}
