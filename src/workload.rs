//! What each worker will really use: a phase and a run's number, to requests.
//!
//! Nothing here knows limits or prices, so every configuration is compared on the same work.

mod attempts;
mod memo;
mod sampled;
mod turns;

pub use attempts::Attempts;
pub use memo::Memo;
pub use sampled::Measured;

use crate::random::{BLOCK, Distribution, Key, Luck, Quantity, mean_one_lognormal, standard_normal};
use crate::scenario::{Samples, Scenario, Width, Work};
use crate::units::{Nanos, Tokens};
use sampled::Population;
use std::num::NonZeroU32;
use turns::{TURNS_A_BLOCK, Turns};

/// The most blocks of attempts, and of turns, that a phase remembers. Older ones are drawn again.
const MOST_ATTEMPT_BLOCKS: usize = 1 << 10;
const MOST_TURN_BLOCKS: usize = 1 << 14;

/// All that decides a phase's draws, apart from the run's number. Equal recipes share them.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub seed: u64,
    pub phase: u16,
    pub work: Work,
    pub drift: f64,
    pub failure_rate: Distribution,
    pub workers_per_result: Option<Distribution>,
    /// Whether any of the phase's models has `latency_sigma`.
    pub has_latency_noise: bool,
    /// That of its first model.
    pub usual_sigma: f32,
}

impl Recipe {
    pub fn of(scenario: &Scenario, index: usize) -> Self {
        let phase = &scenario.phases[index];
        Self {
            seed: scenario.seed,
            phase: index as u16,
            work: phase.work.clone(),
            drift: phase.drift,
            failure_rate: phase.failure_rate.clone(),
            workers_per_result: if let Width::PerResult(width) = &phase.width {
                Some(width.clone())
            } else {
                None
            },
            usual_sigma: phase.latency_sigma(&scenario.models[phase.models[0]]) as f32,
            has_latency_noise: phase
                .all_models()
                .any(|model| phase.latency_sigma(&scenario.models[model]) > 0.0),
        }
    }

    /// Whether two runs can draw differently.
    pub fn is_random(&self) -> bool {
        let work = match &self.work {
            Work::Request { input, output, duration, .. } => {
                [Some(input), output.as_ref(), duration.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(Distribution::is_random)
            }
            Work::Agent(agent) => {
                [&agent.turns, &agent.prompt, &agent.output, &agent.tool_tokens, &agent.tool_time]
                    .into_iter()
                    .any(Distribution::is_random)
            }
            Work::Samples(work) => {
                work.uncertain
                    || work.samples.workers() > 1
                    || work.duration.as_ref().is_some_and(Distribution::is_random)
            }
        };
        let uncertain = |&rate: &f64| rate > 0.0 && rate < 1.0;
        work || self.drift > 0.0
            || self.has_latency_noise
            || self.failure_rate.fixed_values().is_none_or(|rates| rates.iter().any(uncertain))
            || self.workers_per_result.as_ref().is_some_and(Distribution::is_random)
    }
}

/// One try of one worker.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttemptId {
    pub worker: u32,
    pub attempt: u16,
}

/// One request, before any model prices or times it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub prompt: Tokens,
    pub output: Tokens,
    /// Its time in nanoseconds, if the phase sets it.
    pub duration: Option<f64>,
    /// A standard normal, which the model's `latency_sigma` scales.
    pub latency: f32,
    /// The share by which it takes longer, if its worker is slower than the measured one that it copies.
    pub slowdown: f32,
    /// A sigma and the factor on its time that it gives, where a whole block was worked out at once.
    pub known_noise: (f32, f32),
    /// What a tool adds to the prompt after the response. For a measured request, what results add to each.
    pub tool_tokens: Tokens,
    /// How long the tool takes.
    pub tool_time: Nanos,
    /// Which request of a samples file it is, counted from 1.
    sampled: Option<NonZeroU32>,
}

impl Request {
    /// Its position among the requests of its samples file, if it is from one.
    #[inline(always)]
    pub fn position(&self) -> Option<usize> {
        self.sampled.map(|number| number.get() as usize - 1)
    }
}

/// How an attempt begins, and how it will end if nothing interferes.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub request: Request,
    pub turns: u32,
    pub fails: bool,
}

