//! From runs to whether one requirement is met.

use super::interval::{Blocks, FEWEST_BLOCKS, MARKOV, of_share, quantile_ranks};
use super::observed::Observed;
use super::premises::Premises;
use super::requirement::{Quantity, Requirement, Statistic};
use crate::sweep::{Column, Figure, Spread, Summary, Z_95};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// So many jobs without a deadlock show its chance to be under 0.1%.
const JOBS_WITHOUT_DEADLOCK: u64 = 3838;

/// What runs say of a requirement. The worse is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Its whole interval meets it.
    Met,
    /// Too few runs to tell, which counts as not met.
    Undecided,
    /// None of its interval meets it.
    Missed,
}

/// What a status rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// Every run is the same.
    Exact,
    /// A two-sided 95% interval. With too few runs it has no upper end.
    Interval(Figure, Option<Figure>),
    /// The runs that were played, with no claim about others: a maximum, a mean that never varied, or an
    /// implied requirement.
    Seen,
    /// There is no budget to overshoot, which counts as a miss.
    NoBudget,
    /// The summary alone, which settles it without giving the interval's ends.
    Summary,
}

/// One requirement, judged on one configuration's runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    /// Whether it is met.
    pub status: Status,
    /// The column's value.
    pub value: Figure,
    /// How sure that is.
    pub basis: Basis,
}

impl Finding {
    pub(super) fn of(requirement: &Requirement, observed: &Observed) -> Self {
        let evidence = Evidence::of(requirement, observed);
        let Statistic::Quantile(quantity, percent) = requirement.statistic else {
            return evidence.finding(requirement, evidence.interval(requirement, Z_95));
        };
        let mut values = observed.values(quantity);
        let mut at = |rank: u64| {
            let index = (rank * values.len() as u64).div_ceil(evidence.independent) - 1;
            *values.select_nth_unstable_by_key(index as usize, |value| value.steps()).1
        };
        let [low, high] = quantile_ranks(evidence.independent, percent, Z_95).map(|rank| rank.map(&mut at));
        evidence.finding(requirement, (low.unwrap_or(requirement.column.zero()), high))
    }

    /// For a close call that was not worth playing again.
    pub(crate) fn unsettled(requirement: &Requirement, summary: &Summary) -> Self {
        Self { status: Status::Undecided, value: requirement.column.of(summary), basis: Basis::Summary }
    }

    /// As far as a summary of so many runs can tell, by the interval of `z`. It is `None` where only the runs
    /// themselves can show that the requirement is met. A quantile or a mean on the wrong side counts as missed.
    pub(super) fn of_summary(
        requirement: &Requirement,
        summary: &Summary,
        runs: u64,
        premises: &Premises,
        z: f64,
    ) -> Option<Self> {
        let mut evidence = Evidence::of_summary(requirement, summary, runs, premises);
        let (value, is_exact) = (evidence.score.value, premises.is_exact());
        let is_met = match requirement.statistic {
            Statistic::Quantile(..) | Statistic::Mean if is_exact || requirement.is_implied => None,
            Statistic::Quantile(quantity, _) => {
                let mut extremes = shares_within(requirement, spread_of(quantity, summary)).into_iter();
                Some(extremes.all(|shares| {
                    evidence.shares = shares;
                    evidence.status(requirement, z) == Status::Met
                }))
            }
            Statistic::Mean if evidence.unseen(requirement) > 0.5 => Some(false),
            Statistic::Mean => {
                let (low, high) = range_of_mean(requirement, summary, runs, z);
                Some(high.is_some_and(|high| requirement.accepts(low) && requirement.accepts(high)))
            }
            _ => None,
        };
        let status = match is_met {
            None => {
                let finding = evidence.finding(requirement, evidence.interval(requirement, Z_95));
                return Some(Self { status: evidence.status(requirement, z), ..finding });
            }
            _ if evidence.lacks_budget || !requirement.accepts(value) => Status::Missed,
            Some(true) => Status::Met,
            Some(false) => return None,
        };
        Some(Self { status, value, basis: Basis::Summary })
    }
}

/// How many independent observations a summary's column is worth. The jobs of a run share their luck.
fn independent(requirement: &Requirement, summary: &Summary, runs: u64) -> u64 {
    let chances = [
        ("overshoot_prob", summary.overshot),
        ("on_time_prob", summary.on_time),
        ("halted_prob", summary.halted),
        ("deadlock_prob", summary.deadlock),
        ("complete_prob", summary.complete),
        ("coverage_mean", summary.complete),
        ("worst_tenant_complete_rate", summary.complete),
    ];
    chances
        .iter()
        .find(|(name, _)| *name == requirement.column.name)
        .map_or(runs, |(_, chance)| chance.independent)
}

