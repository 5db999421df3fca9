//! Times as logs write them.

use super::object::steps;
use crate::units::Nanos;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Other ways to write a date that cannot be misread.
const LAYOUTS: [&str; 7] = [
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y/%m/%d %H:%M",
    "%Y/%m/%d",
    "%Y-%m-%d %H:%M:%S%.f",
    "%d.%m.%Y %H:%M:%S%.f",
    "%d.%m.%Y %H:%M",
    "%d.%m.%Y",
];

/// A date, in UTC if it has no zone, or a number since some zero.
pub fn instant(text: &str) -> Option<Nanos> {
    if let Ok(number) = text.parse::<f64>() {
        return text
            .parse()
            .ok()
            .filter(|&nanos| nanos >= 10_i64.pow(17))
            .map(Nanos)
            .or_else(|| since_zero(number));
    }
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let (civil, offset) = match Pieces::parse(text) {
        Ok(pieces) => {
            (pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN)), pieces.to_numeric_offset())
        }
        Err(_) => (LAYOUTS.iter().find_map(|layout| DateTime::strptime(layout, text).ok())?, None),
    };
    let nanos = offset.unwrap_or(Offset::UTC).to_timestamp(civil).ok()?.as_nanosecond();
    Nanos::checked(nanos.max(0))
}

/// Seconds or, if that would be past the year 5000, the finer unit that gives a date of our time.
pub fn since_zero(number: f64) -> Option<Nanos> {
    let finer = [1e11, 1e14, 1e17].iter().filter(|&&bound| number >= bound).count();
    steps(number, Nanos::SECOND.0 / 1000_i64.pow(finer as u32), Nanos::MAX.0).map(Nanos)
}

/// The time from one instant to a later one.
pub fn between(start: Option<Nanos>, end: Option<Nanos>) -> Option<Nanos> {
    Some(end? - start?).filter(|span| (Nanos(1)..=Nanos::MAX).contains(span))
}
