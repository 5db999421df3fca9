//! LiteLLM's spend logs: a row is a request, and a session is a worker.

use super::collect::{Collector, JOIN, Origin};
use super::object::Object;
use super::{Counts, Dropped, Fault, Format, Output, Record, time, usage};
use crate::units::{Tokens, Usd};

pub fn recognise(entry: &Object) -> Option<Format> {
    let is_row = ["request_id", "call_type", "startTime"].iter().any(|key| entry.has(key));
    (is_row && (entry.has("spend") || entry.has("prompt_tokens"))).then_some(Format::LiteLlm)
}

pub fn read(entry: &Object, collector: &mut Collector) -> Result<(), Fault> {
    let metadata = entry.embedded("metadata").unwrap_or_default();
    let metadata = Object::parse(&metadata);
    let (usage, more) = (metadata.child("usage_object"), metadata.child("additional_usage_values"));
    let details = usage::openai(&usage)?.zip(usage::openai(&more)?, Ord::max);
    let completion = entry.count(&["completion_tokens"])?;
    let whole = Counts {
        input: entry.count(&["prompt_tokens"])?.unwrap_or(details.input),
        output: completion.unwrap_or(details.output),
        ..details
    };
    // Older releases leave Anthropic's cache writes out of `prompt_tokens`, or all its cached tokens.
    let less_reads = || {
        (whole.input >= whole.cache_read).then(|| Counts { input: whole.input - whole.cache_read, ..whole })
    };
    let counts = whole.less_cached().or_else(less_reads).unwrap_or(whole);
    let reasoning = usage::reasoning(&usage)?.max(usage::reasoning(&more)?);
    let counts = counts.with_reasoning(reasoning, entry.count(&["total_tokens"])?);
    let has_no_output = entry.text("call_type").is_some_and(|call| call.contains("embedding"));
    let is_unlogged = completion.is_none() && counts.output == Tokens::ZERO && counts.prompt() > Tokens::ZERO;
    let output = if is_unlogged && !has_no_output { Output::Placeholder } else { Output::Measured };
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
    let record =
        Record { counts, output, stated: stated.filter(|_| !is_free), start, duration, ..Record::default() };
    // The logging callbacks have other names for the request and its session.
    let id = entry
        .text("request_id")
        .or_else(|| entry.text("id"))
        .map(|id| format!("{id}{JOIN}{}", start.unwrap_or_default().0));
    let (session, model) = (entry.text("session_id").or_else(|| entry.text("trace_id")), entry.text("model"));
    let origin = Origin { worker: session.as_deref(), model: model.as_deref(), batch: false };
    let fields = |name: &str| entry.field(name).or_else(|| metadata.field(name));
    collector.add(id.as_deref(), origin, &fields, record).map(drop)
}
