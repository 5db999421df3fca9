//! What a run reports.

use crate::budget::Obstacle;
use crate::provider::Quota;
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::Ending;
use serde::Serialize;

/// How an attempt ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// With a result.
    #[default]
    Finished,
    /// By `failure_rate`, after its full time and cost.
    Failed,
    /// Without a result, after which its worker goes on to a dearer model.
    Escalated,
    /// A prompt was longer than the model's context. It is not retried.
    TooLong,
    /// A request was larger than a minute's quota. It is not retried.
    OverQuota,
    /// Its batch expired.
    Expired,
    /// At the phase's `timeout`.
    TimedOut,
    /// A 429 used up a request's last retry.
    RateLimited,
    /// An outage used up a request's last retry.
    Outage,
    /// A budget, a limit, the platform or its parent's end cut it off. It is not retried.
    Stopped,
}

impl Fate {
    #[inline(always)]
    pub(crate) fn is_failure(self) -> bool {
        !self.is_worth_its_bill() && self != Self::Stopped
    }

    /// Whether its worker tries again, if it has a retry left.
    #[inline(always)]
    pub(crate) fn is_retried(self) -> bool {
        match self {
            Self::Failed | Self::Expired | Self::TimedOut | Self::RateLimited | Self::Outage => true,
            Self::Finished | Self::Escalated | Self::TooLong | Self::OverQuota | Self::Stopped => false,
        }
    }

    /// Whether what it spent is not wasted.
    #[inline(always)]
    pub(crate) fn is_worth_its_bill(self) -> bool {
        matches!(self, Self::Finished | Self::Escalated)
    }

    /// What it becomes when a budget aborts its last response. One that fails just fails.
    #[inline(always)]
    pub(super) fn aborted(self) -> Self {
        if self.is_failure() { self } else { Self::Stopped }
    }
}

impl From<Ending> for Fate {
    #[inline(always)]
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Result => Self::Finished,
            Ending::Failure => Self::Failed,
            Ending::Escalation => Self::Escalated,
        }
    }
}

/// Why a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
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
    /// `max_failures` attempts failed in a row.
    Breaker,
    /// All its workers waited for one another.
    Deadlock,
}

impl Stop {
    /// As `runs.csv` writes it.
    pub fn name(self) -> &'static str {
        ["done", "budget_reached", "max_agents", "lifetime", "breaker", "deadlock"][self as usize]
    }
}

/// What came of a job.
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
    /// The end of another job, under `max_jobs`.
    Jobs,
}

impl Bottleneck {
    /// In the order of [`Totals::waited`].
    pub const ALL: [Self; 7] = [
        Self::Slots,
        Self::Holds,
        Self::Quota(Quota::Requests),
        Self::Quota(Quota::InputTokens),
        Self::Quota(Quota::OutputTokens),
        Self::Quota(Quota::AllTokens),
        Self::Jobs,
    ];

    /// Its place in [`Self::ALL`].
    #[inline]
    pub fn index(self) -> usize {
        match self {
            Self::Slots => 0,
            Self::Holds => 1,
            Self::Quota(quota) => 2 + quota as usize,
            Self::Jobs => 6,
        }
    }

    #[inline]
    pub(super) fn behind(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Slots | Obstacle::Workers => Self::Slots,
            Obstacle::HeldUsd | Obstacle::HeldTokens | Obstacle::Usd | Obstacle::Tokens => Self::Holds,
        }
    }
}

/// Workers that gave no result, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Losses {
    /// Their last attempt failed, or their retry was refused.
    pub failed: u32,
    /// They never started.
    pub refused: u32,
    /// Something cut them off, started or not.
    pub stopped: u32,
    /// Those of the failed whose last attempt ran out of retries on a 429.
    pub lost_to_429: u32,
}

impl Losses {
    #[inline(always)]
    pub(super) fn workers(self) -> u32 {
        self.failed + self.refused + self.stopped
    }

