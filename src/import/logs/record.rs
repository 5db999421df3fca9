//! One billed thing in a log.

use super::model::ModelId;
use crate::units::{Nanos, Tokens, Usd};

/// Tokens, by what they are billed as. No token is in two counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: Tokens,
    /// Output tokens, reasoning included.
    pub output: Tokens,
    /// Prompt tokens written to the cache for the usual time.
    pub cache_write_short: Tokens,
    /// Prompt tokens written to it for longer: an hour at Anthropic, twelve at OpenAI.
    pub cache_write_long: Tokens,
    /// Prompt tokens read from the cache.
    pub cache_read: Tokens,
}

impl Counts {
    /// The most that one count of one record may be.
    pub const MOST: Tokens = Tokens(u32::MAX as i64);

    /// Both kinds of cache write.
    #[inline]
    pub fn cache_write(self) -> Tokens {
        self.cache_write_short + self.cache_write_long
    }

    /// All prompt tokens, cached or not.
    #[inline]
    pub fn prompt(self) -> Tokens {
        self.input + self.cache_write() + self.cache_read
    }

    /// All its tokens.
    #[inline]
    pub fn all(self) -> Tokens {
        self.prompt() + self.output
    }

    /// With the same writes, of which at least `long` are of the longer kind.
    pub(super) fn with_long_writes(self, long: Tokens) -> Self {
        let cache_write_long = long.max(self.cache_write_long).min(self.cache_write());
        Self { cache_write_short: self.cache_write() - cache_write_long, cache_write_long, ..self }
    }

    /// Combines each count with the same one of `other`.
    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(Tokens, Tokens) -> Tokens) -> Self {
        Self {
            input: combine(self.input, other.input),
            output: combine(self.output, other.output),
            cache_write_short: combine(self.cache_write_short, other.cache_write_short),
            cache_write_long: combine(self.cache_write_long, other.cache_write_long),
            cache_read: combine(self.cache_read, other.cache_read),
        }
    }
}

impl std::ops::Add for Counts {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, |ours, theirs| ours + theirs)
    }
}

/// What a [`Record`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// One real request.
    #[default]
    Request,
    /// A sum over requests, such as a thread's or a day's. Its prompt is not one prompt.
    Total,
    /// A stated cost. The counts are zero and there is no model.
    CostOnly,
}

/// How far a record's counts can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// They are the true counts.
    #[default]
    Measured,
    /// The output was logged before the response ended. Nothing may be fitted to it.
    Placeholder,
    /// The output is not there, or is 0.
    Missing,
    /// A model was called, and no count at all was logged.
    Unmetered,
    /// Something stands in for one of those: good for a bill, but not for fitting latency.
    Assumed,
}

/// What has a price of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// Audio among the uncached prompt tokens.
    AudioInput,
    /// Audio among the tokens read from the cache.
    AudioCached,
    /// Audio among the output tokens.
    AudioOutput,
    /// Images among the prompt tokens.
    ImageInput,
    /// Images among the output tokens.
    ImageOutput,
    /// Web searches.
    Search,
}

impl Special {
    /// In the order of [`Extras::special`].
    pub const ALL: [Self; 6] = [
        Self::AudioInput,
        Self::AudioCached,
        Self::AudioOutput,
        Self::ImageInput,
        Self::ImageOutput,
        Self::Search,
    ];
}

/// What few records have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// How many there are of each [`Special`].
    pub special: [u32; Special::ALL.len()],
    /// How many requests a total adds up, or 0 if that is not known.
    pub requests: u32,
    /// Reasoning tokens that may yet prove to lie outside the output. None is left in a finished log.
    pub reasoning: u32,
    /// Dollars that the log adds to the price of the tokens.
    pub fee: Usd,
    /// The time from the end of its worker's previous request, where that is not to be worked out from `start`.
    pub gap: Option<Nanos>,
}

/// A request, a total over requests, or a cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Which of those it is.
    pub kind: Kind,
    /// `None` for a [`Kind::CostOnly`], and where the log names no model.
    pub model: Option<ModelId>,
    /// Its tokens. None is above [`Counts::MOST`].
    pub counts: Counts,
    /// Whether its counts are true.
    pub output: Output,
    /// The cost that the log itself gives.
    pub stated: Option<Usd>,
    /// When it began: since 1970 where the log has dates, else since the log's own zero.
    pub start: Option<Nanos>,
    /// From sending the request to the end of its response; for a total or a cost, the whole time.
    pub duration: Option<Nanos>,
    /// The rest.
    pub extras: Extras,
    /// While logs are read, the number of the source whose habits will settle its counts. Then 0.
    pub unsettled: u8,
}

impl Record {
    /// Its model's position in the log's models.
    #[inline]
    pub fn model_position(&self) -> Option<usize> {
        self.model.map(|model| model.0.into())
    }

    /// The length of its prompt, or the mean length of a total's. Zero where that is not known.
    #[inline]
    pub fn prompt_length(&self) -> Tokens {
        match (self.kind, i64::from(self.extras.requests)) {
            (Kind::Request, _) => self.counts.prompt(),
            (_, 0) => Tokens::ZERO,
            (_, requests) => Tokens((self.counts.prompt().0 + requests - 1) / requests),
        }
    }
}
