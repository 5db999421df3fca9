//! Records from any format, gathered into workers and phases.

use super::record::{NO_MODEL, Packed};
use super::{
    Counts, Dropped, Fault, Format, Kind, Log, LoggedModel, ModelId, Options, Reading, Record, Role,
};
use crate::scenario::limit;
use crate::units::{Tokens, grouped};
use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

const MOST_RECORDS: usize = 200_000_000;
const MOST_MODELS: usize = 1_000;
/// A longer name is more likely a prompt, which must not reach the output.
const LONGEST_MODEL: usize = 200;
const LONGEST_LABEL: usize = 64;
/// Joins the parts of a key; no id holds it.
pub const JOIN: char = '\u{1f}';

/// Looks up a field of the record at hand.
pub type Fields<'a> = &'a dyn Fn(&str) -> Option<Cow<'a, str>>;

/// What a format knows of a record's place.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    /// What its worker's records share; `None` for a worker of one record.
    pub worker: Option<&'a str>,
    pub model: Option<&'a str>,
    pub batch: bool,
}

/// A record's worker and model.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub worker: u32,
    pub model: Option<ModelId>,
}

#[derive(Default)]
pub struct Collector {
    pub options: Options,
    pub reading: Reading,
    /// The file being read, and how many came before it.
    pub file: String,
    pub file_number: u32,
    /// Output tokens in the records beyond those that were logged for them.
    pub recovered_output: Tokens,
    /// Where each table ends whose last number could be cut short.
    pub unended: Vec<String>,
    /// Records with charges that tokens do not show.
    pub surcharged: u64,
    records: Vec<Packed>,
    /// Each record's worker.
    owners: Vec<u32>,
    /// Each worker's phase.
    phases: Vec<u32>,
    labels: Vec<String>,
    models: Vec<LoggedModel>,
    workers_by_key: HashMap<Box<str>, u32>,
    records_by_id: HashMap<Box<str>, u32>,
    set_aside: HashMap<u32, Dropped>,
    /// The fields named in the options that no record has had yet.
    unseen: Vec<String>,
    used_default_model: bool,
    key: String,
}

impl Collector {
    pub fn new(options: Options) -> Self {
        let worker = options.names_of(Role::Worker).into_iter().flatten();
        let filters = options.filters.iter().map(|filter| &filter.field);
        let unseen = worker.chain(filters).chain(&options.phase_by).cloned().collect();
        Self { options, unseen, ..Self::default() }
    }

    pub fn begin_file(&mut self, name: &str) {
        name.clone_into(&mut self.file);
        self.file_number += 1;
    }

    pub fn drop(&mut self, reason: Dropped) {
        *self.reading.dropped.entry(reason).or_default() += 1;
    }

    pub fn cut_off(&mut self, line: u64) {
        self.drop(Dropped::CutOff);
        let warning = format!("{} is cut off at line {line}; all before that was read", self.file);
        self.reading.warnings.push(warning);
    }

    pub fn note(&mut self, note: String) {
        if !self.reading.notes.contains(&note) {
            self.reading.notes.push(note);
        }
    }

    /// Finds a record's worker and model, or `None` if a filter drops it.
    pub fn place(&mut self, origin: Origin, fields: Fields) -> Result<Option<Place>, Fault> {
        if self.records.len().max(self.phases.len()) >= MOST_RECORDS {
            return Err(format!("the logs hold more than the limit of {} records", grouped(MOST_RECORDS)));
        }
        let named = origin.model.filter(|name| !name.is_empty());
        let model = named.or(self.options.model.as_deref());
        let file = Path::new(&self.file);
        let field = |name: &str| match name {
            "model" if model.is_some() => model.map(Cow::Borrowed),
            "file" => fields(name).or_else(|| Some(file.file_stem()?.to_string_lossy())),
            "folder" => fields(name).or_else(|| Some(file.parent()?.file_name()?.to_string_lossy())),
            _ => fields(name),
        };
        self.unseen.retain(|name| field(name).is_none());
        let filters = &self.options.filters;
        let is_chosen = filters.iter().all(|filter| {
            let found = field(&filter.field).unwrap_or_default();
            filters.iter().any(|any| {
                any.field.eq_ignore_ascii_case(&filter.field) && any.value.eq_ignore_ascii_case(&found)
            })
        });
        if !is_chosen {
            self.drop(Dropped::Filtered);
            return Ok(None);
        }

        let label = self.options.phase_by.as_deref().map(|name| field(name).unwrap_or_default());
        let label = label.as_deref().map_or("", |label| if label.is_empty() { "none" } else { label });
        let phase = phase_of(&mut self.labels, label)?;
        self.key.clear();
        match self.options.names_of(Role::Worker) {
            Some(names) => {
                for part in names.iter().map(|name| field(name).unwrap_or_default()) {
                    self.key.push_str(&part);
                    self.key.push(JOIN);
                }
            }
            None => self.key.push_str(origin.worker.unwrap_or_default()),
        }
        let new = self.phases.len() as u32;
        let mut worker = new;
        if self.key.contains(|c| c != JOIN) {
            self.key.push_str(label);
            match self.workers_by_key.get(&self.key[..]) {
                Some(&known) => worker = known,
                None => drop(self.workers_by_key.insert(self.key[..].into(), new)),
            }
        }
        if worker == new {
            self.phases.push(phase);
        }
        self.used_default_model |= named.is_none();
        let model = model.map(|name| model_of(&mut self.models, name, origin.batch)).transpose()?;
        Ok(Some(Place { worker, model }))
    }

