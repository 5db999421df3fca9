//! Drawing measured workers, and what is known of their requests.

use super::{AttemptId, Request, round_half_up};
use crate::random::{BLOCK, Luck, Quantity, unit_uniform};
use crate::scenario::{Resampled, SampledRequest, Samples};
use crate::units::{Tokens, Usd};
use std::num::NonZeroU32;

/// Which measured worker each of a phase's workers is, in one run.
///
/// It is a Pólya urn: worker i is one of the n measured workers or of the i before it, each as likely.
/// That is the same as drawing Dirichlet weights over the file for each run, but costs one step a worker
/// however long the file is.
#[derive(Default)]
pub struct Urn {
    first_attempts: Vec<u32>,
}

impl Urn {
    pub fn clear(&mut self) {
        self.first_attempts.clear();
    }

    /// The measured workers for the block of attempts that begins at `first`.
    pub fn draw(&mut self, work: &Resampled, luck: Luck, first: AttemptId, picks: &mut [u32; BLOCK]) {
        let words = |attempt, worker| luck.key(Quantity::Sample, attempt, worker).words();
        let (measured, from) = (work.samples.workers(), first.worker as usize);
        if !work.uncertain {
            *picks = words(first.attempt, first.worker).map(|word| pick(word, measured, &[]));
            return;
        }
        while self.first_attempts.len() < from + BLOCK {
            for word in words(0, self.first_attempts.len() as u32) {
                self.first_attempts.push(pick(word, measured, &self.first_attempts));
            }
        }
        if first.attempt == 0 {
            picks.copy_from_slice(&self.first_attempts[from..from + BLOCK]);
        } else {
            // A retry draws from the urn as its first attempt left it, whatever has started since.
            let words = words(first.attempt, first.worker);
            *picks =
                std::array::from_fn(|lane| pick(words[lane], measured, &self.first_attempts[..=from + lane]));
        }
    }
}

#[inline(always)]
fn pick(word: u32, measured: usize, earlier: &[u32]) -> u32 {
    let ball = (unit_uniform(word) * (measured + earlier.len()) as f64) as usize;
    ball.checked_sub(measured).map_or(ball as u32, |copy| earlier[copy])
}

/// The request at this position of the file, with `given` more prompt tokens, and all times `factor`.
#[inline(always)]
pub fn request(samples: &Samples, position: usize, given: Tokens, factor: f64, latency: f32) -> Request {
    let sampled = &samples.requests()[position];
    Request {
        prompt: scaled(sampled.prompt + given, factor),
        output: scaled(sampled.output, factor),
        duration: sampled.duration.map(|time| time.0 as f64),
        latency,
        known_noise: Default::default(),
        tool_tokens: given,
        tool_time: sampled.pause,
        sampled: NonZeroU32::new(position as u32 + 1),
    }
}

#[inline(always)]
fn scaled(tokens: Tokens, factor: f64) -> Tokens {
    Tokens(round_half_up(tokens.0 as f64 * factor))
}

/// What a measured request adds to its [`Request`].
#[derive(Clone, Copy, Debug)]
pub struct Measured<'a> {
    pub sampled: &'a SampledRequest,
    given: Tokens,
    factor: f64,
}

impl<'a> Measured<'a> {
    #[inline(always)]
    pub fn of(samples: &'a Samples, request: &Request, factor: f64) -> Option<Self> {
        let sampled = &samples.requests()[request.position()?];
        Some(Self { sampled, given: request.tool_tokens, factor })
    }

    /// The length that context limits and price tiers go by. A run's factor stands for more or less work,
    /// not for longer prompts, so it has no part in this.
    #[inline(always)]
    pub fn length(&self) -> Tokens {
        self.sampled.length() + self.given
    }

    /// The prompt tokens read from the cache and written to it. Results go the way of the rest of the
    /// prompt: written once, and then read.
    #[inline]
    pub fn read_and_written(&self, is_first: bool) -> (Tokens, Tokens) {
        let SampledRequest { mut read, mut written, .. } = *self.sampled;
        if read > Tokens::ZERO && !is_first {
            read += self.given;
        } else if written > Tokens::ZERO {
            written += self.given;
        }
        (scaled(read, self.factor), scaled(read + written, self.factor) - scaled(read, self.factor))
    }

    /// How many of these written tokens go to the one-hour cache.
    #[inline(always)]
    pub fn written_for_an_hour(&self, written: Tokens) -> Tokens {
        match self.sampled.written_for_an_hour {
            Tokens::ZERO => Tokens::ZERO,
            hour => scaled(written, hour.0 as f64 / self.sampled.written.0 as f64).min(written),
        }
    }

    /// The cost of a request that has no tokens to price, levelling off beyond what any run accepts.
    #[inline(always)]
    pub fn usd(&self) -> Usd {
        match self.sampled.usd {
            usd if usd == Usd::ZERO || self.factor == 1.0 => usd,
            usd => Usd((usd.0 as f64 * self.factor) as i64).min(Usd::UNLIMITED),
        }
    }
}
