//! What is drawn for each turn of an agent, for a block of turns at a time.

use super::{Recipe, Request, round_half_up, round_time};
use crate::random::{BLOCK, Key, standard_normal, vectorised};
use crate::scenario::{Agent, Work};
use crate::units::Tokens;

/// A turn takes four random words.
pub const TURNS_A_BLOCK: usize = BLOCK / 4;

/// The draws for neighbouring turns of one attempt.
#[derive(Default)]
pub struct Turns {
    output: [f64; TURNS_A_BLOCK],
    tool_tokens: [f64; TURNS_A_BLOCK],
    tool_time: [f64; TURNS_A_BLOCK],
    latency: [f32; TURNS_A_BLOCK],
}

impl Turns {
    #[inline(never)]
    pub fn draw(&mut self, recipe: &Recipe, key: Key, drift: f64) {
        if let Work::Agent(agent) = &recipe.work {
            draw(self, agent, &key.words(), key.worker as usize, drift, recipe.has_latency_noise);
        }
    }

    #[inline]
    pub fn request(&self, lane: usize, prompt: Tokens) -> Request {
        Request {
            prompt,
            output: Tokens(round_half_up(self.output[lane])),
            duration: None,
            latency: self.latency[lane],
            tool_tokens: Tokens(round_half_up(self.tool_tokens[lane])),
            tool_time: round_time(self.tool_time[lane]),
        }
    }
}

vectorised! {
    fn draw(turns: &mut Turns, agent: &Agent, words: &[u32; BLOCK], worker: usize, drift: f64, noisy: bool) {
        let words = words.as_chunks::<TURNS_A_BLOCK>().0;
        agent.output.sample(&words[0], |_| worker, &mut turns.output);
        agent.tool_tokens.sample(&words[1], |_| worker, &mut turns.tool_tokens);
        agent.tool_time.sample(&words[2], |_| worker, &mut turns.tool_time);
        for lane in 0..TURNS_A_BLOCK {
            turns.output[lane] *= drift;
            turns.tool_tokens[lane] *= drift;
        }
        if noisy {
            for (latency, &word) in turns.latency.iter_mut().zip(&words[3]) {
                *latency = standard_normal(word);
            }
        }
    }
}
