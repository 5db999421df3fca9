//! CSV as people and spreadsheets save it: any usual separator, a title above the header, any letter
//! case, decimal commas and thousands separators. The readers of samples and of logs both build on this.

pub mod names;
pub mod number;
mod role;

pub use names::plain;
pub use number::DecimalMark;
pub use role::Role;

use csv::{ReaderBuilder, Terminator};
use std::borrow::Cow;

/// How far down the header may be.
const MOST_TITLE_ROWS: usize = 40;

/// How a file is parted, and where its header is.
pub struct Layout {
    pub separator: u8,
    pub line_end: u8,
    /// Where the header starts in the file.
    pub offset: usize,
    pub names: Vec<String>,
}

impl Layout {
    /// The row near the top, and the separator, that give the most `known` columns. `None` for an empty file.
    pub fn find(head: &[u8], known: impl Fn(&Self) -> usize) -> Option<Self> {
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let starts = head
            .split_inclusive(|&byte| byte == line_end)
            .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)));
        let starts =
            starts.filter(|(_, line)| line.iter().any(u8::is_ascii_alphanumeric)).take(MOST_TITLE_ROWS);
        let layout = |offset: usize, separator: u8| {
            let row =
                dialect(separator, line_end).from_reader(&head[offset..]).byte_records().next()?.ok()?;
            let mut names: Vec<_> =
                row.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()).collect();
            names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
            Some(Self { separator, line_end, offset, names })
        };
        // With one column there is no separator, and a comma is part of a number.
        let layouts = starts
            .flat_map(|(offset, _)| b";,\t|".iter().filter_map(move |&separator| layout(offset, separator)));
        layouts.min_by_key(|layout| std::cmp::Reverse((known(layout), layout.names.len())))
    }
}

/// A reader's settings. A carriage return before a line feed stays in the last cell, so lines count true.
pub fn dialect(separator: u8, line_end: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).terminator(Terminator::Any(line_end));
    builder
}

/// Whether a row's first cell says that the row adds up the others.
pub fn is_sum_label(cell: &str) -> bool {
    let label = cell.trim_end_matches(':');
    let words =
        ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "somme", "totale", "totaal"];
    words.iter().any(|word| label.eq_ignore_ascii_case(word))
}

/// A cell without the space around it, or the quotes that a space before them kept.
pub fn text(cell: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(cell) {
        Ok(text)
            if cell
                .first()
                .zip(cell.last())
                .is_some_and(|(a, z)| a.is_ascii_alphanumeric() && z.is_ascii_alphanumeric()) =>
        {
            text.into()
        }
        Ok(text) => text
            .trim_matches(|c: char| {
                c.is_whitespace() || matches!(c, '"' | '\u{feff}' | '\u{200b}' | '\u{1a}' | '\0')
            })
            .into(),
        Err(_) => String::from_utf8_lossy(cell.trim_ascii()),
    }
}
