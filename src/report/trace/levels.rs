//! An amount that rises and falls, as the highest that it stood in each column.

use super::clock::Clock;
use crate::units::Nanos;

#[derive(Clone)]
pub struct Level {
    clock: Clock,
    columns: Vec<f64>,
    /// What it stays at, and until when. After that it is zero.
    lasting: (f64, Nanos),
}

impl Level {
    pub fn new(clock: Clock) -> Self {
        Self { clock, columns: Vec::new(), lasting: (0.0, Nanos::ZERO) }
    }

    /// It is this high for an instant. Times never go back.
    #[inline]
    pub fn touch(&mut self, at: Nanos, amount: f64) {
        let column = self.clock.column(at);
        while self.columns.len() <= column {
            let goes_on = self.clock.time(self.columns.len()) < self.lasting.1;
            self.columns.push(if goes_on { self.lasting.0 } else { 0.0 });
        }
        self.columns[column] = self.columns[column].max(amount);
    }

    /// It stays this high until further notice, or until then.
    #[inline]
    pub fn set(&mut self, at: Nanos, amount: f64, until: Nanos) {
        self.touch(at, amount);
        self.lasting = (amount, until);
    }

    /// The same, unless it already stays higher.
    #[inline]
    pub fn raise(&mut self, at: Nanos, amount: f64, until: Nanos) {
        self.set(at, if at < self.lasting.1 { amount.max(self.lasting.0) } else { amount }, until);
    }

    pub fn columns(mut self, end: Nanos) -> Vec<f64> {
        self.touch(end, 0.0);
        self.columns.resize(self.clock.columns, 0.0);
        self.columns
    }
}
