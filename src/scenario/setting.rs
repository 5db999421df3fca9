//! A value laid over a file by a variant, a flag or an axis.

use super::dist::FAMILIES;
use super::document::Place;
use super::error::Origin;
use super::key::Keys;
use super::path::Path;
use std::ops::Range;
use toml::{Table, Value};

const WIDTHS: &[&str] = &["workers", "fan_in", "workers_per_result"];
const DRAWN_TRAFFIC: &[&str] = &["every", "jobs", "for", "by_hour", "tenants"];

/// Whether setting `key`, in the table at this path, takes `other` away, since the two cannot stand together.
fn displaces(table: &[String], key: &str, other: &str) -> bool {
    let are_among = |rivals: &[&str]| key != other && rivals.contains(&key) && rivals.contains(&other);
    match table {
        [top] if top == "traffic" => {
            are_among(&["jobs", "for"])
                || key == "arrivals" && DRAWN_TRAFFIC.contains(&other)
                || other == "arrivals" && DRAWN_TRAFFIC.contains(&key)
        }
        // Their keys are names.
        [_] => false,
        [_, names] if names == "tenants" => false,
        _ => {
            are_among(WIDTHS)
                || are_among(FAMILIES)
                || other == "weights" && key != "choice" && FAMILIES.contains(&key)
                || key == "samples" && matches!(other, "usage" | "agent")
        }
    }
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub path: Path,
    pub value: Value,
    pub origin: Origin,
}

impl Setting {
    pub fn apply(&self, file: &mut Value) {
        put(file, &self.path, &self.value);
    }

    /// The model whose key it sets, if it sets one's.
    pub fn model(&self) -> Option<&str> {
        self.path.0.get(1).filter(|_| self.path.0[0] == "models").map(String::as_str)
    }

    /// Whether its value is this name, or a list or a table that holds it.
    pub fn mentions(&self, name: &str) -> bool {
        let items = self.value.as_array().into_iter().flatten();
        let entries = self.value.as_table().into_iter().flat_map(Table::values);
        items.chain(entries).chain([&self.value]).any(|value| value.as_str() == Some(name))
    }

    /// Whether a fault at this path can be this setting's doing.
    pub fn touches(&self, path: &Path) -> bool {
        // A phase, a model or a table of limits as a whole is the file's.
        let whole_section =
            path.0.len() <= 1 + usize::from(matches!(&self.path.0[0][..], "phases" | "models" | "budgets"));
        path.0.starts_with(&self.path.0) || self.path.0.starts_with(&path.0) && !whole_section
    }
}

/// Puts a value in its place, making tables on the way.
pub fn put(file: &mut Value, path: &Path, value: &Value) {
    let mut node = file;
    for (depth, step) in path.0.iter().enumerate() {
        let index = step.parse().ok().filter(|&index: &usize| node.get(index).is_some());
        node = match index {
            Some(index) => &mut node[index],
            None => {
                if !node.is_table() {
                    *node = Value::Table(Table::new());
                }
                let table = node.as_table_mut().expect("it was just made one");
                table.retain(|other, _| !displaces(&path.0[..depth], step, other));
                table.entry(step).or_insert(Value::Table(Table::new()))
            }
        };
    }
    node.clone_from(value);
}

/// One `key = value` of a `set` or `[sweep]` table.
pub struct Entry {
    /// As typed, with its dots.
    pub key: String,
    pub value: Value,
    pub span: Range<usize>,
}

/// The entries of a table of settings, in the order written.
///
/// TOML reads an unquoted `read.model = …` as nested tables, so those are flattened. Braces after a
/// whole key are a value, such as a distribution.
pub fn entries(text: &str, keys: &Keys, place: &Place, values: &Value) -> Vec<Entry> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), place, values)];
    while let Some((prefix, table, values)) = pending.pop() {
        for (name, place) in &table.inner {
            let (key, value) = (format!("{prefix}{name}"), &values[name]);
            let in_braces = text[place.value.clone()].starts_with('{');
            if value.is_table()
                && (!in_braces || keys.find(&key).is_none() && !key.contains('.') || is_section(&key, keys))
            {
                pending.push((format!("{key}."), place, value));
            } else {
                found.push(Entry { key, value: value.clone(), span: place.key.start..place.value.end });
            }
        }
    }
    found.sort_by_key(|entry| entry.span.start);
    found
}

/// Whether a key names a whole phase, model or budget.
fn is_section(key: &str, keys: &Keys) -> bool {
    ["model", "input", "per"]
        .iter()
        .any(|own| keys.find(&format!("{key}.{own}")).is_some_and(|path| path.0.len() == 3))
}
