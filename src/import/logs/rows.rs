//! Rows of any shape, from a table or from JSON, known only by the names of their columns.

use super::account::Known;
use super::collect::{Collector, Origin};
use super::columns::Columns;
use super::entry::Entry;
use super::error::Fault;
use super::flatten::DEEPEST;
use super::object::Object;
use super::repeats::{Digest, digest};
use super::reply;
use crate::table::Role;
use crate::units::Nanos;

/// How the vendors' ids of responses begin. A bare `id` may otherwise be a row's number, or a task's.
const RESPONSE_IDS: [&str; 6] = ["msg_", "chatcmpl", "resp_", "gen-", "req_", "cmpl-"];

/// Where a row belongs. One that has no usage is a call to a model if it `is_call`.
#[inline]
pub fn origin(entry: &Entry, is_sum: bool, is_call: bool) -> Origin<'_> {
    // Only a console's sums say which lengths of prompt they cover.
    let is_sum = is_sum
        || entry.text(Role::PromptLengths).is_some_and(|lengths| lengths.contains(['>', '≤', '<', '-']));
    let is_sum = is_sum || entry.is(Role::Tier, &["aretrieve_batch", "retrieve_batch"]);
    let known = Known { is_sum, is_call: is_call && !is_sum, ..Known::default() };
    Origin { worker: entry.text(Role::Worker), is_within_file: true, model: None, known }
}

/// What copies of a row share, if it has an id.
#[inline]
pub fn id(entry: &Entry, columns: &Columns) -> Option<Digest> {
    let (id, column) = (entry.text(Role::Id)?, columns.get(entry.column(Role::Id)?));
    let is_responses = RESPONSE_IDS.iter().any(|start| id.starts_with(start));
    let is_telling = column.is_named || is_responses || !column.is_vague && id.parse::<u32>().is_err();
    // Any other id may be that of a user's request, for which a model is called again and again.
    let output = (!is_responses).then(|| entry.tokens(Role::Output).0);
    is_telling.then(|| digest((id, entry.start().map(|start| start.0), entry.text(Role::Worker), output)))
}

/// Whether a row is a bucket of time, as a console sums usage, and forgets its end if so: that is no worker's time.
#[inline]
pub fn take_period(entry: &mut Entry) -> bool {
    let Some((start, end)) = entry.start().zip(entry.time(Role::End)) else { return false };
    let step = if entry.has(Role::Requests) { Nanos::MINUTE } else { Nanos::HOUR };
    let is_period = end > start
        && start.0 > 0
        && start.0 % step.0 == 0
        && end.0 % step.0 == 0
        && !entry.has(Role::Worker);
    if is_period {
        entry.forget(Role::End);
    }
    is_period
}

/// Reads a JSON record, and says whether it is one of usage.
pub fn read(
    record: &Object,
    is_in_bucket: bool,
    entry: &mut Entry,
    collector: &mut Collector,
) -> Result<bool, Fault> {
    if record.is("type", "message_start") {
        return Err("this is an event of a stream, whose counts are not final; log each whole message".into());
    }
    collector.flatten(entry).object("", record, DEEPEST)?;
    let wrapped =
        ["response", "message", "result", "body"].into_iter().filter(|_| !reply::has_usage_key(record));
    let wrapped = wrapped.map(|key| record.child(key)).find(reply::has_usage_key);
    let reply = wrapped.as_ref().unwrap_or(record);
    // A stream's chunks have a null usage, all but the last.
    let is_chunk = reply.text("object").is_some_and(|kind| kind.ends_with(".chunk"))
        || record.text("type").is_some_and(|kind| kind.starts_with("response."));
    let has_place =
        (reply::has_usage_key(reply) || entry.has_input()) && !is_chunk && reply.raw("error").is_none();
    let is_call = has_place && (entry.has(Role::Model) || entry.has(Role::Worker));
    let is_cost = entry.column(Role::Cost).is_some_and(|id| {
        let column = collector.columns.get(id);
        column.is_named || column.rank < 32 || entry.has(Role::Model)
    });
    if !(entry.has_input() || entry.has(Role::Output) || is_call || is_cost) {
        return Ok(false);
    }
    if entry.has(Role::Output) && !entry.has_input() && !is_cost {
        return Err("it has output tokens and no input tokens; name those with --column input=NAME".into());
    }
    reply::read_searches(reply, entry, collector)?;
    // A turn of `codex exec --json` is all its requests.
    let is_sum =
        take_period(entry) || is_in_bucket || collector.options.totals || record.is("type", "turn.completed");
    let (id, fields) = (id(entry, &collector.columns), |name: &str| record.field(name));
    let worker = entry.text(Role::Worker).map(str::to_owned);
    let Origin { is_within_file, mut known, .. } = origin(entry, is_sum, is_call);
    // A whole reply says why it has no output.
    known.may_lack_output =
        entry.has_usage() && (reply.raw("stop_reason").is_some() || reply.has("promptFeedback"));
    let origin = Origin { worker: worker.as_deref(), is_within_file, model: None, known };
    reply::add(id, &reply.child("usage"), entry, origin, &fields, collector).map(|()| true)
}
