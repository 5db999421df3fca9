//! Every interval that a decision rests on. Each is two-sided, and `z` is its width in standard normal
//! deviations. `runs` is always a number of independent observations: with traffic, what the jobs are worth.

use crate::stats::{student, tail, wilson};

/// Runs are played in this many blocks, or singly if they are fewer.
pub const BLOCKS: u64 = 32;
/// Fewer blocks than this say too little about how a mean varies.
pub const FEWEST_BLOCKS: u64 = 5;
/// By Markov's inequality, a mean of what is never negative is this many times too high at most once in so
/// many tries.
pub const MARKOV: f64 = 40.0;
/// A heavy tail hides most of its mean in runs too rare to have been played. It shows in blocks that are
/// skewed, or that scatter widely for their size, and each widens the interval by this many z² standard errors.
/// `docs/decisions.md` has the coverage that these weights give.
const SKEW_WEIGHT: f64 = 0.4;
const SPREAD_WEIGHT: f64 = 1.5;

/// The width at which so many tries together are fooled as seldom as one is at `z`: Bonferroni's.
pub fn allowing_for(tries: usize, z: f64) -> f64 {
    let (wanted, mut low, mut high) = (tail(z) / tries as f64, z, 10.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        if tail(middle) > wanted { low = middle } else { high = middle }
    }
    low
}

/// Wilson's interval. It also holds, with room to spare, for the mean of anything between 0 and 1.
pub fn of_share(share: f64, runs: u64, z: f64) -> (f64, f64) {
    let (low, high) = wilson(share * runs as f64, runs as f64, z);
    (low.clamp(0.0, share), high.clamp(share, 1.0))
}

/// The ranks, from 1, of the runs between which a quantile lies, whatever the distribution. An end that so
/// few runs cannot bound is `None`.
pub fn quantile_ranks(runs: u64, percent: u64, z: f64) -> [Option<u64>; 2] {
    let rank = |percent: u64| lower_rank(runs, percent as f64 / 100.0, tail(z));
    [rank(percent), rank(100 - percent).map(|from_top| runs + 1 - from_top)]
}

/// The largest `k` for which fewer than `k` of the runs fall below the `p` quantile with chance at most `tail`.
fn lower_rank(runs: u64, p: f64, tail: f64) -> Option<u64> {
    let n = runs as f64;
    // The binomial has nothing to speak of before this.
    let first = (n * p - 8.0 * (n * p * (1.0 - p)).sqrt() - 16.0).max(0.0).floor();
    let ways = libm::lgamma(n + 1.0) - libm::lgamma(first + 1.0) - libm::lgamma(n - first + 1.0);
    let mut mass = libm::exp(ways + first * libm::log(p) + (n - first) * libm::log(1.0 - p));
    let (mut count, mut total) = (first, mass);
    while total <= tail && count < n {
        mass *= (n - count) / (count + 1.0) * p / (1.0 - p);
        (count, total) = (count + 1.0, total + mass);
    }
    (count > 0.0).then_some(count as u64)
}

/// A column's value in each of some blocks of whole runs, which are all about the same size.
#[derive(Clone, Debug, Default)]
pub struct Blocks(pub Vec<f64>);

impl Blocks {
    /// Takes in later runs, which make up this share of all. Once there are enough blocks, they grow.
    pub fn add(&mut self, later: &Self, weight: f64) {
        if later.0.len() == self.0.len() && self.0.len() as u64 > BLOCKS / 2 {
            self.blend(later, weight);
        } else if (later.0.len() + self.0.len()) as u64 <= BLOCKS {
            self.0.extend(&later.0);
        } else if later.0.len() > self.0.len() {
            // A handful of runs does not divide among the blocks of many. Leaving it out only widens.
            self.clone_from(later);
        }
    }

    /// Becomes the mean of itself and another cell's on the same runs, which has this weight.
    pub fn blend(&mut self, other: &Self, weight: f64) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, more)| *own += (more - *own) * weight);
    }

    /// Block by block, these less others of the same runs.
    pub fn less(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own - other).collect())
    }

    /// The standard deviation and the skewness, if there are enough blocks to tell.
    fn shape(&self) -> Option<(f64, f64)> {
        let (count, first) = (self.0.len() as f64, *self.0.first()?);
        // Measured from one of them, equal values have no scatter even after rounding.
        let mean = self.0.iter().map(|value| value - first).sum::<f64>() / count;
        let offsets = || self.0.iter().map(|value| value - first - mean);
        let deviation = (offsets().map(|off| off * off).sum::<f64>() / (count - 1.0)).sqrt();
        let cubes = offsets().map(|off| off / deviation).map(|off| off * off * off);
        let skew = if deviation > 0.0 { cubes.sum::<f64>() / count } else { 0.0 };
        (self.0.len() as u64 >= FEWEST_BLOCKS).then_some((deviation, skew))
    }

    /// Half the width of Student's interval.
    pub fn margin(&self, z: f64) -> Option<f64> {
        let ((deviation, _), count) = (self.shape()?, self.0.len() as u64);
        Some(student(z, count - 1) * deviation / (count as f64).sqrt())
    }

    /// How far below and above `mean` the true mean of something that is never negative may lie.
    pub fn reach(&self, mean: f64, z: f64) -> Option<(f64, f64)> {
        let ((deviation, skew), margin) = (self.shape()?, self.margin(z)?);
        let step = z * z * deviation / (self.0.len() as f64).sqrt();
        let spread = if mean > 0.0 { deviation / mean } else { 0.0 };
        let below = SKEW_WEIGHT * (-skew).max(0.0);
        let above = SKEW_WEIGHT * skew.max(0.0) + SPREAD_WEIGHT * spread;
        Some((margin + step * below, margin + step * above))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sweep::Z_95;

    #[test]
    fn quantile_ranks_are_the_binomial_s() {
        assert_eq!(quantile_ranks(100, 50, Z_95), [Some(40), Some(61)]);
        assert_eq!(quantile_ranks(1000, 95, Z_95), [Some(936), Some(964)]);
        assert_eq!(quantile_ranks(5, 50, Z_95), [None, None]);
        // 0.95⁷¹ is above 2.5%, and 0.95⁷² below.
        assert_eq!([71, 72].map(|runs| quantile_ranks(runs, 95, Z_95)[1]), [None, Some(72)]);
    }

    #[test]
    fn single_runs_give_student_s_interval() {
        let margin = Blocks((1..=10).map(f64::from).collect()).margin(Z_95).unwrap();
        assert!((margin - 2.166).abs() < 0.001, "{margin}");
        assert_eq!(Blocks(vec![1.0, 1.0]).margin(Z_95), None);
    }

    #[test]
    fn student_s_quantiles_are_the_table_s() {
        for (freedom, t) in [(1, 12.706), (2, 4.303), (3, 3.182), (30, 2.042)] {
            assert!((student(Z_95, freedom) / t - 1.0).abs() < 0.002, "{freedom}");
        }
    }

    #[test]
    fn more_tries_need_a_wider_interval() {
        for (tries, z) in [(1, Z_95), (5, 2.5758), (50, 3.2905)] {
            assert!((allowing_for(tries, Z_95) - z).abs() < 1e-4, "{tries}");
        }
    }
}
