//! The columns of the summary that are charted as shares.

use super::slice::Slice;
use crate::report::words::{counted, covers_in_part};
use crate::sweep::{Proportion, Summary};
use crate::units::percent;
use std::ops::Range;

/// A column of the summary that lies between 0 and 1.
#[derive(Clone, Copy)]
pub struct Share {
    pub name: &'static str,
    /// Its column in `summary.csv`.
    pub column: &'static str,
    pub title: &'static str,
    /// What it is a share of, in a few words.
    meaning: &'static str,
    /// Whether 100% is the good end.
    pub is_wanted: bool,
    /// What stands in place of a number where it has no meaning.
    pub unmeasured: &'static str,
    /// What to say in place of the chart, where every configuration is at the good end.
    all_well: Option<&'static str>,
    /// The same for the bad end.
    all_lost: Option<&'static str>,
    /// What to say where it has no meaning in any configuration.
    no_meaning: &'static str,
    read: fn(&Summary) -> Option<Reading>,
    /// Whether a configuration calls for this chart. `None` if every sweep has it.
    called_for: Option<fn(&Summary) -> bool>,
    /// A note for the chart, if a configuration's share would mislead without one.
    caveat: fn(&Summary) -> Option<&'static str>,
}

/// A share's value in one configuration.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub value: f64,
    /// The 95% interval, where the share is a probability over several runs.
    pub interval: Option<(f64, f64)>,
}

impl Reading {
    fn of(proportion: Proportion) -> Option<Self> {
        (proportion.runs > 0).then(|| Self {
            value: proportion.value(),
            interval: (proportion.runs > 1).then(|| proportion.interval()),
        })
    }
}

/// One mark of a chart: a configuration, or the worst of several that are too close to tell apart.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub row: usize,
    /// `None` where the share has no meaning: overshoot without a cap, for one.
    pub reading: Option<Reading>,
    /// How far the share is from its good end.
    pub trouble: Option<f64>,
}

/// What most shares have in common.
const USUAL: Share = Share {
    name: "",
    column: "",
    title: "",
    meaning: "",
    is_wanted: false,
    unmeasured: "",
    all_well: None,
    all_lost: None,
    no_meaning: "",
    read: |_| None,
    called_for: None,
    caveat: |_| None,
};

impl Share {
    /// In the order of the report.
    pub const ALL: &[Self] = &[
        Self {
            name: "deadlock",
            column: "deadlock_prob",
            title: "Probability of deadlock",
            meaning: "Runs in which parents block their children",
            all_well: Some("No run deadlocks."),
            read: |summary| Reading::of(summary.deadlock),
            called_for: Some(|summary| summary.depth_max > 0 || summary.deadlock.hits > 0),
            ..USUAL
        },
        Self {
            name: "on_time",
            column: "on_time_prob",
            title: "Probability of finishing on time",
            meaning: "Runs that are complete by the deadline",
            is_wanted: true,
            unmeasured: "no deadline",
            read: |summary| summary.deadline.and(Reading::of(summary.on_time)),
            called_for: Some(|summary| summary.deadline.is_some()),
            ..USUAL
        },
        Self {
            name: "completion",
            column: "complete_prob",
            title: "Probability of a complete result",
            meaning: "Runs in which every worker finishes",
            is_wanted: true,
            all_well: Some("Every worker finishes in every run."),
            all_lost: Some("No run is complete."),
            read: |summary| Reading::of(summary.complete),
            caveat: |summary| {
                (summary.on_time.hits < summary.complete.hits).then_some(
                    "A job that misses the deadline still counts as complete: see the on_time chart.",
                )
            },
            ..USUAL
        },
        Self {
            name: "coverage",
            column: "coverage_mean",
            title: "Coverage",
            meaning: "Share of the job that reaches the end",
            is_wanted: true,
            read: |summary| Some(Reading { value: summary.coverage_mean, interval: None }),
            called_for: Some(covers_in_part),
            ..USUAL
        },
        Self {
            name: "overshoot",
            column: "overshoot_prob",
            title: "Probability of overshoot",
            meaning: "Runs that spend more than intended",
            unmeasured: "no cap",
            all_well: Some("No run spends more than intended."),
            no_meaning: "No dollar cap or intended_usd is set, so there is nothing to overshoot.",
            read: |summary| summary.intended.and(Reading::of(summary.overshot)),
            ..USUAL
        },
        Self {
            name: "refusals",
            column: "refusal_rate",
            title: "Refusal rate",
            meaning: "Planned workers that never start",
            all_well: Some("No worker is refused a start."),
            read: |summary| Some(Reading { value: summary.refusal_rate, interval: None }),
            ..USUAL
        },
    ];

