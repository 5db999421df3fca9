//! One request, before any model prices or times it.

use crate::units::{Nanos, Tokens};
use std::num::NonZeroU32;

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
    /// Prompt tokens from outside the worker: its tool's for the next request or, if it is measured, its results'.
    pub added_tokens: Tokens,
    /// How long the tool takes.
    pub tool_time: Nanos,
    /// Which request of a samples file it is, counted from 1.
    pub(super) sampled: Option<NonZeroU32>,
}

impl Request {
    /// One of which only what makes its noise is known.
    #[inline(always)]
    pub fn of_luck(latency: f32, slowdown: f32) -> Self {
        Self { latency, slowdown, ..Self::default() }
    }

    /// The prompt of an agent's turn after this one and its tool.
    #[inline(always)]
    pub(super) fn next_prompt(&self) -> Tokens {
        self.prompt + self.output + self.added_tokens
    }

    /// Its position among the requests of its samples file, if it is from one.
    #[inline(always)]
    pub fn position(&self) -> Option<usize> {
        self.sampled.map(|number| number.get() as usize - 1)
    }
}

/// What an attempt gives if nothing interferes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Result,
    Failure,
    /// No result, and the worker goes on to a dearer model.
    Escalation,
}

/// How an attempt begins, and how it will end if nothing interferes.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub request: Request,
    pub turns: u32,
    pub ending: Ending,
}
