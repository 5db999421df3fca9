//! Anthropic's and OpenAI's batch results: a line is a worker of one request.

use super::collect::{Collector, JOIN, Origin};
use super::object::Object;
use super::{Dropped, Fault, Format, Record, usage};

pub fn recognise(entry: &Object) -> Option<Format> {
    match entry.has("custom_id") {
        true if entry.has("result") => Some(Format::AnthropicBatch),
        true if entry.has("response") || entry.has("error") => Some(Format::OpenAiBatch),
        _ => None,
    }
}

pub fn read(entry: &Object, collector: &mut Collector) -> Result<(), Fault> {
    let is_anthropic = entry.has("result");
    let (succeeded, reply) = if is_anthropic {
        let result = entry.object("result")?;
        let outcome = result.text("type").unwrap_or_default();
        if !["succeeded", "errored", "canceled", "cancelled", "expired"].contains(&&*outcome) {
            return Err("the result's `type` is not succeeded, errored, canceled or expired".into());
        }
        (outcome == "succeeded", result.object("message")?)
    } else {
        let response = entry.object("response")?;
        let is_ok = response.text("status_code").is_none_or(|status| status.starts_with('2'));
        (is_ok && response.has("body"), response.child("body"))
    };
    if !succeeded {
        collector.drop(Dropped::Failed);
        return Ok(());
    }
    let logged = reply.object("usage")?;
    if !is_anthropic {
        usage::require(&logged, &["prompt_tokens", "input_tokens"])?;
    }
    let counts = if is_anthropic {
        usage::of_message(&logged)?
    } else {
        let counts =
            usage::openai(&logged)?.less_cached().ok_or("there are more cached tokens than prompt tokens")?;
        counts.with_reasoning(usage::reasoning(&logged)?, logged.count(&["total_tokens"])?)
    };
    let custom_id = entry.text("custom_id").unwrap_or_default();
    let id = reply.text("id").or_else(|| entry.text("id")).map(|id| format!("{id}{JOIN}{custom_id}"));
    let model = reply.text("model");
    let origin = Origin { worker: None, model: model.as_deref(), batch: true };
    let fields = |name: &str| entry.field(name).or_else(|| reply.field(name));
    let added = collector.add(id.as_deref(), origin, &fields, Record { counts, ..Record::default() })?;
    collector.surcharged += u64::from(added.is_some() && usage::is_surcharged(&logged));
    Ok(())
}
