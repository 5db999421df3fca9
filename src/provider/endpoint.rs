//! One model as one phase uses it: whether it takes a request, and how that is charged.
//!
//! Each step takes what was measured of the request, if it comes from a samples file.

use super::cache::{CacheEntry, Caching};
use super::gauge::{Gauge, Gauged};
use super::quota::Meter;
use super::tariff::{Prompt, Tariff};
use crate::scenario::{Model, Phase};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{Measured, Request};

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    /// Its model's place in the scenario.
    pub model: usize,
    /// Its shared prefix's place among a run's.
    pub prefix: usize,
    pub tariff: Tariff,
    pub caching: Option<Caching>,
    pub meter: Option<Meter>,
    pub max_output: Tokens,
    /// No longer prompt is ever accepted. Below zero if none is.
    pub longest_prompt: Tokens,
    pub stagger: bool,
    /// If it is a batch API: when a batch expires.
    pub batch_expiry: Option<Nanos>,
}

/// Why a request can never be accepted.
#[derive(Clone, Copy, Debug)]
pub enum Unfit {
    Context,
    Quota,
}

/// The cache entries that a request can read: its worker's, and the phase's.
pub struct Entries<'a> {
    pub own: &'a mut CacheEntry,
    pub shared: &'a mut CacheEntry,
}

/// The length that context limits and price tiers go by.
#[inline(always)]
pub fn length(request: &Request, measured: Option<Measured>) -> Tokens {
    measured.map_or(request.prompt, |measured| measured.length())
}

impl Endpoint {
    pub fn new(phase: &Phase, (index, model): (usize, &Model), prefix: usize) -> Self {
        let meter = Meter::of(&model.quotas, phase.max_output).filter(|_| phase.batch.is_none());
        let longest_metered = meter.as_ref().map_or(Tokens::UNLIMITED, Meter::longest_prompt);
        Self {
            model: index,
            prefix,
            tariff: Tariff::of(phase, model),
            caching: Caching::of(phase, model),
            meter,
            max_output: phase.max_output,
            longest_prompt: model.context.min(longest_metered),
            stagger: phase.stagger,
            batch_expiry: phase.batch.as_ref().map(|batch| batch.expiry),
        }
    }

    /// Cuts a request's output at `max_output`, and returns whether it was longer.
    #[inline(always)]
    pub fn truncate(&self, request: &mut Request) -> bool {
        let whole = request.output;
        request.output = whole.min(self.max_output);
        whole > self.max_output
    }

    #[inline(always)]
    pub fn unfit(&self, request: &Request, measured: Option<Measured>) -> Option<Unfit> {
        let length = length(request, measured);
        (length > self.longest_prompt).then_some(if length > self.tariff.context {
            Unfit::Context
        } else {
            Unfit::Quota
        })
    }

    /// Shows a request that is sent now to its model's gauge, if it has a quota. Returns whether the buckets are
    /// still sure never to run short.
    #[inline(always)]
    pub fn gauge(&self, gauges: &mut [Gauge], start: (Nanos, Prompt), end: (Nanos, Tokens)) -> bool {
        let Some(meter) = &self.meter else { return true };
        meter.gauge(&mut gauges[self.model], start.0, start, end) == Gauged::Idle
    }

    /// The tokens that a single request reads once the shared prefix is in the cache.
    #[inline(always)]
    pub fn shared_prefix(&self) -> Tokens {
        self.caching.map_or(Tokens::ZERO, |caching| caching.shared_prefix())
    }

    /// The price if nothing is read from the cache and all that may be written is.
    #[inline(always)]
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
        Entries { own, shared }: &Entries,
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

    /// Updates the cache for a request that has been accepted.
    #[inline(always)]
    pub fn commit(
        &self,
        (now, noise): (Nanos, f64),
        (request, prompt): (&Request, Prompt),
        measured: Option<Measured>,
        Entries { own, shared }: Entries,
    ) {
        match (&self.caching, measured) {
            (Some(caching), Some(measured)) if measured.sampled.states_cache => {
                let next = (now + self.tariff.time(request, noise)).min(Nanos::MAX) + request.tool_time;
                *own = caching.kept_as_logged(now, next, measured.sampled.written_for_an_hour > Tokens::ZERO);
            }
            (Some(caching), _) => {
                caching.commit(
                    now,
                    prompt,
                    #[inline(always)]
                    || self.tariff.first_token(request, noise),
                    own,
                    shared,
                );
            }
            // The worker's next request may be on a model that does cache.
            (None, Some(_)) => *own = CacheEntry::lasting(),
            (None, None) => {}
        }
    }

    /// The cost and tokens of a request, with the fee of the tool call that led to it.
    #[inline(always)]
    pub fn bill(&self, prompt: Prompt, output: Tokens, fee: Usd, measured: Option<Measured>) -> Usage {
        let Some(measured) = measured else { return self.tariff.bill(prompt, output).plus(fee) };
        let usage = self.tariff.bill_at_tier_of(measured.length(), prompt, output);
        if usage.is_too_large() {
            return usage;
        }
        let for_an_hour = measured.written_for_an_hour(prompt.written);
        let usage = usage.plus(self.tariff.hour_surcharge(measured.length(), for_an_hour));
        usage.plus(self.tariff.discounted(measured.usd()))
    }
}
