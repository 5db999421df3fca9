//! A model's published price under the service that a log shows.

use super::price::{Excess, Price, Source, USUAL_SEARCH};
use crate::catalog::{Band, Card, Catalog, Listed, Rates};
use crate::import::logs::{LoggedModel, Maker, Service, ServiceTier, Special};
use crate::units::{Rate, Usd};
use genai_prices::{Usage, UsageKey};
use std::sync::Arc;

/// What the vendors publish and the lists may lack, in percent of the standard rates.
const DEFERRED_PERCENT: i64 = 50;
const FAST_PERCENT: i64 = 200;
const US_ONLY_PERCENT: i64 = 110;
/// How the models begin whose fast mode costs that.
const FAST_MODELS: [&str; 2] = ["claude-opus-4-8", "claude-opus-5"];

/// `None` unless a list knows the model, and the price of all that its service changes.
pub fn price(model: &LoggedModel, catalog: &Catalog) -> Option<Price> {
    let (listed, is_fast) = match find(&model.name, &model.service, catalog) {
        Some(listed) => (listed, model.service.is_fast),
        None => (find(model.name.strip_suffix("-fast")?, &model.service, catalog)?, true),
    };
    let maker = Maker::of(&listed.id);
    let (mut context, mut percent) = (Vec::new(), 100);
    // A list gives the standard rates for a context that it does not know.
    let mut take = |pair: (&'static str, &'static str)| {
        let is_listed = listed.card_with(&[pair]).is_some_and(|card| card != listed.card);
        context.extend(is_listed.then_some(pair));
        is_listed
    };
    let is_deferred_for_half = matches!(maker, Maker::Anthropic | Maker::OpenAi | Maker::Google);
    match &model.service.tier {
        ServiceTier::Standard => {}
        ServiceTier::Free => percent = 0,
        ServiceTier::Batch if take(("processing", "batch")) => {}
        ServiceTier::Flex if take(("service_tier", "flex")) => {}
        ServiceTier::Priority if take(("service_tier", "priority")) => {}
        ServiceTier::Batch | ServiceTier::Flex if is_deferred_for_half => percent = DEFERRED_PERCENT,
        _ => return None,
    }
    if is_fast && !take(("speed", "fast")) && !take(("service_tier", "fast")) {
        FAST_MODELS.iter().find(|start| listed.id.starts_with(*start))?;
        percent = percent * FAST_PERCENT / 100;
    }
    let by_region = if model.service.is_us_only && maker == Maker::Anthropic { US_ONLY_PERCENT } else { 100 };
    let factor = |steps: i64| (i128::from(steps) * i128::from(percent * by_region) / 10_000) as i64;
    let band = |Band { rates, cache_write_1h }| {
        let longer = listed.cache.longer_write_percent.map(|percent| Rate(rates.input.0 * percent / 100));
        let [input, output, cache_write, cache_read, cache_write_1h] = [
            rates.input,
            rates.output,
            rates.cache_write,
            rates.cache_read,
            cache_write_1h.max(longer.unwrap_or_default()),
        ]
        .map(|rate| Rate(factor(rate.0)));
        Band { rates: Rates { input, output, cache_write, cache_read }, cache_write_1h }
    };
    let card = if context.is_empty() { listed.card } else { listed.card_with(&context)? };
    let card = match card.long {
        Some((_, long)) if model.service.has_long_prompts => Card { usual: band(long), long: None },
        long => Card { usual: band(card.usual), long: long.map(|(above, long)| (above, band(long))) },
    };
    let special = Special::ALL.map(|kind| match surcharge(&listed, kind, &context) {
        Usd::ZERO if kind == Special::Search => USUAL_SEARCH,
        search if kind == Special::Search => search,
        tokens => Usd(factor(tokens.0)),
    });
    let source = Source::Listed(listed.source.clone());
    Some(Price {
        card,
        caches: card.caches(),
        context: listed.context,
        source,
        special,
        excess: Excess::default(),
    })
}

/// An open model costs what its provider asks, so another's price will not do.
fn find(name: &str, service: &Service, catalog: &Catalog) -> Option<Arc<Listed>> {
    let bare = name.split_once('/').map(|(_, bare)| bare);
    let Some(provider) = &service.provider else {
        let own = bare.unwrap_or(name);
        let by_its_maker = || catalog.find(&makers_name(own)).filter(|_| Maker::of(own) != Maker::Other);
        return catalog.find(name).or_else(by_its_maker);
    };
    // The AI SDK writes `groq.chat`, and OpenTelemetry `aws.bedrock` and `mistral_ai`.
    let first = provider.split(['.', ' ', '_']).next().unwrap_or(provider);
    let names = [Some(name), bare].into_iter().flatten();
    names
        .flat_map(|name| [(&provider[..], name), (first, name)])
        .find_map(|(provider, name)| catalog.find_at(provider, name))
}

/// What its maker calls a model that OpenRouter or Cursor calls so: `claude-4.5-sonnet-thinking` is `claude-sonnet-4-5`.
fn makers_name(name: &str) -> String {
    const EFFORTS: [&str; 6] = ["thinking", "minimal", "low", "medium", "high", "xhigh"];
    let mut words: Vec<&str> = name.split(['-', ':']).collect();
    while words.pop_if(|last| EFFORTS.contains(last)).is_some() {}
    match words[..] {
        ["claude", version, family, ..]
            if version >= "4" && version.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            words.swap(1, 2);
            if family.starts_with(char::is_alphabetic) {
                words.join("-").replace('.', "-")
            } else {
                name.to_owned()
            }
        }
        _ => name[..words.join("-").len()].to_owned(),
    }
}

/// What one of a kind costs beyond a text token in its place.
fn surcharge(listed: &Listed, kind: Special, context: &[(&str, &str)]) -> Usd {
    const PROBE: f64 = 1000.0;
    let (input, output, read) =
        (UsageKey::INPUT_TOKENS, UsageKey::OUTPUT_TOKENS, UsageKey::CACHE_READ_TOKENS);
    let (as_text, marks) = match kind {
        Special::AudioInput => (vec![input], vec![UsageKey::INPUT_AUDIO_TOKENS]),
        Special::AudioCached => {
            (vec![input, read], vec![UsageKey::INPUT_AUDIO_TOKENS, UsageKey::CACHE_AUDIO_READ_TOKENS])
        }
        Special::AudioOutput => (vec![output], vec![UsageKey::OUTPUT_AUDIO_TOKENS]),
        Special::ImageInput => (vec![input], vec![UsageKey::INPUT_IMAGE_TOKENS]),
        Special::ImageOutput => (vec![output], vec![UsageKey::OUTPUT_IMAGE_TOKENS]),
        Special::Search => (vec![], vec![UsageKey::WEB_SEARCHES]),
    };
    let cost = |keys: &[UsageKey]| {
        let mut usage = Usage::new();
        for key in keys {
            usage.insert(key.clone(), PROBE);
        }
        listed.cost(&usage, context)
    };
    let more = cost(&[&as_text[..], &marks].concat())
        .zip(cost(&as_text))
        .map_or(0.0, |(marked, text)| marked - text);
    Usd((more / PROBE * Usd::DOLLAR.0 as f64).round() as i64).min(Usd::MAX)
}
