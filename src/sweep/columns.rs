//! The columns of `summary.csv`, by name.

use super::figure::Figure;
use super::metrics::{self, BudgetSummary, Summary, TrafficSummary};
use crate::scenario::Scenario;
use crate::stats::Spread;
use crate::units::Usd;

/// A column of `summary.csv`, after those of the axes.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its heading.
    pub name: String,
    read: fn(&Summary, usize) -> Figure,
    /// Which of the parts, phases or budgets that `read` can read.
    index: usize,
}

const SPREAD: &[&str] = &["mean", "p05", "p50", "p95", "p99", "max"];

fn part<T: Copy>(spread: &Spread<T>, index: usize) -> T {
    [spread.mean, spread.p05, spread.p50, spread.p95, spread.p99, spread.max][index]
}

fn traffic(row: &Summary) -> TrafficSummary {
    row.traffic.clone().unwrap_or_default()
}

fn budget(row: &Summary, index: usize) -> BudgetSummary {
    row.budgets.get(index).copied().unwrap_or_default()
}

/// Those that come from each job's bill and time, before the metrics.
const OF_SAMPLES: &[metrics::Columns] = &[
    ("runs", &[""], |row, _| Figure::Count(row.runs)),
    ("spent_usd_{}", SPREAD, |row, index| Figure::Usd(part(&row.spent, index))),
    ("duration_s_{}", SPREAD, |row, index| Figure::Time(part(&row.duration, index))),
    ("overshoot_usd_{}", &["mean", "p95", "max"], |row, index| {
        Figure::Usd(part(&row.overshoot, [0, 3, 5][index]))
    }),
];

const OF_TRAFFIC: &[metrics::Columns] = &[
    ("jobs_mean", &[""], |row, _| Figure::Mean(traffic(row).jobs_mean)),
    ("total_usd_{}", SPREAD, |row, index| Figure::Usd(part(&traffic(row).total, index))),
    ("worst_tenant_complete_rate", &[""], |row, _| Figure::Share(traffic(row).worst_tenant_complete_rate)),
];

impl Column {
    /// Every column of a scenario with these phases, and no traffic or budget, in order.
    pub fn all(phases: &[String]) -> Vec<Self> {
        let spent = |row: &Summary, phase: usize| {
            Figure::Usd(row.phase_spent_mean.get(phase).copied().unwrap_or(Usd::ZERO))
        };
        let of_phases = (0..).zip(phases).map(|(index, phase)| Self {
            name: format!("{phase}.spent_usd_mean"),
            read: spent,
            index,
        });
        Self::listed(OF_SAMPLES).chain(Self::listed(metrics::COLUMNS)).chain(of_phases).collect()
    }

    /// Every column of a scenario, in order.
    pub fn of_scenario(scenario: &Scenario) -> Vec<Self> {
        let mut columns =
            Self::all(&scenario.phases.iter().map(|phase| phase.name.clone()).collect::<Vec<_>>());
        columns.extend(Self::listed(if scenario.traffic.is_some() { OF_TRAFFIC } else { &[] }));
        for (index, name) in scenario.budgets.iter().map(|budget| &budget.name).enumerate() {
            let column = |what, read| Self { name: format!("{name}.{what}"), read, index };
            columns.extend([
                column("refusals_mean", |row, index| Figure::Mean(budget(row, index).refusals_mean)),
                column("overshoot_prob", |row, index| Figure::Share(budget(row, index).overshot.value())),
                column("overshoot_usd_max", |row, index| Figure::Usd(budget(row, index).overshoot_max)),
            ]);
        }
        columns
    }

    /// The most tokens above `max_tokens` in any run. It can be required, but `summary.csv` lacks it.
    pub(crate) fn tokens_over_max() -> Self {
        let read = |row: &Summary, _| Figure::Count(row.tokens_over_max.0 as u64);
        Self { name: "tokens_over_max".to_owned(), read, index: 0 }
    }

    fn listed(list: &[metrics::Columns]) -> impl Iterator<Item = Self> {
        list.iter().flat_map(|&(pattern, parts, read)| {
            parts.iter().enumerate().map(move |(index, part)| Self {
                name: pattern.replace("{}", part),
                read,
                index,
            })
        })
    }

    /// Zero, in its unit.
    pub(crate) fn zero(&self) -> Figure {
        self.of(&Summary::default()).with_value(0.0)
    }

    /// Its value in one row.
    pub fn of(&self, row: &Summary) -> Figure {
        (self.read)(row, self.index)
    }
}
