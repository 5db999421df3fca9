//! What is drawn for each turn of an agent, for a block of turns at a time.

use super::recipe::Recipe;
use super::request::Request;
use super::rounding::{round_half_up, round_time};
use crate::random::{BLOCK, Distribution, Key, mean_one_lognormal, standard_normals, vectorised};
use crate::scenario::{Agent, Work};
use crate::units::{Nanos, Tokens};

/// A turn takes four random words.
pub const TURNS_A_BLOCK: usize = BLOCK / 4;

/// The draws for neighbouring turns of one attempt.
#[derive(Default)]
pub struct Turns {
    output: [Tokens; TURNS_A_BLOCK],
    tool_tokens: [Tokens; TURNS_A_BLOCK],
    tool_time: [Nanos; TURNS_A_BLOCK],
    latency: [f32; TURNS_A_BLOCK],
    /// The factors on time that this sigma makes of `latency`.
    noise: [f32; TURNS_A_BLOCK],
    sigma: f32,
}

impl Turns {
    #[inline(never)]
    pub fn draw(&mut self, recipe: &Recipe, key: Key, drift: f64) {
        let mut words = [0; BLOCK];
        key.fill(&mut words);
        if let Work::Agent(agent) = &recipe.work {
            self.sigma = recipe.usual_sigma;
            draw(self, agent, &words, key.worker as usize, drift, recipe.has_latency_noise);
        } else {
            self.sigma = 0.0;
            draw_latency(self, &words);
        }
    }

    #[inline(always)]
    pub fn request(&self, lane: usize, prompt: Tokens) -> Request {
        Request {
            prompt,
            output: self.output[lane],
            duration: None,
            latency: self.latency[lane],
            slowdown: 0.0,
            known_noise: (self.sigma, self.noise[lane]),
            tool_tokens: self.tool_tokens[lane],
            tool_time: self.tool_time[lane],
            sampled: None,
        }
    }
}

vectorised! {
    fn draw(turns: &mut Turns, agent: &Agent, words: &[u32; BLOCK], worker: usize, drift: f64, noisy: bool) {
        let [mut output, mut tool_tokens, mut tool_time] = [[0.0; TURNS_A_BLOCK]; 3];
        let draws = [&mut output, &mut tool_tokens, &mut tool_time];
        let latency = noisy.then_some(&mut turns.latency);
        Distribution::sample([&agent.output, &agent.tool_tokens, &agent.tool_time], words, |_| worker, draws, latency);
        for lane in 0..TURNS_A_BLOCK {
            turns.output[lane] = Tokens(round_half_up(output[lane] * drift));
            turns.tool_tokens[lane] = Tokens(round_half_up(tool_tokens[lane] * drift));
            turns.tool_time[lane] = round_time(tool_time[lane]);
            turns.noise[lane] = mean_one_lognormal(turns.sigma, turns.latency[lane]) as f32;
        }
    }
}

vectorised! {
    fn draw_latency(turns: &mut Turns, words: &[u32; BLOCK]) {
        standard_normals(&words.as_chunks().0[3], &mut turns.latency);
    }
}
