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
#[repr(C, align(64))]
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
    /// Draws them all or, for an attempt that needs no more, the first half.
    #[inline(never)]
    pub fn draw(&mut self, recipe: &Recipe, key: Key, drift: f64, is_half: bool) {
        let mut words = [0; BLOCK];
        key.fill(&mut words);
        if let Work::Agent(agent) = &recipe.work {
            self.sigma = recipe.usual_sigma;
            let draw = if is_half { draw_half } else { draw_all };
            draw(self, agent, &words, (key.worker as usize, drift, recipe.has_latency_noise));
        } else {
            self.sigma = 0.0;
            draw_latency(self, &words);
        }
    }

    #[inline(always)]
    pub fn request(&self, turn: u32, prompt: Tokens) -> Request {
        let lane = turn as usize % TURNS_A_BLOCK;
        Request {
            prompt,
            output: self.output[lane],
            duration: None,
            latency: self.latency[lane],
            slowdown: 0.0,
            known_noise: (self.sigma, self.noise[lane]),
            added_tokens: self.tool_tokens[lane],
            tool_time: self.tool_time[lane],
            sampled: None,
        }
    }

    /// The first `N` turns, from `ALL` = 4 × `N` words.
    #[inline(always)]
    fn draw_first<const N: usize, const ALL: usize>(
        &mut self,
        agent: &Agent,
        words: &[u32; ALL],
        (worker, drift, is_noisy): Terms,
    ) {
        let ([mut output, mut tool_tokens, mut tool_time], mut latency) = ([[0.0; N]; 3], [0.0; N]);
        let (amounts, draws) = (
            [&agent.output, &agent.tool_tokens, &agent.tool_time],
            [&mut output, &mut tool_tokens, &mut tool_time],
        );
        Distribution::sample(amounts, words, |_| worker, draws, is_noisy.then_some(&mut latency));
        for lane in 0..N {
            self.output[lane] = Tokens(round_half_up(output[lane] * drift));
            self.tool_tokens[lane] = Tokens(round_half_up(tool_tokens[lane] * drift));
            self.tool_time[lane] = round_time(tool_time[lane]);
            self.latency[lane] = latency[lane];
            self.noise[lane] = mean_one_lognormal(self.sigma, latency[lane]) as f32;
        }
    }
}

/// The worker's number, the run's drift, and whether latency is drawn.
type Terms = (usize, f64, bool);

vectorised! {
    fn draw_all(turns: &mut Turns, agent: &Agent, words: &[u32; BLOCK], terms: Terms) {
        turns.draw_first::<TURNS_A_BLOCK, BLOCK>(agent, words, terms);
    }
}

vectorised! {
    fn draw_half(turns: &mut Turns, agent: &Agent, words: &[u32; BLOCK], terms: Terms) {
        const HALF: usize = TURNS_A_BLOCK / 2;
        let words: [u32; BLOCK / 2] = std::array::from_fn(|place| words[place / HALF * TURNS_A_BLOCK + place % HALF]);
        turns.draw_first::<HALF, _>(agent, &words, terms);
    }
}

vectorised! {
    fn draw_latency(turns: &mut Turns, words: &[u32; BLOCK]) {
        standard_normals(&words.as_chunks().0[3], &mut turns.latency);
    }
}
