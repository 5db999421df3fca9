//! Time as columns.

use crate::units::Nanos;

/// Steps in a column.
pub const STEPS: i64 = 1 << 20;

/// Lays the time from zero to an end over so many columns.
#[derive(Clone, Copy)]
pub struct Clock {
    steps_a_nano: f64,
    pub columns: usize,
}

impl Clock {
    pub fn new(end: Nanos, columns: i32) -> Self {
        Self { steps_a_nano: (i64::from(columns) * STEPS) as f64 / end.0 as f64, columns: columns as usize }
    }

    pub fn step(self, at: Nanos) -> i64 {
        (at.0 as f64 * self.steps_a_nano) as i64
    }

    pub fn column(self, at: Nanos) -> usize {
        (self.step(at) / STEPS) as usize
    }

    /// When a column begins.
    pub fn time(self, column: usize) -> Nanos {
        Nanos(((column as i64 * STEPS) as f64 / self.steps_a_nano) as i64)
    }
}
