//! The results of `claude -p`: a total for each model, subagents included.
//!
//! Totals carry on from turn to turn and, in later releases, through a resume or a fork. `usage` is the call's own main
//! conversation, so what a result has beyond it shows whether it carries an earlier one.

use super::message::Message;
use crate::import::logs::account::Known;
use crate::import::logs::collect::{Collector, JOIN, Origin, Placed};
use crate::import::logs::entry::Entry;
use crate::import::logs::error::Fault;
use crate::import::logs::flatten::DEEPEST;
use crate::import::logs::object::Object;
use crate::import::logs::reading::Dropped;
use crate::import::logs::record::{Counts, Record};
use crate::import::logs::repeats::{Digest, digest};
use crate::import::logs::source::Habits;
use crate::table::Role;
use crate::units::{Tokens, Usd, grouped};
use foldhash::{HashMap, HashSet};

/// The first release whose totals carry on through a resume or a fork.
const CARRIES_FROM: [u32; 3] = [2, 1, 277];

/// Prompt and output tokens.
type Size = [i64; 2];

struct CallResult {
    session: u32,
    file: u32,
    /// How many messages had been read before it.
    after_messages: usize,
    /// The prompt tokens of the messages since its session's previous result.
    in_messages: i64,
    /// What the heading since that result says: whether its release carries totals on. `None` if there is no heading.
    heading: Option<Option<bool>>,
    cost: Usd,
    /// Its `usage`.
    own: Size,
    own_long_writes: Tokens,
    /// With no id, the results in a file are not of one session.
    has_id: bool,
    /// By the digest of the model's name, the main model's first.
    totals: Vec<(Digest, Placed)>,
}

#[derive(Default)]
pub struct Calls {
    results: Vec<CallResult>,
    /// What a copy of a result in another file has too.
    identities: HashSet<Digest>,
    by_session: HashMap<u32, Vec<usize>>,
    headings: HashMap<(u32, u32), Option<bool>>,
    /// One-hour cache writes in the messages that results include, by session and model. Older totals do not tell them apart.
    long_writes: HashMap<(u32, Digest), Tokens>,
    /// For each session, the prompt tokens of those messages.
    in_messages: HashMap<u32, Tokens>,
}

/// The worker of a `claude -p` call: its session within its file.
pub fn call_key(session: u32, collector: &Collector) -> String {
    format!("call{JOIN}{}{JOIN}{session}{JOIN}", collector.file_number)
}

fn size(counts: Counts) -> Size {
    [counts.prompt().0, counts.output.0]
}

fn size_of(entry: &Entry) -> Size {
    let by_lifetime = entry.tokens(Role::CacheWriteShort) + entry.tokens(Role::CacheWriteLong);
    let prompt = entry.tokens(Role::Input)
        + entry.tokens(Role::CacheRead)
        + entry.tokens(Role::CacheWrite).max(by_lifetime);
    [prompt.0, entry.tokens(Role::Output).0]
}

fn less(size: Size, part: Size) -> Size {
    [size[0] - part[0], size[1] - part[1]]
}

fn is_within(part: Size, size: Size) -> bool {
    part[0] <= size[0] && part[1] <= size[1]
}

/// A model's name without the mark of its long context, which messages lack.
fn model_digest(name: &str) -> Digest {
    digest(name.trim_end_matches("[1m]"))
}

impl CallResult {
    fn size(&self) -> Size {
        size(self.totals.iter().fold(Counts::default(), |sum, (_, placed)| sum + placed.record.counts))
    }

    fn total(&self, model: Digest) -> Option<Record> {
        self.totals.iter().find(|(known, _)| *known == model).map(|(_, placed)| placed.record)
    }

    /// Whether it has at least what an earlier one has, on every model.
    fn could_carry(&self, earlier: &Self) -> bool {
        let has = |(model, placed): &(Digest, Placed)| {
            placed.record.model.is_none()
                || self
                    .total(*model)
                    .is_some_and(|total| is_within(size(placed.record.counts), size(total.counts)))
        };
        earlier.cost <= self.cost && earlier.totals.iter().all(has)
    }
}

impl Calls {
    pub fn begin(&mut self, heading: &Object, session: u32, collector: &Collector) {
        let release = heading.text("claude_code_version");
        let numbers = release.map(|release| {
            release.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
        });
        self.headings
            .insert((session, collector.file_number), numbers.map(|numbers| numbers[..] >= CARRIES_FROM[..]));
    }

