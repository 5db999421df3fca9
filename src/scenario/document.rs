//! A scenario's text, TOML or JSON, as values and the places where they were typed.

use super::compound::Named;
use super::path::{Path, canonical};
use super::scalar::could_be_thousands;
use super::syntax;
use serde_json::value::RawValue;
use std::ops::Range;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// As deep as the TOML parser goes.
const MOST_NESTING: usize = 80;

/// Where a text cannot be read, and why.
pub type SyntaxError = (Range<usize>, String);

/// Where a value stands in the text.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Its key, or the value itself if it has none that can be pointed at.
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// A table's entries by their keys, or a list's by their numbers.
    pub inner: Vec<(String, Place)>,
}

impl Place {
    pub fn get(&self, step: &str) -> Option<&Self> {
        let by_number = step.parse().ok().and_then(|index: usize| self.inner.get(index));
        let found =
            by_number.into_iter().chain(&self.inner).find(|(key, _)| canonical(key) == canonical(step));
        found.map(|(_, place)| place)
    }

    /// The key at a path, or that of the nearest table around it that the text has.
    pub fn locate(&self, path: &Path) -> Range<usize> {
        let way = path.0.iter().scan(self, |place, step| place.get(step).inspect(|next| *place = next));
        way.last().map_or(0..0, |place| place.key.clone())
    }

    fn of_toml(key: Range<usize>, value: &toml::Spanned<DeValue>) -> Self {
        let inner = match value.get_ref() {
            DeValue::Table(table) => Self::of_toml_table(table),
            DeValue::Array(items) => numbered(items.iter().map(|item| Self::of_toml(item.span(), item))),
            _ => Vec::new(),
        };
        Self { key, value: value.span(), inner }
    }

    fn of_toml_table(table: &DeTable) -> Vec<(String, Self)> {
        table
            .iter()
            .map(|(key, value)| (key.get_ref().to_string(), Self::of_toml(key.span(), value)))
            .collect()
    }

    /// Turns a number such as `6.000` back into its text, since only its key can tell if that is a slip.
    fn keep_doubtful_numbers(&self, text: &str, value: &mut Value) {
        if value.is_float() && could_be_thousands(&text[self.value.clone()]) {
            *value = text[self.value.clone()].into();
        }
        for (index, (key, place)) in self.inner.iter().enumerate() {
            let inner = if value.is_array() { value.get_mut(index) } else { value.get_mut(key) };
            inner.into_iter().for_each(|inner| place.keep_doubtful_numbers(text, inner));
        }
    }
}

fn numbered(items: impl IntoIterator<Item = Place>) -> Vec<(String, Place)> {
    items.into_iter().enumerate().map(|(index, place)| (index.to_string(), place)).collect()
}

/// Reads a whole scenario. It is JSON if it begins with a brace, as no TOML does.
pub fn parse(text: &str) -> Result<(Table, Place), SyntaxError> {
    let (mut values, place) = if text.trim_start().starts_with('{') {
        from_json(text, serde_json::from_str(text).map_err(|error| json_error(text, 0, &error))?, 0)?
    } else {
        from_toml(text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let hint = syntax::hint(text, span.start).map(|hint| format!(". {hint}"));
            (span, format!("{}{}", error.message(), hint.unwrap_or_default()))
        })?
    };
    place.keep_doubtful_numbers(text, &mut values);
    let Value::Table(table) = values else { unreachable!("both readers begin at a table") };
    Ok((table, place))
}

/// A value from the command line: TOML if it reads as that, and otherwise the text itself.
pub fn typed_value(text: &str) -> Value {
    let text = text.trim();
    match (text.parse(), DeValue::parse(text)) {
        (Ok(Value::Datetime(_)) | Err(_), _) | (_, Err(_)) => text.into(),
        (Ok(mut value), Ok(spanned)) => {
            Place::of_toml(0..0, &spanned).keep_doubtful_numbers(text, &mut value);
            value
        }
    }
}

fn from_toml(text: &str) -> Result<(Value, Place), toml::de::Error> {
    let inner = Place::of_toml_table(DeTable::parse(text)?.get_ref());
    Ok((Value::Table(text.parse()?), Place { inner, ..Place::default() }))
}

/// `raw` is a part of `text`. A key whose value is `null` is left out.
fn from_json(text: &str, raw: &RawValue, depth: usize) -> Result<(Value, Place), SyntaxError> {
    let json = raw.get();
    let start = json.as_ptr().addr() - text.as_ptr().addr();
    let first_line = start..start + json.lines().next().map_or(0, str::len);
    let mut place = Place { key: first_line, value: start..start + json.len(), inner: Vec::new() };
    let unreadable = |error| json_error(text, start, &error);
    let value = match json.as_bytes()[0] {
        _ if depth > MOST_NESTING => {
            return Err((place.key, format!("is nested more than {MOST_NESTING} deep")));
        }
        b'{' => {
            let mut table = Table::new();
            for (key, raw) in serde_json::from_str::<Named<&RawValue>>(json).map_err(unreadable)?.0 {
                if raw.get() != "null" {
                    let (value, inner) = from_json(text, raw, depth + 1)?;
                    if table.insert(key.clone(), value).is_some() {
                        return Err((inner.key, format!("`{key}` is given twice")));
                    }
                    place.inner.push((key, inner));
                }
            }
            table.into()
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).map_err(unreadable)?;
            let read = items.into_iter().map(|raw| from_json(text, raw, depth + 1));
            let (values, places): (Vec<Value>, Vec<Place>) = read.collect::<Result<_, _>>()?;
            place.inner = numbered(places);
            values.into()
        }
        b'n' => return Err((place.key, "a list cannot hold null; for no limit, write \"inf\"".to_owned())),
        // TOML has no integer this large, but a seed can be.
        _ if json.parse::<u64>().is_ok_and(|whole| whole > i64::MAX as u64) => json.into(),
        _ => serde_json::from_str(json).map_err(unreadable)?,
    };
    Ok((value, place))
}

/// An error in the JSON that begins at `start`.
fn json_error(text: &str, start: usize, error: &serde_json::Error) -> SyntaxError {
    let lines = text[start..].split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = text
        .floor_char_boundary(start + lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1));
    let message = error.to_string();
    (at..at, format!("not valid JSON: {}", message.split(" at line ").next().unwrap_or_default()))
}
