//! A model's speed, from its timed requests.

use super::digits::significant;
use crate::import::logs::{Kind, Log, Output, Record};
use crate::units::{Nanos, Tokens};

/// Fewer timed requests than this keep their own times.
const FEWEST: usize = 10;
const REWEIGHTINGS: usize = 12;

/// A request takes `first_token` + output ÷ `tokens_per_second`, times lognormal noise with mean 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency {
    /// In whole milliseconds.
    pub first_token: Nanos,
    /// The speed after that.
    pub tokens_per_second: f64,
    /// The noise's sigma.
    pub sigma: f64,
    /// How many requests it was fitted to.
    pub requests: usize,
}

impl Latency {
    /// What stands in where nothing was timed.
    pub(super) const ASSUMED: Self =
        Self { first_token: Nanos::millis(1500), tokens_per_second: 60.0, sigma: 0.0, requests: 0 };

    /// The mean time of a request, in seconds.
    pub fn seconds(&self, output: Tokens) -> f64 {
        self.first_token.as_f64() + output.0 as f64 / self.tokens_per_second
    }

    /// The model and the seconds of a record that is one request, with a true output count and a time.
    pub fn evidence(record: &Record) -> Option<(usize, f64)> {
        let is_usable = record.kind == Kind::Request && record.output == Output::Measured;
        let time = record.duration.filter(|&time| is_usable && time > Nanos::ZERO)?;
        Some((record.model_position()?, time.as_f64()))
    }

    pub(super) fn of_each_model(log: &Log) -> Vec<Option<Self>> {
        let mut points = vec![Vec::new(); log.models.len()];
        for record in log.records() {
            if let Some((model, seconds)) = Self::evidence(&record) {
                points[model].push((record.counts.output.0 as f64, seconds));
            }
        }
        points.iter().map(|points| Self::fit(points)).collect()
    }

    /// Least squares on relative errors, since the noise is a factor. `None` where longer outputs do not
    /// take longer, as then the formula does not hold.
    fn fit(points: &[(f64, f64)]) -> Option<Self> {
        if points.len() < FEWEST || points.iter().all(|point| point.0 == points[0].0) {
            return None;
        }
        let (mut first, mut each) = (1.0, 0.0);
        for _ in 0..REWEIGHTINGS {
            (first, each) = line(points, |output| first + each * output);
        }
        let log_errors =
            || points.iter().map(|&(output, time)| libm::log(time / at_least_1ms(first + each * output)));
        let count = points.len() as f64;
        let centre = log_errors().sum::<f64>() / count;
        let variance =
            log_errors().map(|error| (error - centre) * (error - centre)).sum::<f64>() / (count - 2.0);
        (1e-6..=1e3).contains(&each).then(|| Self {
            first_token: Nanos::millis((first * 1000.0).round() as i64),
            tokens_per_second: significant(1.0 / each, 3),
            sigma: (variance.sqrt().min(3.0) * 100.0).round() / 100.0,
            requests: points.len(),
        })
    }
}

fn at_least_1ms(seconds: f64) -> f64 {
    seconds.max(0.001)
}

/// The intercept and slope, neither negative, that leave the least squared error relative to `usual`.
fn line(points: &[(f64, f64)], usual: impl Fn(f64) -> f64) -> (f64, f64) {
    let mut sums = [0.0; 5];
    for &(x, y) in points {
        let weight = 1.0 / (at_least_1ms(usual(x)) * at_least_1ms(usual(x)));
        sums.iter_mut().zip([1.0, x, y, x * x, x * y]).for_each(|(sum, term)| *sum += weight * term);
    }
    let [weight, x, y, xx, xy] = sums;
    let slope = ((xy - x * y / weight) / (xx - x * x / weight)).max(0.0);
    let intercept = (y - slope * x) / weight;
    if intercept >= 0.0 { (intercept, slope) } else { (0.0, xy / xx) }
}
