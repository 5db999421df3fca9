//! Runs of one cell, with what it takes to put an interval on any column.
//!
//! The runs are played in blocks. How a column varies between blocks says how far to trust its mean, so a
//! plain sweep need not sum squares.

use super::Scatter;
use super::requirement::Quantity;
use crate::sweep::batch::Batch;
use crate::sweep::{Column, Figure, Summary, Sweep, SweepError, Tally};
use std::ops::Range;

const BLOCKS: u64 = 32;

pub struct Trial {
    pub cell: usize,
    pub summary: Summary,
    /// Whether every run is the same.
    pub is_exact: bool,
    tally: Tally,
    /// For some columns by name, each block's number of runs and value.
    blocks: Vec<(String, Vec<(u64, f64)>)>,
}

impl Trial {
    /// Plays at least one run of one batch of cells, keeping these columns block by block.
    pub(super) fn play(
        sweep: &Sweep,
        cells: &[usize],
        runs: Range<u64>,
        columns: &[&Column],
        is_exact: impl Fn(usize) -> bool,
    ) -> Result<Vec<Self>, SweepError> {
        let (batch, count) = (Batch::new(sweep.grid(), cells)?, runs.end - runs.start);
        let parts = if columns.is_empty() { 1 } else { BLOCKS.min(count) };
        let empty: Vec<_> = columns.iter().map(|column| (column.name.clone(), Vec::new())).collect();
        let (mut wholes, mut blocks) = (batch.tallies(0), vec![empty; cells.len()]);
        let play = |runs: Range<u64>| {
            let mut tallies = batch.tallies(runs.end - runs.start);
            batch.play(sweep, runs, 0, &mut tallies, None).map(|_| tallies)
        };
        let only_run = cells.iter().all(|&cell| is_exact(cell)).then(|| play(0..1)).transpose()?;
        for part in 0..parts {
            let [from, to] = [part, part + 1].map(|part| runs.start + count * part / parts);
            let tallies = match &only_run {
                Some(tallies) => tallies.iter().map(|tally| tally.repeated(to - from)).collect(),
                None => play(from..to)?,
            };
            for ((tally, whole), blocks) in tallies.into_iter().zip(&mut wholes).zip(&mut blocks) {
                whole.append(&tally);
                if !columns.is_empty() {
                    let summary = tally.summarise();
                    for (column, (_, values)) in columns.iter().zip(blocks) {
                        values.push((to - from, column.of(&summary).as_f64()));
                    }
                }
            }
        }
        let summed = sweep.map(wholes, |tally| (tally.clone().summarise(), tally));
        let trial = |((&cell, (summary, tally)), blocks)| Self {
            cell,
            summary,
            is_exact: is_exact(cell),
            tally,
            blocks,
        };
        Ok(cells.iter().zip(summed).zip(blocks).map(trial).collect())
    }

    /// Adds later runs of the same cell.
    pub fn append(&mut self, later: Self) {
        self.tally.append(&later.tally);
        self.summary = self.tally.clone().summarise();
        self.blocks.iter_mut().zip(later.blocks).for_each(|((_, blocks), (_, more))| blocks.extend(more));
    }

    /// The blocks of a column that was asked for.
    pub fn blocks(&self, column: &Column) -> impl Iterator<Item = (u64, f64)> {
        let found = self.blocks.iter().find(|(name, _)| *name == column.name);
        found.into_iter().flat_map(|(_, values)| values.iter().copied())
    }

    pub(super) fn scatter(&self, column: &Column) -> Scatter {
        Scatter::of(self.blocks(column))
    }

    /// A quantity in each run.
    pub(super) fn values(&self, quantity: Quantity) -> impl Iterator<Item = Figure> {
        self.tally.samples().iter().map(move |sample| match quantity {
            Quantity::Spent => Figure::Usd(sample.spent),
            Quantity::Duration => Figure::Time(sample.duration),
            Quantity::Overshoot => Figure::Usd(self.tally.caps.overshoot(sample.spent)),
        })
    }
}
