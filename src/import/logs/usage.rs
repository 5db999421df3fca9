//! Providers' `usage` objects.

use super::object::Object;
use super::{Counts, Fault};
use crate::units::Tokens;

impl Counts {
    /// With `written` tokens of cache writes, of which `for_an_hour` are the one-hour kind.
    pub(super) fn with_writes(self, written: Tokens, for_an_hour: Tokens) -> Self {
        let cache_write_1h = for_an_hour.min(written);
        Self { cache_write_5m: written - cache_write_1h, cache_write_1h, ..self }
    }

    /// For counts whose `input` is the whole prompt: takes the cached tokens out of it, if they fit.
    pub(super) fn less_cached(self) -> Option<Self> {
        let input = self.input - self.cache_write() - self.cache_read;
        (input >= Tokens::ZERO).then_some(Self { input, ..self })
    }

    /// Most providers count reasoning inside the output, and some beside it. It is added where it cannot be
    /// inside, or where the log's `total` shows that it is not.
    pub(super) fn with_reasoning(self, reasoning: Tokens, total: Option<Tokens>) -> Self {
        let output = self.output + reasoning;
        let is_apart = reasoning > self.output || total == Some(self.prompt() + output);
        if is_apart { Self { output, ..self } } else { self }
    }
}

/// Anthropic's: cached tokens are outside `input_tokens`.
pub fn anthropic(usage: &Object) -> Result<Counts, Fault> {
    let by_lifetime = usage.child("cache_creation");
    let for_an_hour = by_lifetime.tokens(&["ephemeral_1h_input_tokens"])?;
    let both = by_lifetime.tokens(&["ephemeral_5m_input_tokens"])? + for_an_hour;
    let counts = Counts {
        input: usage.tokens(&["input_tokens"])?,
        output: usage.tokens(&["output_tokens"])?,
        cache_read: usage.tokens(&["cache_read_input_tokens"])?,
        ..Counts::default()
    };
    Ok(counts.with_writes(usage.tokens(&["cache_creation_input_tokens"])?.max(both), for_an_hour))
}

/// Anthropic's for one message, which has both main counts if it has any.
pub fn of_message(usage: &Object) -> Result<Counts, Fault> {
    require(usage, &["input_tokens"])?;
    require(usage, &["output_tokens"])?;
    // Compaction on the server is billed, but is left out of the main counts.
    let mut compactions = iterations(usage).into_iter().filter(|step| step.is("type", "compaction"));
    compactions.try_fold(anthropic(usage)?, |sum, step| Ok(sum + anthropic(&step)?))
}

/// The steps of one Anthropic request.
fn iterations<'a>(usage: &Object<'a>) -> Vec<Object<'a>> {
    usage.raw("iterations").and_then(|list| serde_json::from_str(list.get()).ok()).unwrap_or_default()
}

/// The reasoning tokens in OpenAI's usage.
pub fn reasoning(usage: &Object) -> Result<Tokens, Fault> {
    let of = |details| usage.child(details).tokens(&["reasoning_tokens"]);
    Ok(of("completion_tokens_details")?.max(of("output_tokens_details")?))
}

/// Fails if a usage that is not empty lacks the count that goes by these names.
pub fn require(usage: &Object, keys: &[&str]) -> Result<(), Fault> {
    let is_there = usage.0.is_empty() || keys.iter().any(|key| usage.raw(key).is_some());
    if is_there { Ok(()) } else { Err(format!("the usage has no `{}`", keys.join("` or `"))) }
}

/// Whether Anthropic's usage shows a charge beyond its tokens at standard rates.
pub fn is_surcharged(usage: &Object) -> bool {
    let searches = usage.child("server_tool_use").text("web_search_requests");
    usage.is("speed", "fast")
        || searches.is_some_and(|searches| searches != "0")
        || iterations(usage).iter().any(|step| step.is("type", "advisor_message"))
}

/// OpenAI's, from either of its APIs or from LiteLLM. `input` is still the whole prompt.
pub fn openai(usage: &Object) -> Result<Counts, Fault> {
    let is_chat = usage.has("prompt_tokens_details");
    let details = usage.child(if is_chat { "prompt_tokens_details" } else { "input_tokens_details" });
    let counts = Counts {
        input: usage.tokens(&["prompt_tokens", "input_tokens"])?,
        output: usage.tokens(&["completion_tokens", "output_tokens"])?,
        cache_read: details.tokens(&["cached_tokens"])?.max(usage.tokens(&["cache_read_input_tokens"])?),
        ..Counts::default()
    };
    let written = details.tokens(&["cache_write_tokens", "cache_creation_tokens"])?;
    let for_an_hour = details.child("cache_creation_token_details").tokens(&["ephemeral_1h_input_tokens"])?;
    Ok(counts.with_writes(written.max(usage.tokens(&["cache_creation_input_tokens"])?), for_an_hour))
}
