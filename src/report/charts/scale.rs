//! Number lines: where a value lies on one, and its round ticks.

use crate::units::grouped;

/// A labelled place on a ruler.
#[derive(Clone, Debug)]
pub struct Tick {
    /// From 0 at the left or bottom to 1 at the right or top.
    pub at: f64,
    pub label: String,
    /// Whether it stays when others are dropped: `inf` cannot be guessed from its neighbours.
    pub is_pinned: bool,
}

impl Tick {
    pub fn new(at: f64, label: String) -> Self {
        Self { at, label, is_pinned: false }
    }
}

/// What a number line measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Plain,
    Dollars,
    Seconds,
    Share,
}

/// A linear or logarithmic number line.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    unit: Unit,
}

const MAX_STEPS: f64 = 8.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;

/// The round spans of time from ten seconds to a day. Outside these, time is decimal.
const CLOCK_STEPS: [f64; 13] =
    [10., 30., MINUTE, 120., 300., 600., 1200., 1800., HOUR, 2. * HOUR, 6. * HOUR, 12. * HOUR, DAY];

impl Scale {
    /// From `low` to `high`, which is greater.
    pub fn linear(low: f64, high: f64, unit: Unit) -> Self {
        Self { low, high, is_log: false, unit }
    }

    /// From `low`, which is positive, to `high`, which is greater.
    pub fn log(low: f64, high: f64, unit: Unit) -> Self {
        Self { low, high, is_log: true, unit }
    }

    /// From zero to the first tick at or above `high`.
    pub fn from_zero(high: f64, unit: Unit) -> Self {
        let rough = Self::linear(0.0, if high > 0.0 { high } else { 1.0 }, unit);
        let step = rough.step();
        Self::linear(0.0, (rough.high / step - 1e-9).ceil() * step, unit)
    }

    pub fn is_log(self) -> bool {
        self.is_log
    }

    /// How far along `value` lies: 0 at the low end, 1 at the high end.
    pub fn fraction(self, value: f64) -> f64 {
        if self.is_log {
            libm::log(value / self.low) / libm::log(self.high / self.low)
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    /// Round values along the line.
    pub fn ticks(self) -> Vec<Tick> {
        let tick = |value: f64, step: f64| Tick::new(self.fraction(value), self.unit.label(value, step));
        if self.is_log {
            return self.log_values().into_iter().map(|value| tick(value, value)).collect();
        }
        let step = self.step();
        let (first, last) =
            ((self.low / step - 1e-9).ceil() as i64, (self.high / step + 1e-9).floor() as i64);
        (first..=last).map(|count| tick(count as f64 * step, step)).collect()
    }

    fn step(self) -> f64 {
        let least = (self.high - self.low) / MAX_STEPS;
        self.unit.round_values(least, least * 10.0).first().copied().unwrap_or(least)
    }

    fn log_values(self) -> Vec<f64> {
        let mut values = self.unit.round_values(self.low, self.high);
        if values.len() > 12 {
            let is_landmark = |&value: &f64| match self.unit {
                Unit::Seconds if (MINUTE..=DAY).contains(&value) => {
                    [MINUTE, 600.0, HOUR, 6.0 * HOUR, DAY].contains(&value)
                }
                Unit::Seconds if value > DAY => is_power_of_ten(value / DAY),
                _ => is_power_of_ten(value),
            };
            values.retain(is_landmark);
        }
        values
    }
}

fn is_power_of_ten(value: f64) -> bool {
    let exponent = libm::log10(value);
    (exponent - exponent.round()).abs() < 1e-9
}

/// 1, 2 and 5 times each power of ten, from `low` to `high`.
fn decimal_values(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (libm::log10(low).floor() as i32..=libm::log10(high).ceil() as i32)
        .flat_map(|exponent| [1.0, 2.0, 5.0].map(|digit| digit * libm::pow(10.0, exponent.into())))
        .filter(move |value| (low * (1.0 - 1e-9)..=high * (1.0 + 1e-9)).contains(value))
}

/// `value` with as many places as multiples of `step` need.
fn decimal(value: f64, step: f64, least_places: usize) -> String {
    match (-libm::log10(step) - 1e-9).ceil() as usize {
        0 if value.abs() < 1e18 => grouped(value.round() as i64),
        places if places > 12 || value.abs() >= 1e18 => format!("{value:.1e}"),
        places => format!("{value:.*}", places.max(least_places)),
    }
}

impl Unit {
    fn round_values(self, low: f64, high: f64) -> Vec<f64> {
        if self != Self::Seconds {
            return decimal_values(low, high).collect();
        }
        let clock = CLOCK_STEPS.into_iter().filter(|step| (low..=high).contains(step));
        let days = decimal_values((low / DAY).max(2.0), high / DAY).map(|days| days * DAY);
        decimal_values(low, high.min(5.0)).chain(clock).chain(days).collect()
    }

    fn label(self, value: f64, step: f64) -> String {
        match self {
            Self::Plain => decimal(value, step, 0),
            Self::Dollars => format!("${}", decimal(value, step, 2)),
            Self::Share => format!("{}%", decimal(value * 100.0, step * 100.0, 0)),
            Self::Seconds => {
                let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (0.1, "s")];
                match units.into_iter().find(|&(size, _)| step >= size) {
                    Some((size, name)) => {
                        let size = size.max(1.0);
                        format!("{} {name}", decimal(value / size, step / size, 0))
                    }
                    None => format!("{} ms", decimal(value * 1000.0, step * 1000.0, 0)),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale) -> String {
        scale.ticks().into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn ticks_are_round_in_their_unit() {
        assert_eq!(labels(Scale::from_zero(0.43, Unit::Dollars)), "$0.00, $0.10, $0.20, $0.30, $0.40, $0.50");
        assert_eq!(labels(Scale::from_zero(1100.0, Unit::Seconds)), "0 min, 5 min, 10 min, 15 min, 20 min");
        assert_eq!(labels(Scale::log(4.0, 130.0, Unit::Seconds)), "5 s, 10 s, 30 s, 1 min, 2 min");
        assert_eq!(labels(Scale::log(0.5, 2e4, Unit::Plain)), "1, 10, 100, 1,000, 10,000");
    }

    #[test]
    fn all_zero_data_still_has_a_scale() {
        assert_eq!(Scale::from_zero(0.0, Unit::Dollars).fraction(0.0), 0.0);
    }
}
