//! A value laid over a file by a variant, a flag or an axis.

use super::dist::FAMILIES;
use super::error::{Origin, Path};
use super::key::Keys;
use std::ops::Range;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// Keys of which a table can have only one, so that setting one takes the others away.
const RIVALS: [&[&str]; 2] = [&["workers", "fan_in", "workers_per_result"], FAMILIES];

#[derive(Clone, Debug)]
pub struct Setting {
    pub path: Path,
    pub value: Value,
    pub origin: Origin,
}

impl Setting {
    /// Puts the value in its place, making tables on the way.
    pub fn apply(&self, file: &mut Value) {
        let mut node = file;
        for step in &self.path.0 {
            let index = step.parse().ok().filter(|&index: &usize| node.get(index).is_some());
            node = match index {
                Some(index) => &mut node[index],
                None => {
                    if !node.is_table() {
                        *node = Value::Table(Table::new());
                    }
                    let table = node.as_table_mut().expect("it was just made one");
                    if let Some(rivals) = RIVALS.iter().find(|rivals| rivals.contains(&step.as_str())) {
                        table.retain(|key, _| key == step || !rivals.contains(&key));
                    }
                    if step == "samples" {
                        table.retain(|key, _| key != "usage" && key != "agent");
                    }
                    table.entry(step).or_insert(Value::Table(Table::new()))
                }
            };
        }
        node.clone_from(&self.value);
    }

    /// Whether a fault at this path can be this setting's doing.
    pub fn touches(&self, path: &Path) -> bool {
        // A phase, a model or a table of limits as a whole is the file's.
        let whole_section =
            path.0.len() <= 1 + usize::from(matches!(&self.path.0[0][..], "phases" | "models"));
        path.0.starts_with(&self.path.0) || self.path.0.starts_with(&path.0) && !whole_section
    }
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
pub fn entries(text: &str, keys: &Keys, spans: &DeTable, values: &Value) -> Vec<Entry> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), spans, values)];
    while let Some((prefix, spans, values)) = pending.pop() {
        for (name, spanned) in spans {
            let (key, value) = (format!("{prefix}{}", name.get_ref()), &values[name.get_ref().as_ref()]);
            let in_braces = text[spanned.span()].starts_with('{');
            match spanned.get_ref() {
                DeValue::Table(inner)
                    if !in_braces
                        || keys.path(&key).is_err() && !key.contains('.')
                        || is_section(&key, keys) =>
                {
                    pending.push((format!("{key}."), inner, value));
                }
                _ => found.push(Entry {
                    key,
                    value: value.clone(),
                    span: name.span().start..spanned.span().end,
                }),
            }
        }
    }
    found.sort_by_key(|entry| entry.span.start);
    found
}

/// Whether a key names a whole phase or model.
fn is_section(key: &str, keys: &Keys) -> bool {
    ["model", "input"]
        .iter()
        .any(|own| keys.path(&format!("{key}.{own}")).is_ok_and(|path| path.0.len() == 3))
}

/// A value from the command line: TOML if it reads as that, and otherwise the text itself.
pub fn typed_value(text: &str) -> Value {
    match text.trim().parse() {
        Ok(Value::Datetime(_)) | Err(_) => Value::String(text.trim().to_owned()),
        Ok(value) => value,
    }
}