/// To the nearest whole number, halves up, levelling off at 2⁵¹: beyond what any run accepts.
///
/// A decimal such as 0.7 is a hair off as a float, which would round 0.7 × 45 down. The nudge is larger
/// than that error and smaller than the last digit of any product of up to 14 digits.
#[inline(always)]
pub fn round_half_up(amount: f64) -> i64 {
    const NUDGE: f64 = 1.0 + 4.0 * f64::EPSILON;
    // Adding 2⁵² leaves the nearest whole number in the low bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    let nudged = amount * NUDGE;
    let bounded = if nudged < ROUNDER / 2.0 { nudged } else { ROUNDER / 2.0 };
    ((bounded + ROUNDER).to_bits() - ROUNDER.to_bits()) as i64
}

/// A drawn time to the nearest nanosecond, levelling off beyond the longest run.
#[inline(always)]
pub fn round_time(nanos: f64) -> Nanos {
    const BEYOND: f64 = 1.25 * Nanos::MAX.0 as f64;
    // A cast would not vectorise. Adding this leaves the nearest whole number, of either sign, in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    const STEP: f64 = (1 << 20) as f64;
    let bits = |rounded: f64| rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    let bounded = if nanos < BEYOND { nanos } else { BEYOND };
    let steps = bounded / STEP + ROUNDER;
    Nanos((bits(steps) << 20) + bits(bounded - (steps - ROUNDER) * STEP + ROUNDER))
}

/// One phase's draws in one run, made in blocks as they are first needed.
#[derive(Default)]
pub struct Workload {
    luck: Luck,
    drift: f64,
    first_attempts: Memo<Attempts>,
    retries: Memo<Attempts>,
    turns: Memo<Turns>,
    population: Population,
    /// Entry j is how many workers the first j + 1 results start.
    widths: Vec<u32>,
}

/// How many blocks of attempts to remember for a phase of about this many workers.
pub fn blocks_for(workers: u64) -> usize {
    (workers as usize).div_ceil(BLOCK).min(MOST_ATTEMPT_BLOCKS)
}

impl Workload {
    /// Forgets all draws, and sets up for this run of a phase of about this many workers.
    pub fn begin(&mut self, recipe: &Recipe, run: u64, workers: u64, has_retries: bool) {
        self.luck = Luck { seed: recipe.seed, run, phase: recipe.phase };
        self.drift = 1.0;
        if recipe.drift > 0.0 {
            let normal = standard_normal(self.luck.key(Quantity::Drift, 0, 0).words()[0]);
            self.drift = mean_one_lognormal(recipe.drift as f32, normal);
        }
        if let Work::Samples(work) = &recipe.work {
            self.population = Population::draw(work, self.luck);
            self.drift *= self.population.factor();
        }
        self.first_attempts.reset(blocks_for(workers));
        self.retries.reset(if has_retries { 2 * blocks_for(workers) } else { 0 });
        self.turns.reset(if recipe.work.has_turns() {
            (2 * workers as usize).min(MOST_TURN_BLOCKS)
        } else {
            0
        });
        self.widths.clear();
    }

    /// The block of attempts that this one is in.
    #[inline]
    pub fn attempts(&mut self, recipe: &Recipe, id: AttemptId) -> &Attempts {
        let memo = if id.attempt == 0 { &mut self.first_attempts } else { &mut self.retries };
        let block = id.worker / BLOCK as u32;
        let first = AttemptId { worker: block * BLOCK as u32, ..id };
        memo.get(block, id.attempt.into(), |attempts| {
            attempts.draw(recipe, self.luck, self.drift, first, &self.population)
        })
    }

    /// The factor on all of this run's token counts.
    #[inline(always)]
    pub fn factor(&self) -> f64 {
        self.drift
    }

