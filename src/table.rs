//! CSV as people and spreadsheets save it: any usual separator, a title above the header, any letter
//! case, empty rows, decimal commas and thousands separators.

mod number;

use csv::{Reader, ReaderBuilder, StringRecord, Terminator};
use number::{Mark, Unreadable};
use rust_decimal::Decimal;
use std::io::{Chain, Cursor, Read};

/// The header, and the way that numbers are written, are looked for in this many bytes.
const HEAD_BYTES: u64 = 256 << 10;
/// The header is among this many first rows.
const HEADER_ROWS: usize = 50;

/// The head of a file, the rest, and a last line end.
type Rejoined<R> = Chain<Chain<Cursor<Vec<u8>>, R>, Cursor<[u8; 1]>>;

/// A file being read row by row. Its errors are sentences that begin with the line.
pub struct Table<R> {
    reader: Reader<Rejoined<R>>,
    header: StringRecord,
    row: StringRecord,
    /// What stands before decimals, if the file shows it.
    mark: Option<Mark>,
}

/// A column's name without its case, and with `_` for whatever parts its words.
pub fn plain_name(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Rows end at one known byte, so that the reader's count of lines is the same after each.
fn reader<R: Read>(bytes: R, separator: u8, line_end: u8) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).terminator(Terminator::Any(line_end));
    builder.from_reader(bytes)
}

impl<R: Read> Table<R> {
    /// Finds the header: the first row with the most [`plain_name`]s that `is_known`. `None` if no row has any.
    pub fn open(mut bytes: R, is_known: impl Fn(&str) -> bool) -> Result<Option<Self>, String> {
        let mut head = Vec::new();
        bytes.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(|error| error.to_string())?;
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut best = None;
        // A file of one column is taken to have semicolons, so that its commas stay in its numbers.
        for separator in *b";,\t|" {
            for (index, row) in reader(&head[..], separator, line_end).records().take(HEADER_ROWS).enumerate()
            {
                let Ok(row) = row else { continue };
                let rank = (row.iter().filter(|name| is_known(&plain_name(name))).count(), row.len());
                if rank.0 > 0 && best.is_none_or(|(best, _, _)| rank > best) {
                    best = Some((rank, separator, index));
                }
            }
        }
        let Some(((_, width), separator, index)) = best else { return Ok(None) };
        let shown =
            Mark::shown_by(reader(&head[..], separator, line_end).into_records().skip(index + 1).flatten());
        let mark = shown.or((separator == b',' && width > 1).then_some(Mark::Point));
        let reader =
            reader(Cursor::new(head).chain(bytes).chain(Cursor::new([line_end])), separator, line_end);
        let mut table = Self { reader, header: StringRecord::new(), row: StringRecord::new(), mark };
        for _ in 0..=index {
            table.read()?;
        }
        table.header = table.row.clone();
        Ok(Some(table))
    }

    /// The columns' names, as they were written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(str::trim)
    }

    /// The column that has one of these [`plain_name`]s. It is an error if two do.
    pub fn column(&self, names: &[&str]) -> Result<Option<usize>, String> {
        let mut found = self.names().enumerate().filter(|(_, name)| names.contains(&&plain_name(name)[..]));
        match (found.next(), found.next()) {
            (Some((_, one)), Some((_, other))) => {
                Err(self.error(&format!("`{one}` and `{other}` mean the same; keep one of them")))
            }
            (only, _) => Ok(only.map(|(column, _)| column)),
        }
    }

    fn read(&mut self) -> Result<bool, String> {
        self.reader.read_record(&mut self.row).map_err(|error| match error.position() {
            Some(position) => format!("line {} is not UTF-8; save the file as UTF-8", position.line()),
            None => error.to_string(),
        })
    }

    /// Moves to the next row that has anything in it, other than the header again. False at the end.
    pub fn advance(&mut self) -> Result<bool, String> {
        while self.read()? {
            let Some(last) = (0..self.row.len()).rfind(|&cell| !self.text(cell).is_empty()) else { continue };
            if last >= self.header.len() {
                let (cells, columns) = (last + 1, self.header.len());
                return Err(self.error(&format!(
                    "it has {cells} cells, but the header has {columns}; put quotes around a cell that holds the separator"
                )));
            }
            if self.row != self.header {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A message about the present row.
    pub fn error(&self, message: &str) -> String {
        // A row's own position is that of the empty lines before it.
        let breaks = self.row.as_slice().matches('\n').count() as u64;
        let line = self.reader.position().line().saturating_sub(1 + breaks);
        format!("line {}: {message}", line.max(self.reader.position().record()))
    }

    /// A message about a cell of the present row, which `is` something wrong.
    pub fn error_in(&self, column: usize, is: &str) -> String {
        let shown: String = self.text(column).chars().take(60).collect();
        self.error(&format!("`{shown}` in column `{}` {is}", self.header[column].trim()))
    }

    /// A cell of the present row. One that a short row lacks is empty.
    pub fn text(&self, column: usize) -> &str {
        self.row.get(column).unwrap_or_default().trim()
    }

    /// A cell as a number that is not negative, or `None` if it is empty.
    pub fn number(&self, column: usize) -> Result<Option<Decimal>, String> {
        self.parse(column, false)
    }

    /// A cell as a whole number that is not negative, or `None` if it is empty.
    pub fn count(&self, column: usize) -> Result<Option<u64>, String> {
        if let Ok(count) = self.text(column).parse() {
            return Ok(Some(count));
        }
        let whole = |number: Decimal| u64::try_from(number).ok().filter(|_| number.is_integer());
        let count = |number| whole(number).ok_or_else(|| self.error_in(column, "is not a whole number"));
        self.parse(column, true)?.map(count).transpose()
    }

    fn parse(&self, column: usize, is_count: bool) -> Result<Option<Decimal>, String> {
        match number::parse(self.text(column), self.mark, is_count) {
            Ok(number) if number < Decimal::ZERO => Err(self.error_in(column, "is negative")),
            Ok(number) => Ok(Some(number)),
            Err(Unreadable::Empty) => Ok(None),
            Err(Unreadable::NoNumber) => Err(self.error_in(column, "is not a number")),
            Err(Unreadable::Ambiguous) => Err(self.error_in(
                column,
                "is ambiguous: its separator could mark thousands or decimals; save numbers without thousands separators and with a decimal point, in a file parted by commas",
            )),
        }
    }
}
