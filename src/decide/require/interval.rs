//! Two-sided intervals for quantiles and means. `z` is their width, in standard normal deviations.

/// Fewer blocks than this say too little about how a mean varies.
pub const FEWEST_BLOCKS: u64 = 5;

/// The ranks, from 1, of the runs between which a quantile lies, whatever the distribution. An end that so
/// few runs cannot bound is `None`.
pub fn quantile_ranks(runs: u64, percent: u64, z: f64) -> [Option<u64>; 2] {
    let tail = libm::erfc(z / std::f64::consts::SQRT_2) / 2.0;
    let rank = |percent: u64| lower_rank(runs, percent as f64 / 100.0, tail);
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

/// How the means of blocks of runs scatter about the mean of all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scatter {
    blocks: u64,
    runs: f64,
    mean: f64,
    squares: f64,
}

impl Scatter {
    /// From each block's number of runs and its value.
    pub fn of(blocks: impl IntoIterator<Item = (u64, f64)>) -> Self {
        let single = |(runs, mean)| Self { blocks: 1, runs: runs as f64, mean, squares: 0.0 };
        blocks.into_iter().map(single).fold(Self::default(), Self::with)
    }

    pub fn with(self, more: Self) -> Self {
        let (runs, step) = (self.runs + more.runs, more.mean - self.mean);
        let weight = more.runs / runs.max(1.0);
        Self {
            blocks: self.blocks + more.blocks,
            runs,
            mean: self.mean + step * weight,
            squares: self.squares + more.squares + step * step * self.runs * weight,
        }
    }

    /// Half the width of Student's interval.
    pub fn margin(self, z: f64) -> Option<f64> {
        (self.blocks >= FEWEST_BLOCKS).then(|| {
            let (freedom, z2) = ((self.blocks - 1) as f64, z * z);
            // Fisher's expansion of Student's quantile.
            let terms = [
                1.0,
                (z2 + 1.0) / 4.0,
                ((5.0 * z2 + 16.0) * z2 + 3.0) / 96.0,
                (((3.0 * z2 + 19.0) * z2 + 17.0) * z2 - 15.0) / 384.0,
            ];
            let t = z * terms.iter().rev().fold(0.0, |sum, term| sum / freedom + term);
            t * (self.squares / freedom / self.runs).sqrt()
        })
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
        let margin = Scatter::of((1..=10).map(|value| (1, value.into()))).margin(Z_95).unwrap();
        assert!((margin - 2.166).abs() < 0.001, "{margin}");
        assert_eq!(Scatter::of([(1, 1.0), (1, 1.0)]).margin(Z_95), None);
    }
}
