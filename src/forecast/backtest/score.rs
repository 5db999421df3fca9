//! What some trials come to.

use crate::sweep::{Proportion, Spread};

/// A forecast of one amount, and what that really was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome<T> {
    /// Over the scenario's runs.
    pub forecast: Spread<T>,
    /// That of the held-out workers.
    pub real: T,
}

impl<T: Copy + PartialOrd> Outcome<T> {
    /// Whether the real amount lay from the forecast's 5th to its 95th percentile.
    pub fn held(&self) -> bool {
        (self.forecast.p05..=self.forecast.p95).contains(&self.real)
    }

    /// The same in other terms.
    pub fn map<U>(self, convert: fn(T) -> U) -> Outcome<U> {
        Outcome { forecast: self.forecast.map(convert), real: convert(self.real) }
    }
}

/// Medians of predicted ÷ real − 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// Above zero where predictions run high.
    pub signed: f64,
    /// Whichever way they err.
    pub absolute: f64,
}

/// How some forecasts of one amount did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// In how many trials the 90% interval held the real amount.
    pub held: Proportion,
    /// In how many that was above it.
    pub above: u64,
    /// And above the forecast's 99th percentile.
    pub above_p99: u64,
    /// The median of the interval's width ÷ the mean forecast.
    pub width: Option<f64>,
    /// Of the mean forecast, over trials.
    pub errors: Option<Errors>,
}

impl Score {
    /// Scores at least one outcome.
    pub fn of(outcomes: impl Iterator<Item = Outcome<f64>> + Clone) -> Self {
        let count = |is_so: fn(&Outcome<f64>) -> bool| outcomes.clone().filter(is_so).count() as u64;
        let forecasts =
            outcomes.clone().map(|outcome| outcome.forecast).filter(|forecast| forecast.mean > 0.0);
        let known = outcomes.clone().filter(|outcome| outcome.real > 0.0);
        Self {
            held: Proportion::of(count(Outcome::held), count(|_| true)),
            above: count(|outcome| outcome.real > outcome.forecast.p95),
            above_p99: count(|outcome| outcome.real > outcome.forecast.p99),
            width: median(forecasts.map(|forecast| (forecast.p95 - forecast.p05) / forecast.mean)),
            errors: Errors::of(known.map(|outcome| outcome.forecast.mean / outcome.real - 1.0)),
        }
    }

    /// In how many trials the real amount was below the interval.
    pub fn below(&self) -> u64 {
        self.held.runs - self.held.hits - self.above
    }
}

impl Errors {
    /// `None` if there are no errors.
    pub fn of(errors: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        Some(Self { signed: median(errors.clone())?, absolute: median(errors.map(f64::abs))? })
    }
}

/// By nearest rank.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