fn spread_of(quantity: Quantity, summary: &Summary) -> Spread<Figure> {
    match quantity {
        Quantity::Spent => summary.spent.map(Figure::Usd),
        Quantity::Duration => summary.duration.map(Figure::Time),
        Quantity::Overshoot => summary.overshoot.map(Figure::Usd),
        Quantity::Total => summary.traffic.as_ref().map(|all| all.total).unwrap_or_default().map(Figure::Usd),
    }
}

/// The least and the most that [`Evidence::shares`] can be, given these quantiles.
fn shares_within(requirement: &Requirement, spread: Spread<Figure>) -> [[f64; 2]; 2] {
    let known =
        [(0.05, spread.p05), (0.5, spread.p50), (0.95, spread.p95), (0.99, spread.p99), (1.0, spread.max)];
    let part = |highest: Ordering| known.partition_point(|&(_, value)| requirement.side(value) <= highest);
    let least = |highest| part(highest).checked_sub(1).map_or(0.0, |at| known[at].0);
    let most = |highest| known.get(part(highest)).map_or(1.0, |quantile| quantile.0);
    [[Less, Equal].map(least), [Less, Equal].map(most)]
}

/// What a summary shows a mean to lie within.
fn range_of_mean(
    requirement: &Requirement,
    summary: &Summary,
    runs: u64,
    z: f64,
) -> (Figure, Option<Figure>) {
    let (value, zero) = (requirement.column.of(summary), requirement.column.zero());
    match value {
        _ if runs < FEWEST_BLOCKS => (zero, None),
        _ if value == zero && !requirement.is_all_or_nothing() => (zero, Some(zero)),
        Figure::Share(share) => {
            let (low, high) = of_share(share, independent(requirement, summary, runs), z);
            (Figure::Share(low), Some(Figure::Share(high)))
        }
        // With few runs an interval can reach past the largest of them.
        _ if runs < 100 => (zero, None),
        _ if requirement.is_on(&["spent_usd"]) => (zero, Some(Figure::Usd(summary.spent.max))),
        _ if requirement.is_on(&["duration_s"]) => (zero, Some(Figure::Time(summary.duration.max))),
        _ => (zero, None),
    }
}

/// A column over some runs, in a size that does not grow with them.
#[derive(Clone, Debug)]
pub struct Score {
    pub value: Figure,
    pub runs: u64,
    blocks: Blocks,
}

impl Score {
    pub fn of(column: &Column, observed: &Observed) -> Self {
        Self { value: column.of(&observed.summary), runs: observed.runs, blocks: observed.blocks(column) }
    }

    /// The mean of several cells' on the same runs, if there are any.
    pub fn mean<'a>(mut scores: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut mean = scores.next()?.clone();
        for (score, count) in scores.zip(2..) {
            let (value, weight) = (mean.value.as_f64(), 1.0 / f64::from(count));
            mean.value = mean.value.with_value(value + (score.value.as_f64() - value) * weight);
            mean.blocks.blend(&score.blocks, weight);
        }
        Some(mean)
    }

    /// This less another on the same runs, and half the width of that difference's 95% interval.
    pub fn less(&self, other: &Self) -> (f64, f64) {
        let margin = self.blocks.less(&other.blocks).margin(Z_95).unwrap_or(0.0);
        (self.value.as_f64() - other.value.as_f64(), margin)
    }

    /// Adds later runs. A quantile is then only near that of all.
    pub fn add(&mut self, later: &Self, column: &Column) {
        let (value, more) = (self.value.as_f64(), later.value.as_f64());
        self.runs += later.runs;
        let weight = later.runs as f64 / self.runs as f64;
        self.value = match Statistic::of(&column.name) {
            Statistic::Max if more > value => later.value,
            Statistic::Max | Statistic::Plain => self.value,
            _ if more == value => self.value,
            _ => self.value.with_value(value + (more - value) * weight),
        };
        self.blocks.add(&later.blocks, weight);
    }
}

/// All that it takes to judge a requirement.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub score: Score,
    independent: u64,
    premises: Premises,
    lacks_budget: bool,
    /// Those of all the runs.
    jobs: u64,
    /// For a quantile, the share of observations below the threshold, and that of those not above it.
    shares: [f64; 2],
}

impl Evidence {
    fn of_summary(requirement: &Requirement, summary: &Summary, runs: u64, premises: &Premises) -> Self {
        let is_open = |budget: &str| !premises.family.dollar_budgets.iter().any(|name| name == budget);
        let score = Score { value: requirement.column.of(summary), runs, blocks: Blocks::default() };
        Self {
            score,
            independent: independent(requirement, summary, runs),
            premises: premises.clone(),
            lacks_budget: summary.intended.is_none() && requirement.is_on(&["overshoot_"])
                || requirement.budget("overshoot_").is_some_and(is_open),
            jobs: summary.deadlock.runs,
            shares: [0.0; 2],
        }
    }