    pub fn read(
        &mut self,
        line: &Object,
        session: u32,
        messages: &[Message],
        collector: &mut Collector,
    ) -> Result<(), Fault> {
        let mut whole = Entry::default();
        collector.flatten(&mut whole).object("usage", &line.object("usage")?, DEEPEST)?;
        collector.flatten(&mut whole).keys(line, &["total_cost_usd", "cost_usd", "duration_ms"])?;
        let (entries, cost) = (by_model(line, &whole, collector)?, whole.usd(Role::Cost).unwrap_or_default());
        // A call that crashes ends in a result of zeros, which does not include the messages before it.
        if cost == Usd::ZERO && !entries.iter().any(Entry::has_usage) {
            collector.drop(Dropped::NoUsage);
            return Ok(());
        }
        let (ids, file) = ([line.text("session_id"), line.text("uuid")], collector.file_number);
        let identity = digest((&ids, cost.0, entries.iter().map(size_of).collect::<Vec<_>>()));
        let is_copy = ids.iter().any(Option::is_some) && !self.identities.insert(identity);
        let earlier = self.by_session.get(&session).and_then(|all| all.last()).map(|&at| &self.results[at]);
        let earlier = earlier.filter(|earlier| earlier.file == file);
        let worker = call_key(session, collector)
            + &earlier.map(|_| self.results.len().to_string()).unwrap_or_default();
        let since = messages[earlier.map_or(messages.len(), |earlier| earlier.after_messages)..].iter();
        let since = since.filter(|message| message.speaker.session == session);
        let in_messages = since.map(|message| message.placed.record.counts.prompt().0).sum();
        let known =
            Known { habits: Habits::Anthropic, is_sum: true, may_lack_output: true, ..Known::default() };
        let mut totals = Vec::new();
        for entry in entries.iter().filter(|_| !is_copy) {
            let origin = Origin { worker: Some(&worker), known, ..Origin::default() };
            let model = model_digest(entry.text(Role::Model).unwrap_or_default());
            totals.extend(
                collector.admit(entry, origin, &|name| line.field(name))?.map(|placed| (model, placed)),
            );
        }
        if is_copy {
            collector.drop(Dropped::Repeated);
        }
        // The call's cost may have more in it than its models' costs.
        let stated: Option<Vec<Usd>> = totals.iter().map(|(_, placed)| placed.record.stated).collect();
        if let Some(stated) = stated.filter(|stated| stated.len() == entries.len()) {
            let others = stated[1..].iter().fold(Usd::ZERO, |sum, &cost| (sum + cost).min(Usd::MAX));
            totals[0].1.record.stated = Some(stated[0].max(cost - others));
        }
        let (after_messages, heading) = (messages.len(), self.headings.remove(&(session, file)));
        let (own, own_long_writes, has_id) =
            (size_of(&whole), whole.tokens(Role::CacheWriteLong), ids[0].is_some());
        self.by_session.entry(session).or_default().push(self.results.len());
        self.results.push(CallResult {
            session,
            file,
            after_messages,
            in_messages,
            heading,
            cost,
            own,
            own_long_writes,
            has_id,
            totals,
        });
        Ok(())
    }

    pub fn has(&self, session: u32) -> bool {
        self.by_session.contains_key(&session)
    }

    /// Whether a result counts this message already.
    pub fn include(&mut self, message: &Message, position: usize, collector: &Collector) -> bool {
        let (session, record) = (message.speaker.session, message.placed.record);
        let results = self.by_session.get(&session).into_iter().flatten().map(|&at| &self.results[at]);
        let latest = results.rev().find(|result| result.file == message.file);
        let included = self.has(session) && latest.is_none_or(|result| position < result.after_messages);
        if included {
            let model = record.model.map_or("", |model| &collector.roster.models[usize::from(model.0)].name);
            *self.long_writes.entry((session, model_digest(model))).or_default() +=
                record.counts.cache_write_long;
            *self.in_messages.entry(session).or_default() += record.counts.prompt();
        }
        included
    }

