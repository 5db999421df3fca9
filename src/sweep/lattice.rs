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
}

/// Cells that differ only in knobs, placed on the lattice of those knobs' values.
pub struct Lattice {
    /// For each knob, its distinct values in order.
    values: [Vec<i64>; KNOBS],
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
        vec![Self { values, starts }]
    }

    #[inline]
    pub fn span(&self, region: &Region) -> Span {
        let at =
            |indices: &[u32; KNOBS]| std::array::from_fn(|knob| self.values[knob][indices[knob] as usize]);
        Span { lowest: at(&region.low), highest: at(&region.high) }
    }

    #[inline]
    pub fn whole(&self) -> Region {
        Region { low: [0; KNOBS], high: std::array::from_fn(|knob| self.values[knob].len() as u32 - 1) }
    }

    /// Parts a region, of which these are two copies, where a knob's values reach `from`. The first gets the larger
    /// part.
    #[inline]
    pub fn part(&self, [first, second]: &mut [Region; 2], knob: usize, from: i64) {
        let (low, high) = (first.low[knob], first.high[knob]);
        let below =
            self.values[knob][low as usize..].iter().take_while(|&&value| value < from).count() as u32;
        let (lower, higher) = if 2 * below <= high - low + 1 { (second, first) } else { (first, second) };
        (lower.high[knob], higher.low[knob]) = (low + below - 1, low + below);
    }

    /// Puts the numbers of a region's cells in `cells`, as ranges.
    #[inline]
    pub fn cells(&self, region: &Region, cells: &mut Vec<Range<usize>>) {
        cells.clear();
        let place = |indices: &[u32; KNOBS]| {
            self.values
                .iter()
                .zip(indices)
                .fold(0, |place, (values, &index)| place * values.len() + index as usize)
        };
        // Where the whole ranges of the last knobs are in, neighbouring rows are one range.
        let is_partial =
            |&knob: &usize| (region.high[knob] - region.low[knob]) as usize + 1 < self.values[knob].len();
        let inner = (0..KNOBS).rfind(is_partial).unwrap_or(0);
        let (mut first, mut last) = (region.low, region.high);
        last[..inner].copy_from_slice(&first[..inner]);
        loop {
            cells.push(self.starts[place(&first)] as usize..self.starts[place(&last) + 1] as usize);
            let Some(knob) = (0..inner).rfind(|&knob| first[knob] < region.high[knob]) else { return };
            first[knob] += 1;
            first[knob + 1..inner].copy_from_slice(&region.low[knob + 1..inner]);
            last[..inner].copy_from_slice(&first[..inner]);
        }
    }
}
