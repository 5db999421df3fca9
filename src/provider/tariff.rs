//! What a request costs on a model, and how long it takes.

use crate::random::mean_one_lognormal;
use crate::scenario::{Model, Phase, Rates};
use crate::units::{Nanos, Rate, Tokens, Usage, Usd};
use crate::workload::{Request, round_one_time};
use rust_decimal::Decimal;

/// A prompt's tokens, by what they are charged as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prompt {
    /// Neither read from the cache nor written to it.
    pub uncached: Tokens,
    /// Written to the cache.
    pub written: Tokens,
    /// Read from the cache.
    pub read: Tokens,
}

impl Prompt {
    /// A prompt that the cache has no part in.
    #[inline(always)]
    pub fn uncached(tokens: Tokens) -> Self {
        Self { uncached: tokens, ..Self::default() }
    }

    /// One of so many tokens, of which up to `read` are read from the cache and none is written.
    #[inline(always)]
    pub(crate) fn reading(tokens: Tokens, read: Tokens) -> Self {
        let read = read.min(tokens);
        Self { uncached: tokens - read, written: Tokens::ZERO, read }
    }

    /// All its tokens.
    #[inline(always)]
    pub fn total(self) -> Tokens {
        self.uncached + self.written + self.read
    }
}

/// A model's prices and speed, in the form that a run computes with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tariff {
    rates: Rates,
    long_above: Tokens,
    long_rates: Rates,
    /// The millionths of the listed prices that those are.
    paid: i64,
    /// More tokens than this could cost more than a run may spend.
    most_tokens: Tokens,
    pub context: Tokens,
    first_token_nanos: f64,
    token_nanos: f64,
    latency_sigma: f32,
}

pub(super) const MILLION: i64 = 1_000_000;

/// So many millionths of an amount, rounded up.
fn millionths(amount: i64, share: i64) -> i64 {
    ((i128::from(amount) * i128::from(share) + i128::from(MILLION - 1)) / i128::from(MILLION)) as i64
}

impl Tariff {
    pub fn of(phase: &Phase, model: &Model) -> Self {
        let mut paid = Decimal::ONE - phase.batch.as_ref().map_or(Decimal::ZERO, |batch| batch.discount);
        paid.rescale(6);
        let paid = paid.mantissa() as i64;
        let charged = |listed: Rates| {
            let [input, output, cache_write, cache_read] =
                [listed.input, listed.output, listed.cache_write, listed.cache_read]
                    .map(|rate| Rate(millionths(rate.0, paid)));
            Rates { input, output, cache_write, cache_read }
        };
        let rates = [model.rates, model.long_rates].map(|r| [r.input, r.output, r.cache_write, r.cache_read]);
        let dearest = rates.as_flattened().iter().fold(1, |dearest, rate| rate.0.max(dearest));
        Self {
            rates: charged(model.rates),
            paid,
            long_above: model.long_above,
            long_rates: charged(model.long_rates),
            most_tokens: Tokens(Usd::MAX.0 / dearest).min(Tokens::MAX),
            context: model.context,
            first_token_nanos: model.first_token.0 as f64,
            token_nanos: Nanos::SECOND.0 as f64 / model.tokens_per_second,
            latency_sigma: phase.latency_sigma(model) as f32,
        }
    }

    /// The cost and tokens of a request. The cost of one too large for any run is [`Usd::UNLIMITED`].
    #[inline(always)]
    pub fn bill(&self, prompt: Prompt, output: Tokens) -> Usage {
        self.bill_at_tier_of(prompt.total(), prompt, output)
    }

    /// As [`Self::bill`], at the prices that a prompt of `tier` tokens pays.
    #[inline(always)]
    pub fn bill_at_tier_of(&self, tier: Tokens, prompt: Prompt, output: Tokens) -> Usage {
        let rates = self.rates_for(tier);
        let tokens = prompt.total() + output;
        let usd = if tokens > self.most_tokens {
            Usd::UNLIMITED
        } else {
            rates.input * prompt.uncached
                + rates.cache_write * prompt.written
                + rates.cache_read * prompt.read
                + rates.output * output
        };
        Usage { usd, tokens }
    }

    #[inline(always)]
    fn rates_for(&self, prompt: Tokens) -> Rates {
        if prompt > self.long_above { self.long_rates } else { self.rates }
    }

    /// What these written tokens cost more in the one-hour cache, where they pay twice the input rate. A
    /// model that charges nothing extra for a write has no such cache.
    #[inline(always)]
    pub fn hour_surcharge(&self, tier: Tokens, written: Tokens) -> Usd {
        let Rates { input, cache_write, .. } = self.rates_for(tier);
        if cache_write > input { Rate((2 * input.0 - cache_write.0).max(0)) * written } else { Usd::ZERO }
    }

    /// What is paid of a cost that has no tokens.
    #[inline(always)]
    pub fn discounted(&self, cost: Usd) -> Usd {
        if self.paid == MILLION { cost } else { Usd(millionths(cost.0, self.paid)) }
    }

    /// Whether a request's time has no noise.
    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        self.latency_sigma == 0.0
    }

    /// The factor on a request's time.
    #[inline(always)]
    pub fn noise(&self, request: &Request) -> f64 {
        let noise = match request.known_noise {
            _ if self.is_steady() => 1.0,
            (sigma, noise) if sigma == self.latency_sigma => noise.into(),
            _ => mean_one_lognormal(self.latency_sigma, request.latency),
        };
        noise * (1.0 + f64::from(request.slowdown))
    }

    /// From sending a request to the end of its response.
    #[inline(always)]
    pub fn time(&self, request: &Request, noise: f64) -> Nanos {
        round_one_time(self.usual_nanos(request) * noise)
    }

    /// The same before any noise.
    #[inline(always)]
    pub fn usual_nanos(&self, request: &Request) -> f64 {
        request.duration.unwrap_or(self.first_token_nanos + request.output.0 as f64 * self.token_nanos)
    }

    /// From sending a request to its first token.
    #[inline(always)]
    pub fn first_token(&self, request: &Request, noise: f64) -> Nanos {
        round_one_time(self.first_token_nanos * noise).min(self.time(request, noise))
    }
}
