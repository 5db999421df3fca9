//! Amounts as text: exact for files, rounded for people.

use super::{Nanos, Tokens, Usd};
use std::fmt;

/// Appends `steps` × 10^-`places` as a plain decimal, without trailing zeros.
pub fn write_decimal(out: &mut Vec<u8>, steps: i64, places: u32) {
    if steps < 0 {
        out.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(steps.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places as usize));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        out.push(b'.');
        out.resize(out.len() + places as usize - fraction.len(), b'0');
        out.extend_from_slice(&fraction[..=last]);
    }
}

/// A whole number with thousands separators: `1,746,500`.
pub fn grouped(number: impl itoa::Integer) -> String {
    let mut text = itoa::Buffer::new().format(number).to_owned();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// A share as a percentage, which reads `0%` or `100%` only when it is exactly that.
pub fn percent(share: f64) -> String {
    let value = share * 100.0;
    let from_end = value.min((100.0 - value).abs());
    let places =
        if from_end == 0.0 { 0 } else { (-libm::log10(from_end) - 1e-6).ceil().clamp(1.0, 9.0) as usize };
    let digits = format!("{value:.places$}");
    format!("{}%", if places == 0 { &digits } else { digits.trim_end_matches('0').trim_end_matches('.') })
}

impl Usd {
    /// With a dollar sign and this many places (at most 12), rounded half up.
    pub fn rounded(self, places: u32) -> String {
        Self(self.0 + 10_i64.pow(Self::PLACES - places) / 2).rounded_down(places)
    }

    /// With a dollar sign and this many places (at most 12), rounded down.
    pub fn rounded_down(self, places: u32) -> String {
        let steps = self.0.div_euclid(10_i64.pow(Self::PLACES - places));
        let (sign, steps, one) = (if steps < 0 { "-" } else { "" }, steps.abs(), 10_i64.pow(places));
        match places as usize {
            0 => format!("{sign}${}", grouped(steps)),
            width => format!("{sign}${}.{:0width$}", grouped(steps / one), steps % one),
        }
    }
}

/// Three places, or as many as it takes to show that a small amount is not zero. Cents alone where more would be
/// noise, or could be read as thousands: `$11.25`, `$8.00`.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.abs();
        if size >= 10 * Self::DOLLAR.0 || size >= Self::DOLLAR.0 && size % Self::cents(1).0 == 0 {
            return f.pad(&self.rounded(2));
        }
        let shows = |places: &u32| size == 0 || size >= 10_i64.pow(Self::PLACES - places);
        f.pad(&self.rounded((3..Self::PLACES).find(shows).unwrap_or(Self::PLACES)))
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&grouped(self.0))
    }
}

/// Rounded to what a person reads at a glance: `64ms`, `8.5s`, `2m 41s`, `3h 05m`, `2d 4h`.
impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |step: Self| (self.0 + step.0 / 2) / step.0;
        let short = |steps: i64, places: u32, unit: &str| {
            let mut text = Vec::new();
            write_decimal(&mut text, steps, places);
            format!("{}{unit}", String::from_utf8_lossy(&text))
        };
        let (seconds, minutes, hours) = (count(Self::SECOND), count(Self::MINUTE), count(Self::HOUR));
        f.pad(&if self.0 == 0 {
            "0s".to_owned()
        } else if *self < Self::millis(1) {
            short(self.0, 6, "ms")
        } else if count(Self::millis(1)) < 1000 {
            short(count(Self::millis(1)), 0, "ms")
        } else if seconds < 60 {
            short(count(Self::millis(100)), 1, "s")
        } else if seconds < 3600 {
            format!("{}m {:02}s", seconds / 60, seconds % 60)
        } else if hours < 48 {
            format!("{}h {:02}m", minutes / 60, minutes % 60)
        } else {
            format!("{}d {}h", grouped(hours / 24), hours % 24)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_plain_and_exact() {
        for (steps, places, text) in
            [(0, 12, "0"), (1, 12, "0.000000000001"), (1500, 3, "1.5"), (-20, 3, "-0.02"), (700, 0, "700")]
        {
            let mut out = Vec::new();
            write_decimal(&mut out, steps, places);
            assert_eq!(out, text.as_bytes());
        }
    }

    #[test]
    fn dollars_round_half_up_and_never_hide_a_small_amount() {
        assert_eq!(Usd(368_500_000_000).to_string(), "$0.369");
        assert_eq!(Usd(70_500_000_000).rounded_down(3), "$0.070");
        assert_eq!(Usd(216_000_000).to_string(), "$0.0002");
        assert_eq!(Usd::cents(123_456_700).to_string(), "$1,234,567.00");
        assert_eq!([Usd::cents(800), Usd(4_729_000_000_000)].map(|usd| usd.to_string()), ["$8.00", "$4.729"]);
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!(
            [0, 999, 1000, -123_456, 1_746_500].map(grouped),
            ["0", "999", "1,000", "-123,456", "1,746,500"]
        );
    }

    #[test]
    fn a_rare_event_is_not_rounded_away() {
        assert_eq!(
            [0.0, 0.0004, 0.00097, 0.125, 0.5, 0.9996, 1.0].map(percent),
            ["0%", "0.04%", "0.1%", "12.5%", "50%", "99.96%", "100%"]
        );
    }

    #[test]
    fn times_read_at_a_glance() {
        let times = [64, 8500, 59_700, 161_000, 11_100_000].map(|millis| Nanos::millis(millis).to_string());
        assert_eq!(times, ["64ms", "8.5s", "1m 00s", "2m 41s", "3h 05m"]);
    }
}
