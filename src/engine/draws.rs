//! One run's draws, kept for every configuration that can share them.

use super::Fate;
use super::needs::Needs;
use super::offer::length;
use super::plan::{PhasePlan, Plan};
use crate::provider::{Prompt, Tariff};
use crate::random::{BLOCK, vectorised};
use crate::scenario::{Estimate, Work};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{AttemptId, Attempts, Measured, Memo, Opening, Request, Workload, blocks_for};

/// All there is to know about an attempt of one request that nothing interferes with.
#[derive(Clone, Copy)]
pub struct Quote {
    pub usage: Usage,
    pub time: Nanos,
    pub fate: Fate,
}

impl Quote {
    const TOO_LONG: Self = Self { usage: Usage::ZERO, time: Nanos::ZERO, fate: Fate::TooLong };

    #[inline(always)]
    fn of(tariff: &Tariff, request: &Request, noise: f64, fails: bool) -> Self {
        if request.prompt > tariff.context {
            return Self::TOO_LONG;
        }
        Self {
            usage: tariff.bill(Prompt::uncached(request.prompt), request.output),
            time: tariff.time(request, noise),
            fate: if fails { Fate::Failed } else { Fate::Finished },
        }
    }

    /// The quote for any worker of one request, on this model of its chain.
    #[inline(always)]
    fn for_opening(needs: &Needs, model: usize, opening: &Opening, measured: Option<Measured>) -> Self {
        let (offer, request) = (&needs.models[needs.serving(model, measured)], &opening.request);
        if length(request, measured) > offer.tariff.context {
            return Self::TOO_LONG;
        }
        Self {
            usage: offer.bill(Prompt::uncached(request.prompt), request.output, measured),
            time: offer.tariff.time(request, offer.tariff.noise(request)),
            fate: if opening.fails { Fate::Failed } else { Fate::Finished },
        }
    }
}

/// The quotes for a block of first attempts on the phase's first model, given the usual results.
pub struct Quotes {
    usd: [Usd; BLOCK],
    tokens: [Tokens; BLOCK],
    time: [Nanos; BLOCK],
    fate: [Fate; BLOCK],
}

impl Quotes {
    #[inline(always)]
    fn fill(
        &mut self,
        attempts: &Attempts,
        tariff: Tariff,
        base: Estimate,
        has_duration: bool,
        noise: impl Fn(&Request) -> f64,
    ) {
        for lane in 0..BLOCK {
            let request = attempts.request(base, Tokens::ZERO, has_duration, lane);
            self.set(lane, Quote::of(&tariff, &request, noise(&request), attempts.fails[lane]));
        }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, Quote { usage, time, fate }: Quote) {
        (self.usd[lane], self.tokens[lane], self.time[lane], self.fate[lane]) =
            (usage.usd, usage.tokens, time, fate);
    }

    #[inline(always)]
    pub fn of(&self, worker: u32) -> Quote {
        let lane = worker as usize % BLOCK;
        Quote {
            usage: Usage { usd: self.usd[lane], tokens: self.tokens[lane] },
            time: self.time[lane],
            fate: self.fate[lane],
        }
    }
}

impl Default for Quotes {
    fn default() -> Self {
        Self {
            usd: [Usd::ZERO; BLOCK],
            tokens: [Tokens::ZERO; BLOCK],
            time: [Nanos::ZERO; BLOCK],
            fate: [Fate::Finished; BLOCK],
        }
    }
}

