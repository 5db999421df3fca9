//! One number of a table.

use crate::units::{Nanos, Usd, write_decimal};

/// One number of a table, with its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    /// Dollars.
    Usd(Usd),
    /// Seconds.
    Time(Nanos),
    /// A whole number.
    Count(u64),
    /// A number from 0 to 1.
    Share(f64),
    /// A mean of whole numbers.
    Mean(f64),
}

impl Figure {
    /// In the unit that its column names.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Usd(usd) => usd.as_f64(),
            Self::Time(time) => time.as_f64(),
            Self::Count(count) => count as f64,
            Self::Share(number) | Self::Mean(number) => number,
        }
    }

    /// In steps of 10⁻¹² of its unit, so that figures compare as `summary.csv` shows them.
    pub(crate) fn steps(self) -> i128 {
        match self {
            Self::Usd(usd) => usd.0.into(),
            Self::Time(time) => i128::from(time.0) * 1000,
            Self::Count(count) => i128::from(count) * 1_000_000_000_000,
            Self::Share(number) | Self::Mean(number) => (number * 1e12 + 0.5) as i128,
        }
    }

    /// Another number, not below zero, in the same unit.
    pub(crate) fn with_value(self, number: f64) -> Self {
        match self {
            Self::Usd(_) => Self::Usd(Usd((number * Usd::DOLLAR.0 as f64).round() as i64)),
            Self::Time(_) => Self::Time(Nanos((number * Nanos::SECOND.0 as f64).round() as i64)),
            Self::Count(_) => Self::Count(number.round() as u64),
            Self::Share(_) => Self::Share(number),
            Self::Mean(_) => Self::Mean(number),
        }
    }
}

/// Decimal places in a probability or a rate.
const SHARE_PLACES: u32 = 12;

/// Appends a figure as a plain decimal.
#[inline]
pub fn write_figure(out: &mut Vec<u8>, figure: Figure) {
    match figure {
        Figure::Usd(usd) => write_decimal(out, usd.0, Usd::PLACES),
        Figure::Time(time) => write_decimal(out, time.0, Nanos::PLACES),
        Figure::Count(count @ 0..10) => out.push(b'0' + count as u8),
        Figure::Count(count) => out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
        Figure::Share(share) => {
            write_decimal(out, (share * 10_i64.pow(SHARE_PLACES) as f64 + 0.5) as i64, SHARE_PLACES)
        }
        Figure::Mean(mean) => out.extend_from_slice(mean.to_string().as_bytes()),
    }
}
