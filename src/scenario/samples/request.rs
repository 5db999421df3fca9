//! One measured request.

use crate::units::{Nanos, Tokens, Usd};

/// One measured request. A row that totals several is split into as many of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampledRequest {
    /// All its prompt tokens, cached or not.
    pub prompt: Tokens,
    /// Its output tokens.
    pub output: Tokens,
    /// The prompt tokens that were read from the cache.
    pub read: Tokens,
    /// The prompt tokens that were written to it.
    pub written: Tokens,
    /// Those of `written` that went to the one-hour cache.
    pub written_for_an_hour: Tokens,
    /// What it costs besides its tokens: a fee, or all of its cost if it has none.
    pub usd: Usd,
    /// How long it took, if the model's speed is not to decide.
    pub duration: Option<Nanos>,
    /// The time from its end to the worker's next request.
    pub pause: Nanos,
    /// A position in its file's list of models.
    pub model: u8,
    /// Whether `read` and `written` are known. If not, the simulated cache decides.
    pub states_cache: bool,
    /// Whether it cannot be the request before it, continued: its prompt is shorter, or its model another.
    pub starts_afresh: bool,
    /// Whether it is a part of a total over an unknown number of requests, so that `prompt` is not the
    /// length of any real one.
    pub is_part_of_total: bool,
}

impl SampledRequest {
    /// The length of its prompt, as far as is known.
    pub(crate) fn length(&self) -> Tokens {
        if self.is_part_of_total { Tokens::ZERO } else { self.prompt }
    }

    /// Roughly what it costs on any model, in uncached prompt tokens. Draws must not depend on prices.
    pub(super) fn size(&self) -> f64 {
        const PICO_USD_A_TOKEN: f64 = 3e6;
        let tokens = (self.prompt - self.read).0 as f64 + 0.1 * self.read.0 as f64;
        tokens + 5.0 * self.output.0 as f64 + self.usd.0 as f64 / PICO_USD_A_TOKEN
    }

    /// Roughly how long it and the pause after it take on any model.
    pub(super) fn seconds(&self) -> f64 {
        const FIRST_TOKEN_SECONDS: f64 = 1.5;
        self.duration.map_or(FIRST_TOKEN_SECONDS, Nanos::as_f64) + self.output_seconds() + self.pause.as_f64()
    }

    /// The part of that time which no model's speed explains.
    pub(super) fn waiting_seconds(&self) -> f64 {
        (self.duration.unwrap_or_default() + self.pause).as_f64()
    }

    /// The part of that time which grows with its output.
    pub(super) fn output_seconds(&self) -> f64 {
        const TOKENS_A_SECOND: f64 = 60.0;
        if self.duration.is_some() { 0.0 } else { self.output.0 as f64 / TOKENS_A_SECOND }
    }
}
