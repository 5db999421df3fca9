//! One comparison, such as `duration_s_p95 <= 3h`.

use super::interval::FEWEST_BLOCKS;
use crate::scenario::scalar::{Dollars, Duration, Factor, Scalar, Share, decimal, nearest_f64};
use crate::scenario::unknown;
use crate::sweep::{Column, Figure, Z_95};
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;

/// Each way to type a comparison, the longer first, with the sides of the threshold that it accepts.
const RELATIONS: &[(&str, &[Ordering])] = &[
    ("<=", &[Less, Equal]),
    (">=", &[Equal, Greater]),
    ("=<", &[Less, Equal]),
    ("=>", &[Equal, Greater]),
    ("==", &[Equal]),
    ("≤", &[Less, Equal]),
    ("≥", &[Equal, Greater]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
];
const SIGNS: [char; 6] = ['<', '>', '=', '≤', '≥', '!'];

/// What a quantile is taken of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Spent,
    Duration,
    Overshoot,
    /// The bill of all the jobs of a run.
    Total,
}

/// What kind of estimate a column is, which decides how sure of it one can be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Probability,
    Quantile(Quantity, u64),
    /// A mean, or a rate over all runs.
    Mean,
    /// The largest seen.
    Max,
    /// Describes the runs and estimates nothing: `runs`, or an end of an interval.
    Plain,
}

impl Statistic {
    pub fn of(column: &str) -> Self {
        let (stem, suffix) = column.rsplit_once('_').unwrap_or((column, ""));
        match (stem, suffix, suffix.strip_prefix('p').and_then(|percent| percent.parse().ok())) {
            (_, "prob", _) => Self::Probability,
            (_, "mean" | "rate", _) => Self::Mean,
            (_, "max", _) => Self::Max,
            ("spent_usd", _, Some(percent)) => Self::Quantile(Quantity::Spent, percent),
            ("duration_s", _, Some(percent)) => Self::Quantile(Quantity::Duration, percent),
            ("overshoot_usd", _, Some(percent)) => Self::Quantile(Quantity::Overshoot, percent),
            ("total_usd", _, Some(percent)) => Self::Quantile(Quantity::Total, percent),
            _ => Self::Plain,
        }
    }
}

