//! One billed thing in a log.

use crate::units::{Nanos, Tokens, Usd};

/// A position in [`Log::models`](super::Log::models).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelId(pub u16);

/// Tokens, by what they are billed as. No token is in two counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: Tokens,
    /// Output tokens, reasoning included.
    pub output: Tokens,
    /// Prompt tokens written to the five-minute cache.
    pub cache_write_5m: Tokens,
    /// Prompt tokens written to the one-hour cache.
    pub cache_write_1h: Tokens,
    /// Prompt tokens read from the cache.
    pub cache_read: Tokens,
}

impl Counts {
    /// The most that one count of one record may be.
    pub const MOST: Tokens = Tokens(u32::MAX as i64);

    /// Both kinds of cache write.
    pub fn cache_write(self) -> Tokens {
        self.cache_write_5m + self.cache_write_1h
    }

    /// All prompt tokens, cached or not.
    pub fn prompt(self) -> Tokens {
        self.input + self.cache_write() + self.cache_read
    }

    /// Combines each count with the same one of `other`.
    pub fn zip(self, other: Self, combine: impl Fn(Tokens, Tokens) -> Tokens) -> Self {
        let (ours, theirs) = (self.to_array(), other.to_array());
        Self::from_array(std::array::from_fn(|at| combine(ours[at], theirs[at])))
    }

    fn to_array(self) -> [Tokens; 5] {
        [self.input, self.output, self.cache_write_5m, self.cache_write_1h, self.cache_read]
    }

    fn from_array([input, output, cache_write_5m, cache_write_1h, cache_read]: [Tokens; 5]) -> Self {
        Self { input, output, cache_write_5m, cache_write_1h, cache_read }
    }
}

impl std::ops::Add for Counts {
    type Output = Self;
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
    /// A sum over an unknown number of requests, such as a thread's. Its prompt is not one prompt: no
    /// context limit or long-prompt price applies to it.
    Total,
    /// A stated cost. The counts are zero and there is no model.
    CostOnly,
}

/// How far a record's output count can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// It is the true count.
    #[default]
    Measured,
    /// It is missing, or was logged before the response ended. Nothing may be fitted to it.
    Placeholder,
    /// It is the user's figure for a placeholder: good for a bill, but not for fitting latency.
    Assumed,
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
    /// Whether `counts.output` is true.
    pub output: Output,
    /// The cost that the log itself gives.
    pub stated: Option<Usd>,
    /// When it began: since 1970 where the log has dates, else since the log's own zero.
    pub start: Option<Nanos>,
    /// From sending the request to the end of its response; for a total or a cost, the whole time.
    pub duration: Option<Nanos>,
}

/// A [`Record`] in 48 bytes: a log may hold tens of millions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packed {
    counts: [u32; 5],
    model: u16,
    kind: Kind,
    output: Output,
    stated: i64,
    start: i64,
    duration: i64,
}

const ABSENT: i64 = i64::MIN;
pub(super) const NO_MODEL: u16 = u16::MAX;

impl From<Record> for Packed {
    #[inline]
    fn from(record: Record) -> Self {
        Self {
            counts: record.counts.to_array().map(|count| count.0.clamp(0, Counts::MOST.0) as u32),
            model: record.model.map_or(NO_MODEL, |model| model.0),
            kind: record.kind,
            output: record.output,
            stated: record.stated.map_or(ABSENT, |usd| usd.0),
            start: record.start.map_or(ABSENT, |time| time.0),
            duration: record.duration.map_or(ABSENT, |time| time.0),
        }
    }
}

impl Packed {
    #[inline]
    pub fn get(&self) -> Record {
        let present = |steps: i64| (steps != ABSENT).then_some(steps);
        Record {
            kind: self.kind,
            model: (self.model != NO_MODEL).then_some(ModelId(self.model)),
            counts: Counts::from_array(self.counts.map(|count| Tokens(count.into()))),
            output: self.output,
            stated: present(self.stated).map(Usd),
            start: present(self.start).map(Nanos),
            duration: present(self.duration).map(Nanos),
        }
    }
}
