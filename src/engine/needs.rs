//! What the gate expects a worker or a request to use.

use super::TooLarge;
use super::offer::{Offer, length};
use crate::provider::{CacheEntry, Tariff};
use crate::scenario::{Estimate, Scenario, Work, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{AttemptId, Measured, Recipe, Request, Workload, round_half_up};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// How many workers stand in for an estimate that was left out.
const STAND_INS: u32 = 1024;

/// One phase's estimates and needs, on each of its models. A model goes by its place in the chain.
#[derive(Debug)]
pub struct Needs {
    /// The chain, and then the models that an `as-logged` phase's rows name.
    pub models: Vec<Offer>,
    /// Where those begin, if there are any.
    first_logged: Option<usize>,
    /// For each model of the chain, with the usual results.
    usual_estimates: Vec<Usage>,
    usual_needs: Vec<Usage>,
    estimate: Option<Estimate>,
    /// An agent's mean first prompt, which sets the price tier of its estimate.
    first_prompt: Option<Tokens>,
    /// The output that a single request's need allows for.
    request_output: Tokens,
    /// And the cost, where samples have some without tokens.
    request_usd: Usd,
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
        let offer = |&model: &usize| Offer::new(scenario, phase, model);
        let (mut request_usd, mut stand_ins) =
            (Usd::ZERO, Recipe { seed: 0, phase: 0, drift: 0.0, has_latency_noise: false, ..recipe.clone() });
        if let Work::Samples(work) = &mut stand_ins.work {
            work.uncertain = false;
        }
        let tokens = |mean: f64| Tokens(round_half_up(mean));
        let (first_prompt, mean_output) = match &phase.work {
            Work::Request { base, input, output, .. } => {
                (None, tokens(base.output.0 as f64 * output.as_ref().unwrap_or(input).mean()))
            }
            Work::Agent(agent) => (Some(tokens(agent.prompt.mean())), tokens(agent.output.mean())),
            Work::Samples(work) => {
                let mean = work.samples.mean();
                request_usd = Usd((mean.pico_usd / mean.requests) as i64);
                (Some(tokens(mean.first_prompt)), tokens(mean.output / mean.requests))
            }
        };
        let mut needs = Self {
            models: phase.models.iter().chain(&phase.logged_models).map(offer).collect(),
            first_logged: (!phase.logged_models.is_empty()).then_some(phase.models.len()),
            usual_estimates: Vec::new(),
            usual_needs: Vec::new(),
            estimate: phase.estimate,
            first_prompt,
            request_output: phase.max_output.limited().unwrap_or(mean_output),
            request_usd,
            max_output: phase.max_output,
            margin: (scenario.margin.mantissa(), 10_i128.pow(scenario.margin.scale())),
            usual_given,
            stand_ins,
            means: Mutex::default(),
        };
        for model in 0..phase.models.len() {
            let estimate = needs.estimate(model, usual_given)?;
            needs.usual_estimates.push(estimate);
            needs.usual_needs.push(needs.with_margin(estimate)?);
        }
        Ok(needs)
    }

    pub fn usual_estimate(&self) -> Usage {
        self.usual_estimates[0]
    }

    /// The need of a worker whose results add `given` tokens to its prompt.
    #[inline]
    pub fn of_worker(&self, model: usize, given: Tokens) -> Result<Usage, TooLarge> {
        if given == self.usual_given {
            Ok(self.usual_needs[model])
        } else {
            self.with_margin(self.estimate(model, given)?)
        }
    }

    /// All that prices a worker on the first model of the chain.
    pub fn first_tariffs(&self) -> Vec<Tariff> {
        self.first_logged
            .map_or(&self.models[..1], |first| &self.models[first..])
            .iter()
            .map(|offer| offer.tariff)
            .collect()
    }

    /// Which of [`Self::models`] a request goes to, for a worker on this model of the chain.
    #[inline(always)]
    pub fn serving(&self, model: usize, measured: Option<Measured>) -> usize {
        match (measured, self.first_logged) {
            (Some(measured), Some(first)) if model == 0 => first + usize::from(measured.sampled.model),
            _ => model,
        }
    }

    /// What was measured of a request, before any run's factor.
    #[inline(always)]
    pub fn measured(&self, request: &Request) -> Option<Measured<'_>> {
        let (Some(_), Work::Samples(work)) = (request.position(), &self.stand_ins.work) else { return None };
        Measured::of(&work.samples, request, 1.0)
    }

    /// The model that a request goes to, for a worker on this model of the chain.
    #[inline(always)]
    pub fn offer(&self, model: u8, request: &Request) -> &Offer {
        &self.models[self.serving(model.into(), self.measured(request))]
    }

    /// The need of a request, of which only the prompt is known.
    #[inline]
    pub fn of_request(&self, model: u8, request: &Request) -> Result<Usage, TooLarge> {
        self.with_margin(self.request_estimate(model, request))
    }

    #[inline]
    pub fn request_estimate(&self, model: u8, request: &Request) -> Usage {
        let tier = length(request, self.measured(request));
        let priced = self.offer(model, request).price_cold(tier, request.prompt, self.request_output);
        Usage { usd: priced.usd + self.request_usd, ..priced }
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
        let mean = self.mean(model, given)?;
        means().insert((model, given), mean);
        Ok(mean)
    }

    /// The mean usage of the stand-ins, or of all measured workers, each priced request by request with a
    /// cache of its own.
    fn mean(&self, model: usize, given: Tokens) -> Result<Usage, TooLarge> {
        let mut workload = Workload::default();
        workload.begin(&self.stand_ins, u64::MAX, 1, false);
        let (mut usd, mut tokens) = (0, 0);
        let samples = if let Work::Samples(work) = &self.stand_ins.work { Some(&work.samples) } else { None };
        let workers = samples.map_or(STAND_INS, |samples| samples.workers() as u32);
        for worker in 0..workers {
            let id = AttemptId { worker, attempt: 0 };
            let opening = match samples {
                Some(samples) => workload.measured_opening(samples, worker as usize, given),
                None => workload.opening(&self.stand_ins, id, given),
            };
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
                let measured = self.measured(&request);
                let offer = &self.models[self.serving(model, measured)];
                let prompt = offer.split((now, turn), &request, measured, &own, &shared);
                offer.commit((now, 1.0), (&request, prompt), measured, &mut own, &mut shared);
                let bill = offer.bill(prompt, request.output, measured);
                if bill.is_too_large() {
                    return Err(TooLarge::Usage);
                }
                (usd, tokens) = (usd + i128::from(bill.usd.0), tokens + i128::from(bill.tokens.0));
                now = ((now + offer.tariff.time(&request, 1.0)).min(Nanos::MAX) + request.tool_time)
                    .min(Nanos::MAX);
            }
        }
        let mean = |total: i128| (total + i128::from(workers) - 1) / i128::from(workers);
        let usage = Usd::checked(mean(usd)).zip(Tokens::checked(mean(tokens)));
        usage.map(|(usd, tokens)| Usage { usd, tokens }).ok_or(TooLarge::Usage)
    }
}
