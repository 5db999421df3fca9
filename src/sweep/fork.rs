//! Playing one run for many caps: simulate once, and clone wherever the caps would disagree.

use crate::engine::{Context, Pause, Run, RunResult, Span, TooLarge};
use std::ops::Range;

const CAPS: usize = 5;

/// A value for each binding cap.
pub type Point = [i64; CAPS];

/// For each cap, a range of its sorted values: the ends are both included.
#[derive(Clone, Copy)]
struct Region {
    low: [u32; CAPS],
    high: [u32; CAPS],
}

/// Cells that differ only in caps, placed on the lattice of those caps' values.
pub struct Lattice {
    /// For each cap, its distinct values in order.
    values: [Vec<i64>; CAPS],
    /// Where each point's cells begin, and then where the last one's end. A point may have none, or
    /// several that differ in what binds nothing.
    starts: Vec<u32>,
}

impl Lattice {
    /// Covers sorted points, numbered from `first`, with lattices that are at least half full.
    pub fn cover(points: &[Point], first: usize) -> Vec<Self> {
        let values: [Vec<i64>; CAPS] = std::array::from_fn(|cap| {
            let mut values: Vec<i64> = points.iter().map(|point| point[cap]).collect();
            values.sort_unstable();
            values.dedup();
            values
        });
        let size = values.iter().fold(1_usize, |size, values| size.saturating_mul(values.len()));
        if size > 2 * points.len() {
            let cap =
                values.iter().position(|values| values.len() > 1).expect("a lattice of one point is full");
            let half = points.partition_point(|point| point[cap] < values[cap][values[cap].len() / 2]);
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
    fn span(&self, region: &Region) -> Span {
        let at = |indices: &[u32; CAPS]| std::array::from_fn(|cap| self.values[cap][indices[cap] as usize]);
        Span { tightest: at(&region.low), loosest: at(&region.high) }
    }

    /// Calls `each` with the numbers of a region's cells, a range at a time.
    #[inline]
    fn cells(&self, region: &Region, mut each: impl FnMut(Range<usize>)) {
        let along = |cap: usize, outer: usize| {
            let base = outer * self.values[cap].len();
            base + region.low[cap] as usize..base + region.high[cap] as usize + 1
        };
        for first in along(0, 0) {
            for second in along(1, first) {
                for third in along(2, second) {
                    let rows = along(3, third);
                    // Where the last cap's whole range is in, neighbouring rows are one range.
                    if region.low[4] == 0 && region.high[4] as usize + 1 == self.values[4].len() {
                        let row = self.values[4].len();
                        each(self.starts[rows.start * row] as usize..self.starts[rows.end * row] as usize);
                        continue;
                    }
                    for points in rows.map(|row| along(4, row)) {
                        each(self.starts[points.start] as usize..self.starts[points.end] as usize);
                    }
                }
            }
        }
    }
}

/// The copies of a run that are in progress, kept so that the next run allocates nothing.
#[derive(Default)]
pub struct Forks {
    runs: Vec<Run>,
    regions: Vec<Region>,
    result: RunResult,
}

impl Forks {
    /// Plays one run for all of a lattice's cells, and shows `each` every result with a range of the
    /// cells that it holds for. An error comes with the number of a cell.
    #[inline]
    pub fn play(
        &mut self,
        lattice: &Lattice,
        context: &mut Context,
        mut each: impl FnMut(&RunResult, Range<usize>),
    ) -> Result<(), (usize, TooLarge)> {
        let whole =
            Region { low: [0; CAPS], high: std::array::from_fn(|cap| lattice.values[cap].len() as u32 - 1) };
        self.regions.clear();
        self.regions.push(whole);
        if self.runs.is_empty() {
            self.runs.push(Run::default());
        }
        self.runs[0].begin(context.plan, lattice.span(&whole));
        while let Some(region) = self.regions.pop() {
            match self.runs[self.regions.len()].advance(context, &mut self.result) {
                Ok(()) => lattice.cells(&region, |cells| each(&self.result, cells)),
                Err(Pause::Fork { cap, least_clearing }) => {
                    self.fork(lattice, region, cap as usize, least_clearing)
                }
                Err(Pause::TooLarge(limit)) => {
                    let mut culprit = None;
                    lattice.cells(&region, |mut cells| culprit = culprit.or(cells.next()));
                    culprit.map_or(Ok(()), |cell| Err((cell, limit)))?;
                }
            }
        }
        Ok(())
    }

    /// Parts a region where a cap's values reach `least_clearing`.
    fn fork(&mut self, lattice: &Lattice, region: Region, cap: usize, least_clearing: i64) {
        let (low, high) = (region.low[cap], region.high[cap]);
        let blocked =
            lattice.values[cap][low as usize..].iter().take_while(|&&value| value < least_clearing).count()
                as u32;
        let (mut tighter, mut looser) = (region, region);
        (tighter.high[cap], looser.low[cap]) = (low + blocked - 1, low + blocked);
        // Finishing the smaller part first keeps the copies few.
        let parts = if 2 * blocked <= high - low + 1 { [looser, tighter] } else { [tighter, looser] };
        let depth = self.regions.len();
        if self.runs.len() == depth + 1 {
            self.runs.push(Run::default());
        }
        let [original, copy, ..] = &mut self.runs[depth..] else { unreachable!("there is room for a copy") };
        copy.copy_from(original);
        original.narrow(lattice.span(&parts[0]));
        copy.narrow(lattice.span(&parts[1]));
        self.regions.extend(parts);
    }
}
