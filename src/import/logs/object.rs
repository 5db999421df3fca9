//! A JSON object whose values stay unparsed until they are asked for. Errors name a key, never a value.

use super::error::Fault;
use crate::table::number::steps;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

#[derive(Default)]
pub struct Object<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

/// A string that is borrowed unless it has escapes.
#[derive(serde::Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Whether an object with a list under this key only wraps the records in it.
pub fn is_envelope_key(key: &str) -> bool {
    matches!(
        key,
        "data"
            | "threads"
            | "results"
            | "logs"
            | "items"
            | "records"
            | "trace"
            | "traces"
            | "batches"
            | "spans"
            | "resourceSpans"
            | "resource_spans"
            | "scopeSpans"
            | "scope_spans"
            | "instrumentationLibrarySpans"
    )
}

const ENVELOPE: &str = "an envelope";

/// Whether parsing an [`Object`] stopped because it is an envelope, which may be too large to parse.
pub fn is_envelope(error: &serde_json::Error) -> bool {
    error.is_data() && error.to_string().starts_with(ENVELOPE)
}

/// A string's content, or a number or boolean as written.
pub fn scalar(value: &RawValue) -> Option<Cow<'_, str>> {
    let written = value.get();
    match written.as_bytes()[0] {
        b'"' if !written.contains('\\') => Some(written[1..written.len() - 1].into()),
        b'"' => serde_json::from_str::<Text>(written).ok().map(|text| text.0),
        b'{' | b'[' | b'n' => None,
        _ => Some(written.into()),
    }
}

impl<'a> Object<'a> {
    /// The object that a text holds; empty if it holds anything else.
    pub fn parse(text: &'a str) -> Self {
        serde_json::Deserializer::from_str(text)
            .deserialize_map(Entries { is_record: false })
            .unwrap_or_default()
    }

    /// Whether it may have values that were skipped, in case they were an envelope's list.
    pub fn is_abridged(&self) -> bool {
        self.0.iter().any(|(key, value)| value.get() == "null" && is_envelope_key(&key.0))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name.0 == key)
    }

    /// A value that is not null.
    pub fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.0
            .iter()
            .find(|(name, _)| name.0 == key)
            .map(|&(_, value)| value)
            .filter(|value| value.get() != "null")
    }

    /// The object under a key; empty if there is none.
    pub fn child(&self, key: &str) -> Self {
        self.raw(key).map_or_else(Self::default, |value| Self::parse(value.get()))
    }

    /// As [`Self::child`], where any other value than an object or null is a fault.
    pub fn object(&self, key: &str) -> Result<Self, Fault> {
        match self.raw(key) {
            Some(value) if !value.get().starts_with('{') => Err(format!("`{key}` is not an object")),
            _ => Ok(self.child(key)),
        }
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        scalar(self.raw(key)?).filter(|text| !text.is_empty())
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(value))
    }

    /// The text under a key or a dotted path, which may lead into JSON kept in a string.
    pub fn field(&self, path: &str) -> Option<Cow<'a, str>> {
        self.text(path).or_else(|| {
            let (key, rest) = path.split_once('.')?;
            let inner = self.embedded(key)?;
            Some(Object::parse(&inner).field(rest)?.into_owned().into())
        })
    }

    /// The JSON under a key, whether it stands there or is kept in a string.
    pub fn embedded(&self, key: &str) -> Option<Cow<'a, str>> {
        self.raw(key).map(|value| scalar(value).unwrap_or(value.get().into()))
    }

    /// The amount under a key, in steps of which `unit` make one, if that is from zero to `most`.
    pub fn amount(&self, key: &str, unit: i64, most: i64) -> Option<i64> {
        steps(self.text(key)?.trim().parse().ok()?, unit, most)
    }
}

/// The objects in a list; none if it is anything else.
pub fn list(value: &RawValue) -> Vec<Object<'_>> {
    let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
    items.into_iter().map(|item| Object::parse(item.get())).collect()
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        text.deserialize_map(Entries { is_record: true })
    }
}

struct Entries {
    /// Whether it stands where an envelope could.
    is_record: bool,
}

impl<'de> Visitor<'de> for Entries {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut object = Object(Vec::with_capacity(if self.is_record { 25 } else { 12 }));
        while let Some(key) = map.next_key::<Text>()? {
            // A record that has said what it is may use an envelope's keys for its own ends.
            let is_known = || ["parentUuid", "sessionId", "uuid", "spend"].iter().any(|key| object.has(key));
            if self.is_record && is_envelope_key(&key.0) && !is_known() {
                map.next_value::<NoList>()?;
                object.0.push((key, RawValue::NULL));
            } else {
                object.0.push((key, map.next_value()?));
            }
        }
        Ok(object)
    }
}

/// A value that is skipped, unless it is a list or directly wraps one: then parsing stops at once.
struct NoList;

impl<'de> Deserialize<'de> for NoList {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        text.deserialize_any(Self)
    }
}

macro_rules! skip {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for NoList {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    skip!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: de::SeqAccess<'de>>(self, _: A) -> Result<Self, A::Error> {
        Err(de::Error::custom(ENVELOPE))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Text>()? {
            if is_envelope_key(&key.0) {
                map.next_value::<Self>()?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}
