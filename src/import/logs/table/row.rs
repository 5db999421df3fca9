//! One row of a table, as a record.

use super::header::Header;
use crate::import::logs::object::steps;
use crate::import::logs::{Counts, DecimalMark, Fault, Kind, Record, Role, time};
use crate::table::number::{self, Unreadable};
use crate::table::{plain, text};
use crate::units::{Nanos, Tokens, Usd};
use csv::ByteRecord;
use std::borrow::Cow;

pub struct Row<'a> {
    pub cells: &'a ByteRecord,
    pub header: &'a Header,
    pub mark: Option<DecimalMark>,
    /// What a plain number in the duration column counts.
    pub duration_unit: Nanos,
    /// Whether the whole table is known to count reasoning beside the output.
    pub reasons_apart: bool,
}

/// The unit that a column's name ends in.
pub fn duration_unit(name: &str) -> Nanos {
    let last = plain(name.rsplit(['_', ' ', '(', '[']).next().unwrap_or_default());
    let is_millis = last == "ms"
        || name.ends_with("Ms")
        || last.contains("milli")
        || ["durationms", "latencyms"].contains(&&*last);
    match &*last {
        _ if is_millis => Nanos::millis(1),
        "us" => Nanos(1000),
        "ns" => Nanos(1),
        "min" | "minutes" => Nanos::MINUTE,
        _ => Nanos::SECOND,
    }
}

