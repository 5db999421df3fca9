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
}

/// What a gauge makes of a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gauged {
    /// It is counted, and the proof holds.
    Idle,
    /// It is counted, and the proof fails.
    Busy,
    /// It ends after the last window, and is not counted.
    OutOfReach,
}

/// What is left of half of each bucket, in a ring of windows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    left: [[i64; 4]; WINDOWS as usize],
    /// The number of the first window that is not yet in the ring.
    end: i64,
}

impl Gauge {
    /// Counts what a request takes of each bucket when it is sent, and of one when it ends. Neither is before now.
    #[inline(always)]
    pub fn take(
        &mut self,
        scale: &Scale,
        now: Nanos,
        start: (Nanos, [i64; 4]),
        end: (Nanos, (usize, i64)),
    ) -> Gauged {
        if end.0.0 >> scale.bits >= self.end && !self.turn(scale, now, end.0) {
            return Gauged::OutOfReach;
        }
        let window = |at: Nanos| (at.0 >> scale.bits) as usize % WINDOWS as usize;
        let (first, last, mut signs) = (window(start.0), window(end.0), 0);
        for quota in 0..4 {
            self.left[first][quota] -= start.1[quota];
            signs |= self.left[first][quota];
        }
        self.left[last][end.1.0] -= end.1.1;
        if signs | self.left[last][end.1.0] < 0 { Gauged::Busy } else { Gauged::Idle }
    }

    /// Replaces the windows that are past. Returns whether the ring then reaches a later time.
    #[cold]
    fn turn(&mut self, scale: &Scale, now: Nanos, later: Nanos) -> bool {
        let present = now.0 >> scale.bits;
        (self.end.max(present)..present + WINDOWS)
            .for_each(|number| self.left[number as usize % WINDOWS as usize] = scale.most);
        self.end = present + WINDOWS;
        later.0 >> scale.bits < self.end
    }
}
