//! Which of a trace's spans are its requests: spans nest, and two libraries may trace one call.

use crate::import::logs::collect::{Collector, Placed};
use crate::import::logs::reading::Dropped;
use crate::import::logs::record::{Counts, Kind, Output, Record};
use crate::import::logs::repeats::{Digest, digest};
use crate::units::{Tokens, grouped};
use foldhash::{HashMap, HashSet};

/// Deeper than any real trace: only a circle gets here.
const DEEPEST: usize = 256;

/// A span that has usage, or should have.
pub struct Call {
    pub key: Option<Digest>,
    pub trace: Digest,
    /// Of its response.
    pub id: Option<Digest>,
    /// Tells one library's spans from another's.
    pub library: Digest,
    pub placed: Placed,
}

#[derive(Default)]
pub struct Spans {
    pub parents: HashMap<Digest, Option<Digest>>,
    pub calls: Vec<Call>,
    /// The spans with usage that a filter dropped, which still show that those around them are not innermost.
    pub filtered: Vec<Digest>,
}

impl Spans {
    fn ancestors(&self, key: Option<Digest>) -> impl Iterator<Item = Digest> {
        std::iter::successors(key, |key| self.parents.get(key).copied().flatten()).skip(1).take(DEEPEST)
    }

    /// The spans around any of these.
    fn around(&self, keys: impl Iterator<Item = Digest>) -> HashSet<Digest> {
        let mut outer = HashSet::default();
        for key in keys {
            self.ancestors(Some(key)).all(|key| outer.insert(key));
        }
        outer
    }

    pub fn finish(self, collector: &mut Collector) {
        let (unmetered, metered): (Vec<_>, Vec<_>) =
            self.calls.iter().partition(|call| call.placed.record.output == Output::Unmetered);
        let with_usage = || metered.iter().filter_map(|call| call.key).chain(self.filtered.iter().copied());
        let outer = self.around(with_usage());
        let is_outer = |call: &Call| call.key.is_some_and(|key| outer.contains(&key));
        let outer_models: HashMap<_, _> = metered
            .iter()
            .filter(|call| is_outer(call))
            .filter_map(|call| call.key.zip(call.placed.record.model))
            .collect();
        // A call with no usage is covered by a span that counts, inside it or around it, or by its twin.
        let counted: HashSet<Digest> = with_usage().filter(|key| !outer.contains(key)).collect();
        let around_unmetered = self.around(unmetered.iter().filter_map(|call| call.key));
        let is_covered = |call: &Call| {
            is_outer(call)
                || call.key.is_some_and(|key| around_unmetered.contains(&key))
                || self.ancestors(call.key).any(|key| counted.contains(&key))
        };
        let (mut twins, nested) = (Twins::default(), self.nested(&metered, &outer));
        let mut remainders = 0_u64;
        for call in &self.calls {
            let is_unmetered = call.placed.record.output == Output::Unmetered;
            if is_unmetered && is_covered(call) {
                continue;
            }
            if is_outer(call) {
                collector.drop(Dropped::OuterSpan);
                // Calls that are imputed or filtered out may be all that is missing.
                let is_known = |key| !around_unmetered.contains(key) && self.filtered.is_empty();
                let inner =
                    call.key.as_ref().filter(|&key| is_known(key)).and_then(|key| nested.inner.get(key));
                if let Some(record) = inner.and_then(|inner| remainder(call, inner)) {
                    collector.unlogged.0 = collector.unlogged.0 + record.counts;
                    remainders += u64::from(collector.push(Placed { record, ..call.placed }).is_some());
                }
            } else if !is_unmetered && twins.has_twin_of(call) {
                collector.drop(Dropped::Repeated);
            } else {
                let Placed { worker, mut record } = call.placed;
                for outer in
                    std::iter::successors(Some(call), |call| nested.same_call(call)).skip(1).take(DEEPEST)
                {
                    record = enriched(record, &outer.placed.record);
                }
                let model = record
                    .model
                    .or_else(|| self.ancestors(call.key).find_map(|key| outer_models.get(&key).copied()));
                let id = call.id.map(|id| digest((call.trace, id)));
                collector.push_once(id, Placed { worker, record: Record { model, ..record } });
            }
        }
        if remainders > 0 {
            let phrase = "what outer spans have beyond the spans in them is calls that were not traced";
            collector.reading.assumed.push(format!("{phrase} ({})", grouped(remainders)));
        }
    }

