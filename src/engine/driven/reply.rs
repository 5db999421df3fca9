//! How far a driver asks a worker to go, and what it hears back.

use crate::engine::result::Fate;
use crate::provider::Prompt;
use crate::units::{Tokens, Usage};

/// Tells a worker from the others of its run. They are numbered from 0 as they are planned.
pub type WorkerId = u32;

/// How far a worker is to go. It replies sooner if its attempt ends or it calls for children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// Its next request is due, and has not been sent: its tool has run, or it has heard its children.
    Ready,
    /// Its next request has been answered.
    Response,
    /// Its attempt is over.
    End,
}

impl Until {
    /// In the order of the bindings' codes.
    pub const ALL: [Self; 3] = [Self::Ready, Self::Response, Self::End];
}

/// Where a worker stands when it replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// Its next request is due.
    #[default]
    Ready,
    /// It has more to send, once any tool has run.
    Working,
    /// It has called for children, and goes on when it is next asked to.
    Spawned,
    /// Its attempt is over. If it gave no result, asking it again begins another.
    Ended(Fate),
}

impl Status {
    /// What the bindings call each, in the order of [`Self::code`].
    pub const NAMES: [&str; 13] = [
        "ready",
        "working",
        "spawned",
        "finished",
        "failed",
        "escalated",
        "too_long",
        "over_quota",
        "expired",
        "timed_out",
        "rate_limited",
        "outage",
        "stopped",
    ];

    /// Its place in [`Self::NAMES`].
    pub fn code(self) -> usize {
        match self {
            Self::Ready => 0,
            Self::Working => 1,
            Self::Spawned => 2,
            Self::Ended(Fate::Finished) => 3,
            Self::Ended(Fate::Failed) => 4,
            Self::Ended(Fate::Escalated) => 5,
            Self::Ended(Fate::TooLong) => 6,
            Self::Ended(Fate::OverQuota) => 7,
            Self::Ended(Fate::Expired) => 8,
            Self::Ended(Fate::TimedOut) => 9,
            Self::Ended(Fate::RateLimited) => 10,
            Self::Ended(Fate::Outage) => 11,
            Self::Ended(Fate::Stopped) => 12,
        }
    }
}

/// A worker's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Where it stands.
    pub status: Status,
    /// Whether the scenario gives it another attempt: a retry, or its escalation.
    pub has_retry: bool,
    /// What its own requests were billed since its last response or end was told.
    pub used: Usage,
    /// Their prompts.
    pub prompt: Prompt,
    /// Their responses' tokens.
    pub output: Tokens,
    /// If it has spawned, its first child.
    pub first_child: WorkerId,
    /// And how many there are, with the ids that follow.
    pub children: u32,
}

impl Reply {
    /// As the bindings pass it: the status's code, `has_retry`, pico-dollars, tokens, those of the prompts, of the
    /// responses, read from the cache and written to it, the first child and the number of children.
    pub fn figures(&self) -> [i64; 10] {
        [
            self.status.code() as i64,
            self.has_retry.into(),
            self.used.usd.0,
            self.used.tokens.0,
            self.prompt.total().0,
            self.output.0,
            self.prompt.read.0,
            self.prompt.written.0,
            self.first_child.into(),
            self.children.into(),
        ]
    }
}
