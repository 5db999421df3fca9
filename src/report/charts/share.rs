//! The three shares that are charted: overshoot, refusals and completion.

use super::slice::Slice;
use crate::sweep::{Proportion, Summary};
use std::ops::Range;

/// A column of the summary that lies between 0 and 1.
#[derive(Clone, Copy)]
pub struct Share {
    pub name: &'static str,
    pub title: &'static str,
    /// What it is a share of, in a few words.
    pub meaning: &'static str,
    /// Whether 100% is the good end.
    pub is_wanted: bool,
    read: fn(&Summary) -> Option<Reading>,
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
    /// `None` where the share has no meaning: overshoot without a cap.
    pub reading: Option<Reading>,
    /// How far the share is from its good end.
    pub trouble: Option<f64>,
}

impl Share {
    pub const ALL: [Self; 3] = [
        Self {
            name: "overshoot",
            title: "Probability of overshoot",
            meaning: "Runs that spend more than intended",
            is_wanted: false,
            read: |summary| summary.intended.and(Reading::of(summary.overshot)),
        },
        Self {
            name: "refusals",
            title: "Refusal rate",
            meaning: "Planned workers that never start",
            is_wanted: false,
            read: |summary| Some(Reading { value: summary.refusal_rate, interval: None }),
        },
        Self {
            name: "completion",
            title: "Probability of a complete result",
            meaning: "Runs in which every worker finishes",
            is_wanted: true,
            read: |summary| Reading::of(summary.complete),
        },
    ];

    /// The configuration among these steps where the share is at its worst.
    pub fn worst(self, slice: &Slice, xs: &Range<usize>, ys: &Range<usize>) -> Cell {
        let cell = |row: usize| {
            let reading = (self.read)(slice.summary(row)).filter(|reading| reading.value.is_finite());
            let trouble =
                reading.map(|Reading { value, .. }| if self.is_wanted { 1.0 - value } else { value });
            Cell { row, reading, trouble }
        };
        let cells = ys.clone().flat_map(|y| xs.clone().map(move |x| cell(slice.row(x, y))));
        cells
            .reduce(|worst, cell| if cell.trouble > worst.trouble { cell } else { worst })
            .expect("a bin has a step")
    }

    /// What a reader must know about `cells`, which cover the whole slice.
    pub fn notes<'a>(self, slice: &Slice, cells: impl Iterator<Item = &'a Cell> + Clone) -> Vec<String> {
        let mut notes = Vec::new();
        if cells.clone().all(|cell| cell.reading.is_none()) {
            notes.push("No dollar cap or intended_usd is set, so there is nothing to overshoot.".to_owned());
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