    /// What was measured of a request, if it is from a samples file.
    #[inline(always)]
    pub fn measured<'a>(&self, recipe: &'a Recipe, request: &Request) -> Option<Measured<'a>> {
        let Work::Samples(work) = &recipe.work else { return None };
        Measured::of(&work.samples, request, self.drift)
    }

    /// The first request of this worker of a samples file, whatever is drawn.
    pub fn measured_opening(&self, samples: &Samples, worker: usize, given: Tokens) -> Opening {
        let span = samples.span(worker);
        let request = sampled::request(samples, span.start, given, self.drift, 0.0, 0.0);
        Opening { request, turns: span.len() as u32, fails: false }
    }

    /// An attempt's first request. `given` is the prompt tokens that its results add.
    #[inline(always)]
    pub fn opening(&mut self, recipe: &Recipe, id: AttemptId, given: Tokens) -> Opening {
        let (lane, drift) = (id.worker as usize % BLOCK, self.drift);
        let attempts = self.attempts(recipe, id);
        let fails = attempts.fails[lane];
        match &recipe.work {
            Work::Request { base, duration, .. } => {
                Opening { request: attempts.request(*base, given, duration.is_some(), lane), turns: 1, fails }
            }
            Work::Agent(_) => {
                let (prompt, turns) = attempts.agent(given, drift, lane);
                Opening { request: self.turn(recipe, id, 0, prompt), turns, fails }
            }
            Work::Samples(work) => attempts.sampled(work, given, drift, lane),
        }
    }

    /// The request of turn `turn`, which follows `previous`.
    #[inline(always)]
    pub fn following(&mut self, recipe: &Recipe, id: AttemptId, turn: u32, previous: &Request) -> Request {
        if let Some(position) = previous.position() {
            return self.measured_turn(recipe, id, turn, position + 1, previous);
        }
        self.turn(recipe, id, turn, previous.prompt + previous.output + previous.tool_tokens)
    }

    #[inline(never)]
    fn measured_turn(
        &mut self,
        recipe: &Recipe,
        id: AttemptId,
        turn: u32,
        position: usize,
        previous: &Request,
    ) -> Request {
        let Work::Samples(work) = &recipe.work else { unreachable!("only samples have positions") };
        let latency =
            if recipe.has_latency_noise { self.turn(recipe, id, turn, Tokens::ZERO).latency } else { 0.0 };
        sampled::request(
            &work.samples,
            position,
            previous.tool_tokens,
            self.drift,
            latency,
            previous.slowdown,
        )
    }

    #[inline(always)]
    fn turn(&mut self, recipe: &Recipe, id: AttemptId, turn: u32, prompt: Tokens) -> Request {
        let part = turn / TURNS_A_BLOCK as u32;
        let key = Key { part, ..self.luck.key(Quantity::Turns, id.attempt, id.worker) };
        let turns = self
            .turns
            .get(id.worker, part << 16 | u32::from(id.attempt), |turns| turns.draw(recipe, key, self.drift));
        turns.request(turn as usize % TURNS_A_BLOCK, prompt)
    }

    /// How many workers the first `results` results start, levelling off at `u32::MAX`.
    pub fn workers_for(&mut self, width: &Distribution, results: u32) -> u32 {
        while self.widths.len() < results as usize {
            let mut draws = [0.0; BLOCK];
            width.for_workers(self.luck.key(Quantity::Width, 0, self.widths.len() as u32), &mut draws);
            let mut total = self.widths.last().copied().unwrap_or(0);
            self.widths.extend(draws.map(|draw| {
                total = total.saturating_add(round_half_up(draw).try_into().unwrap_or(u32::MAX));
                total
            }));
        }
        results.checked_sub(1).map_or(0, |last| self.widths[last as usize])
    }

    /// The random word behind the jitter on a request's `rejection`th backoff.
    pub fn backoff_word(&self, id: AttemptId, turn: u32, rejection: u16) -> u32 {
        let (block, lane) = (usize::from(rejection) / BLOCK, usize::from(rejection) % BLOCK);
        let key = self.luck.key(Quantity::Backoff, id.attempt, id.worker);
        Key { part: turn << 16 | block as u32, ..key }.words()[lane]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_round_to_the_nearest_nanosecond_at_any_size() {
        for nanos in [0, 1, 524_288, 1_048_577, Nanos::HOUR.0, Nanos::MAX.0] {
            assert_eq!([-0.4, 0.0, 0.4].map(|off| round_time(nanos as f64 + off)), [Nanos(nanos); 3]);
        }
        assert!(round_time(f64::INFINITY) > Nanos::MAX);
    }

    #[test]
    fn decimal_factors_round_as_exact_arithmetic_does() {
        for thousandths in 0..3000_i64 {
            let factor: f64 = format!("{thousandths}e-3").parse().unwrap();
            for tokens in [1, 5, 45, 50, 500, 6125, 1_000_005, 9_999_999_500] {
                let exact = (tokens * thousandths + 500) / 1000;
                assert_eq!(round_half_up(tokens as f64 * factor), exact, "{factor} × {tokens}");
            }
        }
    }
}
