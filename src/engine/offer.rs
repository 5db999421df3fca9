//! One model as one phase uses it: how a request is charged there.
//!
//! Each step takes what was measured of the request, if it comes from a samples file.

use crate::provider::{CacheEntry, Caching, Meter, Prompt, Tariff};
use crate::scenario::{Phase, Scenario};
use crate::units::{Nanos, Tokens, Usage};
use crate::workload::{Measured, Request};

#[derive(Debug)]
pub struct Offer {
    /// Its place in [`Scenario::models`].
    pub provider: usize,
    pub tariff: Tariff,
    pub caching: Option<Caching>,
    pub meter: Option<Meter>,
    pub max_output: Tokens,
    pub stagger: bool,
}

/// The length that context limits and price tiers go by.
#[inline(always)]
pub fn length(request: &Request, measured: Option<Measured>) -> Tokens {
    measured.map_or(request.prompt, |measured| measured.length())
}

impl Offer {
    pub fn new(scenario: &Scenario, phase: &Phase, provider: usize) -> Self {
        let model = &scenario.models[provider];
        Self {
            provider,
            tariff: Tariff::of(phase, model),
            caching: Caching::of(phase, model),
            meter: Meter::of(&model.quotas, phase.max_output),
            max_output: phase.max_output,
            stagger: phase.stagger,
        }
    }

    /// The price if nothing is read from the cache and all that may be written is.
    #[inline]
    pub fn price_cold(&self, tier: Tokens, prompt: Tokens, output: Tokens) -> Usage {
        let prompt = self.caching.map_or(Prompt::uncached(prompt), |caching| caching.cold(prompt));
        self.tariff.bill_at_tier_of(tier, prompt, output)
    }

    /// How the prompt of a request sent now is charged.
    #[inline(always)]
    pub fn split(
        &self,
        (now, turn): (Nanos, u32),
        request: &Request,
        measured: Option<Measured>,
        own: &CacheEntry,
        shared: &CacheEntry,
    ) -> Prompt {
        let Some(caching) = &self.caching else { return Prompt::uncached(request.prompt) };
        match measured {
            Some(measured) if measured.sampled.states_cache => {
                let (read, written) = measured.read_and_written(turn == 0);
                let kept = if turn == 0 || own.is_live(now) { read } else { Tokens::ZERO };
                Prompt {
                    uncached: request.prompt - read - written,
                    written: written + read - kept,
                    read: kept,
                }
            }
            Some(measured) if measured.sampled.starts_afresh => {
                caching.split(now, request.prompt, &CacheEntry::default(), shared)
            }
            _ => caching.split(now, request.prompt, own, shared),
        }
    }

    /// Updates the cache for a request that the provider has accepted.
    #[inline(always)]
    pub fn commit(
        &self,
        (now, noise): (Nanos, f64),
        (request, prompt): (&Request, Prompt),
        measured: Option<Measured>,
        own: &mut CacheEntry,
        shared: &mut CacheEntry,
    ) {
        match (&self.caching, measured) {
            (Some(caching), Some(measured)) if measured.sampled.states_cache => {
                let next = (now + self.tariff.time(request, noise)).min(Nanos::MAX) + request.tool_time;
                *own = caching.kept_as_logged(now, next, measured.sampled.written_for_an_hour > Tokens::ZERO);
            }
            (Some(caching), _) => {
                caching.commit(now, prompt, || self.tariff.first_token(request, noise), own, shared);
            }
            // The worker's next request may be on a model that does cache.
            (None, Some(_)) => *own = CacheEntry::lasting(),
            (None, None) => {}
        }
    }

    /// The cost and tokens of a request.
    #[inline(always)]
    pub fn bill(&self, prompt: Prompt, output: Tokens, measured: Option<Measured>) -> Usage {
        let Some(measured) = measured else { return self.tariff.bill(prompt, output) };
        let mut usage = self.tariff.bill_at_tier_of(measured.length(), prompt, output);
        if !usage.is_too_large() {
            let for_an_hour = measured.written_for_an_hour(prompt.written);
            usage.usd += self.tariff.hour_surcharge(measured.length(), for_an_hour) + measured.usd();
        }
        usage
    }
}
