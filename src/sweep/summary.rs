//! What many runs of one configuration come to.

use crate::units::{Nanos, Tokens, Usd};

/// The mean and the exact quantiles, by nearest rank, of one quantity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread<T> {
    /// The mean, to the nearest step of the unit.
    pub mean: T,
    /// The 5th percentile.
    pub p05: T,
    /// The median.
    pub p50: T,
    /// The 95th percentile.
    pub p95: T,
    /// The 99th percentile.
    pub p99: T,
    /// The largest.
    pub max: T,
}

impl<T> Spread<T> {
    /// The same spread in other terms.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Spread<U> {
        let [mean, p05, p50, p95, p99, max] =
            [self.mean, self.p05, self.p50, self.p95, self.p99, self.max].map(convert);
        Spread { mean, p05, p50, p95, p99, max }
    }
}

impl Spread<i64> {
    pub(crate) fn of(mean: i64, mut values: Vec<i64>) -> Self {
        let index = |percent: usize| (values.len() * percent).div_ceil(100) - 1;
        let [at_05, at_50, at_95, at_99, last] = [5, 50, 95, 99, 100].map(index);
        // Each selection leaves a smaller part for the next.
        let mut select =
            |from: usize, at: usize, to: usize| *values[from..=to].select_nth_unstable(at - from).1;
        let p50 = select(0, at_50, last);
        let p05 = if at_05 == at_50 { p50 } else { select(0, at_05, at_50 - 1) };
        let p95 = select(at_50, at_95, last);
        let p99 = select(at_95, at_99, last);
        Self { mean, p05, p50, p95, p99, max: select(at_99, last, last) }
    }
}

/// In how many of the runs something happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Proportion {
    /// Runs in which it did.
    pub hits: u64,
    /// All runs.
    pub runs: u64,
}

/// The standard normal's 97.5th percentile.
pub const Z_95: f64 = 1.959_963_984_540_054;

impl Proportion {
    /// The share of runs.
    pub fn value(self) -> f64 {
        self.hits as f64 / self.runs as f64
    }

    /// The 95% Wilson interval.
    pub fn interval(self) -> (f64, f64) {
        self.interval_at(Z_95)
    }

    /// The Wilson interval of `z` standard deviations.
    pub(crate) fn interval_at(self, z: f64) -> (f64, f64) {
        let (hits, runs, z2) = (self.hits as f64, self.runs as f64, z * z);
        let centre = (hits + z2 / 2.0) / (runs + z2);
        let half = z * (hits * (runs - hits) / runs + z2 / 4.0).sqrt() / (runs + z2);
        // At the ends the formula is exact only before rounding.
        let low = if self.hits == 0 { 0.0 } else { centre - half };
        (low, if self.hits == self.runs { 1.0 } else { centre + half })
    }
}

/// One row of `summary.csv`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// How many runs this sums up.
    pub runs: u64,
    /// What overshoot is measured against, if anything.
    pub intended: Option<Usd>,
    /// What lateness is measured against, if anything.
    pub deadline: Option<Nanos>,
    /// The bill.
    pub spent: Spread<Usd>,
    /// The first run with the highest bill, counted from the first that is summed up.
    pub dearest_run: u64,
    /// The time until the last worker's end is noticed.
    pub duration: Spread<Nanos>,
    /// The bill above `intended`.
    pub overshoot: Spread<Usd>,
    /// The most tokens above `max_tokens` in any run.
    pub tokens_over_max: Tokens,
    /// Runs that spent more than `intended`.
    pub overshot: Proportion,
    /// Runs in which every planned worker finished.
    pub complete: Proportion,
    /// Runs that were complete by the deadline.
    pub on_time: Proportion,
    /// Refused ÷ planned workers, over all runs.
    pub refusal_rate: f64,
    /// Failed ÷ planned workers, over all runs.
    pub failure_rate: f64,
    /// Stopped ÷ planned workers, over all runs.
    pub stopped_rate: f64,
    /// Attempts on a fallback model ÷ all attempts.
    pub fallback_rate: f64,
    /// Runs that the server's budget, `max_agents` or `lifetime` cut short.
    pub halted: Proportion,
    /// The mean share of the job that reaches the end.
    pub coverage_mean: f64,
    /// The mean bill for attempts that did not finish.
    pub wasted_mean: Usd,
    /// The mean of prompt and output tokens.
    pub tokens_mean: f64,
    /// The mean number of attempts.
    pub started_mean: f64,
    /// The most attempts in flight at once in any run.
    pub peak_max: u64,
    /// The mean number of 429s.
    pub rate_limited_mean: f64,
    /// The mean number of workers that failed for want of retries after a 429.
    pub lost_to_429_mean: f64,
    /// For each [`Bottleneck`](crate::engine::Bottleneck), the mean time during which some work waited for it.
    pub waited_mean: [Nanos; 5],
    /// Each phase's mean bill.
    pub phase_spent_mean: Vec<Usd>,
}
