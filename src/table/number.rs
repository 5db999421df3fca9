//! Numbers as spreadsheets and people write them.

/// What parts a number's whole from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Why a cell has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    NotANumber,
    /// It is one number with a decimal point and another with a decimal comma.
    Ambiguous,
}

/// Whether a cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// A cell's value under one decimal mark. Thousands may be parted by the other mark, a space or an
/// apostrophe.
fn under(cell: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let cell = cell.trim_start_matches(['\'', '=', '+']).trim_matches('"');
    let cell = ["US$", "USD", "$"]
        .iter()
        .fold(cell, |cell, sign| cell.trim_start_matches(sign).trim_end_matches(sign))
        .trim();
    let (whole, rest) = cell.split_at(cell.find([decimal, 'e', 'E']).unwrap_or(cell.len()));
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    if is_digits(whole) && mark == DecimalMark::Point {
        return cell.parse().ok();
    }
    let groups: Vec<&str> =
        whole.split([other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_']).collect();
    let is_grouped = match &groups[..] {
        // Indian grouping has pairs before the last three.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size))
        }
        _ => true,
    };
    if !is_grouped || !groups.iter().all(|group| is_digits(group)) || rest.contains(other) {
        return None;
    }
    (groups.concat() + &rest.replacen(decimal, ".", 1)).parse().ok()
}

/// The decimal mark that a cell proves, if it does. A count proves more, since it is whole.
pub fn mark_shown(cell: &str, is_count: bool) -> Option<DecimalMark> {
    let fits = |mark| under(cell, mark).is_some_and(|value| !is_count || value.fract() == 0.0);
    match (fits(DecimalMark::Point), fits(DecimalMark::Comma)) {
        (true, false) => Some(DecimalMark::Point),
        (false, true) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Whether a count such as `12.000` could be thousands. No separator between cells rules that out.
pub fn could_be_thousands(cell: &str) -> bool {
    cell.contains('.') && value(cell, None) == Err(Unreadable::Ambiguous)
}

/// A cell's value, which is not negative.
pub fn value(cell: &str, mark: Option<DecimalMark>) -> Result<f64, Unreadable> {
    if let Ok(whole) = cell.parse::<u32>() {
        return Ok(whole.into());
    }
    let is_plain = || cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if mark == Some(DecimalMark::Point) && is_plain() {
        return cell.parse().or(Err(Unreadable::NotANumber));
    }
    if let Some(mark) = mark {
        return under(cell, mark).ok_or(Unreadable::NotANumber);
    }
    match (under(cell, DecimalMark::Point), under(cell, DecimalMark::Comma)) {
        (Some(one), Some(other)) if one != other => Err(Unreadable::Ambiguous),
        (one, other) => one.or(other).ok_or(Unreadable::NotANumber),
    }
}

/// So many units in steps, of which `unit` make one, if that is from zero to `most`.
pub fn steps(units: f64, unit: i64, most: i64) -> Option<i64> {
    let steps = (units * unit as f64).round();
    (0.0..=most as f64).contains(&steps).then_some(steps as i64)
}
