//! What the gate expects a worker or a request to use.

use super::TooLarge;
use crate::provider::{CacheEntry, Caching, Prompt, Tariff};
use crate::scenario::{Estimate, Scenario, Work, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{AttemptId, Recipe, Workload, round_half_up};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// How many workers stand in for an estimate that was left out.
const STAND_INS: u32 = 1024;

/// One model of a phase's chain.
#[derive(Debug)]
pub struct Offer {
    pub tariff: Tariff,
    pub caching: Option<Caching>,
    usual_estimate: Usage,
    usual_need: Usage,
}

/// One phase's estimates and needs, on each of its models. A model goes by its place in the chain.
#[derive(Debug)]
pub struct Needs {
    pub models: Vec<Offer>,
    estimate: Option<Estimate>,
    /// An agent's mean first prompt, which sets the price tier of its estimate.
    first_prompt: Option<Tokens>,
    /// The output that a single request's need allows for.
    request_output: Tokens,
    max_output: Tokens,
    /// As a fraction.
    margin: (i128, i128),
    usual_given: Tokens,
    /// The phase on a stream that no run has, without drift.
    stand_ins: Recipe,
    /// Means over the stand-ins are slow, and runs ask for the same few.
    means: Mutex<BTreeMap<(usize, Tokens), Usage>>,
}

impl Needs {
    pub fn new(
        scenario: &Scenario,
        index: usize,
        recipe: &Recipe,
        usual_given: Tokens,
    ) -> Result<Self, TooLarge> {
        let phase = &scenario.phases[index];
        let offer = |&model: &usize| Offer {
            tariff: Tariff::of(&scenario.models[model]),
            caching: Caching::of(phase, &scenario.models[model]),
            usual_estimate: Usage::ZERO,
            usual_need: Usage::ZERO,
        };
        let tokens = |mean: f64| Tokens(round_half_up(mean));
        let (first_prompt, mean_output) = match &phase.work {
            Work::Request { base, input, output, .. } => {
                (None, tokens(base.output.0 as f64 * output.as_ref().unwrap_or(input).mean()))
            }
            Work::Agent(agent) => (Some(tokens(agent.prompt.mean())), tokens(agent.output.mean())),
        };
        let mut needs = Self {
            models: phase.models.iter().map(offer).collect(),
            estimate: phase.estimate,
            first_prompt,
            request_output: phase.max_output.limited().unwrap_or(mean_output),
            max_output: phase.max_output,
            margin: (scenario.margin.mantissa(), 10_i128.pow(scenario.margin.scale())),
            usual_given,
            stand_ins: Recipe { seed: 0, phase: 0, drift: 0.0, has_latency_noise: false, ..recipe.clone() },
            means: Mutex::default(),
        };
        for model in 0..needs.models.len() {
            let estimate = needs.estimate(model, usual_given)?;
            (needs.models[model].usual_estimate, needs.models[model].usual_need) =
                (estimate, needs.with_margin(estimate)?);
        }
        Ok(needs)
    }

    pub fn usual_estimate(&self) -> Usage {
        self.models[0].usual_estimate
    }

    /// The need of a worker whose results add `given` tokens to its prompt.
    #[inline]
    pub fn of_worker(&self, model: usize, given: Tokens) -> Result<Usage, TooLarge> {
        if given == self.usual_given {
            Ok(self.models[model].usual_need)
        } else {
            self.with_margin(self.estimate(model, given)?)
        }
    }

    /// The need of a request with this prompt.
    #[inline]
    pub fn of_request(&self, model: usize, prompt: Tokens) -> Result<Usage, TooLarge> {
        self.with_margin(self.request_estimate(model, prompt))
    }

    #[inline]
    pub fn request_estimate(&self, model: usize, prompt: Tokens) -> Usage {
        self.models[model].price_cold(prompt, prompt, self.request_output)
    }

    #[inline]
    pub fn estimate(&self, model: usize, given: Tokens) -> Result<Usage, TooLarge> {
        let Some(estimate) = self.estimate else { return self.remembered_mean(model, given) };
        let prompt = estimate.input + given;
        Ok(self.models[model].price_cold(
            self.first_prompt.map_or(prompt, |first| first + given),
            prompt,
            estimate.output,
        ))
    }

    #[inline]
    fn with_margin(&self, estimate: Usage) -> Result<Usage, TooLarge> {
        match self.margin {
            _ if estimate.is_too_large() => Err(TooLarge::Usage),
            (1, 1) => Ok(estimate),
            (numerator, denominator) => estimate.scaled(numerator, denominator).ok_or(TooLarge::Usage),
        }
    }

    #[cold]
    fn remembered_mean(&self, model: usize, given: Tokens) -> Result<Usage, TooLarge> {
        let means = || self.means.lock().expect("nothing panics while holding it");
        if let Some(&known) = means().get(&(model, given)) {
            return Ok(known);
        }
        let mean = self.mean(&self.models[model], given)?;
        means().insert((model, given), mean);
        Ok(mean)
    }

    /// The mean usage of the stand-ins, each priced request by request with a cache of its own.
    fn mean(&self, offer: &Offer, given: Tokens) -> Result<Usage, TooLarge> {
        let mut workload = Workload::default();
        workload.begin(&self.stand_ins, u64::MAX, 1, false);
        let (mut usd, mut tokens) = (0, 0);
        for worker in 0..STAND_INS {
            let id = AttemptId { worker, attempt: 0 };
            let opening = workload.opening(&self.stand_ins, id, given);
            if u64::from(opening.turns) > limit::TURNS {
                return Err(TooLarge::Turns);
            }
            let (mut request, mut now) = (opening.request, Nanos::ZERO);
            let (mut own, mut shared) = (CacheEntry::default(), CacheEntry::default());
            for turn in 0..opening.turns {
                if turn > 0 {
                    request = workload.following(&self.stand_ins, id, turn, &request);
                }
                request.output = request.output.min(self.max_output);
                let mut prompt = Prompt::uncached(request.prompt);
                if let Some(caching) = offer.caching {
                    prompt = caching.split(now, request.prompt, &own, &shared);
                    caching.commit(now, prompt, || Nanos::ZERO, &mut own, &mut shared);
                }
                let bill = offer.tariff.bill(prompt, request.output);
                if bill.is_too_large() {
                    return Err(TooLarge::Usage);
                }
                (usd, tokens) = (usd + i128::from(bill.usd.0), tokens + i128::from(bill.tokens.0));
                now = ((now + offer.tariff.time(&request, 1.0)).min(Nanos::MAX) + request.tool_time)
                    .min(Nanos::MAX);
            }
        }
        let mean = |total: i128| (total + i128::from(STAND_INS) - 1) / i128::from(STAND_INS);
        let usage = Usd::checked(mean(usd)).zip(Tokens::checked(mean(tokens)));
        usage.map(|(usd, tokens)| Usage { usd, tokens }).ok_or(TooLarge::Usage)
    }
}

impl Offer {
    /// The price if nothing is read from the cache and all that may be written is.
    #[inline]
    fn price_cold(&self, tier: Tokens, prompt: Tokens, output: Tokens) -> Usage {
        let prompt = self.caching.map_or(Prompt::uncached(prompt), |caching| caching.cold(prompt));
        self.tariff.bill_at_tier_of(tier, prompt, output)
    }
}
