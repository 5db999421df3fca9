//! A model, as a scenario has it.

use crate::catalog::{Rates, Source};
use crate::units::{Nanos, Tokens};
use rust_decimal::Decimal;

/// A model's prices, speed and quotas.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// What phases call it.
    pub name: String,
    /// The list that all its prices come from, unless the scenario gives some.
    pub price_source: Option<Source>,
    /// The prices of a request whose prompt is at most `long_above`.
    pub rates: Rates,
    /// The longest prompt that pays `rates`.
    pub long_above: Tokens,
    /// The prices of a longer one.
    pub long_rates: Rates,
    /// Whether it has cache prices.
    pub caches: bool,
    /// How long a cache entry lives after the start of the last request that used it.
    pub cache_ttl: Nanos,
    /// The shortest prefix that is cached.
    pub cache_min: Tokens,
    /// The longest prompt that it accepts.
    pub context: Tokens,
    /// The time to its first token.
    pub first_token: Nanos,
    /// Its speed after that.
    pub tokens_per_second: f64,
    /// The sigma of the lognormal noise on a time that its speed decides.
    pub latency_sigma: f64,
    /// That on a `duration` or a logged time, which gets no default noise.
    pub given_time_sigma: f64,
    /// Its rate limits.
    pub quotas: Quotas,
}

/// A model's rate limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Quotas {
    /// Requests, input tokens and output tokens a minute.
    pub per_minute: [Option<u64>; 3],
    /// Tokens of all kinds a minute: a request takes the greater of its whole prompt and `max_output`.
    pub tokens_per_minute: Option<u64>,
    /// How much time's worth of quota a bucket holds.
    pub burst: Nanos,
    /// The share of each quota that the rest of the account uses.
    pub other_traffic: Decimal,
    /// Whether cache reads count as input.
    pub count_cache_reads: bool,
    /// Whether `max_output` is taken up front, instead of the output at the end.
    pub count_max_output: bool,
}
