//! From runs to a verdict on one requirement.

use super::interval::quantile_ranks;
use super::requirement::Statistic;
use super::{Requirement, Scatter, Trial};
use crate::sweep::{Figure, Proportion, Z_95};
use std::cmp::Ordering::{Equal, Greater, Less};

/// By Markov's inequality, a mean of what is never negative is this many times too high at most once in so
/// many tries.
const MARKOV: f64 = 40.0;

/// What runs say of a requirement. The worse is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Its whole interval meets it.
    Met,
    /// Too few runs to tell, which counts as not met.
    Undecided,
    /// None of its interval meets it.
    Missed,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// Every run is the same.
    Exact,
    /// A two-sided 95% interval. With too few runs it has no upper end.
    Interval(Figure, Option<Figure>),
    /// The runs that were played, with no claim about others: a maximum, or a mean that never varied.
    Seen,
}

/// One requirement, judged on one configuration's runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    /// Whether it is met.
    pub verdict: Verdict,
    /// The column's value.
    pub value: Figure,
    /// How sure that is.
    pub basis: Basis,
}

impl Finding {
    pub(super) fn of(requirement: &Requirement, trial: &Trial) -> Self {
        let evidence = Evidence::of(requirement, trial);
        let (low, high) = match requirement.statistic {
            Statistic::Quantile(quantity, percent) => {
                let mut values: Vec<Figure> = trial.values(quantity).collect();
                let mut at =
                    |rank: u64| *values.select_nth_unstable_by_key(rank as usize - 1, |v| v.steps()).1;
                let [low, high] = quantile_ranks(evidence.runs, percent, Z_95).map(|rank| rank.map(&mut at));
                (low.unwrap_or(requirement.column.zero()), high)
            }
            _ => evidence.interval(requirement, Z_95),
        };
        let basis = match requirement.statistic {
            _ if trial.is_exact => Basis::Exact,
            Statistic::Max | Statistic::Plain | Statistic::Mean if Some(low) == high => Basis::Seen,
            _ => Basis::Interval(low, high),
        };
        Self { verdict: evidence.verdict(requirement, Z_95), value: evidence.value, basis }
    }
}

/// All that a verdict needs, in a size that does not grow with the runs.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub value: Figure,
    runs: u64,
    is_exact: bool,
    /// For a quantile, the runs below the threshold, and those not above it.
    below: u64,
    not_above: u64,
    scatter: Scatter,
}

impl Evidence {
    pub fn of(requirement: &Requirement, trial: &Trial) -> Self {
        let (mut below, mut not_above) = (0, 0);
        if let Statistic::Quantile(quantity, _) = requirement.statistic {
            for side in trial.values(quantity).map(|value| requirement.side(value)) {
                below += u64::from(side == Less);
                not_above += u64::from(side != Greater);
            }
        }
        Self {
            value: requirement.column.of(&trial.summary),
            runs: trial.summary.runs,
            is_exact: trial.is_exact,
            below,
            not_above,
            scatter: trial.scatter(&requirement.column),
        }
    }

    /// Adds later runs. A quantile's value is then only near the true one; its verdict does not use it.
    pub fn add(&mut self, later: &Self, requirement: &Requirement) {
        let (value, more) = (self.value.as_f64(), later.value.as_f64());
        self.runs += later.runs;
        self.value = match requirement.statistic {
            Statistic::Max if more > value => later.value,
            Statistic::Max | Statistic::Plain => self.value,
            _ if more == value => self.value,
            _ => self.value.with_value(value + (more - value) * later.runs as f64 / self.runs as f64),
        };
        self.below += later.below;
        self.not_above += later.not_above;
        self.scatter = self.scatter.with(later.scatter);
    }

    /// For anything but a quantile.
    fn interval(&self, requirement: &Requirement, z: f64) -> (Figure, Option<Figure>) {
        let value = self.value.as_f64();
        let (low, high) = match (requirement.statistic, self.scatter.margin(z)) {
            (Statistic::Probability, _) => {
                let hits = (value * self.runs as f64).round() as u64;
                let (low, high) = Proportion { hits, runs: self.runs }.interval_at(z);
                (low, Some(high))
            }
            (Statistic::Mean, None) => (value / MARKOV, None),
            (Statistic::Mean, Some(margin)) if requirement.is_all_or_nothing() => {
                // As in Wilson's interval, allow for z² runs of a kind that has not been seen.
                let reach = |room: f64| {
                    let unseen = room * z * z / (2.0 * self.runs as f64 + 2.0 * z * z);
                    (unseen + (unseen * unseen + margin * margin).sqrt()).min(room * (1.0 - 1.0 / MARKOV))
                };
                (value - reach(value), Some(value + reach(1.0 - value)))
            }
            (Statistic::Mean, Some(margin)) if margin > 0.0 => {
                let is_share = matches!(self.value, Figure::Share(_));
                let most = if is_share { 1.0 - (1.0 - value) / MARKOV } else { f64::INFINITY };
                ((value - margin).max(value / MARKOV), Some((value + margin).min(most)))
            }
            _ => return (self.value, Some(self.value)),
        };
        (self.value.with_value(low), high.map(|high| self.value.with_value(high)))
    }

    /// Judges by the interval of `z` standard deviations.
    pub fn verdict(&self, requirement: &Requirement, z: f64) -> Verdict {
        let side = |value| requirement.side(value);
        let (low, high) = match requirement.statistic {
            _ if self.is_exact => (side(self.value), Some(side(self.value))),
            Statistic::Quantile(_, percent) => {
                let side_of_rank = |rank| match rank {
                    _ if rank <= self.below => Less,
                    _ if rank <= self.not_above => Equal,
                    _ => Greater,
                };
                let [low, high] = quantile_ranks(self.runs, percent, z).map(|rank| rank.map(side_of_rank));
                (low.unwrap_or(side(requirement.column.zero())), high)
            }
            _ => {
                let (low, high) = self.interval(requirement, z);
                (side(low), high.map(side))
            }
        };
        let possible =
            [Less, Equal, Greater].into_iter().filter(|side| (low..=high.unwrap_or(Greater)).contains(side));
        let mut accepted = possible.map(|side| requirement.accepted.contains(&side));
        if accepted.clone().all(|accepted| accepted) {
            Verdict::Met
        } else if accepted.any(|accepted| accepted) {
            Verdict::Undecided
        } else {
            Verdict::Missed
        }
    }
}
