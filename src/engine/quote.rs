//! Quotes: all there is to know of an attempt of one request that nothing cuts short, worked out ahead.

use super::result::Fate;
use crate::plan::PhasePlan;
use crate::provider::{Endpoint, Prompt, Tariff, length};
use crate::random::{BLOCK, vectorised};
use crate::scenario::{Estimate, Scope, Work};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{AttemptId, Attempts, Ending, Measured, Opening, Request, Workload};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Quote {
    pub usage: Usage,
    pub output: Tokens,
    pub time: Nanos,
    /// `None` if the attempt passes one of its [`Bounds`], and so has to be played out.
    pub fate: Option<Fate>,
}

/// What an attempt must stay within for its quote to hold.
#[derive(Clone, Copy)]
struct Bounds {
    prompt: Tokens,
    output: Tokens,
    time: Nanos,
    usd: Usd,
    /// At request scope, what the gate records for a failure goes by the request, which a quote does not keep.
    may_fail: bool,
}

impl Bounds {
    #[inline(always)]
    fn of(phase: &PhasePlan, endpoint: &Endpoint, scope: Scope) -> Self {
        Self {
            prompt: endpoint.longest_prompt,
            output: endpoint.max_output,
            time: phase.timeout.min(endpoint.batch_expiry.unwrap_or(Nanos::UNLIMITED)),
            usd: phase.worker_max_usd.min(Usd::MAX),
            may_fail: scope == Scope::Worker,
        }
    }

    #[inline(always)]
    fn quote(&self, (length, output): (Tokens, Tokens), usage: Usage, time: Nanos, ending: Ending) -> Quote {
        // No branch, so that it vectorises.
        let holds = (length <= self.prompt)
            & (output <= self.output)
            & (time <= self.time)
            & (usage.usd <= self.usd)
            & (self.may_fail | (ending != Ending::Failure));
        Quote { usage, output, time, fate: holds.then_some(ending.into()) }
    }
}

impl Quote {
    #[inline(always)]
    pub fn prompt(&self) -> Prompt {
        Prompt::uncached(self.usage.tokens - self.output)
    }

    /// For an attempt that opens so, on this choice of model.
    #[inline(always)]
    pub fn of(
        phase: &PhasePlan,
        scope: Scope,
        choice: u8,
        opening: &Opening,
        measured: Option<Measured>,
    ) -> Self {
        let request = &opening.request;
        let endpoint = phase.endpoints.at(phase.endpoints.serving(choice, request));
        let usage = endpoint.bill(Prompt::uncached(request.prompt), request.output, Usd::ZERO, measured);
        let time = endpoint.tariff.time(request, endpoint.tariff.noise(request));
        Bounds::of(phase, endpoint, scope).quote(
            (length(request, measured), request.output),
            usage,
            time,
            opening.ending,
        )
    }
}

/// The quotes for a block of attempts on the phase's first model, with the outlined results.
pub struct Quotes {
    usd: [Usd; BLOCK],
    tokens: [Tokens; BLOCK],
    output: [Tokens; BLOCK],
    time: [Nanos; BLOCK],
    fate: [Option<Fate>; BLOCK],
}

impl Default for Quotes {
    fn default() -> Self {
        let tokens = [Tokens::ZERO; BLOCK];
        Self {
            usd: [Usd::ZERO; BLOCK],
            tokens,
            output: tokens,
            time: [Nanos::ZERO; BLOCK],
            fate: [None; BLOCK],
        }
    }
}

impl Quotes {
    /// Works out the block that this attempt is in.
    #[inline(never)]
    pub fn fill(&mut self, workload: &mut Workload, phase: &PhasePlan, scope: Scope, id: AttemptId) {
        let (factor, endpoint) = (workload.factor(), phase.endpoints.at(0));
        let attempts = workload.attempts(&phase.recipe, id);
        match &phase.recipe.work {
            Work::Request { base, duration, .. } => {
                let base = Estimate { input: base.input + phase.usual_results, ..*base };
                let bounds = Bounds::of(phase, endpoint, scope);
                quote_block(self, attempts, (&endpoint.tariff, &bounds), base, duration.is_some());
            }
            Work::Samples(work) => {
                for lane in 0..BLOCK {
                    let opening = attempts.sampled(work, phase.usual_results, factor, lane);
                    let measured = Measured::of(&work.samples, &opening.request, factor);
                    self.set(lane, Quote::of(phase, scope, 0, &opening, measured));
                }
            }
            Work::Agent(_) => unreachable!("an agent has no quote"),
        }
    }

    #[inline(always)]
    pub fn of(&self, worker: u32) -> Quote {
        let lane = worker as usize % BLOCK;
        let usage = Usage { usd: self.usd[lane], tokens: self.tokens[lane] };
        Quote { usage, output: self.output[lane], time: self.time[lane], fate: self.fate[lane] }
    }

    /// The times of these lanes, up to the first that does not finish before `longest` and within the room. Also
    /// what they use in all.
    #[inline(always)]
    pub fn finishing(&self, lanes: Range<usize>, longest: Nanos, room: Usage) -> (&[Nanos], Usage) {
        let (mut end, mut used) = (lanes.start, Usage::ZERO);
        while end < lanes.end.min(BLOCK) && self.fate[end] == Some(Fate::Finished) && self.time[end] < longest
        {
            let more = used + Usage { usd: self.usd[end], tokens: self.tokens[end] };
            if !more.is_within(room) {
                break;
            }
            (end, used) = (end + 1, more);
        }
        (&self.time[lanes.start..end], used)
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, Quote { usage, output, time, fate }: Quote) {
        (self.usd[lane], self.tokens[lane], self.output[lane]) = (usage.usd, usage.tokens, output);
        (self.time[lane], self.fate[lane]) = (time, fate);
    }

    #[inline(always)]
    fn fill_lanes(
        &mut self,
        attempts: &Attempts,
        (tariff, bounds): (Tariff, Bounds),
        (base, has_duration): (Estimate, bool),
        noise: impl Fn(&Request) -> f64,
    ) {
        for lane in 0..BLOCK {
            let request = attempts.request(base, Tokens::ZERO, has_duration, lane);
            let usage = tariff.bill(Prompt::uncached(request.prompt), request.output);
            let time = tariff.time(&request, noise(&request));
            self.set(
                lane,
                bounds.quote((request.prompt, request.output), usage, time, attempts.endings[lane]),
            );
        }
    }
}

vectorised! {
    fn quote_block(quotes: &mut Quotes, attempts: &Attempts, terms: (&Tariff, &Bounds), base: Estimate, has_duration: bool) {
        let (tariff, terms) = (terms.0, (*terms.0, *terms.1));
        // The same loop twice, so that the first is compiled without the noise.
        if tariff.is_steady() {
            quotes.fill_lanes(attempts, terms, (base, has_duration), |_| 1.0);
        } else {
            quotes.fill_lanes(attempts, terms, (base, has_duration), #[inline(always)] |request| tariff.noise(request));
        }
    }
}