    /// Adds a record, unless it is empty, and returns its position.
    pub fn push(&mut self, place: Place, record: Record) -> Option<u32> {
        let record = match record.stated {
            _ if record.counts != Counts::default() => Record { model: place.model, ..record },
            Some(cost) if cost.0 > 0 => Record { kind: Kind::CostOnly, ..record },
            stated => {
                let is_cost = stated.is_some() && record.kind == Kind::CostOnly;
                self.drop(if is_cost { Dropped::ZeroCost } else { Dropped::NoUsage });
                return None;
            }
        };
        self.records.push(record.into());
        self.owners.push(place.worker);
        Some(self.records.len() as u32 - 1)
    }

    /// Places and adds a record, and returns its position if it is new. Of records with the same `id`, the
    /// one with most tokens stays.
    pub fn add(
        &mut self,
        id: Option<&str>,
        origin: Origin,
        fields: Fields,
        record: Record,
    ) -> Result<Option<u32>, Fault> {
        if let Some(&position) = id.and_then(|id| self.records_by_id.get(id)) {
            let (kept, size) = (self.record(position), |counts: Counts| counts.prompt() + counts.output);
            if kept.kind == record.kind && size(record.counts) > size(kept.counts) {
                self.records[position as usize] = Record { model: kept.model, ..record }.into();
            }
            self.drop(Dropped::Repeated);
            return Ok(None);
        }
        let position = self.place(origin, fields)?.and_then(|place| self.push(place, record));
        if let Some((id, position)) = id.zip(position) {
            self.records_by_id.insert(id.into(), position);
        }
        Ok(position)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn record(&self, position: u32) -> Record {
        self.records[position as usize].get()
    }

    /// Takes the requests from this position on for totals.
    pub fn make_totals(&mut self, from: usize) {
        for packed in self.records[from..].iter_mut().filter(|packed| packed.get().kind == Kind::Request) {
            *packed = Record { kind: Kind::Total, ..packed.get() }.into();
        }
    }

    /// Keeps a record's worker in the totals, but out of the log.
    pub fn set_aside(&mut self, position: u32, reason: Dropped) {
        self.set_aside.insert(self.owners[position as usize], reason);
        self.drop(reason);
    }

    pub fn finish(mut self) -> Result<Reading, String> {
        self.check_options()?;
        (self.workers_by_key, self.records_by_id) = Default::default();
        let mut priced_as_stated = 0;
        for packed in &mut self.records {
            let record = packed.get();
            self.reading.logged.add(&record);
            if record.kind != Kind::CostOnly
                && record.model.is_none()
                && record.stated.is_some_and(|cost| cost.0 > 0)
            {
                *packed = Record { kind: Kind::CostOnly, counts: Counts::default(), ..record }.into();
                priced_as_stated += 1;
            }
        }
        self.reading.logged.counts.output -= self.recovered_output;
        if priced_as_stated > 0 {
            self.note(format!(
                "records with a cost and no model ({}) count at that cost; --model NAME prices their tokens",
                grouped(priced_as_stated)
            ));
        }
        if let [first, others @ ..] = &self.unended[..] {
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" (and {} more)", grouped(others.len()))
            };
            self.note(format!(
                "{first}{others} has no line end; it is read as it stands, but may be cut off"
            ));
        }
        if self.surcharged > 0 {
            self.reading.warnings.push(format!(
                "records with web searches, an advisor or fast mode ({}) are priced by their tokens at standard rates, \
                 which is less than they cost",
                grouped(self.surcharged)
            ));
        }
        let mut log = self.group();
        keep_used(&mut log);
        let aside = self.set_aside.values().filter(|&&reason| reason == Dropped::OutsideRun).count();
        Ok(Reading { workers: (log.workers.len() + aside) as u64, log, ..self.reading })
    }

    fn check_options(&mut self) -> Result<(), String> {
        if let Some(name) = self.unseen.first().filter(|_| self.len() > 0 || !self.reading.dropped.is_empty())
        {
            return Err(format!("no record in the logs has a field `{name}`"));
        }
        let has_table = self.reading.files.contains_key(&Format::Table);
        if !has_table && self.options.columns.iter().any(|column| column.role != Role::Worker) {
            return Err("only --column worker=FIELD applies to JSON logs, and no CSV was read".into());
        }
        if self.options.model.is_some() && !self.used_default_model && self.len() > 0 {
            self.reading.warnings.push(
                "--model was not used, as every record names its own; --price LOGGED=OTHER reprices a model"
                    .into(),
            );
        }
        Ok(())
    }

    /// Orders the records by worker, and both by time where all have one.
    fn group(&mut self) -> Log {
        let (mut records, owners) = (std::mem::take(&mut self.records), std::mem::take(&mut self.owners));
        let mut ends = vec![0_u32; self.phases.len()];
        owners.iter().for_each(|&owner| ends[owner as usize] += 1);
        let mut next = 0;
        ends.iter_mut().for_each(|size| (*size, next) = (next, next + *size));
        let mut scattered = (!owners.is_sorted()).then(|| records.clone());
        for (at, &owner) in owners.iter().enumerate() {
            if let Some(scattered) = &mut scattered {
                records[ends[owner as usize] as usize] = scattered[at];
            }
            ends[owner as usize] += 1;
        }
        drop((owners, scattered));

        let start = |packed: &Packed| packed.get().start;
        let (mut spans, mut from) = (Vec::new(), 0);
        for (worker, (&to, &phase)) in ends.iter().zip(&self.phases).enumerate() {
            let own = &mut records[from as usize..to as usize];
            if own.len() > 1 && own.iter().all(|packed| start(packed).is_some()) {
                own.sort_by_key(start);
            }
            if !own.is_empty() && !self.set_aside.contains_key(&(worker as u32)) {
                spans.push((from, to, phase));
            }
            from = to;
        }
        let first_start = |&(from, ..): &(u32, u32, u32)| start(&records[from as usize]);
        let must_sort =
            spans.iter().all(|span| first_start(span).is_some()) && !spans.is_sorted_by_key(first_start);
        let mut log = Log::new(std::mem::take(&mut self.models), std::mem::take(&mut self.labels));
        if must_sort {
            spans.sort_by_cached_key(first_start);
        } else if self.set_aside.is_empty() {
            log.workers = spans.into_iter().map(|(_, to, phase)| (to, phase)).collect();
            log.records = records;
            return log;
        }
        for (from, to, phase) in spans {
            log.push(phase as usize, records[from as usize..to as usize].iter().map(Packed::get));
        }
        log
    }
}

