//! What is summed over a cell's jobs. Each metric is declared once, at the end of this file: its sum, its field of
//! [`Summary`] and its columns all follow from that.
//!
//! Every sum is an integer, so the order in which jobs are added changes nothing.

use super::figure::Figure;
use crate::engine::{Bottleneck, Outcome, RunResult, Stop};
use crate::scenario::Caps;
use crate::stats::{Proportion, Spread, mean};
use crate::units::{Nanos, Tokens, Usd};
use serde::{Deserialize, Serialize};

/// What sums are divided by.
pub struct Divisor<'a> {
    pub jobs: u64,
    /// Gives each [`Chance`] in turn its interval, from its hits.
    pub proportion: &'a mut dyn FnMut(u64) -> Proportion,
}

/// A kind of metric: how it is summed, and what the sum comes to.
pub trait Sum: Copy {
    type Value;
    const IS_CHANCE: bool = false;
    /// What tells its columns apart.
    const PARTS: &[&str] = &[""];

    fn add(&mut self, other: &Self);
    fn value(self, divisor: &mut Divisor) -> Self::Value;
    fn figure(value: &Self::Value, part: usize) -> Figure;

    fn hits(self) -> u64 {
        0
    }
}

/// Declares a kind whose sum is one number, and which has one column.
macro_rules! kind {
    ($(#[$doc:meta])* $name:ident($number:ty) -> $value:ty, $figure:path, $add:expr, |$sum:ident, $jobs:ident| $finish:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name($number);

        impl Sum for $name {
            type Value = $value;

            #[inline(always)]
            fn add(&mut self, other: &Self) {
                self.0 = $add(self.0, other.0);
            }

            fn value(self, divisor: &mut Divisor) -> $value {
                let ($sum, $jobs) = (self.0, divisor.jobs);
                $finish
            }

            fn figure(value: &$value, _: usize) -> Figure {
                $figure(*value)
            }
        }
    };
}

/// Shares are summed in steps of 2⁻⁶².
const WHOLE: f64 = (1_u64 << 62) as f64;

use std::ops::Add;
kind!(MeanCount(u64) -> f64, Figure::Mean, Add::add, |sum, jobs| sum as f64 / jobs as f64);
kind!(MeanTokens(i128) -> f64, Figure::Mean, Add::add, |sum, jobs| sum as f64 / jobs as f64);
kind!(MeanUsd(i128) -> Usd, Figure::Usd, Add::add, |sum, jobs| Usd(mean(sum, jobs)));
kind!(MeanShare(i128) -> f64, Figure::Share, Add::add, |sum, jobs| mean(sum, jobs) as f64 / WHOLE);
kind!(Most(u64) -> u64, Figure::Count, u64::max, |most, _jobs| most);
kind!(
    /// A part of a whole, each summed over all jobs.
    Ratio([u64; 2]) -> f64,
    Figure::Share,
    |[part, whole]: [u64; 2], more: [u64; 2]| [part + more[0], whole + more[1]],
    |sums, _jobs| if sums[1] == 0 { 0.0 } else { sums[0] as f64 / sums[1] as f64 }
);

/// In how many jobs something happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chance(u64);

impl Sum for Chance {
    type Value = Proportion;
    const IS_CHANCE: bool = true;
    const PARTS: &[&str] = &["", "_lo", "_hi"];

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.0 += other.0;
    }

    fn value(self, divisor: &mut Divisor) -> Proportion {
        (divisor.proportion)(self.0)
    }

    fn figure(value: &Proportion, part: usize) -> Figure {
        Figure::Share(if part == 0 { value.value() } else { <[f64; 2]>::from(value.interval())[part - 1] })
    }

    fn hits(self) -> u64 {
        self.0
    }
}

/// For each [`Bottleneck`], a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MeanWaits([i128; Bottleneck::ALL.len()]);

impl Sum for MeanWaits {
    type Value = [Nanos; Bottleneck::ALL.len()];
    const PARTS: &[&str] =
        &["slots", "holds", "request_quota", "input_quota", "output_quota", "token_quota", "jobs"];

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }

    fn value(self, divisor: &mut Divisor) -> Self::Value {
        self.0.map(|total| Nanos(mean(total, divisor.jobs)))
    }

    fn figure(value: &Self::Value, part: usize) -> Figure {
        Figure::Time(value[part])
    }
}

/// What the jobs of whole runs come to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TrafficSummary {
    /// The mean number of jobs in a run.
    pub jobs_mean: f64,
    /// The bill of all the jobs of a run.
    pub total: Spread<Usd>,
    /// The tenant with the lowest share of complete jobs.
    pub worst_tenant: u32,
    /// That share.
    pub worst_tenant_complete_rate: f64,
}

/// What one of the gateway's budgets comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct BudgetSummary {
    /// The mean number of requests that it refused in a run.
    pub refusals_mean: f64,
    /// Runs in which some account's bill in some window passed `max_usd`.
    pub overshot: Proportion,
    /// The most by which any did.
    pub overshoot_max: Usd,
}

