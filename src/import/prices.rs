//! Prices for the models in a log: the user's, else the built-in ones, else those of genai-prices.

use super::logs::{Counts, Kind, Log, LoggedModel, ModelId, Record};
use crate::catalog::{self, Band, Catalog, Rates};
use crate::units::{Rate, Tokens, Usd};
use rust_decimal::Decimal;
use std::str::FromStr;

/// What a prompt of some length pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tier {
    /// The rates that a scenario has; `cache_write` is the five-minute kind.
    pub rates: Rates,
    /// A write to the one-hour cache.
    pub cache_write_1h: Rate,
}

impl Tier {
    /// With one-hour writes at twice the input rate, as Anthropic bills them.
    fn of(rates: Rates) -> Self {
        Self { rates, cache_write_1h: Rate(2 * rates.input.0) }
    }

    /// The cost of some tokens, or [`Usd::MAX`] if it is more.
    pub fn cost(&self, counts: Counts) -> Usd {
        let parts = [
            (self.rates.input, counts.input),
            (self.rates.output, counts.output),
            (self.rates.cache_write, counts.cache_write_5m),
            (self.cache_write_1h, counts.cache_write_1h),
            (self.rates.cache_read, counts.cache_read),
        ];
        let steps = parts.iter().map(|(rate, tokens)| i128::from(rate.0) * i128::from(tokens.0)).sum();
        Usd::checked(steps).unwrap_or(Usd::MAX)
    }
}

/// Where a price came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The user gave the rates.
    Given,
    /// A price list has them.
    Listed(catalog::Source),
}

/// One model's prices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Price {
    /// The usual rates; batch rates for a model used in a batch.
    pub usual: Tier,
    /// The longest prompt that pays the usual rates, and what a longer one pays.
    pub long: Option<(Tokens, Tier)>,
    /// Whether it has cache prices. If not, its cache rates are its input rate.
    pub caches: bool,
    /// The longest prompt that it accepts, where known. A log may still hold a longer one, sent to a
    /// variant of the model.
    pub context: Option<Tokens>,
    /// Where the rates came from.
    pub source: Source,
}

impl Price {
    /// The rates that a record pays. A total pays the usual ones, as its prompts' lengths are not known.
    pub fn tier(&self, record: &Record) -> &Tier {
        match &self.long {
            Some((above, long)) if record.kind == Kind::Request && record.counts.prompt() > *above => long,
            _ => &self.usual,
        }
    }

    /// The published price of a model, if one is known.
    pub fn published(model: &LoggedModel) -> Option<Self> {
        let listed = Catalog::default().find(&model.name)?;
        let card = if model.batch { listed.card_with(&[("processing", "batch")])? } else { listed.card };
        let tier = |Band { rates, cache_write_1h }| Tier { rates, cache_write_1h };
        Some(Self {
            usual: tier(card.usual),
            long: card.long.map(|(above, long)| (above, tier(long))),
            caches: card.caches(),
            context: listed.context,
            source: Source::Listed(listed.source.clone()),
        })
    }
}

/// A user's price for a model: `MODEL=INPUT,OUTPUT[,CACHE_WRITE,CACHE_READ]` in USD per million tokens, or
/// `MODEL=KNOWN_MODEL`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenPrice {
    /// The model, as the log names it.
    pub model: String,
    price: Given,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Given {
    Rates { rates: Rates, caches: bool },
    SameAs(String),
}

