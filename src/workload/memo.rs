//! A bounded memory of blocks that can always be made again.

use super::identity::Lineage;

const EMPTY: u64 = u64::MAX;

/// Which block: its number in a series, such as that of the first attempts of a group of workers.
#[derive(Clone, Copy)]
pub struct BlockId {
    pub lineage: Lineage,
    pub series: u32,
    pub number: u32,
}

impl BlockId {
    /// A place at which neighbours in a series never evict each other.
    #[inline(always)]
    pub fn usual_place(self) -> usize {
        // Fibonacci hashing spreads the series over the places.
        let series = (self.lineage.0 ^ u64::from(self.series)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.number as usize + (series >> 40) as usize
    }
}

/// A block evicts whatever is at its place.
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
        self.tags.clear();
        self.make_room(blocks.max(1));
    }

    #[inline(always)]
    pub fn make_room(&mut self, blocks: usize) {
        if blocks > self.tags.len() {
            self.grow(blocks.next_power_of_two());
        }
    }

    #[inline(never)]
    fn grow(&mut self, places: usize) {
        self.tags.resize(places, EMPTY);
        if self.blocks.len() < places {
            self.blocks.resize_with(places, T::default);
        }
    }

    /// A block, made if need be.
    #[inline(always)]
    pub fn get(&mut self, id: BlockId, make: impl FnOnce(&mut T)) -> &T {
        self.get_at(id.usual_place(), id, make)
    }

    /// The block that was last asked for at a place.
    #[inline(always)]
    pub fn at(&self, place: usize) -> &T {
        &self.blocks[place & (self.tags.len() - 1)]
    }

    #[inline(always)]
    pub fn get_at(&mut self, place: usize, id: BlockId, make: impl FnOnce(&mut T)) -> &T {
        let place = place & (self.tags.len() - 1);
        let tag = id.lineage.0 ^ (u64::from(id.series) << 32 | u64::from(id.number));
        let block = &mut self.blocks[place];
        if self.tags[place] != tag {
            std::hint::cold_path();
            self.tags[place] = tag;
            make(block);
        }
        block
    }
}
