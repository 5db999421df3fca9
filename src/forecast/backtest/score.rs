//! What some trials come to.

use super::Trial;
use crate::sweep::Proportion;
use crate::units::Usd;

/// Medians of predicted ÷ real − 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// Above zero where predictions run high.
    pub signed: f64,
    /// Whichever way they err.
    pub absolute: f64,
}

/// How some forecasts did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// In how many trials the 90% interval held the real bill.
    pub held: Proportion,
    /// In how many the real bill was above it.
    pub above: u64,
    /// The median of the interval's width ÷ the mean forecast.
    pub width: Option<f64>,
    /// Of the mean forecast, over trials.
    pub bill: Option<Errors>,
    /// Of a worker's request time, over the held-out workers of all trials.
    pub time: Option<Errors>,
}

impl Score {
    /// Scores at least one trial.
    pub fn of<'a>(trials: impl Iterator<Item = &'a Trial> + Clone) -> Self {
        let count = |is_so: fn(&Trial) -> bool| trials.clone().filter(|trial| is_so(trial)).count() as u64;
        let forecasts =
            trials.clone().map(|trial| trial.forecast).filter(|forecast| forecast.mean > Usd::ZERO);
        Self {
            held: Proportion { hits: count(Trial::held), runs: count(|_| true) },
            above: count(|trial| trial.real > trial.forecast.p95),
            width: median(
                forecasts.map(|forecast| (forecast.p95 - forecast.p05).as_f64() / forecast.mean.as_f64()),
            ),
            bill: Errors::of(trials.clone().filter_map(Trial::error)),
            time: Errors::of(trials.flat_map(|trial| trial.time_errors.iter().map(|&error| error.into()))),
        }
    }

    /// In how many trials the real bill was below the interval.
    pub fn below(&self) -> u64 {
        self.held.runs - self.held.hits - self.above
    }
}

impl Errors {
    fn of(errors: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        Some(Self { signed: median(errors.clone())?, absolute: median(errors.map(f64::abs))? })
    }
}

/// By nearest rank.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
