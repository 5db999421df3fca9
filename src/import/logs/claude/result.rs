//! The results of `claude -p`: a total for each model, subagents included.

use super::{Message, call_key};
use crate::import::logs::collect::{Collector, JOIN, Origin, Place};
use crate::import::logs::object::Object;
use crate::import::logs::{Counts, Dropped, Fault, Kind, ModelId, Record, usage};
use crate::units::{Nanos, Tokens, Usd};
use std::collections::{HashMap, HashSet};

/// The last result of a call so far.
struct Call {
    session: u32,
    file: u32,
    /// How many messages had been read before it.
    after_messages: usize,
    /// What a copy of it in another file has too.
    identity: Option<String>,
    cost: Option<Usd>,
    totals: Vec<(Place, Record)>,
}

#[derive(Default)]
pub struct Calls {
    calls: Vec<Call>,
    latest_by_session: HashMap<u32, usize>,
    /// One-hour cache writes in the messages that results include. `modelUsage` does not tell them apart.
    hour_writes: HashMap<(u32, Option<ModelId>), Tokens>,
    /// For each session, the prompt tokens of those messages less those of its results.
    uncovered: HashMap<u32, Tokens>,
}

impl Calls {
    pub fn read(
        &mut self,
        entry: &Object,
        session: u32,
        after_messages: usize,
        collector: &mut Collector,
    ) -> Result<(), Fault> {
        let cost = entry.usd(&["total_cost_usd", "cost_usd"], Usd::DOLLAR)?;
        let mut by_model = by_model(entry, cost)?;
        // A call that crashes ends in a result of zeros, which does not include the messages before it.
        if cost.is_none_or(|cost| cost == Usd::ZERO)
            && by_model.iter().all(|(_, total)| total.counts == Counts::default())
        {
            collector.drop(Dropped::NoUsage);
            return Ok(());
        }
        let ids = [entry.text("session_id"), entry.text("uuid")];
        let identity = ids.iter().any(Option::is_some).then(|| {
            let sum = by_model.iter().fold(Counts::default(), |sum, (_, record)| sum + record.counts);
            format!("{ids:?}{JOIN}{}{JOIN}{}{JOIN}{cost:?}", sum.prompt().0, sum.output.0)
        });
        // The call's time goes with its first total, so that the records' times add up to it.
        by_model[0].1.duration = entry.duration(&["duration_ms"], Nanos::millis(1))?;

        // Totals only grow within a call, so a lower one is another call that was appended to the file.
        let file = collector.file_number;
        let in_file = self.latest_by_session.get(&session).copied().filter(|&at| self.calls[at].file == file);
        let earlier = in_file.filter(|&at| entry.has("session_id") && self.calls[at].cost <= cost);
        let mut worker = call_key(session, collector);
        if in_file.is_some() && earlier.is_none() {
            worker += &self.calls.len().to_string();
        }
        let mut totals = Vec::new();
        for (model, record) in by_model {
            let origin = Origin { worker: Some(&worker), model: model.as_deref(), batch: false };
            totals.extend(collector.place(origin, &|name| entry.field(name))?.map(|place| (place, record)));
        }
        let mut call = Call { session, file, after_messages, identity, cost, totals };
        if let Some(at) = earlier {
            if let Some(&(before, _)) =
                self.calls[at].totals.first().filter(|_| collector.options.phase_by.is_none())
            {
                call.totals.iter_mut().for_each(|(place, _)| place.worker = before.worker);
            }
            self.calls[at] = call;
            collector.drop(Dropped::InResult);
        } else {
            self.latest_by_session.insert(session, self.calls.len());
            self.calls.push(call);
        }
        Ok(())
    }

    pub fn has(&self, session: u32) -> bool {
        self.latest_by_session.contains_key(&session)
    }

    /// Whether a result counts this message already.
    pub fn include(&mut self, message: &Message, position: usize) -> bool {
        let latest = self.latest_by_session.get(&message.session).map(|&at| &self.calls[at]);
        let included = latest.is_some_and(|call| call.file != message.file || position < call.after_messages);
        if included {
            let writes = self.hour_writes.entry((message.session, message.place.model)).or_default();
            *writes += message.record.counts.cache_write_1h;
            *self.uncovered.entry(message.session).or_default() += message.record.counts.prompt();
        }
        included
    }

    pub fn finish(mut self, collector: &mut Collector) {
        let mut seen = HashSet::new();
        for call in self.calls {
            if call.identity.is_some_and(|identity| !seen.insert(identity)) {
                collector.drop(Dropped::Repeated);
                continue;
            }
            for (place, mut record) in call.totals {
                let in_messages =
                    self.hour_writes.get(&(call.session, place.model)).copied().unwrap_or_default();
                let counts = record.counts;
                record.counts =
                    counts.with_writes(counts.cache_write(), counts.cache_write_1h.max(in_messages));
                collector.push(place, record);
                self.uncovered.entry(call.session).and_modify(|tokens| *tokens -= counts.prompt());
            }
        }
        if self.uncovered.values().any(|&tokens| tokens > Tokens::ZERO) {
            collector.reading.warnings.push(
"some sessions have more tokens in their messages than in their `claude -p` results, which are \
                 what counts; to count the messages, pass the transcripts alone".into());
        }
    }
}

/// A result's totals, the main model's first. There is at least one.
fn by_model(entry: &Object, cost: Option<Usd>) -> Result<Vec<(Option<String>, Record)>, Fault> {
    // `usage` covers only the main conversation, but tells the two kinds of cache write apart.
    let main = usage::anthropic(&entry.object("usage")?)?;
    let total = |counts, stated| Record { kind: Kind::Total, counts, stated, ..Record::default() };
    let mut totals = Vec::new();
    for (model, logged) in entry.object("modelUsage")?.0 {
        let logged = Object::parse(logged.get());
        let counts = Counts {
            input: logged.tokens(&["inputTokens"])?,
            output: logged.tokens(&["outputTokens"])?,
            cache_write_5m: logged.tokens(&["cacheCreationInputTokens"])?,
            cache_read: logged.tokens(&["cacheReadInputTokens"])?,
            ..Counts::default()
        };
        totals.push((Some(model.0.into_owned()), total(counts, logged.usd(&["costUSD"], Usd::DOLLAR)?)));
    }
    totals.sort_by_key(|(_, Record { counts, .. })| {
        let beyond_main = counts.prompt() - main.prompt();
        (beyond_main < Tokens::ZERO || counts.cache_write() < main.cache_write(), beyond_main.0.abs())
    });
    if let [(_, only)] = &mut totals[..] {
        only.stated = only.stated.or(cost);
    }
    match totals.first_mut() {
        Some((_, first)) => {
            first.counts = first.counts.with_writes(first.counts.cache_write(), main.cache_write_1h)
        }
        None => totals.push((None, total(main, cost))),
    }
    Ok(totals)
}
