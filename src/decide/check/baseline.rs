//! Stored results: JSON with one number a line, so that a diff shows just what moved.
//!
//! Numbers are strings, because a tool that reads JSON numbers as floats would round them.

use super::Checked;
use crate::scenario::scalar::decimal;
use crate::scenario::{Axis, position_of};
use crate::sweep::{Column, write_figure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The format that this release writes. Every release reads all earlier ones.
const VERSION: u64 = 1;

/// Why a text cannot be used as a baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// It is something else, or it is damaged.
    #[error("it is not a fansim baseline: {0}")]
    Malformed(String),
    /// A later release wrote it.
    #[error("it is in format {0}, and this release reads up to format {VERSION}: upgrade fansim")]
    TooNew(u64),
}

/// The stored results of some scenarios.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// In the order of their files.
    pub scenarios: Vec<Stored>,
}

/// The stored results of one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    /// The way to its file from the baseline's folder.
    pub file: String,
    /// Its name.
    pub name: String,
    pub(super) rows: Vec<Row>,
}

/// A row of `summary.csv`. Every value is a string.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub settings: Map<String, Value>,
    pub columns: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    fansim_baseline: u64,
    #[serde(default)]
    scenarios: T,
}

impl Baseline {
    /// The most configurations of one scenario that a baseline takes.
    pub const MOST_CONFIGURATIONS: usize = 20_000;

    /// Reads what [`Self::to_text`] wrote.
    pub fn parse(text: &str) -> Result<Self, BaselineError> {
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |error: serde_json::Error| match text.lines().any(|line| line.starts_with("<<<<<<<"))
        {
            true => BaselineError::Malformed("it has an unresolved merge conflict".to_owned()),
            false => BaselineError::Malformed(error.to_string()),
        };
        let head: Versioned<serde::de::IgnoredAny> = serde_json::from_str(text).map_err(malformed)?;
        if head.fansim_baseline > VERSION {
            return Err(BaselineError::TooNew(head.fansim_baseline));
        }
        let Versioned::<Vec<Stored>> { scenarios, .. } = serde_json::from_str(text).map_err(malformed)?;
        for stored in &scenarios {
            let is_sound = |row: &Row| {
                !row.columns.is_empty()
                    && row.settings.values().chain(row.columns.values()).all(Value::is_string)
            };
            if !stored.rows.iter().all(is_sound) {
                let why = format!("each row of {} needs columns, with their values in quotes", stored.file);
                return Err(BaselineError::Malformed(why));
            }
        }
        Ok(Self { scenarios })
    }

    /// The file's text.
    pub fn to_text(&self) -> String {
        let file = Versioned { fansim_baseline: VERSION, scenarios: &self.scenarios };
        serde_json::to_string_pretty(&file).expect("it holds only strings") + "\n"
    }

    /// The results of this file; or else the only ones under this name whose file `may_have_moved`.
    pub fn find(&self, file: &str, name: &str, may_have_moved: impl Fn(&str) -> bool) -> Option<&Stored> {
        let mut namesakes = self.scenarios.iter().filter(|one| one.name == name && may_have_moved(&one.file));
        let only_namesake = || namesakes.next().filter(|_| namesakes.next().is_none());
        self.scenarios.iter().find(|one| one.file == file).or_else(only_namesake)
    }

    /// Adds a scenario's results, in place of any of the same file.
    pub fn store(&mut self, stored: Stored) {
        self.scenarios.retain(|old| old.file != stored.file);
        self.scenarios.push(stored);
        self.scenarios.sort_by(|a, b| a.file.cmp(&b.file));
    }
}

impl Checked {
    /// Its results, to be stored under this file.
    pub fn to_store(&self, file: &str) -> Stored {
        let columns = &self.columns;
        let rows = self.rows.iter().map(|row| {
            let entry = |column: &Column| {
                let mut text = Vec::new();
                write_figure(&mut text, column.of(&row.summary));
                (column.name.clone(), String::from_utf8_lossy(&text).into())
            };
            Row { settings: settings(&self.axes, row.cell), columns: columns.iter().map(entry).collect() }
        });
        Stored { file: file.to_owned(), name: self.name.clone(), rows: rows.collect() }
    }
}

/// A cell's settings, the same however their keys and numbers were spelt.
fn settings(axes: &[Axis], cell: usize) -> Map<String, Value> {
    let setting = |(axis, index): (&Axis, usize)| {
        let value = &axis.values[index];
        let text = match (value.number, decimal(&value.label)) {
            (None, _) => value.label.clone(),
            (Some(_), Some(number)) => number.normalize().to_string(),
            (Some(f64::INFINITY), None) => "inf".to_owned(),
            (Some(seconds), None) => format!("{seconds}s"),
        };
        (axis.setting.clone(), text.into())
    };
    axes.iter().zip(position_of(axes, cell)).map(setting).collect()
}
