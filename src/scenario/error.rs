//! What is wrong with a scenario, and where it was typed.

use super::key::{canonical, misplaced};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_path_to_error::Segment;
use std::ops::Range;
use toml::de::{DeTable, DeValue};

/// A scenario's text, and the name that messages give it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// Usually the file's path.
    pub name: String,
    /// The TOML.
    pub text: String,
}

/// Bad input. It displays as a message that points at the file, line and key, or at the flag.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ScenarioError(String);

impl ScenarioError {
    pub(super) fn new(message: String) -> Self {
        Self(message)
    }
}

/// Where something was typed.
#[derive(Clone, Debug)]
pub enum Origin {
    File(Range<usize>),
    /// A command-line flag, with its value.
    Flag(String),
}

impl Source {
    pub(super) fn error(&self, origin: &Origin, message: &str) -> ScenarioError {
        let title = Level::ERROR.no_name().primary_title(message);
        let group = match origin {
            Origin::File(span) => title.element(
                Snippet::source(&self.text)
                    .path(&self.name)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            Origin::Flag(flag) => title.element(Level::NOTE.no_name().message(format!("in {flag}"))),
        };
        ScenarioError(Renderer::plain().render(&[group]))
    }

    /// The place of a key, or of the nearest table around it that the file has.
    pub(super) fn locate(&self, path: &Path) -> Origin {
        let mut span = 0..0;
        let root = DeTable::parse(&self.text).map(|table| DeValue::Table(table.into_inner()));
        let mut node = root.as_ref().ok();
        for step in &path.0 {
            let found = match node {
                Some(DeValue::Table(table)) => table
                    .iter()
                    .find(|(key, _)| canonical(key.get_ref()) == canonical(step))
                    .map(|(key, value)| (key.span(), value)),
                Some(DeValue::Array(items)) => step
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get(index))
                    .map(|item| (item.span(), item)),
                _ => None,
            };
            let Some((place, value)) = found else { break };
            (span, node) = (place, Some(value.get_ref()));
        }
        Origin::File(span)
    }
}

/// The way from the top of a file to a value. An array's items go by their index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<String>);

/// What is wrong at a path.
#[derive(Debug)]
pub struct Fault {
    pub path: Path,
    pub message: String,
}

impl Path {
    pub fn of<'a>(steps: impl IntoIterator<Item = &'a str>) -> Self {
        Self(steps.into_iter().map(str::to_owned).collect())
    }

    pub fn join(&self, step: &str) -> Self {
        Self::of(self.0.iter().map(String::as_str).chain([step]))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { path: self.clone(), message: message.into() }
    }
}

/// Says that `name` is unknown, with the nearest known one or, if none is near, all of them.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed: String = name.to_lowercase().chars().take(200).collect();
    let likeness =
        |candidate: &str| strsim::normalized_damerau_levenshtein(&typed, &candidate.to_lowercase());
    let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|nearest| likeness(nearest) >= 0.5) {
        Some(nearest) => format!("unknown {what} `{name}`. Did you mean `{nearest}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`: there are none."),
        None => format!("unknown {what} `{name}`. The choices are {}.", known.join(", ")),
    }
}

/// Deserializes a table, putting serde's complaints in the terms of a scenario file.
pub fn read<T: DeserializeOwned>(table: toml::Table) -> Result<T, Fault> {
    serde_path_to_error::deserialize(toml::Value::Table(table)).map_err(|error| {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        };
        let mut path = Path(error.path().iter().filter_map(step).collect());
        let message = error.inner().message();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let name = quoted.next().unwrap_or_default();
        let message = if message.starts_with("unknown field") {
            if path.0.last().is_none_or(|last| last != name) {
                path = path.join(name);
            }
            misplaced(&path).unwrap_or_else(|| unknown("key", name, quoted))
        } else if message.starts_with("unknown variant") {
            unknown("value", name, quoted)
        } else if message.starts_with("missing field") {
            format!("needs `{name}`")
        } else if message == "invalid type: map, expected a sequence" && path.0.len() == 1 {
            format!("is a list: write each as [[{}]], with double brackets", path.0[0])
        } else {
            message
                .replace("invalid type:", "found")
                .replace("found map", "found a table")
                .replace("found sequence", "found a list")
                .replace("a sequence", "a list")
                .replace("a map", "a table")
                .replace("found unit variant, expected string only", "expected a name in quotes")
        };
        Fault { path, message }
    })
}
