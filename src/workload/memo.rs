//! A bounded memory of blocks that can always be made again.

const EMPTY: u64 = u64::MAX;

/// Each block has one place, and evicts whatever is there.
pub struct Memo<T> {
    tags: Vec<u64>,
    blocks: Vec<T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { tags: Vec::new(), blocks: Vec::new() }
    }
}

impl<T: Default> Memo<T> {
    /// Forgets everything, and makes room for at least this many blocks.
    pub fn reset(&mut self, blocks: usize) {
        let places = blocks.next_power_of_two();
        self.tags.clear();
        self.tags.resize(places, EMPTY);
        if self.blocks.len() < places {
            self.blocks.resize_with(places, T::default);
        }
    }

    /// Block `number` of `series`, made if need be. Neighbours in a series never evict each other.
    #[inline(always)]
    pub fn get(&mut self, number: u32, series: u32, make: impl FnOnce(&mut T)) -> &T {
        // Fibonacci hashing spreads the series over the places.
        let offset = (u64::from(series).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        let place = (number as usize + offset) & (self.tags.len() - 1);
        let (tag, block) = (u64::from(series) << 32 | u64::from(number), &mut self.blocks[place]);
        if self.tags[place] != tag {
            std::hint::cold_path();
            self.tags[place] = tag;
            make(block);
        }
        block
    }
}
