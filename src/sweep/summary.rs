//! What many runs of one configuration come to.

use crate::units::{Nanos, Usd};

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
        let (hits, runs, z2) = (self.hits as f64, self.runs as f64, Z_95 * Z_95);
        let centre = (hits + z2 / 2.0) / (runs + z2);
        let half = Z_95 * (hits * (runs - hits) / runs + z2 / 4.0).sqrt() / (runs + z2);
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
    /// The time until the last worker's end is noticed.
    pub duration: Spread<Nanos>,
    /// The bill above `intended`.
    pub overshoot: Spread<Usd>,
    /// Runs that spent more than `intended`.
    pub overshot: Proportion,
    /// Runs in which every planned worker finished.
    pub complete: Proportion,
    /// Runs that were complete by the deadline.
    pub on_time: Proportion,
    /// Refused ÷ planned workers, over all runs.
    pub refusal_rate: f64,
}
