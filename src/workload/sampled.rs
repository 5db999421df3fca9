//! Drawing measured workers, and what is known of their requests.

use super::identity::mix;
use super::request::Request;
use super::rounding::{round_half_up, round_time};
use crate::random::{Luck, Quantity, standard_normal, unit_uniform};
use crate::scenario::{Resampled, SampledRequest, Samples};
use crate::units::{Tokens, Usage, Usd};
use std::num::NonZeroU32;

/// The most that a sample's uncertainty multiplies anything by, so that no rare run passes a limit for it.
const MOST_FACTOR: f64 = 30.0;

/// The workers that one run takes a sample to stand for.
///
/// The run has as many places as the sample has workers, and fills each with one of them at random. A worker
/// then draws a place. That is the bootstrap, but a hash fills a place only when it is drawn, so that nothing
/// takes longer for a longer file, and no draw depends on another.
#[derive(Clone, Copy, Debug)]
pub struct Population {
    /// What fills the places. Without it, each holds the worker of its own number.
    key: Option<u64>,
    size: f64,
    time: f32,
}

/// The measured worker that an attempt copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pick {
    pub worker: u32,
    /// The share by which all its times are longer than measured.
    pub slowdown: f32,
}

impl Default for Population {
    /// The sample as it is.
    fn default() -> Self {
        Self { key: None, size: 1.0, time: 1.0 }
    }
}

impl Population {
    pub fn draw(work: &Resampled, luck: Luck) -> Self {
        if !work.uncertain {
            return Self::default();
        }
        let words = luck.key(Quantity::Unseen, 0, 0).words();
        let normal = f64::from(standard_normal(words[0]));
        let uncertainty = work.samples.uncertainty();
        let level = if work.random_pilot { uncertainty.of_random_pilot } else { uncertainty.of_first_items };
        let [size, time] = [level.size, level.time]
            .map(|factor| (factor.centre + factor.sigma * normal).min(libm::log(MOST_FACTOR)));
        Self {
            key: Some(u64::from(words[1]) << 32 | u64::from(words[2])),
            size: libm::exp(size),
            // More output takes more time already.
            time: libm::exp(time - uncertainty.output_share * size) as f32,
        }
    }

    /// The factor on the run's tokens and costs.
    pub fn factor(&self) -> f64 {
        self.size
    }

    /// The pick of an attempt whose word of [`Quantity::Sample`] this is.
    #[inline(always)]
    pub fn pick(&self, work: &Resampled, word: u32) -> Pick {
        let workers = work.samples.workers() as u64;
        // The whole part is the place, and the fraction is a second uniform draw.
        let drawn = u64::from(word ^ 1 << 31) * workers + workers / 2;
        let Some(key) = self.key else { return Pick { worker: (drawn >> 32) as u32, slowdown: 0.0 } };
        let worker = ((u64::from(hash(key, drawn >> 32)) * workers) >> 32) as u32;
        let uncertainty = work.samples.uncertainty();
        let time = match work.duration {
            Some(_) => 1.0,
            None if uncertainty.slowest.contains(&worker) => {
                self.time * pareto(drawn as u32, uncertainty.tail)
            }
            None => self.time,
        };
        Pick { worker, slowdown: time - 1.0 }
    }
}

/// The high half of SplitMix64's output at this place of the stream that `key` begins.
#[inline(always)]
fn hash(key: u64, place: u64) -> u32 {
    (mix(key.wrapping_add(place.wrapping_mul(0x9e37_79b9_7f4a_7c15))) >> 32) as u32
}

#[cold]
fn pareto(word: u32, tail: f64) -> f32 {
    libm::pow(unit_uniform(word), -tail).min(MOST_FACTOR) as f32
}

/// The request at this position of the file, with `results` more prompt tokens, and all tokens times `factor`.
#[inline(always)]
pub fn request(
    samples: &Samples,
    position: usize,
    results: Tokens,
    factor: f64,
    latency: f32,
    slowdown: f32,
) -> Request {
    let sampled = &samples.requests()[position];
    let pause = sampled.pause;
    Request {
        prompt: scaled(sampled.prompt + results, factor),
        output: scaled(sampled.output, factor),
        duration: sampled.duration.map(|time| time.0 as f64),
        latency,
        slowdown,
        known_noise: Default::default(),
        added_tokens: results,
        tool_time: if pause.0 == 0 || slowdown == 0.0 {
            pause
        } else {
            round_time(pause.0 as f64 * (1.0 + f64::from(slowdown)))
        },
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
    results: Tokens,
    factor: f64,
}

impl<'a> Measured<'a> {
    #[inline(always)]
    pub fn of(samples: &'a Samples, request: &Request, factor: f64) -> Option<Self> {
        let sampled = &samples.requests()[request.position()?];
        Some(Self { sampled, results: request.added_tokens, factor })
    }

    /// The length that context limits and price tiers go by. A run's factor stands for more or less work,
    /// not for longer prompts, so it has no part in this.
    #[inline(always)]
    pub fn length(&self) -> Tokens {
        self.sampled.length() + self.results
    }

    /// The prompt tokens read from the cache and written to it. Results go the way of the rest of the
    /// prompt: written once, and then read.
    #[inline]
    pub fn read_and_written(&self, is_first: bool) -> (Tokens, Tokens) {
        let SampledRequest { mut read, mut written, .. } = *self.sampled;
        if read > Tokens::ZERO && !is_first {
            read += self.results;
        } else if written > Tokens::ZERO {
            written += self.results;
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

    /// If it is a total, which would pass what is `left` of its worker's cap: the part up to there. The requests
    /// in it are not known, and the worker would have been stopped at one of them.
    #[inline(always)]
    pub fn part_within(&self, bill: Usage, left: Usd) -> Option<Usage> {
        let is_total =
            || self.sampled.is_part_of_total || self.sampled.prompt + self.sampled.output == Tokens::ZERO;
        let tokens =
            || Tokens((i128::from(bill.tokens.0) * i128::from(left.0) / i128::from(bill.usd.0)) as i64);
        (bill.usd > left && is_total()).then(|| Usage { usd: left, tokens: tokens() })
    }

    /// What it costs besides its tokens, levelling off beyond what any run accepts.
    #[inline(always)]
    pub fn usd(&self) -> Usd {
        match self.sampled.usd {
            usd if usd == Usd::ZERO || self.factor == 1.0 => usd,
            usd => Usd((usd.0 as f64 * self.factor) as i64).min(Usd::UNLIMITED),
        }
    }
}
