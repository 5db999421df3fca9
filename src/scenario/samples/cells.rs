//! The rows and cells of a samples file. Errors are sentences that begin with the line.

use crate::scenario::path::unknown;
use crate::table::names::{Words, cost_unit, duration_unit, meaning};
use crate::table::number::{self, Unreadable};
use crate::table::{DecimalMark, Layout, Role, dialect, is_sum_label, plain, text};
use crate::units::{Nanos, Usd, grouped};
use csv::{ByteRecord, Reader};
use std::borrow::Cow;

/// The decimal mark is judged from this many rows.
const TELLING_ROWS: usize = 2000;
const TO_IGNORE: &str = "To have it ignored, begin its name with `note`.";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Column {
    Worker,
    Model,
    Requests,
    Input,
    Prompt,
    Output,
    CacheRead,
    CacheWrite,
    CacheWriteHour,
    Cost,
    Fee,
    Duration,
    Gap,
}

/// Each column with its name. The name also works without its unit.
const COLUMNS: [(Column, &str); 13] = [
    (Column::Worker, "worker"),
    (Column::Model, "model"),
    (Column::Requests, "requests"),
    (Column::Input, "input_tokens"),
    (Column::Prompt, "prompt_tokens"),
    (Column::Output, "output_tokens"),
    (Column::CacheRead, "cache_read_tokens"),
    (Column::CacheWrite, "cache_write_tokens"),
    (Column::CacheWriteHour, "cache_write_1h_tokens"),
    (Column::Cost, "cost_usd"),
    (Column::Fee, "fee_usd"),
    (Column::Duration, "duration_s"),
    (Column::Gap, "gap_s"),
];

/// The column that a name stands for, and its rank: 0 for its own name, and more for the others that logs use.
fn column_named(name: &str) -> Option<(Column, u32)> {
    let letters = plain(name);
    let is_own = |column, known: &str| {
        // A bare `prompt` is a text.
        let bare = known.rsplit_once('_').filter(|_| column != Column::Prompt);
        plain(known) == letters || bare.is_some_and(|(bare, _)| plain(bare) == letters)
    };
    if let Some(&(column, _)) = COLUMNS.iter().find(|&&(column, known)| is_own(column, known)) {
        return Some((column, 0));
    }
    let usual = meaning(name).filter(|_| !letters.starts_with("note"))?;
    let column = match usual.role? {
        Role::Worker => Column::Worker,
        Role::Model => Column::Model,
        // A worker's `calls` may be those of its tools.
        Role::Requests if !letters.contains("call") => Column::Requests,
        Role::Input | Role::Uncached => Column::Input,
        Role::Prompt => Column::Prompt,
        Role::Output => Column::Output,
        Role::CacheRead => Column::CacheRead,
        Role::CacheWrite | Role::CacheWriteShort => Column::CacheWrite,
        Role::CacheWriteLong => Column::CacheWriteHour,
        Role::Cost if cost_unit(name) == Usd::DOLLAR => Column::Cost,
        Role::Fee => Column::Fee,
        Role::Duration => Column::Duration,
        Role::Gap => Column::Gap,
        _ => return None,
    };
    Some((column, 1 + u32::from(usual.rank)))
}

/// A file being read row by row.
pub struct Cells<'a> {
    file: &'a [u8],
    layout: Layout,
    places: [Option<usize>; COLUMNS.len()],
    /// That of the name under which each column was found.
    ranks: [Option<u32>; COLUMNS.len()],
    mark: Option<DecimalMark>,
    /// Of the duration and of the gap.
    time_units: [Nanos; 2],
    reader: Reader<&'a [u8]>,
    row: ByteRecord,
}