/// A comparison of a column of `summary.csv` with a threshold. It displays as it was typed.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The column that is judged.
    pub column: Column,
    /// What it is compared with.
    pub threshold: Figure,
    /// Whether nobody wrote it, and it stands only so that no bound is met by leaving work undone.
    pub is_implied: bool,
    text: String,
    pub(super) statistic: Statistic,
    pub(super) accepted: &'static [Ordering],
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Requirement {
    /// Reads `COLUMN <= VALUE`, or the same with `>=`, `<`, `>` or `==`. An error says what is wrong.
    pub fn parse(text: &str, columns: &[Column]) -> Result<Self, String> {
        let text = text.trim();
        let named = |name: &str| columns.iter().find(|column| column.name == name);
        let malformed = || format!("`{text}` is not one comparison, such as \"complete_prob >= 0.99\"");
        // From the right, since a phase's name may have any sign in it.
        let value = text.rsplit(SIGNS).next().unwrap_or_default();
        let left = &text[..text.len() - value.len()];
        let (name, sign, accepted) = (RELATIONS.iter())
            .find_map(|&(sign, accepted)| Some((left.strip_suffix(sign)?.trim(), sign, accepted)))
            .ok_or_else(malformed)?;
        let value = value.trim();
        let column = match named(name) {
            Some(column) if !value.is_empty() => column,
            None if !name.is_empty() && !name.contains(SIGNS) && named(value).is_none() => {
                return Err(unknown("column", name, columns.iter().map(|column| column.name.as_str())));
            }
            _ => return Err(malformed()),
        };
        let threshold = threshold(column.zero(), value).map_err(|why| format!("`{name}`: {why}"))?;
        if accepted == [Less] && threshold.steps() == 0
            || accepted == [Greater] && threshold == Figure::Share(1.0)
        {
            return Err(format!("`{text}` can never be met"));
        }
        // Bounding the far end of a probability's interval is what any requirement on it does.
        let far_end = match (accepted.contains(&Less), accepted.contains(&Greater)) {
            (true, _) => name.strip_suffix("_hi"),
            (_, true) => name.strip_suffix("_lo"),
            _ => None,
        };
        let column = far_end.and_then(named).unwrap_or(column).clone();
        let statistic = Statistic::of(&column.name);
        let text = format!("{name} {sign} {value}");
        Ok(Self { column, threshold, is_implied: false, text, statistic, accepted })
    }

    /// Its comparison: `<=`, `>=`, `==`, `<` or `>`.
    pub fn sign(&self) -> &'static str {
        let relation = RELATIONS.iter().find(|(_, accepted)| *accepted == self.accepted);
        relation.expect("it was read by one of them").0
    }

    /// Whether its column's name begins with any of these.
    pub(crate) fn is_on(&self, stems: &[&str]) -> bool {
        !self.column.name.contains('.') && stems.iter().any(|stem| self.column.name.starts_with(stem))
    }

    /// Whether it limits how long the job takes.
    pub(crate) fn is_on_time(&self) -> bool {
        self.is_on(&["duration_s", "on_time_prob", "waited_"])
    }

    /// Whether, with traffic, it is about each job, so that one run holds many observations.
    pub(super) fn is_on_jobs(&self) -> bool {
        !self.column.name.contains('.') && !self.is_on(&["total_usd", "jobs_mean"])
    }

    /// Whether any value at all would meet it.
    pub(super) fn is_empty(&self) -> bool {
        self.accepted == [Equal, Greater] && self.threshold.steps() == 0
            || self.accepted == [Less, Equal] && self.threshold == Figure::Share(1.0)
    }

    /// The gateway's budget whose column it is on, if that column's name goes on with `stem`.
    pub(super) fn budget(&self, stem: &str) -> Option<&str> {
        self.column.name.rsplit_once('.').filter(|(_, what)| what.starts_with(stem)).map(|(name, _)| name)
    }

    pub(super) fn accepts(&self, value: Figure) -> bool {
        self.accepted.contains(&self.side(value))
    }

    /// Why no number of runs with chance in them can show that it is met, if that is so.
    pub(super) fn why_unprovable(&self) -> Option<String> {
        let Figure::Share(share) = self.threshold else { return None };
        let has_room =
            self.accepted.contains(&Less) && share > 0.0 || self.accepted.contains(&Greater) && share < 1.0;
        (self.is_all_or_nothing() && !has_room).then(|| {
            let instead = match share {
                0.0 => "<= 0.001".to_owned(),
                1.0 => ">= 0.999".to_owned(),
                _ => format!(">= {share}"),
            };
            format!(
                "there is chance in this scenario, so no number of runs can show a probability of exactly \
                 {share}. Require a threshold, such as \"{} {instead}\"",
                self.column.name
            )
        })
    }

    pub(super) fn replaces(&self, other: &Self) -> bool {
        let sides = |one: &Self| [Less, Greater].map(|side| one.accepted.contains(&side));
        let is_equality = |one: &Self| one.accepted == [Equal];
        self.column.name == other.column.name
            && (sides(self) == sides(other) || is_equality(self) || is_equality(other))
    }

    /// Whether one rare run can count for 0 where all others count for 1. Coverage is so: a refused merge
    /// loses the whole job.
    pub(super) fn is_all_or_nothing(&self) -> bool {
        self.statistic == Statistic::Probability
            || self.is_on(&["coverage_mean", "worst_tenant_complete_rate"])
    }

    /// The fewest runs with chance in them that can show it to be met.
    pub(super) fn fewest_runs(&self) -> u64 {
        // The share of runs that must be on the right side of the threshold.
        let needed = |if_below: f64| if self.accepted.contains(&Less) { if_below } else { 1.0 - if_below };
        match self.statistic {
            _ if self.is_implied => 1,
            _ if self.is_all_or_nothing() => {
                let share = needed(1.0 - self.threshold.as_f64());
                (Z_95 * Z_95 * share / (1.0 - share)).ceil() as u64
            }
            Statistic::Quantile(_, percent) => {
                (libm::log(0.025) / libm::log(needed(percent as f64 / 100.0))).ceil() as u64
            }
            Statistic::Mean => FEWEST_BLOCKS,
            _ => 1,
        }
    }

    /// Whether missing it in the first few runs says nothing about all of them.
    pub(crate) fn needs_all_runs(&self) -> bool {
        self.statistic == Statistic::Plain
            || self.statistic == Statistic::Max && !self.accepted.contains(&Less)
    }

    /// Whether its interval comes from how blocks of runs differ.
    pub(crate) fn needs_blocks(&self) -> bool {
        self.statistic == Statistic::Mean && !self.is_implied
    }

    /// The side of the threshold that a value lies on.
    pub(super) fn side(&self, value: Figure) -> Ordering {
        value.steps().cmp(&self.threshold.steps())
    }

    /// How far a value is from meeting it: 0 if it does, and at most 1.
    pub fn shortfall(&self, value: Figure) -> f64 {
        let (number, threshold) = (value.as_f64(), self.threshold.as_f64());
        match value {
            _ if self.accepts(value) => 0.0,
            Figure::Share(_) => (number - threshold).abs(),
            // Against zero every miss would be as far as any other.
            _ if threshold == 0.0 => number / (1.0 + number),
            _ => (number - threshold).abs() / number.max(threshold),
        }
    }
}

