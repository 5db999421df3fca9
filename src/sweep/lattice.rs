//! The cells that can share a run, by their values of its knobs.

use crate::engine::{KNOBS, Span};
use std::ops::Range;

/// A value for each knob.
pub type Point = [i64; KNOBS];

/// For each knob, a range of its sorted values: the ends are both included.
#[derive(Clone, Copy)]
pub struct Region {
    low: [u32; KNOBS],
    high: [u32; KNOBS],
    /// The values at those ends.
    pub span: Span,
    /// The places of its first and last points, and how many points it has. All follow from the ranges.
    first: usize,
    last: usize,
    points: usize,
}

/// Cells that differ only in knobs, placed on the lattice of those knobs' values.
pub struct Lattice {
    /// For each knob, its distinct values in order.
    values: [Vec<i64>; KNOBS],
    /// How many places apart two points are that differ by one step of it.
    strides: [usize; KNOBS],
    pub whole: Region,
    /// Where each point's cells begin, and then where the last one's end. A point may have none, or
    /// several that differ in what binds nothing.
    starts: Vec<u32>,
}

impl Lattice {
    /// Covers sorted points, numbered from `first`, with lattices that are at least half full.
    pub fn cover(points: &[Point], first: usize) -> Vec<Self> {
        let values: [Vec<i64>; KNOBS] = std::array::from_fn(|knob| {
            let mut values: Vec<i64> = points.iter().map(|point| point[knob]).collect();
            values.sort_unstable();
            values.dedup();
            values
        });
        let size = values.iter().fold(1_usize, |size, values| size.saturating_mul(values.len()));
        if size > 2 * points.len() {
            let knob =
                values.iter().position(|values| values.len() > 1).expect("a lattice of one point is full");
            let half = points.partition_point(|point| point[knob] < values[knob][values[knob].len() / 2]);
            let mut lattices = Self::cover(&points[..half], first);
            lattices.extend(Self::cover(&points[half..], first + half));
            return lattices;
        }
        let place = |point: &Point| {
            let index = |place, (values, value): (&Vec<i64>, &i64)| {
                place * values.len() + values.partition_point(|v| v < value)
            };
            values.iter().zip(point).fold(0, index)
        };
        let places: Vec<usize> = points.iter().map(place).collect();
        let starts =
            (0..=size).map(|start| (first + places.partition_point(|&place| place < start)) as u32).collect();
        let strides = std::array::from_fn(|knob| values[knob + 1..].iter().map(Vec::len).product());
        let high = values.each_ref().map(|values| values.len() as u32 - 1);
        let span = Span {
            lowest: values.each_ref().map(|all| all[0]),
            highest: values.each_ref().map(|all| all[all.len() - 1]),
        };
        let whole = Region { low: [0; KNOBS], high, span, first: 0, last: size - 1, points: size };
        vec![Self { values, strides, whole, starts }]
    }

    /// Parts a region, of which these are two copies, where a knob's values reach `from`. The first gets the larger
    /// part.
    #[inline]
    pub fn part(&self, [first, second]: &mut [Region; 2], knob: usize, from: i64) {
        let (values, stride) =
            (&self.values[knob][first.low[knob] as usize..=first.high[knob] as usize], self.strides[knob]);
        let below = values.iter().take_while(|&&value| value < from).count();
        let (above, points_a_value) =
            (values.len() - below, (first.points as u32 / values.len() as u32) as usize);
        let (lower, higher) = if below <= above { (second, first) } else { (first, second) };
        (lower.high[knob], lower.span.highest[knob]) = (lower.high[knob] - above as u32, values[below - 1]);
        (lower.last, lower.points) = (lower.last - above * stride, below * points_a_value);
        (higher.low[knob], higher.span.lowest[knob]) = (higher.low[knob] + below as u32, values[below]);
        (higher.first, higher.points) = (higher.first + below * stride, above * points_a_value);
    }

    /// Puts the numbers of a region's cells in `cells`, as ranges.
    #[inline(always)]
    pub fn cells(&self, region: &Region, cells: &mut Vec<Range<usize>>) {
        cells.clear();
        self.add_cells(region, 0, (region.first, region.last, region.points), cells);
    }

    /// Adds the part of a region in which the knobs before this one have a single value each.
    #[inline]
    fn add_cells(
        &self,
        region: &Region,
        knob: usize,
        (first, last, points): (usize, usize, usize),
        cells: &mut Vec<Range<usize>>,
    ) {
        if last - first + 1 == points {
            return cells.push(self.starts[first] as usize..self.starts[last + 1] as usize);
        }
        let (steps, stride) = ((region.high[knob] - region.low[knob]) as usize, self.strides[knob]);
        for step in 0..=steps {
            self.add_cells(
                region,
                knob + 1,
                (first + step * stride, last - (steps - step) * stride, points / (steps + 1)),
                cells,
            );
        }
    }
}
