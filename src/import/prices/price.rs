//! What one model's records cost.

use crate::catalog::{self, Band, Card, Rates};
use crate::import::logs::{Extras, Output, Record, Special};
use crate::units::{Rate, Tokens, Usd};

/// A web search at Anthropic and OpenAI.
pub const USUAL_SEARCH: Usd = Usd::cents(1);

/// Where a price came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The user gave the rates.
    Given,
    /// No list has the model, so they were worked out from the costs that the logs state.
    Stated,
    /// A price list has them.
    Listed(catalog::Source),
}

/// One model's prices, under one kind of service.
#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    /// Its rates for tokens.
    pub card: Card,
    /// Whether it has cache prices. If not, its cache rates are its input rate.
    pub caches: bool,
    /// The longest prompt that it accepts, where known. A log may still hold a longer one, sent to a
    /// variant of the model.
    pub context: Option<Tokens>,
    /// Where the rates came from.
    pub source: Source,
    /// What one of each [`Special`] costs beyond the text tokens that it is counted among.
    pub special: [Usd; Special::ALL.len()],
    /// What the logs state beyond all that.
    pub excess: Excess,
}

/// What the logs state for a model beyond its price, and how that is laid on its records.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Excess {
    /// The share of its own excess that a record pays. It is below 1 where other records state less than their price.
    pub share: f64,
    /// What a record that states no cost pays more, as a share of its price.
    pub ratio: f64,
}

#[inline]
fn capped(steps: i128) -> Usd {
    Usd::checked(steps.max(0)).unwrap_or(Usd::MAX)
}

#[inline]
fn times(rate: Rate, tokens: Tokens) -> i128 {
    i128::from(rate.0) * i128::from(tokens.0)
}

/// What a scenario bills for a long write in its samples.
fn long_write_in_samples(rates: Rates) -> Rate {
    if rates.cache_write > rates.input {
        Rate(2 * rates.input.0).max(rates.cache_write)
    } else {
        rates.cache_write
    }
}

impl Price {
    /// With one set of rates for every prompt, and no price of its own for audio or images.
    pub(super) fn flat(rates: Rates, caches: bool, source: Source) -> Self {
        let card = Card { usual: Band { rates, cache_write_1h: Rate(2 * rates.input.0) }, long: None };
        let special = Special::ALL.map(|kind| if kind == Special::Search { USUAL_SEARCH } else { Usd::ZERO });
        Self { card, caches, context: None, source, special, excess: Excess::default() }
    }

    /// Whether a record pays the long-prompt rates. A total does only if its requests' mean prompt is that long.
    #[inline]
    pub fn is_long(&self, record: &Record) -> bool {
        self.card.long.is_some_and(|(above, _)| record.prompt_length() > above)
    }

    #[inline]
    fn band(&self, record: &Record) -> &Band {
        self.card.long.as_ref().filter(|_| self.is_long(record)).map_or(&self.card.usual, |(_, long)| long)
    }

    /// What a scenario with these rates bills for a record's tokens.
    #[inline]
    pub fn tokens(&self, record: &Record) -> Usd {
        let (rates, counts) = (self.band(record).rates, record.counts);
        capped(
            times(rates.input, counts.input)
                + times(rates.output, counts.output)
                + times(rates.cache_write, counts.cache_write_short)
                + times(long_write_in_samples(rates), counts.cache_write_long)
                + times(rates.cache_read, counts.cache_read),
        )
    }

    /// All that the price list asks for a record.
    #[inline]
    pub fn listed(&self, record: &Record) -> Usd {
        if record.extras == Extras::default() && record.counts.cache_write_long == Tokens::ZERO {
            return self.tokens(record);
        }
        let band = self.band(record);
        let dearer_writes = Rate((band.cache_write_1h.0 - long_write_in_samples(band.rates).0).max(0));
        let special = self.special.iter().zip(record.extras.special);
        let special: i128 = special.map(|(each, count)| i128::from(each.0) * i128::from(count)).sum();
        let fees = special.max(0)
            + times(dearer_writes, record.counts.cache_write_long)
            + i128::from(record.extras.fee.0);
        capped(i128::from(self.tokens(record).0) + fees)
    }

    /// What a record is taken to cost: as listed, and more where the logs state more.
    #[inline]
    pub fn cost(&self, record: &Record) -> Usd {
        let listed = self.listed(record);
        let part = |usd: Usd, share: f64| (usd.0.max(0) as f64 * share).ceil() as i128;
        let excess = match record.stated.filter(|&stated| stated > Usd::ZERO) {
            Some(stated) if record.output != Output::Measured && self.source != Source::Given => {
                part(stated - listed, 1.0)
            }
            Some(stated) => part(stated - listed, self.excess.share),
            None if self.excess.ratio == 0.0 => 0,
            None => part(listed, self.excess.ratio),
        };
        capped(i128::from(listed.0) + excess)
    }
}
