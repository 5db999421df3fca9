//! A quick proof that a model's buckets never run short, which takes requests in any order.
//!
//! Time is cut into windows in which a bucket refills by at least half. If no window takes more than half of a
//! bucket, then it is at least half full when each begins, and so always has what is asked of it.

use crate::units::Nanos;

/// How many windows are kept, from the present one on.
const WINDOWS: i64 = 16;

/// The windows of one model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// A window lasts two to this power of nanoseconds.
    bits: u32,
    /// Half of each bucket.
    most: [i64; 4],
}

impl Scale {
    /// For buckets of these sizes, which fill in the time of a `burst`.
    pub fn new(burst: Nanos, sizes: [i64; 4]) -> Self {
        Self {
            bits: (burst.0 as u64).div_ceil(2).next_power_of_two().ilog2(),
            most: sizes.map(|size| size / 2),
        }
    }

    /// Whether a later time is in one of the windows that are kept now.
    #[inline(always)]
    pub fn reaches(&self, now: Nanos, later: Nanos) -> bool {
        (later.0 >> self.bits) - (now.0 >> self.bits) < WINDOWS
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Window {
    number: i64,
    taken: [i64; 4],
}

/// What each window takes of each bucket.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge([Window; WINDOWS as usize]);

impl Gauge {
    /// Counts what is taken at a time within reach. Returns whether the proof still holds.
    #[inline(always)]
    pub fn take(&mut self, scale: &Scale, at: Nanos, amounts: [i64; 4]) -> bool {
        let number = at.0 >> scale.bits;
        let window = &mut self.0[number as usize % WINDOWS as usize];
        // No branch: a turn that is played ahead opens a new window too often to be predicted.
        let kept = -i64::from(window.number == number);
        *window = Window {
            number,
            taken: std::array::from_fn(|quota| (window.taken[quota] & kept) + amounts[quota]),
        };
        (0..4).fold(0, |signs, quota| signs | (scale.most[quota] - window.taken[quota])) >= 0
    }
}