    pub fn of(requirement: &Requirement, observed: &Observed) -> Self {
        let mut evidence =
            Self::of_summary(requirement, &observed.summary, observed.runs, &observed.premises);
        evidence.score.blocks = observed.blocks(&requirement.column);
        if let Statistic::Quantile(quantity, _) = requirement.statistic {
            let shares =
                [Less, Equal].map(|most| observed.share(quantity, |value| requirement.side(value) <= most));
            evidence.shares = shares.map(|share| share.value());
            evidence.independent = shares[0].independent.min(shares[1].independent);
        }
        evidence
    }

    /// Adds later runs.
    pub fn add(&mut self, later: &Self, requirement: &Requirement) {
        self.score.add(&later.score, &requirement.column);
        self.jobs += later.jobs;
        let weight = later.score.runs as f64 / self.score.runs as f64;
        // The variance of a weighted mean.
        let variance = (1.0 - weight) * (1.0 - weight) / self.independent as f64
            + weight * weight / later.independent as f64;
        self.independent = (1.0 / variance).round() as u64;
        self.shares.iter_mut().zip(later.shares).for_each(|(own, more)| *own += (more - *own) * weight);
    }

    fn finding(&self, requirement: &Requirement, (low, high): (Figure, Option<Figure>)) -> Finding {
        let basis = match requirement.statistic {
            _ if self.lacks_budget => Basis::NoBudget,
            _ if self.premises.is_exact() => Basis::Exact,
            _ if requirement.is_implied => Basis::Seen,
            Statistic::Max | Statistic::Plain | Statistic::Mean if Some(low) == high => Basis::Seen,
            _ => Basis::Interval(low, high),
        };
        Finding { status: self.status(requirement, Z_95), value: self.score.value, basis }
    }

    fn unseen(&self, requirement: &Requirement) -> f64 {
        self.premises.family.tails.unseen(&requirement.column, self.score.runs)
    }

    /// For anything but a quantile.
    fn interval(&self, requirement: &Requirement, z: f64) -> (Figure, Option<Figure>) {
        let (figure, blocks, runs) = (self.score.value, &self.score.blocks, self.independent);
        let value = figure.as_f64();
        let (low, high) = match (requirement.statistic, blocks.reach(value, z)) {
            (Statistic::Probability, _) => of_share(value, runs, z),
            (Statistic::Mean, None) => return (figure.with_value(value / MARKOV), None),
            (Statistic::Mean, Some((below, above))) if matches!(figure, Figure::Share(_)) => {
                // As in Wilson's interval, allow for z² runs of a kind that has not been seen.
                let unseen =
                    f64::from(requirement.is_all_or_nothing()) * z * z / (2.0 * (runs as f64 + z * z));
                let widened = |reach: f64, room: f64| room * unseen + libm::hypot(room * unseen, reach);
                let (least, most) = of_share(value, runs, z);
                ((value - widened(below, value)).max(least), (value + widened(above, 1.0 - value)).min(most))
            }
            (Statistic::Mean, Some((below, above))) => {
                let (low, seen) = ((value - below).max(value / MARKOV), 1.0 - self.unseen(requirement));
                if seen < 1.0 / MARKOV {
                    return (figure.with_value(low), None);
                }
                let high = (value + above).max((value + blocks.margin(z).unwrap_or(0.0)) / seen);
                if high == value {
                    return (figure, Some(figure));
                }
                (low, high)
            }
            _ => return (figure, Some(figure)),
        };
        (figure.with_value(low), Some(figure.with_value(high)))
    }

    /// Judges by the interval of `z` standard deviations.
    pub fn status(&self, requirement: &Requirement, z: f64) -> Status {
        let (side, value, runs) = (|value| requirement.side(value), self.score.value, self.independent);
        let (low, high) = match requirement.statistic {
            _ if self.lacks_budget => return Status::Missed,
            _ if self.premises.is_exact() => (side(value), Some(side(value))),
            _ if requirement.is_implied => {
                let is_risky = self.premises.risks_deadlock && requirement.is_on(&["deadlock_prob"]);
                (side(value), (!is_risky || self.jobs >= JOBS_WITHOUT_DEADLOCK).then_some(side(value)))
            }
            Statistic::Quantile(_, percent) => {
                let [below, not_above] = self.shares.map(|share| (share * runs as f64 + 1e-6) as u64);
                let side_of_rank = |rank| match rank {
                    _ if rank <= below => Less,
                    _ if rank <= not_above => Equal,
                    _ => Greater,
                };
                let [low, high] = quantile_ranks(runs, percent, z).map(|rank| rank.map(side_of_rank));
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
            Status::Met
        } else if accepted.any(|accepted| accepted) {
            Status::Undecided
        } else {
            Status::Missed
        }
    }
}