impl FromStr for GivenPrice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "write MODEL=INPUT,OUTPUT or MODEL=INPUT,OUTPUT,CACHE_WRITE,CACHE_READ in USD per \
                            million tokens, or MODEL=KNOWN_MODEL";
        let (model, price) = text.rsplit_once('=').ok_or(FORM)?;
        let price = price.trim();
        let price = if price.starts_with(char::is_alphabetic) {
            Price::published(&LoggedModel { name: price.to_owned(), batch: false })
                .ok_or_else(|| format!("no price is known for `{price}` either; {FORM}"))?;
            Given::SameAs(price.to_owned())
        } else {
            let rates: Vec<Rate> = price.split(',').map(rate).collect::<Option<_>>().ok_or(FORM)?;
            let (input, output, cache_write, cache_read) = match rates[..] {
                [input, output] => (input, output, input, input),
                [input, output, cache_write, cache_read] => (input, output, cache_write, cache_read),
                _ => return Err(FORM.into()),
            };
            Given::Rates { rates: Rates { input, output, cache_write, cache_read }, caches: rates.len() == 4 }
        };
        Ok(Self { model: model.trim().to_owned(), price })
    }
}

fn rate(text: &str) -> Option<Rate> {
    const DEAREST: i64 = 1_000_000;
    let mut rate = Decimal::from_str_exact(text.trim().trim_start_matches('$')).ok()?.normalize();
    let fits = rate.scale() <= Rate::PLACES && (Decimal::ZERO..=DEAREST.into()).contains(&rate);
    rate.rescale(Rate::PLACES);
    fits.then(|| Rate(rate.mantissa() as i64))
}

/// Why a log cannot be priced. Each message names the flag that helps.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unpriced {
    /// Some records have tokens and no model.
    #[error("the logs do not say which model was used; name it with --model NAME")]
    Unnamed,
    /// No price is known for these models.
    #[error(
        "no price is known for `{}`; give it in USD per million tokens with --price '{first}=INPUT,OUTPUT' \
         (add ,CACHE_WRITE,CACHE_READ if it caches), or borrow one with --price '{first}=KNOWN_MODEL'",
        .0.join("`, `"),
        first = .0[0].replace('\'', r"'\''")
    )]
    Unknown(Vec<String>),
    /// This model has cached tokens, and the user's price for it has no cache rates.
    #[error("`{0}` has cached tokens, so its --price needs four rates: INPUT,OUTPUT,CACHE_WRITE,CACHE_READ")]
    NoCacheRates(String),
}

/// A price for each model of one log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prices(pub Vec<Price>);

impl Prices {
    /// Finds them all. Of two given prices for a model, the later holds.
    pub fn of(log: &Log, given: &[GivenPrice]) -> Result<Self, Unpriced> {
        let mut cached = vec![false; log.models.len()];
        for record in log.records().filter(|record| record.kind != Kind::CostOnly) {
            let model = record.model.ok_or(Unpriced::Unnamed)?;
            cached[usize::from(model.0)] |= record.counts.prompt() > record.counts.input;
        }
        let (mut prices, mut unknown) = (Vec::new(), Vec::new());
        for (model, cached) in log.models.iter().zip(cached) {
            let given = given.iter().rfind(|given| given.model.eq_ignore_ascii_case(&model.name));
            let price = match given.map(|given| &given.price) {
                Some(Given::Rates { caches: false, .. }) if cached => {
                    return Err(Unpriced::NoCacheRates(model.name.clone()));
                }
                Some(&Given::Rates { rates, caches }) => Some(Price {
                    usual: Tier::of(rates),
                    long: None,
                    caches,
                    context: None,
                    source: Source::Given,
                }),
                Some(Given::SameAs(name)) => {
                    Price::published(&LoggedModel { name: name.clone(), batch: model.batch })
                }
                None => Price::published(model),
            };
            match price {
                Some(price) => prices.push(price),
                None => unknown.push(model.name.clone()),
            }
        }
        if unknown.is_empty() { Ok(Self(prices)) } else { Err(Unpriced::Unknown(unknown)) }
    }

    /// One model's price.
    pub fn get(&self, model: ModelId) -> &Price {
        &self.0[usize::from(model.0)]
    }

    /// What a record of the log costs: from its tokens, or as stated if it is only a cost.
    pub fn cost(&self, record: &Record) -> Usd {
        match record.model {
            Some(model) => self.get(model).tier(record).cost(record.counts),
            None => record.stated.unwrap_or_default(),
        }
    }
}