impl<'a> Cells<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self, String> {
        const NEEDED: &str = "it needs the columns `input_tokens` and `output_tokens`, or `cost_usd`; \
                              `fansim fit` makes such a file from a log";
        let known = |layout: &Layout| layout.names.iter().filter_map(|name| column_named(name)).count();
        let layout = Layout::find(file, known).filter(|layout| known(layout) > 0).ok_or(NEEDED)?;
        let reader = dialect(layout.separator, layout.line_end).from_reader(&file[layout.offset..]);
        let mut cells = Self {
            file,
            layout,
            places: Default::default(),
            ranks: Default::default(),
            mark: None,
            time_units: [Nanos::SECOND; 2],
            reader,
            row: ByteRecord::new(),
        };
        cells.read();
        cells.place_columns()?;
        let has_prompt = cells.has(Column::Input) || cells.has(Column::Prompt);
        if has_prompt != cells.has(Column::Output) || !has_prompt && !cells.has(Column::Cost) {
            return Err(cells.error(NEEDED));
        }
        cells.refuse_overlaps()?;
        cells.mark = cells.decimal_mark();
        cells.time_units = [Column::Duration, Column::Gap].map(|column| duration_unit(cells.name(column)));
        Ok(cells)
    }

    /// Of two names for a column the likelier is taken, unless they count tokens.
    fn place_columns(&mut self) -> Result<(), String> {
        for (place, name) in self.layout.names.iter().enumerate() {
            let Some((column, rank)) = column_named(name) else {
                if could_be_meant(name) {
                    let message = unknown("column", name, COLUMNS.map(|(_, known)| known));
                    return Err(self.error(&format!("{message} {TO_IGNORE}")));
                }
                continue;
            };
            match self.ranks[column as usize] {
                Some(best) if best == rank || column >= Column::Input && column < Column::Cost => {
                    return Err(self.error(&format!(
                        "`{name}` repeats an earlier column; keep one of them. {TO_IGNORE}"
                    )));
                }
                Some(best) if best < rank => {}
                _ => (self.ranks[column as usize], self.places[column as usize]) = (Some(rank), Some(place)),
            }
        }
        Ok(())
    }

    /// Some vendors count a token under two of these names, and only a whole log shows whether they did.
    fn refuse_overlaps(&self) -> Result<(), String> {
        let meaning = |column| meaning(self.name(column));
        let says = |column, words| meaning(column).is_some_and(|name| name.words.say(words));
        let is = |column, role| meaning(column).is_some_and(|name| name.role == Some(role));
        let overlaps = [
            (Column::Input, Column::Prompt, true),
            (
                Column::CacheRead,
                Column::Input,
                says(Column::CacheRead, Words::WITHIN_INPUT) && !is(Column::Input, Role::Uncached),
            ),
            (
                Column::CacheWriteHour,
                Column::CacheWrite,
                says(Column::CacheWrite, Words::EVERY_LIFETIME) && is(Column::CacheWrite, Role::CacheWrite),
            ),
        ];
        match overlaps.into_iter().find(|&(part, whole, may)| may && self.has(part) && self.has(whole)) {
            Some((part, whole, _)) => Err(self.error(&format!(
                "`{}` may be part of `{}`; make the samples with `fansim fit`, which settles that",
                self.name(part),
                self.name(whole)
            ))),
            None => Ok(()),
        }
    }

    /// What the file calls a column; empty if it has none.
    fn name(&self, column: Column) -> &str {
        self.places[column as usize].map_or("", |place| &self.layout.names[place])
    }

    /// The present row's duration and gap.
    pub fn times(&self) -> Result<[Option<Nanos>; 2], String> {
        let time =
            |column, unit: Nanos| self.steps(column, unit.0, Nanos::MAX.0).map(|steps| steps.map(Nanos));
        Ok([time(Column::Duration, self.time_units[0])?, time(Column::Gap, self.time_units[1])?])
    }

    /// Among commas it is a point. Otherwise it is the one that some number proves, if any does.
    fn decimal_mark(&self) -> Option<DecimalMark> {
        let Layout { separator, line_end, offset, ref names } = self.layout;
        let reader = dialect(separator, line_end).from_reader(&self.file[offset..]);
        let rows: Vec<ByteRecord> = reader.into_byte_records().skip(1).take(TELLING_ROWS).flatten().collect();
        let unusual = |is_count: bool| {
            let is_wanted =
                move |column: Column| column > Column::Model && (column < Column::Cost) == is_count;
            let places = COLUMNS
                .iter()
                .filter(move |(column, _)| is_wanted(*column))
                .filter_map(|&(column, _)| self.places[column as usize]);
            let cells = places.flat_map(|place| rows.iter().filter_map(move |row| row.get(place)));
            cells.filter(|cell| !cell.iter().all(u8::is_ascii_digit)).map(text)
        };
        let shown = |is_count| unusual(is_count).find_map(|cell| number::mark_shown(&cell, is_count));
        if shown(false).or(shown(true)).is_none()
            && unusual(true).any(|cell| number::could_be_thousands(&cell))
        {
            return None;
        }
        let has_no_comma = || names.len() == 1 && !self.file[offset..].contains(&b',');
        let usual = || (separator == b',' || has_no_comma()).then_some(DecimalMark::Point);
        shown(false).or_else(usual).or_else(|| shown(true))
    }

    fn read(&mut self) -> bool {
        self.reader.read_byte_record(&mut self.row).expect("ragged rows of bytes in memory cannot fail")
    }

    /// Moves to the next row of data. False at the end.
    pub fn advance(&mut self) -> Result<bool, String> {
        while self.read() {
            let cells = || self.row.iter().map(text);
            let Some(first) = cells().find(|cell| !cell.is_empty()) else { continue };
            let (found, width) = (self.row.len(), self.layout.names.len());
            let is_ragged = found < width || cells().skip(width).any(|cell| !cell.is_empty());
            let is_comment =
                first.starts_with('#') && (is_ragged || cells().skip(1).all(|cell| cell.is_empty()));
            if is_comment || cells().zip(&self.layout.names).all(|(cell, name)| cell == *name) {
                continue;
            }
            if is_sum_label(&first) {
                return Err(self.error(&format!("`{first}` looks like a sum of other rows; remove it")));
            }
            if is_ragged {
                return Err(self.error(&format!("the header has {width} cells, and this row has {found}")));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// A message about the present row.
    pub fn error(&self, message: &str) -> String {
        let Layout { line_end, offset, .. } = self.layout;
        // A row's position is that of any empty lines before it.
        let from = offset + self.row.position().map_or(0, |position| position.byte() as usize);
        let empty = self.file[from..].iter().take_while(|&&byte| byte == line_end).count();
        format!(
            "line {}: {message}",
            1 + empty + self.file[..from].iter().filter(|&&byte| byte == line_end).count()
        )
    }

    pub fn has(&self, column: Column) -> bool {
        self.places[column as usize].is_some()
    }

    /// Whether the file calls a column by its own name, and not by one that logs use.
    pub fn has_own_name(&self, column: Column) -> bool {
        self.ranks[column as usize] == Some(0)
    }

    /// A cell of the present row; empty if the file has no such column.
    pub fn text(&self, column: Column) -> Cow<'_, str> {
        self.places[column as usize].map_or(Cow::Borrowed(""), |place| text(&self.row[place]))
    }

    /// A cell's number, in steps of which `one` make a unit; where that is 1, the number must be whole.
    pub fn steps(&self, column: Column, one: i64, most: i64) -> Result<Option<i64>, String> {
        let cell = self.text(column);
        if cell.is_empty()
            || !cell.starts_with(|letter: char| letter.is_ascii_digit()) && number::is_missing(&cell)
        {
            return Ok(None);
        }
        let fault = match number::value(&cell, self.mark) {
            Ok(number) if number > (most / one) as f64 => format!("is above {}", grouped(most / one)),
            Ok(number) if one == 1 && number.fract() != 0.0 => "is not a whole number".to_owned(),
            Ok(number) => return Ok(Some((number * one as f64).round() as i64)),
            Err(Unreadable::NotANumber) if cell.starts_with('-') => "is negative".to_owned(),
            Err(Unreadable::NotANumber) => "is not a number".to_owned(),
            Err(Unreadable::Ambiguous) => {
                "could have a decimal mark or a thousands separator; save the file with commas between cells, decimal points and plain whole counts".to_owned()
            }
        };
        let shown: String = cell.chars().take(60).collect();
        let way_on = if self.has_own_name(column) { String::new() } else { format!(". {TO_IGNORE}") };
        Err(self.error(&format!("`{shown}` in column `{}` {fault}{way_on}", self.name(column))))
    }
}

/// Other columns are the user's own, but a misspelt one would lower the forecast without a word.
fn could_be_meant(name: &str) -> bool {
    let name = plain(name);
    let is_near = |known: &str| strsim::normalized_damerau_levenshtein(&name, &plain(known)) >= 0.75;
    let is_telling = name.contains("token") || name.contains("cache");
    !name.starts_with("note") && (is_telling || COLUMNS.iter().any(|(_, known)| is_near(known)))
}
