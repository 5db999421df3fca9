//! Rows as JSON objects, under the names that the CSV files use.

use super::run_columns::{self, Entry};
use crate::engine::RunResult;
use crate::scenario::{Axis, Scenario, position_of};
use crate::sweep::{Column, Figure, Summary};
use serde_json::{Map, Value};

/// A JSON object.
pub type Object = Map<String, Value>;

/// A figure as a JSON number.
pub fn figure(figure: Figure) -> Value {
    match figure {
        Figure::Count(count) => count.into(),
        other => other.as_f64().into(),
    }
}

/// A cell's value on each axis. Numbers are numbers; `inf`, durations and names are strings.
pub fn settings(axes: &[Axis], cell: usize) -> Object {
    let setting = |(axis, index): (&Axis, usize)| {
        let value = &axis.values[index];
        let is_flag = axis.setting != "variant" && matches!(&value.label[..], "true" | "false");
        let plain = serde_json::from_str(&value.label).ok().filter(|_| value.number.is_some() || is_flag);
        (axis.key.clone(), plain.unwrap_or_else(|| value.label.clone().into()))
    };
    axes.iter().zip(position_of(axes, cell)).map(setting).collect()
}

/// A row of `summary.csv`: the cell's settings, then these columns.
pub fn summary(axes: &[Axis], cell: usize, columns: &[Column], row: &Summary) -> Object {
    let mut object = settings(axes, cell);
    object.extend(columns.iter().map(|column| (column.name.clone(), figure(column.of(row)))));
    object
}

/// A row of `runs.csv`, without the cell's settings.
pub fn run(scenario: &Scenario, run: u64, result: &RunResult) -> Object {
    let mut values = Vec::new();
    run_columns::fields(scenario, run, result, &scenario.caps, |field| {
        values.push(match field {
            Entry::Word(word) => word.into(),
            Entry::Name(name) => name.into(),
            Entry::Number(number) => figure(number),
        });
    });
    run_columns::names(scenario).zip(values).collect()
}