impl<'a> Row<'a> {
    /// The cell of a role, if it has a value.
    pub fn cell(&self, role: Role) -> Option<Cow<'a, str>> {
        let cell = text(self.cells.get(self.header.column(role)?)?);
        (cell.starts_with(|c: char| c.is_ascii_digit()) || !number::is_missing(&cell)).then_some(cell)
    }

    pub fn record(&self) -> Result<Record, Fault> {
        let start = self.time(Role::Start)?;
        let duration = self.duration()?.or(time::between(start, self.time(Role::End)?));
        let stated =
            self.number(Role::Cost, "a cost in dollars", |cost| steps(cost, Usd::DOLLAR.0, Usd::MAX.0))?;
        let record = Record { stated: stated.map(Usd), start, duration, ..Record::default() };
        let input_role = if self.header.column(Role::Input).is_some() { Role::Input } else { Role::Prompt };
        let (input, output) = match (self.count(input_role)?, self.count(Role::Output)?) {
            (Some(input), Some(output)) => (input, output),
            (None, None) => return Ok(Record { kind: Kind::CostOnly, ..record }),
            (input, _) => {
                return Err(format!(
                    "{} has no value",
                    self.name(if input.is_some() { Role::Output } else { input_role })
                ));
            }
        };
        let mut counts = Counts {
            input,
            output,
            cache_read: self.count(Role::CacheRead)?.unwrap_or_default(),
            cache_write_5m: self.count(Role::CacheWrite)?.unwrap_or_default(),
            cache_write_1h: self.count(Role::CacheWrite1h)?.unwrap_or_default(),
        };
        // Anthropic's `cache_creation_input_tokens` is the sum of both kinds of write.
        if counts.cache_write_1h > Tokens::ZERO
            && self.header.says(Role::CacheWrite, "creationinput")
            && counts.cache_write_5m >= counts.cache_write_1h
        {
            counts.cache_write_5m -= counts.cache_write_1h;
        }
        if input_role == Role::Prompt {
            counts = counts.less_cached().ok_or_else(|| {
                format!(
                    "there are more cached tokens than {}, which was taken for the whole prompt; if it leaves them out, say --column input=NAME",
                    self.name(Role::Prompt)
                )
            })?;
        }
        match self.count(Role::Reasoning)? {
            Some(reasoning) if self.reasons_apart => counts.output += reasoning,
            Some(reasoning) => counts = counts.with_reasoning(reasoning, self.count(Role::Total)?),
            None => {}
        }
        let is_sum = self.count(Role::Requests)?.is_some_and(|requests| requests.0 > 1);
        Ok(Record { kind: if is_sum { Kind::Total } else { Kind::Request }, counts, ..record })
    }

    pub fn count(&self, role: Role) -> Result<Option<Tokens>, Fault> {
        let Some(at) = self.header.column(role) else { return Ok(None) };
        // Nearly every count is a few digits.
        if let Some(digits) = self.cells.get(at).map(<[u8]>::trim_ascii_end)
            && (1..10).contains(&digits.len())
            && digits.iter().all(u8::is_ascii_digit)
        {
            return Ok(Some(Tokens(digits.iter().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0')))));
        }
        let whole = |count: f64| steps(count, 1, Counts::MOST.0).filter(|_| count.fract() == 0.0);
        Ok(self.number(role, "a whole number from 0 to 4,294,967,295", whole)?.map(Tokens))
    }

    fn number(
        &self,
        role: Role,
        what: &str,
        convert: impl Fn(f64) -> Option<i64>,
    ) -> Result<Option<i64>, Fault> {
        let Some(cell) = self.cell(role) else { return Ok(None) };
        const HINT: &str = "say --decimal point or --decimal comma";
        match number::value(&cell, self.mark).map(convert) {
            Ok(Some(steps)) => Ok(Some(steps)),
            Err(Unreadable::Ambiguous) => {
                Err(self.fault(role, &format!("could have a decimal mark or a thousands separator; {HINT}")))
            }
            _ if self.mark.is_some()
                && cell.contains(['.', ','])
                && number::value(&cell, None) != Err(Unreadable::NotANumber) =>
            {
                let mark = if self.mark == Some(DecimalMark::Point) { "point" } else { "comma" };
                Err(self.fault(
                    role,
                    &format!("is not {what} with a decimal {mark}; if the file has the other, {HINT}"),
                ))
            }
            _ => Err(self.fault(role, &format!("is not {what}"))),
        }
    }

    fn duration(&self) -> Result<Option<Nanos>, Fault> {
        let plain = self
            .number(Role::Duration, "a duration", |units| steps(units, self.duration_unit.0, Nanos::MAX.0));
        plain.map(|nanos| nanos.map(Nanos)).or_else(|fault| {
            let cell = self.cell(Role::Duration).unwrap_or_default();
            let with_unit = humantime::parse_duration(&cell)
                .ok()
                .and_then(|span| Nanos::checked(span.as_nanos() as i128));
            let on_clock = || {
                Some(Nanos(
                    cell.parse::<jiff::civil::Time>()
                        .ok()
                        .filter(|_| cell.matches(':').count() == 2)?
                        .duration_since(jiff::civil::Time::MIN)
                        .as_nanos() as i64,
                ))
            };
            with_unit.or_else(on_clock).map(Some).ok_or(fault)
        })
    }

    pub fn time(&self, role: Role) -> Result<Option<Nanos>, Fault> {
        let Some(cell) = self.cell(role) else { return Ok(None) };
        let as_number = || time::since_zero(number::value(&cell, self.mark).ok()?);
        let is_date = cell.contains([':', '-', '/']);
        let instant =
            if is_date { time::instant(&cell) } else { as_number().or_else(|| time::instant(&cell)) };
        instant.map(Some).ok_or_else(|| {
            self.fault(role, "is not a time such as 2026-01-31 09:30:00, or a number of seconds")
        })
    }

    fn name(&self, role: Role) -> String {
        format!("`{}`", self.header.column(role).map_or("", |at| &self.header.names[at]))
    }

    /// Shows the cell only if it is nearly a number. Words could be a prompt's.
    fn fault(&self, role: Role, complaint: &str) -> Fault {
        let cell = self.cell(role).unwrap_or_default();
        let is_shown = cell.len() <= 32 && cell.chars().filter(|c| c.is_alphabetic()).count() <= 3;
        format!(
            "{}{} {complaint}",
            self.name(role),
            if is_shown { format!(" ({cell})") } else { String::new() }
        )
    }
}
