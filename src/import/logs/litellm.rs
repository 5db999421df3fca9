//! LiteLLM's spend logs: a row is a request, and a session is a worker.

use super::collect::{Collector, JOIN, Origin};
use super::object::Object;
use super::{Counts, Dropped, Fault, Format, Record, time, usage};
use crate::units::Usd;

pub fn recognise(entry: &Object) -> Option<Format> {
    let is_row = ["request_id", "call_type", "startTime"].iter().any(|key| entry.has(key));
    (is_row && (entry.has("spend") || entry.has("prompt_tokens"))).then_some(Format::LiteLlm)
}

pub fn read(entry: &Object, collector: &mut Collector) -> Result<(), Fault> {
    let metadata = entry.embedded("metadata").unwrap_or_default();
    let metadata = Object::parse(&metadata);
    let details = usage::openai(&metadata.child("usage_object"))?
        .zip(usage::openai(&metadata.child("additional_usage_values"))?, Ord::max);
    let whole = Counts {
        input: entry.count(&["prompt_tokens"])?.unwrap_or(details.input),
        output: entry.count(&["completion_tokens"])?.unwrap_or(details.output),
        ..details
    };
    // Older releases leave Anthropic's cache writes out of `prompt_tokens`, or all its cached tokens.
    let less_reads = || {
        (whole.input >= whole.cache_read).then(|| Counts { input: whole.input - whole.cache_read, ..whole })
    };
    let counts = whole.less_cached().or_else(less_reads).unwrap_or(whole);
    let stated = entry.usd(&["spend", "response_cost"], Usd::DOLLAR)?;
    let is_free = stated.is_none_or(|cost| cost == Usd::ZERO);
    if entry.is("cache_hit", "true") {
        collector.drop(Dropped::GatewayCache);
        return Ok(());
    }
    if is_free && (entry.is("status", "failure") || metadata.is("status", "failure")) {
        collector.drop(Dropped::Failed);
        return Ok(());
    }
    let start = entry.time(&["startTime"])?;
    let duration = time::between(start, entry.time(&["endTime"])?);
    // A spend of 0 beside tokens means that the gateway had no price.
    let record = Record { counts, stated: stated.filter(|_| !is_free), start, duration, ..Record::default() };
    let id = entry.text("request_id").map(|id| format!("{id}{JOIN}{}", start.unwrap_or_default().0));
    let (session, model) = (entry.text("session_id"), entry.text("model"));
    let origin = Origin { worker: session.as_deref(), model: model.as_deref(), batch: false };
    let fields = |name: &str| entry.field(name).or_else(|| metadata.field(name));
    collector.add(id.as_deref(), origin, &fields, record).map(drop)
}
