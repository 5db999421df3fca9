//! What a run reports.

use crate::budget::Obstacle;
use crate::provider::Quota;
use crate::scenario::limit;
use crate::units::{Nanos, Tokens, Usage, Usd, grouped};

/// How an attempt ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// With a result.
    #[default]
    Finished,
    /// By `failure_rate`, after its full time and cost.
    Failed,
    /// A prompt was longer than the model's context. It is not retried.
    TooLong,
    /// At the phase's `timeout`.
    TimedOut,
    /// A 429 used up a request's last retry.
    RateLimited,
    /// An outage used up a request's last retry.
    Outage,
    /// A budget or the platform cut it off. It is not retried.
    Stopped,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    /// Every worker ended by itself or was refused.
    #[default]
    Done,
    /// The server's budget paused workers.
    BudgetReached,
    /// One agent more than `max_agents` was about to start.
    MaxAgents,
    /// It reached `lifetime`.
    Lifetime,
}

impl Stop {
    /// As `runs.csv` writes it.
    pub fn name(self) -> &'static str {
        ["done", "budget_reached", "max_agents", "lifetime"][self as usize]
    }
}

/// What came of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Every planned worker finished.
    Complete,
    /// Some of the job reached the end.
    Partial,
    /// None did, but the first phase finished some.
    Unmerged,
    /// Nothing finished in the first phase.
    Empty,
}

impl Outcome {
    /// As `runs.csv` writes it.
    pub fn name(self) -> &'static str {
        ["complete", "partial", "unmerged", "empty"][self as usize]
    }
}

/// What work can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// A free slot.
    Slots,
    /// Dollars or tokens that others hold.
    Holds,
    /// A rate limit.
    Quota(Quota),
}

impl Bottleneck {
    /// In the order of [`Totals::waited`].
    pub const ALL: [Self; 5] = [
        Self::Slots,
        Self::Holds,
        Self::Quota(Quota::Requests),
        Self::Quota(Quota::InputTokens),
        Self::Quota(Quota::OutputTokens),
    ];

    /// Its place in [`Self::ALL`].
    #[inline]
    pub fn index(self) -> usize {
        match self {
            Self::Slots => 0,
            Self::Holds => 1,
            Self::Quota(quota) => 2 + quota as usize,
        }
    }

    #[inline]
    pub(super) fn behind(obstacle: Obstacle) -> Self {
        if obstacle == Obstacle::Slots { Self::Slots } else { Self::Holds }
    }
}

/// What is counted as a run goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// What the requests were billed.
    pub billed: Usage,
    /// What attempts that did not finish were billed.
    pub wasted: Usd,
    /// Workers whose last attempt failed, or whose retry was refused.
    pub failed: u64,
    /// Workers that never started.
    pub refused: u64,
    /// Workers that a budget or the platform cut off, started or not.
    pub stopped: u64,
    /// Every no, by reason: `max_workers`, dollars, tokens, holds.
    pub refusals: [u64; 4],
    /// Attempts started on a fallback model.
    pub fallbacks: u64,
    /// Billed requests.
    pub requests: u64,
    /// 429s.
    pub rate_limited: u64,
    /// Workers whose last attempt ran out of retries on a 429.
    pub lost_to_429: u64,
    /// Responses cut at `max_output`.
    pub truncated: u64,
    /// Prompt tokens read from the cache.
    pub cache_read: Tokens,
    /// Prompt tokens written to the cache.
    pub cache_write: Tokens,
    /// For each [`Bottleneck`], the time during which some work was waiting for it.
    pub waited: [Nanos; 5],
    /// Why the run ended.
    pub stop: Stop,
}

impl Totals {
    #[inline]
    pub(super) fn count_refusals(&mut self, obstacle: Obstacle, count: u32) {
        let reason = match obstacle {
            Obstacle::Workers => 0,
            Obstacle::Usd => 1,
            Obstacle::Tokens => 2,
            _ => 3,
        };
        self.refusals[reason] += u64::from(count);
    }
}

/// What one phase of a run came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PhaseResult {
    /// Workers that joined its queue.
    pub planned: u64,
    /// Those that gave a result.
    pub finished: u64,
    /// What its requests were billed.
    pub spent: Usd,
}

/// One row of `runs.csv`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunResult {
    /// The bill: requests and running time.
    pub spent: Usd,
    /// What the gate believes was spent.
    pub recorded: Usd,
    /// When the last worker's end was noticed.
    pub duration: Nanos,
    /// Attempts.
    pub started: u64,
    /// The most attempts in flight at once.
    pub peak: u64,
    /// The other counts.
    pub totals: Totals,
    /// Each phase's part.
    pub phases: Vec<PhaseResult>,
}

impl RunResult {
    /// Workers planned in all phases.
    #[inline]
    pub fn planned(&self) -> u64 {
        self.phases.iter().map(|phase| phase.planned).sum()
    }

    /// Workers that gave a result.
    #[inline]
    pub fn finished(&self) -> u64 {
        self.phases.iter().map(|phase| phase.finished).sum()
    }

    /// Every no, also those that a fallback got round.
    pub fn refusals(&self) -> u64 {
        self.totals.refusals.iter().sum()
    }

    /// The share of the job that reaches the end: the product over phases of finished ÷ planned.
    #[inline]
    pub fn coverage(&self) -> f64 {
        let short = self.phases.iter().filter(|phase| phase.finished < phase.planned);
        short.map(|phase| phase.finished as f64 / phase.planned as f64).product()
    }

    /// What came of it.
    #[inline]
    pub fn outcome(&self) -> Outcome {
        if self.phases.iter().all(|phase| phase.finished == phase.planned) {
            Outcome::Complete
        } else if self.phases.iter().all(|phase| phase.finished > 0 || phase.planned == 0) {
            Outcome::Partial
        } else if self.phases[0].finished > 0 {
            Outcome::Unmerged
        } else {
            Outcome::Empty
        }
    }
}

/// A limit of the simulator that a run passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    /// Too many workers.
    #[error(
        "it plans more than the limit of {} workers; lower `workers_per_result` or give it a `max`",
        grouped(limit::WORKERS)
    )]
    Workers,
    /// Too many turns in one attempt.
    #[error("an agent draws more than the limit of {} turns; give `turns` a `max`", grouped(limit::TURNS))]
    Turns,
    /// Too many dollars or tokens.
    #[error(
        "it spends or holds more than the limit of {} or {} tokens; check the prices, and give heavy tails a `max`",
        Usd::MAX.rounded(0), Tokens::MAX
    )]
    Usage,
    /// Too long.
    #[error("it lasts longer than the limit of 100 years; check the durations and quotas")]
    Time,
}
