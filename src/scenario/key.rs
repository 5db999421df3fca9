//! Keys as they are typed (`max_usd`, `read.model`) and the paths that they stand for.

use super::builtin::PRICES;
use super::error::{Path, unknown};
use super::file::{LimitsTable, ModelTable, PhaseTable, PlatformTable};
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use toml::{Table, Value};

const TOP_KEYS: &[&str] = &["name", "seed", "runs", "require"];

/// The other names of the four limits.
pub const ALIASES: [(&str, &str); 4] = [
    ("maxConcurrent", "max_concurrent"),
    ("maxWorkers", "max_workers"),
    ("maxUsd", "max_usd"),
    ("maxTokens", "max_tokens"),
];

/// The name that fansim uses for a key that has two.
pub fn canonical(key: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| name)
}

/// The keys of a table, as its `Deserialize` declares them.
fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Probe<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("a probe has no values"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &[&str] = &[];
    let _ = T::deserialize(Probe(&mut keys));
    keys
}

/// Why the last key of a path is unknown, if it is no misspelling.
pub fn misplaced(path: &Path) -> Option<String> {
    let (key, above) = path.0.split_last()?;
    if let [models, name] = above
        && models == "models"
        && key.starts_with(|c: char| c.is_ascii_digit())
    {
        return Some(format!("a name with a dot needs quotes: [models.\"{name}.{key}\"]"));
    }
    let homes = [
        (TOP_KEYS, "at the top of the file, before any table"),
        (keys_of::<LimitsTable>(), "under [limits]"),
        (keys_of::<PlatformTable>(), "under [platform]"),
        (keys_of::<PhaseTable>(), "in a [[phases]] table"),
        (keys_of::<ModelTable>(), "in a [models.NAME] table"),
    ];
    // Below a section, `input` or `max` may as well be a slip for a neighbouring key.
    let (_, home) = homes.iter().find(|(keys, _)| above.len() <= 2 && keys.contains(&canonical(key)))?;
    let is_estimate =
        above.first().is_some_and(|table| table == "phases") && matches!(&key[..], "input" | "output");
    Some(format!("`{key}` belongs {}", if is_estimate { "in `estimate = { … }`" } else { home }))
}

/// A table whose keys can be set.
#[derive(Clone, Debug)]
struct Section {
    /// What may stand before its keys, the full form first.
    prefixes: Vec<String>,
    path: Path,
    keys: &'static [&'static str],
}

/// The keys that one file has.
#[derive(Clone, Debug)]
pub struct Keys {
    sections: Vec<Section>,
    phases: Vec<String>,
}

impl Keys {
    pub fn of(file: &Table) -> Self {
        let name_of =
            |phase: &Value| phase.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let phases: Vec<String> =
            file.get("phases").and_then(Value::as_array).into_iter().flatten().map(name_of).collect();
        let bare = |table: &str, keys| Section {
            prefixes: vec![format!("{table}."), String::new()],
            path: Path::of([table]),
            keys,
        };
        let named = |table: &str, name: &str, step: &str, keys| Section {
            prefixes: vec![format!("{table}.{name}."), format!("{name}.")],
            path: Path::of([table, step]),
            keys,
        };
        let mut sections = vec![
            Section { prefixes: vec![String::new()], path: Path::default(), keys: TOP_KEYS },
            bare("limits", keys_of::<LimitsTable>()),
            bare("platform", keys_of::<PlatformTable>()),
        ];
        for (index, name) in phases.iter().enumerate() {
            sections.push(named("phases", name, &index.to_string(), keys_of::<PhaseTable>()));
        }
        let models = file.get("models").and_then(Value::as_table).into_iter().flat_map(Table::keys);
        sections.extend(
            models
                .chain(PRICES.models.keys())
                .map(|name| named("models", name, name, keys_of::<ModelTable>())),
        );
        Self { sections, phases }
    }

    /// The path that a typed key stands for. What lies below a section's own key is checked later,
    /// with the value.
    pub fn path(&self, typed: &str) -> Result<Path, String> {
        let forms = || {
            self.sections
                .iter()
                .flat_map(|section| section.prefixes.iter().map(move |prefix| (section, prefix)))
        };
        for (section, prefix) in forms() {
            let Some(rest) = typed.strip_prefix(prefix.as_str()) else { continue };
            let steps: Vec<&str> = rest.split('.').map(canonical).collect();
            // Only phases, models and lists have anything below a key, and a phase may be named like a limit.
            if section.keys.contains(&steps[0])
                && (steps.len() == 1
                    || section.path.0.len() == 2
                    || matches!(steps[0], "outages" | "require"))
            {
                return Ok(Path::of(section.path.0.iter().map(String::as_str).chain(steps)));
            }
        }
        let known: Vec<String> = forms()
            .flat_map(|(section, prefix)| section.keys.iter().map(move |key| format!("{prefix}{key}")))
            .collect();
        if let Some(owned) =
            known.iter().find(|key| key.split_once('.').is_some_and(|(_, rest)| rest == typed))
        {
            return Err(format!("unknown key `{typed}`. It needs its phase or model, as in `{owned}`."));
        }
        // Misspelt or not, the part that names a section's key is what can be matched.
        let depth = 2 + usize::from(typed.starts_with("phases.") || typed.starts_with("models."));
        let heads = [typed.to_owned(), typed.split('.').take(depth).collect::<Vec<_>>().join(".")];
        let messages = heads.map(|head| unknown("key", &head, known.iter().map(String::as_str)));
        Err(messages.into_iter().find(|message| message.ends_with('?')).unwrap_or_else(|| {
            format!("unknown key `{typed}`. A key is a limit such as `max_usd`, or PHASE.KEY, or MODEL.KEY.")
        }))
    }

    /// The one full name of a path: `limits.max_usd`, `phases.read.model`.
    pub fn full_name(&self, path: &Path) -> String {
        let mut steps = path.0.clone();
        if let [table, index, ..] = &mut steps[..]
            && table == "phases"
            && let Some(name) = index.parse().ok().and_then(|index: usize| self.phases.get(index))
            && !name.is_empty()
        {
            index.clone_from(name);
        }
        steps.join(".")
    }
}