fn threshold(unit: Figure, text: &str) -> Result<Figure, String> {
    Ok(match unit {
        Figure::Usd(_) => Figure::Usd(Dollars::parse(text)?.0),
        // The column's name gives the unit of a plain number.
        Figure::Time(_) => Figure::Time(match decimal(text) {
            Some(_) => Duration::parse(&format!("{}s", Factor::parse(text)?.0.round_dp(9)))?.0,
            None => Duration::parse(text)?.0,
        }),
        Figure::Share(_) => Figure::Share(nearest_f64(
            Share::parse(text).map_err(|why| format!("{why}; write a share as 0.99 or 99%"))?.0,
        )),
        Figure::Count(_) | Figure::Mean(_) => Figure::Mean(nearest_f64(Factor::parse(text)?.0)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::{Nanos, Usd};

    fn parse(text: &str) -> Result<Requirement, String> {
        Requirement::parse(text, &Column::all(&["a>b".to_owned()]))
    }

    #[test]
    fn thresholds_are_read_in_their_column_s_unit() {
        for (text, threshold) in [
            ("duration_s_p95 <= 3h", Figure::Time(Nanos::seconds(10_800))),
            ("duration_s_p95<10,800", Figure::Time(Nanos::seconds(10_800))),
            ("duration_s_max ≤ 0.25", Figure::Time(Nanos::millis(250))),
            (" spent_usd_p95 <= $2.50 ", Figure::Usd(Usd::cents(250))),
            ("a>b.spent_usd_mean <= 2", Figure::Usd(Usd::cents(200))),
            ("complete_prob >= 99 %", Figure::Share(0.99)),
            ("peak_max == 16", Figure::Mean(16.0)),
        ] {
            assert_eq!(parse(text).unwrap().threshold, threshold, "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("complete_porb >= 0.99", "Did you mean `complete_prob`?"),
            ("complete_prob >= 99", "99%"),
            ("complete_prob >= 0,99", "ambiguous"),
            ("complete_prob > 1", "never"),
            ("spent_usd_p95 <= 3h", "dollars"),
            ("duration_s_p95 <= -1", "negative"),
            ("complete_prob", "not one comparison"),
            ("complete_prob >=", "not one comparison"),
            ("complete_prob != 1", "not one comparison"),
            ("0.9 <= complete_prob", "not one comparison"),
            ("complete_prob >= 0.9, peak_max < 3", "not one comparison"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn every_column_that_estimates_something_has_its_statistic() {
        for column in Column::all(&["read".to_owned()]) {
            let is_plain = column.name == "runs" || column.name.contains("_prob_");
            assert_eq!(Statistic::of(&column.name) == Statistic::Plain, is_plain, "{}", column.name);
        }
    }
}
