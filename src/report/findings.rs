//! What a sweep found: the configurations that stand out, and a few sentences about them.

mod picks;
mod replay;
mod sentences;
mod variants;

pub use picks::{RELIABLE, is_reliable, pareto_front};
pub use replay::Replay;
pub use variants::{Comparison, Gap, variant_of};

use super::words::{count, harmless, labelled};
use crate::decide::paired::Kept;
use crate::scenario::{Grid, Overrides, Scenario, cell_at, describe, position_of};
use crate::sweep::{Results, Summary, Sweep, SweepError, plan};
use crate::units::{Usd, percent};
use std::collections::BTreeSet;

/// Up to this many configurations are all shown, one by one.
pub(crate) const FEW: usize = 12;
/// The most values of one axis whose scenarios are read for their models and seeds.
const MOST_NEIGHBOURS: usize = 1000;

/// Dollars to three places, or to three significant digits if that is more.
pub(crate) fn money(usd: Usd) -> String {
    let digits = usd.0.unsigned_abs().checked_ilog10().map_or(Usd::PLACES, |log| log + 1);
    usd.rounded((Usd::PLACES + 3).saturating_sub(digits).clamp(3, Usd::PLACES))
}

/// A finished sweep, read for what matters. The terminal and `report.html` both tell this.
pub struct Findings<'a> {
    /// The sweep.
    pub sweep: &'a Sweep<'a>,
    /// Its results.
    pub results: &'a Results,
    /// The configurations worth naming, each with a label such as `cheapest`. There is at least one.
    pub picks: Vec<(&'static str, usize)>,
    /// The configuration whose dearest run overshoots furthest or, if none does, has the highest bill.
    pub worst: usize,
    /// The variants run by run, if there are several.
    pub comparison: Option<Comparison>,
    /// The commands that replay its runs.
    pub replay: Replay<'a>,
    /// The first pick's scenario, then those that differ from it along one axis.
    pub(crate) scenarios: Vec<Scenario>,
    /// Whether the first pick has chance in it.
    pub(crate) has_chance: bool,
}

impl<'a> Findings<'a> {
    /// Reads the results of a sweep whose grid was parsed with `overrides`. To compare variants, it plays
    /// one cell of each again, unless it is in `kept`.
    pub fn of(
        sweep: &'a Sweep<'a>,
        overrides: &'a Overrides,
        results: &'a Results,
        kept: &Kept,
    ) -> Result<Self, SweepError> {
        let (grid, picks) = (sweep.grid(), picks::picks(&results.rows));
        let focus = picks[0].1;
        let cells = std::iter::once(focus).chain(neighbours(grid, focus));
        Ok(Self {
            sweep,
            results,
            picks,
            worst: picks::worst(&results.rows),
            comparison: Comparison::of(sweep, kept, results, focus)?,
            replay: Replay::new(grid, overrides),
            scenarios: cells.map(|cell| grid.scenario(cell)).collect::<Result<_, _>>()?,
            has_chance: plan(grid, focus)?.has_chance(),
        })
    }

    /// The first pick: the cheapest reliable configuration, or else the closest to being reliable.
    pub fn focus(&self) -> usize {
        self.picks[0].1
    }

    pub(crate) fn focus_row(&self) -> &'a Summary {
        &self.results.rows[self.focus()]
    }

    pub(crate) fn settings(&self, cell: usize) -> String {
        describe(&self.results.axes, cell)
    }

    /// `64 configurations × 1,000 runs`.
    pub fn size(&self) -> String {
        format!(
            "{} × {}",
            count(self.results.rows.len() as u64, "configuration"),
            count(self.sweep.runs(), "run")
        )
    }

    /// The command that replays a configuration's dearest run.
    pub fn replay_dearest(&self, cell: usize) -> String {
        self.replay.command(cell, self.results.rows[cell].dearest_run)
    }

    /// Whether the same work is done by different models, across configurations or as a fallback.
    pub(crate) fn models_differ(&self) -> bool {
        fn first_models(scenario: &Scenario) -> impl Iterator<Item = &String> {
            scenario.phases.iter().map(|phase| &scenario.models[phase.models[0]].name)
        }
        self.scenarios.iter().any(|other| first_models(other).ne(first_models(&self.scenarios[0])))
            || self.results.rows.iter().any(|row| row.fallback_rate > 0.0)
    }

    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        let mut lines = self.lines();
        let variants = self.comparison.iter().flat_map(|comparison| comparison.lines(self.results));
        lines.extend(variants.map(|(label, text)| (label.to_owned(), text)));
        lines.push(("worst run".to_owned(), self.replay_dearest(self.worst)));
        let table = if (2..=FEW).contains(&self.results.rows.len()) { self.table() } else { String::new() };
        format!("{}: {}\n\n{table}{}", self.results.name, self.size(), labelled("  ", &lines))
    }

    fn table(&self) -> String {
        let finished = if self.on_time().is_empty() { "complete" } else { "on time" };
        let heading = ["", "mean bill", "p95 bill", "mean time", finished, "overshoot"].map(str::to_owned);
        let cells = |(cell, row): (usize, &Summary)| {
            [
                harmless(&self.settings(cell)).replace('\n', " "),
                money(row.spent.mean),
                money(row.spent.p95),
                row.duration.mean.to_string(),
                percent(row.on_time.value()),
                row.intended.map_or("no $ cap".to_owned(), |_| percent(row.overshot.value())),
            ]
        };
        let rows: Vec<_> =
            std::iter::once(heading).chain(self.results.rows.iter().enumerate().map(cells)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let figures = |row: &[String; 6]| {
            (1..6).map(|column| format!("{:>1$}", row[column], width(column))).collect::<Vec<_>>().join("  ")
        };
        labelled("  ", &rows.iter().map(|row| (&row[0], figures(row))).collect::<Vec<_>>()) + "\n"
    }
}

/// The cells that differ from this one along one axis, in more than caps.
fn neighbours(grid: &Grid, cell: usize) -> BTreeSet<usize> {
    let (axes, mut families) = (grid.axes(), BTreeSet::new());
    for (index, axis) in axes.iter().enumerate() {
        let mut position = position_of(axes, cell);
        for value in 0..axis.values.len().min(MOST_NEIGHBOURS) {
            position[index] = value;
            families.insert(grid.family(cell_at(axes, &position)));
        }
    }
    families.remove(&grid.family(cell));
    families
}