fn phase_of(labels: &mut Vec<String>, label: &str) -> Result<u32, Fault> {
    // Comparing two empty strings is slow on some CPUs, and would be done for every record.
    let is_it = |known: &String| known.len() == label.len() && (label.is_empty() || known == label);
    if let Some(known) = labels.iter().position(is_it) {
        return Ok(known as u32);
    }
    if label.chars().count() > LONGEST_LABEL || label.split_whitespace().count() > 4 {
        return Err("the --phase-by field holds text here, not a short name".into());
    }
    if labels.len() >= limit::PHASES {
        return Err(format!(
            "the --phase-by field has more values than the limit of {} phases",
            limit::PHASES
        ));
    }
    labels.push(label.to_owned());
    Ok(labels.len() as u32 - 1)
}

fn model_of(models: &mut Vec<LoggedModel>, name: &str, batch: bool) -> Result<ModelId, Fault> {
    let is_it = |known: &LoggedModel| known.batch == batch && known.name.eq_ignore_ascii_case(name);
    if let Some(known) = models.iter().position(is_it) {
        return Ok(ModelId(known as u16));
    }
    if name.len() > LONGEST_MODEL || name.split_whitespace().count() > 5 || name.contains('\u{fffd}') {
        return Err("the model is not a name, or not UTF-8".into());
    }
    if models.len() >= MOST_MODELS {
        return Err(format!("the logs name more than the limit of {} models", grouped(MOST_MODELS)));
    }
    models.push(LoggedModel { name: name.to_owned(), batch });
    Ok(ModelId(models.len() as u16 - 1))
}

/// Forgets the models and phases that only dropped records had, and puts phases in order of first worker.
fn keep_used(log: &mut Log) {
    let (models, phases) = (std::mem::take(&mut log.models), std::mem::take(&mut log.phases));
    let mut renumbered = vec![NO_MODEL; models.len()];
    for packed in &mut log.records {
        let record = packed.get();
        let Some(ModelId(old)) = record.model else { continue };
        let new = &mut renumbered[usize::from(old)];
        if *new == NO_MODEL {
            *new = log.models.len() as u16;
            log.models.push(models[usize::from(old)].clone());
        }
        if *new != old {
            *packed = Record { model: Some(ModelId(*new)), ..record }.into();
        }
    }
    let mut renumbered = vec![None; phases.len()];
    for (_, phase) in &mut log.workers {
        let old = *phase as usize;
        *phase = *renumbered[old].get_or_insert_with(|| {
            log.phases.push(phases[old].clone());
            log.phases.len() as u32 - 1
        });
    }
}
