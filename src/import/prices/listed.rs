//! Rates from genai-prices. It shows costs and not rates, so each rate is read off the cost of a probe.

use super::{Price, Source, Tier};
use crate::import::logs::LoggedModel;
use crate::scenario::{Rates, prices_date};
use crate::units::{Rate, Tokens, Usd};
use genai_prices::{Calculator, PriceCalculation, PriceRequest, Usage, UsageKey};
use std::time::SystemTime;

/// Prompts below and above every listed long-prompt threshold.
const SHORT: i64 = 1_000;
const LONG: i64 = 1 << 22;

pub fn price(model: &LoggedModel) -> Option<Price> {
    let noon = humantime::parse_rfc3339(&format!("{}T12:00:00Z", prices_date())).ok()?;
    // Claude Code marks a model's long context as `[1m]`, and some logs leave out `claude-`.
    let name = model.name.trim().trim_end_matches("[1m]");
    let is_bare = ["opus-", "sonnet-", "haiku-"].iter().any(|family| name.starts_with(family));
    let name = if is_bare { format!("claude-{name}") } else { name.to_owned() };
    // As `litellm`, the list understands `provider/model` too. Bedrock's names hold `vendor.model`.
    let provider = match &name[..] {
        name if name.contains("anthropic.") && !name.contains('/') => "aws",
        // The list cannot tell whose these are.
        name if name.starts_with("text-embedding-3-") || name.starts_with("text-embedding-ada-") => "openai",
        _ => "litellm",
    };
    Probe { name, provider, batch: model.batch, date: noon }.price()
}

struct Probe {
    name: String,
    provider: &'static str,
    batch: bool,
    date: SystemTime,
}

impl Probe {
    fn price(&self) -> Option<Price> {
        let found = self.cost(0, &[])?;
        let (usual, long) = (self.tier(SHORT)?, self.tier(LONG)?);
        // The list has entries without token prices; they do not mean that the model is free.
        if usual.rates.input == Rate(0) {
            return None;
        }
        let (mut above, mut longer) = (SHORT, LONG);
        while long != usual && above + 1 < longer {
            let middle = above.midpoint(longer);
            *(if self.tier(middle)? == usual { &mut above } else { &mut longer }) = middle;
        }
        let context = Calculator::bundled()
            .providers()
            .filter(|provider| provider.id() == found.provider_id)
            .flat_map(|provider| provider.models())
            .find(|model| model.id() == found.model_id)
            .and_then(|model| model.context_window());
        Some(Price {
            usual,
            long: (long != usual).then_some((Tokens(above), long)),
            caches: usual.rates.cache_read != usual.rates.input,
            context: context.map(|tokens| Tokens(tokens as i64)),
            source: Source::Listed(format!("{}/{}", found.provider_id, found.model_id)),
        })
    }

    /// The rates of a prompt of this length.
    fn tier(&self, prompt: i64) -> Option<Tier> {
        let cost = |prompt, keys: &[UsageKey]| Some(self.cost(prompt, keys)?.total_price);
        let rate = |usd: f64| Rate((usd * Usd::DOLLAR.0 as f64 / prompt as f64).round() as i64);
        let (fee, uncached) = (cost(0, &[])?, cost(prompt, &[])?);
        let as_kind = |keys: &[UsageKey]| Some(rate(cost(prompt, keys)? - fee));
        let rates = Rates {
            input: rate(uncached - fee),
            output: rate(cost(prompt, &[UsageKey::OUTPUT_TOKENS])? - uncached),
            cache_write: as_kind(&[UsageKey::CACHE_WRITE_TOKENS])?,
            cache_read: as_kind(&[UsageKey::CACHE_READ_TOKENS])?,
        };
        let cache_write_1h = as_kind(&[UsageKey::CACHE_WRITE_TOKENS, UsageKey::CACHE_WRITE_1H_TOKENS])?;
        Some(Tier { rates, cache_write_1h })
    }

    /// The cost of a request with `tokens` of prompt, and as many of each of `keys`.
    fn cost(&self, tokens: i64, keys: &[UsageKey]) -> Option<PriceCalculation> {
        let mut usage = Usage::from([(UsageKey::INPUT_TOKENS, tokens as f64)]);
        for key in keys {
            usage.insert(key.clone(), tokens as f64);
        }
        let request =
            PriceRequest::new(&self.name, &usage).with_provider_id(self.provider).with_timestamp(self.date);
        let request = if self.batch { request.with_price_context("processing", "batch") } else { request };
        genai_prices::calculate(&request).ok()
    }
}
