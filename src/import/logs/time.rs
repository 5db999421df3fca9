//! Times as logs write them.

use crate::table::number::steps;
use crate::units::Nanos;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

pub const DAY: Nanos = Nanos::seconds(24 * 3600);

const MINUTE_LENGTH: usize = "2026-01-31 09:30".len();

/// Other ways to write a date that cannot be misread.
const DATES: [&str; 8] =
    ["%Y/%m/%d", "%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// Which comes first in `3/4/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// That is March 4.
    MonthFirst,
    /// That is 3 April.
    DayFirst,
}

/// Reads the dates of one source, and learns their order.
#[derive(Clone, Debug, Default)]
pub struct Calendar {
    /// The order that was given, or that some date has proved.
    order: Option<DateOrder>,
    /// The first date that was read month first without proof, and whether there has been another.
    guessed: Option<(Date, bool)>,
    /// The latest minute that was written as `2026-01-31 09:30`, and its start. Most rows share it with the one before.
    minute: Option<([u8; MINUTE_LENGTH], Nanos)>,
}

impl Calendar {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self { order, ..Self::default() }
    }

    /// With what the dates so far have proved, to read them again.
    pub fn learned(&self) -> Self {
        Self::new(self.order)
    }

    /// Whether the other order would give other times between the dates.
    pub fn is_in_doubt(&self) -> bool {
        match (self.order, self.guessed) {
            (None, Some((_, are_several))) => are_several,
            (Some(DateOrder::DayFirst), Some(_)) => true,
            _ => false,
        }
    }

    /// A date, in UTC if it has no zone, or a number since some zero.
    #[inline]
    pub fn instant(&mut self, text: &str) -> Option<Nanos> {
        let Some((minute, seconds)) = split_minute(text.as_bytes()) else { return self.parse(text) };
        match self.minute {
            Some((known, start)) if known == minute => Some(start + seconds),
            _ => self.parse(text).inspect(|&time| self.minute = Some((minute, time - seconds))),
        }
    }

    fn parse(&mut self, text: &str) -> Option<Nanos> {
        if let Ok(number) = text.parse::<f64>() {
            let nanos = text.parse().ok().filter(|&nanos| nanos >= 10_i64.pow(17));
            return nanos.map(Nanos).or_else(|| since_zero(number));
        }
        let text = text.strip_suffix(" UTC").unwrap_or(text);
        let (civil, offset) = match Pieces::parse(text) {
            Ok(pieces) => {
                (pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN)), pieces.to_numeric_offset())
            }
            Err(_) => (self.as_people_write(text)?, None),
        };
        let nanos = offset.unwrap_or(Offset::UTC).to_timestamp(civil).ok()?.as_nanosecond();
        Nanos::checked(nanos.max(0))
    }

    fn as_people_write(&mut self, text: &str) -> Option<DateTime> {
        let (date, time) = match text.find(':') {
            Some(colon) => {
                let (date, time) = text.split_at(text[..colon].rfind(' ')?);
                (date.trim_end_matches([',', ' ']), clock(time.trim())?)
            }
            None => (text, Time::MIN),
        };
        let month = || Date::strptime("%Y-%m-%d", format!("{date}-01")).ok();
        let unmistakable =
            || DATES.iter().find_map(|layout| Date::strptime(layout, date).ok()).or_else(month);
        Some(
            self.in_either_order(date)
                .or_else(unmistakable)
                .filter(|date| date.year() >= 1970)?
                .to_datetime(time),
        )
    }

    fn in_either_order(&mut self, text: &str) -> Option<Date> {
        let mut parts = text.split(['/', '-']);
        let (first, second) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let year = parts.next()?.parse().ok().map(|year: i16| if year < 100 { year + 2000 } else { year })?;
        let (month_first, day_first) =
            (Date::new(year, first, second).ok(), Date::new(year, second, first).ok());
        match (self.order, month_first, day_first) {
            (Some(DateOrder::MonthFirst), date, _) | (Some(DateOrder::DayFirst), _, date) => return date,
            (None, Some(date), Some(_)) => {
                let (earliest, are_several) = self.guessed.get_or_insert((date, false));
                *are_several |= *earliest != date;
            }
            (None, Some(_), None) => self.order = Some(DateOrder::MonthFirst),
            (None, None, Some(_)) => self.order = Some(DateOrder::DayFirst),
            (None, None, None) => {}
        }
        month_first.or(day_first)
    }
}

/// The minute of a time in UTC such as `2026-01-31T09:30:07.25Z`, and the time since its start.
#[inline]
fn split_minute(text: &[u8]) -> Option<([u8; MINUTE_LENGTH], Nanos)> {
    let (&minute, rest) = text.strip_suffix(b"Z").unwrap_or(text).split_first_chunk::<MINUTE_LENGTH>()?;
    let (&[b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9'], fraction) = rest.split_first_chunk()? else {
        return None;
    };
    let digits = if fraction.is_empty() {
        fraction
    } else {
        fraction.strip_prefix(b".").filter(|digits| (1..=9).contains(&digits.len()))?
    };
    let number = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| 10 * sum + i64::from(digit - b'0'));
    let steps = [tens, ones].iter().chain(digits).try_fold(0, number)?;
    (minute[4] == b'-' && minute[0] == b'2')
        .then(|| (minute, Nanos(steps * 10_i64.pow(9 - digits.len() as u32))))
}

fn clock(text: &str) -> Option<Time> {
    let text = text.replace(['\u{202f}', '\u{a0}'], " ");
    CLOCKS.iter().find_map(|layout| Time::strptime(layout, &text).ok())
}

/// A time of day, since midnight.
pub fn of_day(text: &str) -> Option<Nanos> {
    Some(Nanos(clock(text)?.duration_since(Time::MIN).as_nanos() as i64))
}

/// Seconds or, if that would be past the year 5000, the finer unit that gives a date of our time.
pub fn since_zero(number: f64) -> Option<Nanos> {
    let finer = [1e11, 1e14, 1e17].iter().filter(|&&bound| number >= bound).count();
    steps(number, Nanos::SECOND.0 / 1000_i64.pow(finer as u32), Nanos::MAX.0).map(Nanos)
}

/// A spreadsheet's number of a day, if that is in this century.
pub fn of_serial(days: f64) -> Option<Nanos> {
    const EPOCH: f64 = 25_569.0;
    let seconds = ((days - EPOCH) * DAY.as_f64()).round();
    (36_526.0..73_051.0).contains(&days).then(|| Nanos::seconds(seconds as i64))
}

/// The time from one instant to a later one.
pub fn between(start: Option<Nanos>, end: Option<Nanos>) -> Option<Nanos> {
    Some(end? - start?).filter(|span| (Nanos(1)..=Nanos::MAX).contains(span))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remembered_minute_changes_no_time() {
        let mut calendar = Calendar::default();
        for end in [
            ":07.25Z",
            ":59.999999999",
            ":00",
            ":07+01:00",
            ":08",
            ":60",
            ":07.x",
            ":07.",
            "",
            ":09.0000000001",
        ] {
            let text = format!("2026-01-31T09:30{end}");
            assert_eq!(calendar.instant(&text), Calendar::default().parse(&text), "{text}");
        }
    }
}
