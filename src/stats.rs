//! Quantiles, and shares with their intervals.

use serde::Serialize;
use std::f64::consts::{PI, SQRT_2};

/// The standard normal's 97.5th percentile.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// The share of its jobs by which one more run is taken to differ from those that were seen.
const UNSEEN_RUN: f64 = 0.1;

/// To the nearest whole number.
pub fn mean(total: i128, count: u64) -> i64 {
    ((total + i128::from(count / 2)) / i128::from(count)) as i64
}

/// The chance that a standard normal is above `z`.
pub fn tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

/// The value that Student's t passes as seldom as a standard normal passes `z`. It has a closed form for one and
/// two degrees of freedom, and Fisher's expansion serves for more.
pub fn student(z: f64, freedom: u64) -> f64 {
    let (z2, tail) = (z * z, tail(z));
    let terms = [
        1.0,
        (z2 + 1.0) / 4.0,
        ((5.0 * z2 + 16.0) * z2 + 3.0) / 96.0,
        (((3.0 * z2 + 19.0) * z2 + 17.0) * z2 - 15.0) / 384.0,
        ((((79.0 * z2 + 776.0) * z2 + 1482.0) * z2 - 1920.0) * z2 - 945.0) / 92_160.0,
    ];
    match freedom {
        1 => 1.0 / libm::tan(PI * tail),
        2 => (1.0 - 2.0 * tail) / (2.0 * tail * (1.0 - tail)).sqrt(),
        _ => z * terms.iter().rev().fold(0.0, |sum, term| sum / freedom as f64 + term),
    }
}

/// Wilson's interval of `z` standard deviations. At no hits and at all, it is exact only before rounding.
pub fn wilson(hits: f64, runs: f64, z: f64) -> (f64, f64) {
    let z2 = z * z;
    let centre = (hits + z2 / 2.0) / (runs + z2);
    let half = z * (hits * (runs - hits).max(0.0) / runs + z2 / 4.0).sqrt() / (runs + z2);
    (centre - half, centre + half)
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
    pub(crate) fn of_all(mut values: Vec<i64>) -> Self {
        let mean = mean(values.iter().map(|&value| i128::from(value)).sum(), values.len() as u64);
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
        let widening = student(Z_95, count - 1) / Z_95;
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
        let runs = self.independent as f64;
        let (low, high) = wilson(self.hits as f64 * (runs / self.runs as f64), runs, Z_95);
        (if self.hits == 0 { 0.0 } else { low }, if self.hits == self.runs { 1.0 } else { high })
    }
}

/// Whether somebody has sorted a table by these amounts, so that its order says nothing about the job's.
pub(crate) fn is_sorted(amounts: &[f64]) -> bool {
    // A few steps from one level to another are drift, not sorting.
    let steps = amounts.windows(2).filter(|pair| pair[0] != pair[1]).count();
    steps >= 10 && (amounts.is_sorted() || amounts.iter().rev().is_sorted())
}
