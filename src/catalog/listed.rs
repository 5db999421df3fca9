//! One entry of a price list. genai-prices shows costs and not rates, so each rate is read off the cost
//! of a made-up request.

use super::card::{Band, Card, Rates};
use super::list::{List, Source};
use super::name::{Asked, is_exact};
use super::vendor::CacheRules;
use crate::units::{Rate, Tokens, Usd};
use genai_prices::{Usage, UsageKey};

/// Prompts below and above every listed long-prompt threshold.
const SHORT: i64 = 1_000;
const LONG: i64 = 1 << 22;

/// A model that a price list knows.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Who serves it.
    pub provider: String,
    /// What the list calls it.
    pub id: String,
    /// Which list that is.
    pub source: Source,
    /// Its standard prices.
    pub card: Card,
    /// The longest prompt that it accepts, where known.
    pub context: Option<Tokens>,
    /// How its prompt cache works.
    pub cache: CacheRules,
    list: List,
    asked: Asked,
}

impl Listed {
    pub(super) fn read(list: List, asked: Asked) -> Option<Self> {
        let found = list.price(&asked, &Usage::new(), &[])?;
        let matches = |name: &str| {
            let other = list.price(&Asked { name: name.to_owned(), ..asked.clone() }, &Usage::new(), &[]);
            other.is_some_and(|other| other.model_id == found.model_id)
        };
        if !is_exact(&asked.name, &found.model_id, matches) {
            return None;
        }
        let mut listed = Self {
            source: list.source(),
            card: Card::default(),
            context: list.context_window(&found).and_then(|tokens| Tokens::checked(tokens.into())),
            cache: CacheRules::of(&found.model_id),
            provider: found.provider_id,
            id: found.model_id,
            list,
            asked,
        };
        listed.card = listed.card_with(&[])?;
        // An entry without token prices is billed in some other way, unless it says that it is free.
        (listed.card.usual.rates.input > Rate(0) || listed.id.ends_with(":free")).then_some(listed)
    }

    /// Its prices in a price context of genai-prices, such as `[("processing", "batch")]` or
    /// `[("service_tier", "flex")]`. They are the standard ones if the entry has none for that.
    pub fn card_with(&self, context: &[(&str, &str)]) -> Option<Card> {
        let (usual, long) = (self.band(SHORT, context)?, self.band(LONG, context)?);
        let (mut above, mut longer) = (SHORT, LONG);
        while long != usual && above + 1 < longer {
            let middle = above.midpoint(longer);
            *(if self.band(middle, context)? == usual { &mut above } else { &mut longer }) = middle;
        }
        Some(Card { usual, long: (long != usual).then_some((Tokens(above), long)) })
    }

    /// The dollars that the list asks for any usage, audio and searches included.
    pub fn cost(&self, usage: &Usage, context: &[(&str, &str)]) -> Option<f64> {
        Some(self.list.price(&self.asked, usage, context)?.total_price)
    }

    /// The rates of a prompt of this length.
    fn band(&self, prompt: i64, context: &[(&str, &str)]) -> Option<Band> {
        let cost = |tokens: i64, kinds: &[UsageKey]| {
            let mut usage = Usage::from([(UsageKey::INPUT_TOKENS, tokens as f64)]);
            for kind in kinds {
                usage.insert(kind.clone(), tokens as f64);
            }
            self.cost(&usage, context)
        };
        // A scenario takes prices of up to a dollar a token, and so does a list.
        let rate = |usd: f64| {
            let rate = Rate((usd * Usd::DOLLAR.0 as f64 / prompt as f64).round() as i64);
            (rate.0 <= Usd::DOLLAR.0).then_some(rate)
        };
        let (fee, uncached) = (cost(0, &[])?, cost(prompt, &[])?);
        let as_kind = |kinds: &[UsageKey]| rate(cost(prompt, kinds)? - fee);
        let rates = Rates {
            input: rate(uncached - fee)?,
            output: rate(cost(prompt, &[UsageKey::OUTPUT_TOKENS])? - uncached)?,
            cache_write: as_kind(&[UsageKey::CACHE_WRITE_TOKENS])?,
            cache_read: as_kind(&[UsageKey::CACHE_READ_TOKENS])?,
        };
        let cache_write_1h = as_kind(&[UsageKey::CACHE_WRITE_TOKENS, UsageKey::CACHE_WRITE_1H_TOKENS])?;
        Some(Band { rates, cache_write_1h })
    }
}