    /// For each result, the earlier one whose totals it carries on, and how many of those answers are guesses.
    fn carried(&self) -> (Vec<Option<usize>>, u64) {
        let main = |result: &CallResult| {
            result.totals.first().map(|(model, placed)| (*model, size(placed.record.counts)))
        };
        let mut by_size: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, result) in self.results.iter().enumerate() {
            main(result).into_iter().for_each(|key| by_size.entry(key).or_default().push(at));
        }
        let mut guesses = 0;
        let base = |(at, result): (usize, &CallResult)| {
            let (model, total) = main(result).filter(|_| result.has_id)?;
            let could_carry = |other: &usize| {
                let earlier = &self.results[*other];
                !earlier.totals.is_empty()
                    && (earlier.cost, earlier.size()) < (result.cost, result.size())
                    && result.could_carry(earlier)
            };
            let exact = by_size
                .get(&(model, less(total, result.own)))
                .into_iter()
                .flatten()
                .copied()
                .filter(could_carry);
            if let Some(exact) = exact.min_by_key(|&other| self.results[other].session != result.session) {
                return Some(exact);
            }
            let session = &self.by_session[&result.session];
            let before =
                session.partition_point(|&other| other < at).checked_sub(1).map(|place| session[place]);
            let in_file = before.filter(|&before| self.results[before].file == result.file);
            let elsewhere = || {
                let others = session.iter().copied().filter(|&other| self.results[other].file != result.file);
                others.filter(could_carry).max_by_key(|&other| self.results[other].size())
            };
            let other = if in_file.is_some() { in_file.filter(could_carry) } else { elsewhere() }?;
            let (earlier, now) = (self.results[other].size(), result.size());
            let is_carried = match result.heading {
                _ if result.in_messages > 0 => {
                    (now[0] - earlier[0]).abs_diff(result.in_messages) < now[0].abs_diff(result.in_messages)
                }
                Some(Some(carries)) => carries,
                None if in_file.is_some() && self.results[other].heading.is_some() => true,
                _ => {
                    guesses += u64::from(result.own != total);
                    is_within(earlier, less(now, result.own))
                }
            };
            is_carried.then_some(other)
        };
        let carried = self.results.iter().enumerate().map(base).collect();
        (carried, guesses)
    }

    pub fn finish(mut self, collector: &mut Collector) {
        let (carried, guesses) = self.carried();
        let keeps_workers =
            collector.options.phase_by.is_some() || collector.options.names_of(Role::Worker).is_some();
        let resumes = |at: &usize| {
            carried[*at].filter(|&earlier| self.results[earlier].session == self.results[*at].session)
        };
        let mut in_results: HashMap<u32, Tokens> = HashMap::default();
        for (at, (result, earlier)) in self.results.iter().zip(&carried).enumerate() {
            let earlier = earlier.map(|earlier| &self.results[earlier]);
            let first = std::iter::successors(resumes(&at), resumes).last().filter(|_| !keeps_workers);
            let resumed = first.map(|first| self.results[first].totals[0].1.worker);
            for &(model, Placed { worker, record }) in &result.totals {
                let mut own = earlier
                    .and_then(|earlier| earlier.total(model))
                    .map_or(record, |before| since(record, &before));
                if model == result.totals[0].0 {
                    own.counts = own.counts.with_long_writes(result.own_long_writes);
                }
                if let Some(in_messages) = self.long_writes.get_mut(&(result.session, model)) {
                    own.counts = own.counts.with_long_writes(*in_messages);
                    *in_messages -= own.counts.cache_write_long.min(*in_messages);
                }
                *in_results.entry(result.session).or_default() += record.counts.prompt();
                collector.push(Placed { worker: resumed.unwrap_or(worker), record: own });
            }
        }
        if carried.iter().any(Option::is_some) {
            collector.note("results that carry on an earlier one's totals count only what they add".into());
        }
        if guesses > 0 {
            collector.reading.assumed.push(format!(
                "a resumed call ({}) carries on its session's totals if it has room for them beside its own usage",
                grouped(guesses)
            ));
        }
        let is_short = |(session, counted): (&u32, &Tokens)| {
            self.in_messages.get(session).is_some_and(|tokens| tokens.0 > counted.0 + counted.0 / 20)
        };
        if in_results.iter().any(is_short) && collector.options.filters.is_empty() {
            collector.reading.refusals.push(
                "some sessions have more tokens in their messages than in their `claude -p` results; pass the transcripts \
                 alone, or the results alone".into(),
            );
        }
    }
}

/// What a total adds to an earlier one that it carries on. Its time is its own call's already.
fn since(mut total: Record, before: &Record) -> Record {
    total.counts = total.counts.zip(before.counts, |now, before| (now - before).max(Tokens::ZERO));
    total.stated = total.stated.map(|cost| (cost - before.stated.unwrap_or_default()).max(Usd::ZERO));
    total.extras.special =
        std::array::from_fn(|at| total.extras.special[at].saturating_sub(before.extras.special[at]));
    total
}

/// A result's totals, the main model's first. There is at least one.
fn by_model(line: &Object, whole: &Entry, collector: &mut Collector) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    for (model, usage) in line.object("modelUsage")?.0 {
        let mut entry = Entry::default();
        collector.flatten(&mut entry).object("modelUsage", &Object::parse(usage.get()), DEEPEST)?;
        collector.flatten(&mut entry).with_role("model", Role::Model, Some(&model.0))?;
        entry.take_missing(whole, &[Role::Region]);
        entries.push(entry);
    }
    let own = size_of(whole);
    entries.sort_by_key(|entry| (!is_within(own, size_of(entry)), (size_of(entry)[0] - own[0]).abs()));
    match &mut entries[..] {
        [] => entries.push(whole.clone()),
        [main, others @ ..] => {
            // The call's time goes with its first total, so that the records' times add up to it.
            main.take_missing(whole, &[Role::Duration, Role::Speed, Role::Tier, Role::Searches]);
            main.take_missing(whole, if others.is_empty() { &[Role::Cost] } else { &[] });
        }
    }
    Ok(entries)
}