/// The name of some columns, with `{}` for each of its parts, and how to read a part.
pub type Columns = (&'static str, &'static [&'static str], fn(&Summary, usize) -> Figure);

macro_rules! metrics {
    (|$job:ident| $($(#[$doc:meta])* $field:ident, $column:literal: $kind:ident($of_job:expr);)*) => {
        /// Sums over jobs.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Sums {
            $($field: $kind,)*
        }

        pub const CHANCES: usize = 0 $(+ $kind::IS_CHANCE as usize)*;
        pub const COLUMNS: &[Columns] = &[$(($column, $kind::PARTS, |row, part| $kind::figure(&row.$field, part)),)*];

        impl Sums {
            /// Those of one job, before any caps have measured it.
            #[inline(always)]
            pub fn of($job: &RunResult) -> Self {
                Self { $($field: $kind($of_job),)* }
            }

            #[inline(always)]
            pub fn add(&mut self, other: &Self) {
                $(self.$field.add(&other.$field);)*
            }

            /// Those of each [`Chance`], in order.
            pub fn hits(&self) -> [u64; CHANCES] {
                let mut chances = [$(($kind::IS_CHANCE, self.$field.hits())),*].into_iter().filter(|(is, _)| *is);
                [(); CHANCES].map(|()| chances.next().map_or(0, |(_, hits)| hits))
            }

            /// A summary that has the metrics, and nothing else.
            pub fn summary(&self, divisor: &mut Divisor) -> Summary {
                Summary { $($field: self.$field.value(divisor),)* ..Summary::default() }
            }
        }

        /// One row of `summary.csv`. With traffic, what is said of runs here is said of their jobs.
        #[derive(Clone, Debug, Default, PartialEq, Serialize)]
        pub struct Summary {
            /// How many whole runs this sums up.
            pub runs: u64,
            /// What overshoot is measured against, if anything.
            pub intended: Option<Usd>,
            /// What lateness is measured against, if anything.
            pub deadline: Option<Nanos>,
            /// The bill.
            pub spent: Spread<Usd>,
            /// The first whole run with the highest bill of a job, counted from the first that is summed up.
            pub dearest_run: u64,
            /// That job.
            pub dearest_job: u32,
            /// The time until the last worker's end is noticed.
            pub duration: Spread<Nanos>,
            /// The bill above `intended`.
            pub overshoot: Spread<Usd>,
            /// The most tokens above `max_tokens` in any run.
            pub tokens_over_max: Tokens,
            $($(#[$doc])* pub $field: <$kind as Sum>::Value,)*
            /// Each phase's mean bill.
            pub phase_spent_mean: Vec<Usd>,
            /// What whole runs come to, if they have traffic.
            pub traffic: Option<TrafficSummary>,
            /// For each of the gateway's budgets.
            pub budgets: Vec<BudgetSummary>,
        }
    };
}

impl Sums {
    /// Adds the two metrics of a job that go by a cell's caps, and which its own sums leave at zero.
    #[inline(always)]
    pub fn add_by_caps(&mut self, is_complete: bool, (spent, duration): (Usd, Nanos), caps: &Caps) {
        self.overshot.0 += u64::from(spent > caps.intended());
        self.on_time.0 += u64::from(is_complete & (duration <= caps.deadline));
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.complete.0 > 0
    }
}

metrics! {
    |job|
    /// Runs that spent more than `intended`.
    overshot, "overshoot_prob{}": Chance(0);
    /// Runs in which every planned worker finished.
    complete, "complete_prob{}": Chance((job.outcome() == Outcome::Complete).into());
    /// Runs that were complete by the deadline.
    on_time, "on_time_prob{}": Chance(0);
    /// Runs that the server's budget, `max_agents`, `lifetime` or the breaker cut short.
    halted, "halted_prob{}": Chance((!matches!(job.totals.stop, Stop::Done | Stop::Deadlock)).into());
    /// Runs that deadlocked, or that only a timeout could move on.
    deadlock, "deadlock_prob{}": Chance(job.totals.stalled.is_some().into());
    /// Refused ÷ planned workers, over all runs.
    refusal_rate, "refusal_rate": Ratio([job.totals.losses.refused.into(), job.planned()]);
    /// Failed ÷ planned workers, over all runs.
    failure_rate, "failure_rate": Ratio([job.totals.losses.failed.into(), job.planned()]);
    /// Stopped ÷ planned workers, over all runs.
    stopped_rate, "stopped_rate": Ratio([job.totals.losses.stopped.into(), job.planned()]);
    /// Attempts on a fallback model ÷ all attempts.
    fallback_rate, "fallback_rate": Ratio([job.totals.fallbacks, job.started]);
    /// The mean share of the job that reaches the end.
    coverage_mean, "coverage_mean": MeanShare(((job.coverage() * WHOLE) as i64).into());
    /// The mean bill for attempts that did not finish, and for their descendants.
    wasted_mean, "wasted_usd_mean": MeanUsd(job.totals.wasted.0.into());
    /// The mean of what requests cost more because their cache entry expired while they waited.
    expired_cache_mean, "expired_cache_usd_mean": MeanUsd(job.totals.expired_cache.0.into());
    /// The mean of prompt and output tokens.
    tokens_mean, "tokens_mean": MeanTokens(job.totals.billed.tokens.0.into());
    /// The most of them in any run.
    tokens_max, "tokens_max": Most(job.totals.billed.tokens.0 as u64);
    /// The mean number of attempts.
    started_mean, "started_mean": MeanCount(job.started);
    /// The mean number of workers that went on to a dearer model.
    escalated_mean, "escalated_mean": MeanCount(job.totals.escalated.into());
    /// The most slots in use at once in any run.
    peak_max, "peak_max": Most(job.totals.peak.into());
    /// The depth of the deepest attempt in any run.
    depth_max, "depth_max": Most(job.totals.depth.into());
    /// The mean number of 429s.
    rate_limited_mean, "rate_limited_mean": MeanCount(job.totals.rate_limited);
    /// The mean number of workers that failed for want of retries after a 429.
    lost_to_429_mean, "lost_to_429_mean": MeanCount(job.totals.losses.lost_to_429.into());
    /// For each [`Bottleneck`], the mean time during which some work waited for it.
    waited_mean, "waited_{}_s_mean": MeanWaits(job.totals.waited.map(|time| time.min(job.duration).0.into()));
}
