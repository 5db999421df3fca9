//! Numbers in any country's way of writing them.

use csv::StringRecord;
use rust_decimal::Decimal;

/// What stands before the decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    Empty,
    NoNumber,
    Ambiguous,
}

impl Mark {
    /// The mark of the first number that can be read in only one way.
    pub fn shown_by(mut rows: impl Iterator<Item = StringRecord>) -> Option<Self> {
        rows.find_map(|row| {
            row.iter().find_map(|cell| match (Self::Point.read(cell), Self::Comma.read(cell)) {
                (Some(_), None) => Some(Self::Point),
                (None, Some(_)) => Some(Self::Comma),
                _ => None,
            })
        })
    }

    fn read(self, text: &str) -> Option<Decimal> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.trim().trim_start_matches('$').trim_end_matches('$').trim();
        let (whole, rest) = text.split_once(mark).unwrap_or((text, "0"));
        let groups: Vec<&str> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let by_thousands = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        if groups.len() > 1 && !by_thousands || !text.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let plain = if text.contains(mark) { format!("{}.{rest}", groups.concat()) } else { groups.concat() };
        plain.parse().or_else(|_| Decimal::from_scientific(&plain)).ok()
    }
}

/// A number, in a file that has shown this mark.
pub fn parse(text: &str, mark: Option<Mark>, is_count: bool) -> Result<Decimal, Unreadable> {
    if text.is_empty() {
        return Err(Unreadable::Empty);
    }
    match (Mark::Point.read(text), Mark::Comma.read(text), mark) {
        (None, None, _) => Err(Unreadable::NoNumber),
        (Some(only), None, _) | (None, Some(only), _) => Ok(only),
        (Some(point), Some(comma), _) if point == comma => Ok(point),
        (Some(point), _, Some(Mark::Point)) => Ok(point),
        (_, Some(comma), Some(Mark::Comma)) => Ok(comma),
        // No count is written with three decimals.
        (Some(point), Some(comma), None) if is_count => Ok(point.max(comma)),
        _ => Err(Unreadable::Ambiguous),
    }
}
