//! Numbered places that are taken, released and taken again.

use super::copy::CopyFrom;
use std::ops::{Index, IndexMut};

/// A released place keeps its stale item, and with it any allocations, for the next taker to overwrite.
#[derive(Debug, Default)]
pub struct Slab<T> {
    items: Vec<T>,
    /// How many places have been taken at some time since it was cleared.
    used: usize,
    free: Vec<u32>,
}

impl<T: Default> Slab<T> {
    #[inline]
    pub fn clear(&mut self) {
        self.used = 0;
        self.free.clear();
    }

    /// The place that was released last, or else a new one.
    #[inline(always)]
    pub fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            if self.used == self.items.len() {
                self.items.push(T::default());
            }
            self.used += 1;
            self.used as u32 - 1
        })
    }

    #[inline(always)]
    pub fn release(&mut self, place: u32) {
        self.free.push(place);
    }

    /// How many places are or were in use.
    #[inline(always)]
    pub fn used(&self) -> usize {
        self.used
    }

    /// How many are.
    #[inline(always)]
    pub fn in_use(&self) -> usize {
        self.used - self.free.len()
    }

    /// The items in the places that are or were in use.
    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.used]
    }
}

/// How a slab's items are copied: plain ones all at once.
pub trait Item: Default {
    fn copy_all(own: &mut [Self], other: &[Self]);
}

impl<T: Item> CopyFrom for Slab<T> {
    #[inline(always)]
    fn copy_from(&mut self, other: &Self) {
        self.used = other.used;
        self.free.copy_from(&other.free);
        if self.items.len() < other.used {
            self.items.resize_with(other.used, T::default);
        }
        if other.used > 0 {
            T::copy_all(&mut self.items[..other.used], &other.items[..other.used]);
        }
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, place: u32) -> &T {
        &self.items[place as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, place: u32) -> &mut T {
        &mut self.items[place as usize]
    }
}
