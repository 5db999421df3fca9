//! A model's prices for each kind of token.

use crate::units::{Rate, Tokens};

/// What each kind of token costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rates {
    /// Uncached prompt tokens.
    pub input: Rate,
    /// Output tokens.
    pub output: Rate,
    /// Prompt tokens written to the cache.
    pub cache_write: Rate,
    /// Prompt tokens read from the cache.
    pub cache_read: Rate,
}

/// What prompts within some range of lengths pay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Band {
    /// Its `cache_write` is for the cache's usual lifetime.
    pub rates: Rates,
    /// A write to the one-hour cache.
    pub cache_write_1h: Rate,
}

/// A model's rate card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Card {
    /// What most prompts pay.
    pub usual: Band,
    /// The longest prompt that pays `usual`, and what a longer one pays.
    pub long: Option<(Tokens, Band)>,
}

impl Card {
    /// Whether it has cache prices. If not, its cache rates are its input rate.
    pub fn caches(&self) -> bool {
        self.usual.rates.cache_read != self.usual.rates.input
    }
}
