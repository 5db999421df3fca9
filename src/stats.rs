//! Quantiles, and shares with their intervals.

use serde::Serialize;

/// The standard normal's 97.5th percentile.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// The share of its jobs by which one more run is taken to differ from those that were seen.
const UNSEEN_RUN: f64 = 0.1;

/// To the nearest whole number.
pub fn mean(total: i128, count: u64) -> i64 {
    ((total + i128::from(count / 2)) / i128::from(count)) as i64
}

/// The 97.5th percentile of Student's t, within 0.1%, for at least one degree of freedom.
fn student_95(freedom: u64) -> f64 {
    let n = freedom as f64;
    let series = Z_95 + 2.372_3 / n + 2.822_5 / (n * n) + 2.555_9 / (n * n * n) + 1.589_5 / (n * n * n * n);
    [12.706, 4.303].get(freedom as usize - 1).copied().unwrap_or(series)
}

/// The mean and the exact quantiles, by nearest rank, of one quantity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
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
    /// Of at least one value.
    pub(crate) fn of_all(values: Vec<i64>) -> Self {
        Self::of(mean(values.iter().map(|&value| i128::from(value)).sum(), values.len() as u64), values)
    }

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

/// In how many of the runs something happened or, with traffic, in how many of the jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Proportion {
    /// Those in which it did.
    pub hits: u64,
    /// All of them.
    pub runs: u64,
    /// How many independent ones would tell as much. Fewer than `runs` where jobs share their luck.
    pub independent: u64,
}

impl Proportion {
    /// Of independent runs.
    pub fn of(hits: u64, runs: u64) -> Self {
        Self { hits, runs, independent: runs }
    }

    /// Of jobs, given each run's hits and jobs. How whole runs differ says how much the jobs tell.
    pub(crate) fn of_runs(runs: impl Iterator<Item = (u64, u64)> + Clone) -> Self {
        let (count, hits, jobs) =
            runs.clone().fold((0, 0, 0), |sums, run| (sums.0 + 1, sums.1 + run.0, sums.2 + run.1));
        if count < 2 {
            return Self { hits, runs: jobs, independent: count };
        }
        let (share, n) = (hits as f64 / jobs as f64, count as f64);
        let squares: f64 = runs
            .map(|(hits, all)| (hits as f64 - share * all as f64) / jobs as f64)
            .map(|off| off * off)
            .sum();
        let widening = student_95(count - 1) / Z_95;
        // A few runs that all look alike do not rule out a rare bad one.
        let unseen = UNSEEN_RUN / n;
        let variance = squares * n / (n - 1.0) * widening * widening + unseen * unseen;
        let independent = ((share * (1.0 - share) + unseen) / variance).round() as u64;
        Self { hits, runs: jobs, independent: independent.clamp(count, jobs) }
    }

    /// The share.
    pub fn value(self) -> f64 {
        self.hits as f64 / self.runs as f64
    }

    /// The 95% Wilson interval.
    pub fn interval(self) -> (f64, f64) {
        self.interval_at(Z_95)
    }

    /// The Wilson interval of `z` standard deviations.
    pub(crate) fn interval_at(self, z: f64) -> (f64, f64) {
        let (runs, z2) = (self.independent as f64, z * z);
        let hits = self.hits as f64 * (runs / self.runs as f64);
        let centre = (hits + z2 / 2.0) / (runs + z2);
        let half = z * (hits * (runs - hits).max(0.0) / runs + z2 / 4.0).sqrt() / (runs + z2);
        // At the ends the formula is exact only before rounding.
        let low = if self.hits == 0 { 0.0 } else { centre - half };
        (low, if self.hits == self.runs { 1.0 } else { centre + half })
    }
}

/// Whether somebody has sorted a table by these amounts, so that its order says nothing about the job's.
pub(crate) fn is_sorted(amounts: &[f64]) -> bool {
    // A few steps from one level to another are drift, not sorting.
    let steps = amounts.windows(2).filter(|pair| pair[0] != pair[1]).count();
    steps >= 10 && (amounts.is_sorted() || amounts.iter().rev().is_sorted())
}
