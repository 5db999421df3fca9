//! What is drawn once for each attempt, for a block of workers at a time.

use super::{AttemptId, Recipe, Request, round_half_up};
use crate::random::{BLOCK, Distribution, Luck, Quantity, standard_normals, unit_uniform, vectorised};
use crate::scenario::{Estimate, Work};
use crate::units::Tokens;

/// The draws for the same attempt of neighbouring workers. Those that a phase has no use for are stale.
pub struct Attempts {
    /// The factor on a single request's prompt, drift included; or an agent's first prompt.
    input: [f64; BLOCK],
    /// The factor on a single request's output, drift included; or an agent's turns.
    output: [f64; BLOCK],
    duration: [f64; BLOCK],
    latency: [f32; BLOCK],
    pub fails: [bool; BLOCK],
}

impl Default for Attempts {
    fn default() -> Self {
        let zeros = [0.0; BLOCK];
        Self { input: zeros, output: zeros, duration: zeros, latency: [0.0; BLOCK], fails: [false; BLOCK] }
    }
}

impl Attempts {
    #[inline(never)]
    pub(super) fn draw(&mut self, recipe: &Recipe, luck: Luck, drift: f64, first: AttemptId) {
        let key = |quantity| luck.key(quantity, first.attempt, first.worker);
        match &recipe.work {
            Work::Request { input, output, duration, .. } => {
                if let Some(output) = output {
                    let keys = [Quantity::Input, Quantity::Output].map(key);
                    Distribution::two_for_workers([input, output], keys, [&mut self.input, &mut self.output]);
                } else {
                    input.for_workers(key(Quantity::Input), &mut self.input);
                    self.output = self.input;
                }
                if drift != 1.0 {
                    self.input.iter_mut().for_each(|factor| *factor *= drift);
                    self.output.iter_mut().for_each(|factor| *factor *= drift);
                }
                if let Some(duration) = duration {
                    duration.for_workers(key(Quantity::Duration), &mut self.duration);
                }
                if recipe.has_latency_noise {
                    normals(&key(Quantity::Latency).words(), &mut self.latency);
                }
            }
            Work::Agent(agent) => {
                agent.prompt.for_workers(key(Quantity::Input), &mut self.input);
                agent.turns.for_workers(key(Quantity::TurnCount), &mut self.output);
            }
        }
        self.fails = [false; BLOCK];
        if recipe.failure_rate.range().1 > 0.0 {
            let mut rates = [0.0; BLOCK];
            recipe.failure_rate.for_workers(key(Quantity::FailureRate), &mut rates);
            let words = key(Quantity::Failure).words();
            self.fails = std::array::from_fn(|lane| unit_uniform(words[lane]) < rates[lane]);
        }
    }

    /// The one request of a worker that is no agent.
    #[inline(always)]
    pub fn request(&self, base: Estimate, given: Tokens, has_duration: bool, lane: usize) -> Request {
        Request {
            prompt: Tokens(round_half_up((base.input + given).0 as f64 * self.input[lane])),
            output: Tokens(round_half_up(base.output.0 as f64 * self.output[lane])),
            duration: has_duration.then_some(self.duration[lane]),
            latency: self.latency[lane],
            ..Request::default()
        }
    }

    /// An agent's first prompt and its number of turns.
    #[inline]
    pub(super) fn agent(&self, given: Tokens, drift: f64, lane: usize) -> (Tokens, u32) {
        let turns = round_half_up(self.output[lane]).clamp(1, u32::MAX.into());
        (Tokens(round_half_up((self.input[lane] + given.0 as f64) * drift)), turns as u32)
    }
}

vectorised! {
    fn normals(words: &[u32; BLOCK], normals: &mut [f32; BLOCK]) {
        standard_normals(words, normals);
    }
}
