//! `summary.csv` and `runs.csv`.

use super::run_columns::{self, Entry};
use crate::scenario::{Axis, position_of};
use crate::sweep::{Played, Results, Sweep};
use std::borrow::Cow;
use std::io::{self, Write};

pub use crate::sweep::write_figure;

/// A user's text in a form that a spreadsheet will not run as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Users' texts as the start of a row: made inert, quoted where need be, and each followed by a comma.
fn leading_fields(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    for text in texts {
        writer.write_field(inert(text.as_ref()).as_bytes()).expect("memory takes any field");
    }
    writer.write_field("").expect("memory takes any field");
    writer.into_inner().expect("memory takes any field")
}

fn header(axes: &[Axis], columns: impl Iterator<Item = String>) -> Vec<u8> {
    end_row(leading_fields(axes.iter().map(|axis| axis.key.clone()).chain(columns)))
}

/// Turns the last comma into the line's end.
fn end_row(mut row: Vec<u8>) -> Vec<u8> {
    row.pop();
    row.push(b'\n');
    row
}

/// For each cell, the fields that say which it is.
fn cell_fields(axes: &[Axis]) -> impl Iterator<Item = Vec<u8>> {
    let fields = |axis: &Axis| axis.values.iter().map(|value| leading_fields([&value.label])).collect();
    let fields: Vec<Vec<Vec<u8>>> = axes.iter().map(fields).collect();
    let cells = axes.iter().map(|axis| axis.values.len()).product();
    (0..cells).map(move |cell| {
        fields
            .iter()
            .zip(position_of(axes, cell))
            .flat_map(|(fields, index)| &fields[index])
            .copied()
            .collect()
    })
}

/// Writes `summary.csv`.
pub fn write_summary(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let columns = &results.columns;
    out.write_all(&header(&results.axes, columns.iter().map(|column| column.name.clone())))?;
    for (mut line, row) in cell_fields(&results.axes).zip(&results.rows) {
        line.reserve(16 * columns.len());
        for column in columns {
            write_figure(&mut line, column.of(row));
            line.push(b',');
        }
        out.write_all(&end_row(line))?;
    }
    Ok(())
}

/// The format of `runs.csv`.
pub struct RunRows {
    header: Vec<u8>,
    cells: Vec<Vec<u8>>,
}

impl RunRows {
    /// For this sweep.
    pub fn new(sweep: &Sweep) -> Self {
        let axes = sweep.grid().axes();
        Self { header: header(axes, run_columns::names(&sweep.first)), cells: cell_fields(axes).collect() }
    }

    /// The first line.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    /// Appends one run's line.
    pub fn write(&self, played: Played, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.cells[played.cell]);
        run_columns::fields(played.scenario, played.run, played.result, played.caps, |field| {
            match field {
                Entry::Word(word) => out.extend_from_slice(word.as_bytes()),
                Entry::Name(name) => {
                    out.extend(leading_fields([name]));
                    out.pop();
                }
                Entry::Number(figure) => write_figure(out, figure),
            }
            out.push(b',');
        });
        *out = end_row(std::mem::take(out));
    }
}