    fn nested<'a>(&self, metered: &[&'a Call], outer: &HashSet<Digest>) -> Nested<'a> {
        let by_key: HashMap<Digest, &Call> = metered
            .iter()
            .filter_map(|&call| Some((call.key.filter(|key| outer.contains(key))?, call)))
            .collect();
        let mut nested = Nested::default();
        for &call in metered.iter().filter(|_| !by_key.is_empty()) {
            if let Some((own, key)) =
                call.key.zip(self.ancestors(call.key).find(|key| by_key.contains_key(key)))
            {
                nested.inner.entry(key).or_default().push(call);
                nested.outer.insert(own, by_key[&key]);
            }
        }
        nested
    }
}

/// Which spans with usage lie directly in which.
#[derive(Default)]
struct Nested<'a> {
    inner: HashMap<Digest, Vec<&'a Call>>,
    outer: HashMap<Digest, &'a Call>,
}

impl<'a> Nested<'a> {
    /// The span around this one, if both are of one call.
    fn same_call(&self, call: &Call) -> Option<&'a Call> {
        let outer = *self.outer.get(&call.key?)?;
        let is_only = self.inner[&outer.key?].len() == 1;
        (is_only && outer.placed.record.counts.output == call.placed.record.counts.output).then_some(outer)
    }
}

/// A call with what only an outer span says of it: its cached tokens, its searches and its cost.
fn enriched(mut inner: Record, outer: &Record) -> Record {
    if inner.counts.prompt() == inner.counts.input && outer.counts.prompt() > outer.counts.input {
        (inner.counts, inner.unsettled, inner.extras.reasoning) =
            (outer.counts, outer.unsettled, outer.extras.reasoning);
    }
    inner.extras.special = inner.extras.special.max(outer.extras.special);
    Record { stated: inner.stated.max(outer.stated), ..inner }
}

/// What a span has used beyond those in it, if that is more than libraries differ by.
fn remainder(outer: &Call, inner: &[&Call]) -> Option<Record> {
    let (whole, first) = (outer.placed.record, inner.first()?.placed.record);
    let parts = inner.iter().fold(Counts::default(), |sum, call| sum + call.placed.record.counts);
    let counts = whole.counts.zip(parts, |whole, parts| (whole - parts).max(Tokens::ZERO));
    let (model, unsettled) = (whole.model.or(first.model), whole.unsettled);
    let is_more = 20 * counts.output.0 > whole.counts.output.0 && counts.prompt() > Tokens::ZERO;
    is_more.then_some(Record {
        kind: Kind::Total,
        model,
        counts,
        start: whole.start,
        unsettled,
        ..Record::default()
    })
}

/// Two libraries may each put one call on a span. With no id to say so, the spans have the same trace and counts, and
/// their times overlap.
#[derive(Default)]
struct Twins<'a>(HashMap<Digest, &'a Call>);

impl<'a> Twins<'a> {
    fn has_twin_of(&mut self, call: &'a Call) -> bool {
        let Record { counts, .. } = call.placed.record;
        let key = digest((call.trace, counts.input.0, counts.output.0));
        let Some(other) = self.0.insert(key, call) else { return false };
        let period = |call: &Call| call.placed.record.start.zip(call.placed.record.duration);
        let overlap = period(call)
            .zip(period(other))
            .is_some_and(|(one, other)| one.0 - other.0 < other.1 && other.0 - one.0 < one.1);
        let is_twin = other.library != call.library && (call.id.is_none() || other.id.is_none()) && overlap;
        if is_twin {
            self.0.remove(&key);
        }
        is_twin
    }
}
