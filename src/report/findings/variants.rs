//! The comparison of variants, in words.

use super::reading::Findings;
use crate::decide::paired::{self, Comparison, Difference, Pair};
use crate::report::figures::money;
use crate::report::words::{count, does_whole_job};
use crate::scenario::describe;
use crate::units::{Nanos, Usd};
use std::cmp::Ordering;

/// The first variant against each of the others.
pub struct VariantWords<'a> {
    findings: &'a Findings<'a>,
    /// What the words are for.
    pub comparison: &'a Comparison,
}

/// A difference in words.
pub struct Gap {
    /// `$0.120 cheaper`.
    pub verdict: String,
    /// `95% interval −$0.125 to −$0.115`. It is empty where nothing is left to chance.
    pub interval: String,
    /// Whether chance does not explain it.
    pub is_clear: bool,
}

impl<'a> VariantWords<'a> {
    /// `None` unless there are several variants.
    pub fn of(findings: &'a Findings<'a>) -> Option<Self> {
        Some(Self { findings, comparison: findings.comparison? })
    }

    /// The name of a cell's variant.
    pub fn name(&self, cell: usize) -> &'a str {
        let results = self.findings.results;
        let variants = &results.axes[0].values;
        &variants[cell / (results.rows.len() / variants.len())].label
    }

    /// What was compared with what, and where.
    pub fn method(&self) -> String {
        let (axes, comparison) = (&self.findings.results.axes, self.comparison);
        let which = match comparison.pairs.len() {
            others if others + 1 < paired::variants(axes) => format!("the next {others}"),
            _ => "each".to_owned(),
        };
        let mut method = format!("{which} against “{}”", self.name(comparison.baseline));
        if comparison.has_chance {
            let luck = if comparison.has_one_seed { "on the same luck" } else { "but with different seeds" };
            method += &format!(", run by run {luck} ({})", count(self.findings.sweep.runs(), "run"));
        }
        if axes.len() > 1 {
            method += &format!(", at {}", describe(&axes[1..], comparison.baseline));
        }
        method
    }

    /// Whether a variant gets more or less of the job done than the first, where either leaves some undone.
    fn work(&self, pair: &Pair) -> Ordering {
        let [own, base] = [pair.cell, self.comparison.baseline].map(|cell| &self.findings.results.rows[cell]);
        match own.coverage_mean - base.coverage_mean {
            _ if does_whole_job(own) && does_whole_job(base) => Ordering::Equal,
            _ if own.deadlock.value() > base.deadlock.value() => Ordering::Less,
            0.001.. => Ordering::Greater,
            ..-0.001 => Ordering::Less,
            _ => Ordering::Equal,
        }
    }

    /// What to say before a variant's differences, if it does not do as much work as the first.
    pub fn caveat(&self, pair: &Pair) -> Option<&'static str> {
        match self.work(pair) {
            Ordering::Greater => Some("does more of the job"),
            Ordering::Less => Some("does less of the job"),
            Ordering::Equal => None,
        }
    }

    /// The differences in bill and in time.
    pub fn gaps(&self, pair: &Pair) -> [Gap; 2] {
        // Doing less is no way to be cheaper or faster.
        let [cheaper, faster] =
            if self.work(pair).is_lt() { ["left unspent", "cut short"] } else { ["cheaper", "faster"] };
        let mut gaps = [
            self.gap(pair.spent, |usd| usd.0, |steps| money(Usd(steps)), ["bill", cheaper, "dearer"]),
            self.gap(
                pair.duration,
                |time| time.0,
                |steps| Nanos(steps).to_string(),
                ["time", faster, "slower"],
            ),
        ];
        // A job that hangs is timed only until it does.
        let deadlocks = |cell: &usize| self.findings.results.rows[*cell].deadlock.hits > 0;
        if let Some(cell) = [pair.cell, self.comparison.baseline].into_iter().find(deadlocks) {
            let verdict = format!("no time to compare, as “{}” deadlocks", self.name(cell));
            gaps[1] = Gap { verdict, interval: String::new(), is_clear: false };
        }
        gaps
    }

    fn gap<T: Copy>(
        &self,
        difference: Difference<T>,
        steps: fn(T) -> i64,
        show: fn(i64) -> String,
        [noun, less, more]: [&str; 3],
    ) -> Gap {
        if difference.lower + difference.higher == 0 {
            return Gap { verdict: format!("the same {noun}"), interval: String::new(), is_clear: false };
        }
        let mean = steps(difference.mean);
        let amount = format!("{} {}", show(mean.abs()), if mean < 0 { less } else { more });
        let signed = |steps: i64| format!("{}{}", if steps < 0 { '−' } else { '+' }, show(steps.abs()));
        match difference.interval.map(|(low, high)| (steps(low), steps(high))) {
            _ if !self.comparison.has_chance => {
                Gap { verdict: amount, interval: String::new(), is_clear: true }
            }
            None => {
                Gap { verdict: amount, interval: "one run gives no interval".to_owned(), is_clear: false }
            }
            Some((low, high)) => {
                let is_clear = low > 0 || high < 0;
                Gap {
                    verdict: if is_clear { amount } else { format!("no clear difference in {noun}") },
                    interval: format!("95% interval {} to {}", signed(low), signed(high)),
                    is_clear,
                }
            }
        }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let shortfall = |cell: usize| self.findings.shortfall(cell).map(|text| format!("; {text}"));
        let line = |pair: &Pair| {
            let gaps = self.gaps(pair).map(|Gap { verdict, interval, .. }| {
                if interval.is_empty() { verdict } else { format!("{verdict} ({interval})") }
            });
            let parts: Vec<String> = self.caveat(pair).map(str::to_owned).into_iter().chain(gaps).collect();
            format!(
                "{}: {}{}",
                self.name(pair.cell),
                parts.join(", "),
                shortfall(pair.cell).unwrap_or_default()
            )
        };
        let baseline = self.comparison.baseline;
        let own = self.findings.shortfall(baseline).map(|text| format!("{}: {text}", self.name(baseline)));
        [self.method()].into_iter().chain(own).chain(self.comparison.pairs.iter().map(line)).collect()
    }
}
