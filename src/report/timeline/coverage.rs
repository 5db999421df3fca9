//! How much of each pixel column some spans cover.

use crate::report::trace::clock::{Clock, STEPS};
use crate::units::Nanos;
use std::ops::Range;

/// Spans added up by column. It keeps differences, so a long span costs no more than a short one.
#[derive(Clone, Default)]
pub struct Coverage(Vec<i64>);

impl Coverage {
    /// Even a span of no length covers a little.
    #[inline]
    pub fn add(&mut self, clock: Clock, from: Nanos, to: Nanos) {
        self.0.resize(clock.columns + 2, 0);
        let from = clock.step(from);
        for (step, sign) in [(from, 1), (clock.step(to).max(from + 1), -1)] {
            let (column, part) = ((step / STEPS) as usize, step % STEPS);
            self.0[column] += sign * (STEPS - part);
            self.0[column + 1] += sign * part;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How much of each column is covered. It may end before the last column.
    pub fn columns(&self) -> impl Iterator<Item = i64> {
        self.0.iter().scan(0, |sum, difference| {
            *sum += difference;
            Some(*sum)
        })
    }
}

/// Each stretch of equal cells that are not empty.
pub fn stretches<T: Copy + PartialEq>(cells: &[Option<T>]) -> impl Iterator<Item = (Range<i32>, T)> {
    let mut end = 0;
    cells.chunk_by(|a, b| a == b).filter_map(move |same| {
        let start = end;
        end += same.len() as i32;
        Some((start..end, same[0]?))
    })
}