vectorised! {
    fn quote_block(quotes: &mut Quotes, attempts: &Attempts, tariff: &Tariff, base: Estimate, has_duration: bool) {
        // The same loop twice, so that the first is compiled without the noise.
        if tariff.is_steady() {
            quotes.fill(attempts, *tariff, base, has_duration, |_| 1.0);
        } else {
            quotes.fill(attempts, *tariff, base, has_duration, #[inline(always)] |request| tariff.noise(request));
        }
    }
}

/// One phase's share of [`Draws`].
#[derive(Default)]
pub(super) struct PhaseDraws {
    pub workload: Workload,
    quotes: Memo<Quotes>,
    /// The run, and the plan's numbers, that the above were made for.
    drawn_for: Option<(u64, u32)>,
    quoted_for: u32,
}

impl PhaseDraws {
    /// The block of usual quotes that this worker is in.
    #[inline(always)]
    pub fn usual_quotes(&mut self, plan: &PhasePlan, worker: u32) -> &Quotes {
        self.quotes.get(worker / BLOCK as u32, 0, |quotes| fill(quotes, &mut self.workload, plan, worker))
    }

    /// The quote for any other attempt.
    #[inline(never)]
    pub fn quote(&mut self, plan: &PhasePlan, id: AttemptId, model: usize, given: Tokens) -> Quote {
        let opening = self.workload.opening(&plan.recipe, id, given);
        Quote::for_opening(
            &plan.needs,
            model,
            &opening,
            self.workload.measured(&plan.recipe, &opening.request),
        )
    }
}

#[inline(never)]
fn fill(quotes: &mut Quotes, workload: &mut Workload, plan: &PhasePlan, worker: u32) {
    if let Work::Request { base, duration, .. } = &plan.recipe.work {
        let attempts = workload.attempts(&plan.recipe, AttemptId { worker, attempt: 0 });
        let base = Estimate { input: base.input + plan.usual_given, ..*base };
        quote_block(quotes, attempts, &plan.needs.models[0].tariff, base, duration.is_some());
    } else if let Work::Samples(work) = &plan.recipe.work {
        let factor = workload.factor();
        let attempts = workload.attempts(&plan.recipe, AttemptId { worker, attempt: 0 });
        for lane in 0..BLOCK {
            let opening = attempts.sampled(work, plan.usual_given, factor, lane);
            let measured = Measured::of(&work.samples, &opening.request, factor);
            quotes.set(lane, Quote::for_opening(&plan.needs, 0, &opening, measured));
        }
    }
}

/// The draws of the run being played. One serves a single plan, or plans that [`share_draws`] has
/// numbered together.
#[derive(Default)]
pub struct Draws {
    pub(super) phases: Vec<PhaseDraws>,
}

impl Draws {
    /// Sets up for a run of a plan, keeping whatever still holds from the last.
    pub fn begin(&mut self, plan: &Plan, run: u64) {
        self.phases.resize_with(plan.phases.len(), PhaseDraws::default);
        for ((draws, phase), spec) in self.phases.iter_mut().zip(&plan.phases).zip(&plan.scenario.phases) {
            let wanted = Some((if phase.is_random { run } else { 0 }, phase.draws_id));
            if draws.drawn_for != wanted {
                draws.workload.begin(&phase.recipe, run, phase.outline.workers, spec.retries > 0);
            }
            if draws.drawn_for != wanted || draws.quoted_for != phase.quotes_id {
                draws.quotes.reset(blocks_for(phase.outline.workers));
            }
            (draws.drawn_for, draws.quoted_for) = (wanted, phase.quotes_id);
        }
    }
}

/// Marks which phases of these plans draw the same, and which also cost the same.
pub fn share_draws(plans: &mut [Plan]) {
    fn number<T: PartialEq>(seen: &mut Vec<T>, item: T) -> u32 {
        seen.iter().rposition(|old| *old == item).unwrap_or_else(|| {
            seen.push(item);
            seen.len() - 1
        }) as u32
    }
    for index in 0..plans.first().map_or(0, |plan| plan.phases.len()) {
        let (mut recipes, mut prices) = (Vec::new(), Vec::new());
        for phase in plans.iter_mut().map(|plan| &mut plan.phases[index]) {
            phase.draws_id = number(&mut recipes, (phase.is_random, phase.recipe.clone()));
            phase.quotes_id = number(&mut prices, (phase.usual_given, phase.needs.first_tariffs()));
        }
    }
}

impl Plan {
    /// Sorting plans by this puts those next to each other that share the most draws.
    pub(crate) fn sharing_order(&self) -> Vec<(u32, u32)> {
        self.phases.iter().map(|phase| (phase.draws_id, phase.quotes_id)).collect()
    }
}