    /// What it is a share of, in the chart of this slice.
    pub fn meaning(self, slice: &Slice) -> String {
        self.meaning.replacen("Runs", if slice.counted() == "job" { "Jobs" } else { "Runs" }, 1)
    }

    /// Whether a sweep with these rows has the chart.
    pub fn is_drawn(self, rows: &[Summary]) -> bool {
        self.called_for.is_none_or(|is_called_for| rows.iter().any(is_called_for))
    }

    /// The sentence that says all that the chart would, if there is one.
    pub fn in_a_sentence(self, rows: &[Summary]) -> Option<String> {
        let mut values = rows.iter().filter_map(self.read).map(|reading| reading.value);
        let Some(first) = values.next() else { return Some(self.no_meaning.to_owned()) };
        let is_uniform = (first == 0.0 || first == 1.0) && values.all(|value| value == first);
        let sentence = if (first == 1.0) == self.is_wanted { self.all_well } else { self.all_lost };
        sentence.filter(|_| is_uniform).map(|text| text.replace("run", counted(&rows[0])))
    }

    fn trouble(self, value: f64) -> f64 {
        if self.is_wanted { 1.0 - value } else { value }
    }

    /// The configuration among these steps where the share is at its worst.
    pub fn worst(self, slice: &Slice, xs: &Range<usize>, ys: &Range<usize>) -> Cell {
        let cell = |row: usize| {
            let reading = (self.read)(slice.summary(row)).filter(|reading| reading.value.is_finite());
            Cell { row, reading, trouble: reading.map(|reading| self.trouble(reading.value)) }
        };
        let cells = ys.clone().flat_map(|y| xs.clone().map(move |x| cell(slice.row(x, y))));
        cells
            .reduce(|worst, cell| if cell.trouble > worst.trouble { cell } else { worst })
            .expect("a bin has a step")
    }

    /// What a reader must know about `cells`, which cover the whole slice.
    pub fn notes<'a>(self, slice: &Slice, cells: impl Iterator<Item = &'a Cell> + Clone) -> Vec<String> {
        let mut notes = Vec::from_iter(slice.summaries().find_map(self.caveat).map(str::to_owned));
        if cells.clone().all(|cell| cell.reading.is_none()) {
            notes.push(self.no_meaning.to_owned());
        }
        if cells.clone().all(|cell| cell.trouble == Some(0.0)) {
            let value = |summary: &Summary| (self.read)(summary).map(|reading| reading.value);
            let trouble = |summary: &Summary| value(summary).map_or(0.0, |value| self.trouble(value));
            let (worst, held) = slice.highest_of_sweep(trouble);
            notes.extend(value(worst).filter(|_| trouble(worst) > 0.0).map(|value| {
                format!(
                    "All is well only at the values held here. With {held}, it reaches {}.",
                    percent(value)
                )
            }));
        }
        if cells.count() < slice.x.steps.len() * slice.y.steps.len() {
            notes.push(
                "There are more configurations than fit: each mark shows the worst of those it covers."
                    .to_owned(),
            );
        }
        notes
    }
}
