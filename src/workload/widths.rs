//! How many workers each of a block of results starts.

use crate::random::{BLOCK, Distribution, Luck, Quantity};
use std::ops::Range;

/// Entry j is how many the block's first j results start.
pub struct Widths([u64; BLOCK + 1]);

impl Default for Widths {
    fn default() -> Self {
        Self([0; BLOCK + 1])
    }
}

impl Widths {
    pub fn draw(&mut self, width: &Distribution, luck: Luck, first_result: u32) {
        let (mut draws, mut words) = ([0.0; BLOCK], [0; BLOCK]);
        width.for_workers(luck.key(Quantity::Width, 0, first_result), &mut draws);
        if width.has_fractional_counts() {
            luck.key(Quantity::WidthFraction, 0, first_result).fill(&mut words);
        }
        for lane in 0..BLOCK {
            self.0[lane + 1] = self.0[lane] + width.count(draws[lane], words[lane]).min(u32::MAX.into());
        }
    }

    /// Of as many of these results as the block has.
    pub fn sum(&self, results: Range<u32>) -> u64 {
        self.0[(results.end as usize).min(BLOCK)] - self.0[results.start as usize]
    }
}