    #[inline(always)]
    fn combine(&mut self, other: Self, with: impl Fn(u32, u32) -> u32) {
        (self.failed, self.refused) = (with(self.failed, other.failed), with(self.refused, other.refused));
        (self.stopped, self.lost_to_429) =
            (with(self.stopped, other.stopped), with(self.lost_to_429, other.lost_to_429));
    }
}

impl std::ops::AddAssign for Losses {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.combine(other, std::ops::Add::add);
    }
}

impl std::ops::SubAssign for Losses {
    fn sub_assign(&mut self, other: Self) {
        self.combine(other, std::ops::Sub::sub);
    }
}

/// What is counted as a job goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// What the requests were billed.
    pub billed: Usage,
    /// What attempts that did not finish were billed.
    pub wasted: Usd,
    /// What requests cost more because their cache entry expired while they waited.
    pub expired_cache: Usd,
    /// Workers that gave no result.
    pub losses: Losses,
    /// Every no, by reason: `max_workers`, dollars, tokens, holds, slots.
    pub refusals: [u64; 5],
    /// The most slots in use at once.
    pub peak: u32,
    /// That of the deepest attempt.
    pub depth: u32,
    /// Workers that went on to a dearer model.
    pub escalated: u32,
    /// Attempts started on a fallback model.
    pub fallbacks: u64,
    /// Billed requests.
    pub requests: u64,
    /// 429s.
    pub rate_limited: u64,
    /// Responses cut at `max_output`.
    pub truncated: u64,
    /// Prompt tokens read from the cache.
    pub cache_read: Tokens,
    /// Prompt tokens written to the cache.
    pub cache_write: Tokens,
    /// For each [`Bottleneck`], the time during which some work was waiting for it.
    pub waited: [Nanos; Bottleneck::ALL.len()],
    /// What everyone waited for, if at some instant nothing was ahead but timeouts, or nothing at all.
    pub stalled: Option<Obstacle>,
    /// Why the job ended.
    pub stop: Stop,
}

impl Totals {
    #[inline]
    pub(super) fn count_refusals(&mut self, obstacle: Obstacle, count: u32) {
        let reason = match obstacle {
            Obstacle::Workers => 0,
            Obstacle::Usd => 1,
            Obstacle::Tokens => 2,
            Obstacle::HeldUsd | Obstacle::HeldTokens => 3,
            Obstacle::Slots => 4,
        };
        self.refusals[reason] += u64::from(count);
    }
}

/// What one phase of a job came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PhaseResult {
    /// Its workers.
    pub planned: u64,
    /// Those that gave a result.
    pub finished: u64,
    /// What its requests were billed.
    pub spent: Usd,
    /// Whether it stands outside the order of phases.
    pub is_spawned: bool,
}

/// One row of `runs.csv`: a run or, with traffic, one of its jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RunResult {
    /// The job's number, in order of arrival.
    pub job: u32,
    /// Its tenant's number.
    pub tenant: u32,
    /// When it arrived.
    pub arrived: Nanos,
    /// The bill: requests and running time.
    pub spent: Usd,
    /// What the gate believes was spent.
    pub recorded: Usd,
    /// From its arrival until the last worker's end was noticed.
    pub duration: Nanos,
    /// Attempts.
    pub started: u64,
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
        let order = || self.phases.iter().filter(|phase| !phase.is_spawned);
        if self.phases.iter().all(|phase| phase.finished == phase.planned) {
            Outcome::Complete
        } else if order().all(|phase| phase.finished > 0 || phase.planned == 0) {
            Outcome::Partial
        } else if order().next().is_some_and(|first| first.finished > 0) {
            Outcome::Unmerged
        } else {
            Outcome::Empty
        }
    }
}

/// What one of the gateway's budgets came to in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct BudgetResult {
    /// Requests that it refused.
    pub refusals: u64,
    /// The most by which an account's bill in a window passed `max_usd`.
    pub overshoot: Usd,
}
