//! Keys as they are typed (`max_usd`, `read.model`) and the paths that they stand for.

use super::file::{BudgetTable, LimitsTable, ModelTable, PhaseTable, PlatformTable, TrafficTable};
use super::path::{Path, canonical, unknown};
use crate::catalog::Catalog;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use toml::{Table, Value};

pub const TOP_KEYS: &[&str] = &["name", "seed", "runs", "require", "allow_long"];

/// The keys of a table, as its `Deserialize` declares them.
pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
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
    catalog: Catalog,
}

impl Keys {
    pub fn of(file: &Table, catalog: Catalog) -> Self {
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
        let names = |table: &str| file.get(table).and_then(Value::as_table).into_iter().flat_map(Table::keys);
        sections.extend(names("budgets").map(|name| named("budgets", name, name, keys_of::<BudgetTable>())));
        let in_use = file.get("phases").and_then(Value::as_array).into_iter().flatten();
        let in_use = in_use.filter_map(|phase| phase.get("model")?.as_str());
        for name in names("models").map(String::as_str).chain(in_use) {
            sections.push(named("models", name, name, keys_of::<ModelTable>()));
        }
        sections.push(bare("traffic", keys_of::<TrafficTable>()));
        Self { sections, phases, catalog }
    }

    /// The path of a key of a listed model that the file does not name.
    fn of_listed_model(&self, typed: &str) -> Option<Path> {
        let typed = typed.strip_prefix("models.").unwrap_or(typed);
        typed.match_indices('.').find_map(|(dot, _)| {
            let (name, mut steps) = (&typed[..dot], typed[dot + 1..].split('.').peekable());
            let is_key = keys_of::<ModelTable>().contains(steps.peek()?) && self.catalog.find(name).is_some();
            is_key.then(|| Path::of(["models", name].into_iter().chain(steps)))
        })
    }

    /// The path that a typed key stands for. What lies below a section's own key is checked later,
    /// with the value.
    pub fn find(&self, typed: &str) -> Option<Path> {
        for (section, prefix) in self.forms() {
            let Some(rest) = typed.strip_prefix(prefix.as_str()) else { continue };
            let steps: Vec<&str> = rest.split('.').map(canonical).collect();
            // A limit has nothing below it, and a phase may be named like one.
            if section.keys.contains(&steps[0])
                && (steps.len() == 1
                    || section.path.0.len() == 2
                    || section.path.0 == ["traffic"]
                    || matches!(steps[0], "outages" | "require"))
            {
                return Some(Path::of(section.path.0.iter().map(String::as_str).chain(steps)));
            }
        }
        self.of_listed_model(typed)
    }

    fn forms(&self) -> impl Iterator<Item = (&Section, &String)> {
        self.sections.iter().flat_map(|section| section.prefixes.iter().map(move |prefix| (section, prefix)))
    }

    /// As [`Self::find`], with what was probably meant if there is no such key.
    pub fn path(&self, typed: &str) -> Result<Path, String> {
        if let Some(path) = self.find(typed) {
            return Ok(path);
        }
        let known: Vec<String> = self
            .forms()
            .flat_map(|(section, prefix)| section.keys.iter().map(move |key| format!("{prefix}{key}")))
            .collect();
        if let Some(owned) =
            known.iter().find(|key| key.split_once('.').is_some_and(|(_, rest)| rest == typed))
        {
            return Err(format!(
                "unknown key `{typed}`. It needs its phase, model or budget, as in `{owned}`."
            ));
        }
        // Misspelt or not, the part that names a section's key is what can be matched.
        let depth =
            2 + usize::from(["phases.", "models.", "budgets."].iter().any(|table| typed.starts_with(table)));
        let heads = [typed.to_owned(), typed.split('.').take(depth).collect::<Vec<_>>().join(".")];
        let messages = heads.map(|head| unknown("key", &head, known.iter().map(String::as_str)));
        Err(messages.into_iter().find(|message| message.ends_with('?')).unwrap_or_else(|| {
            format!("unknown key `{typed}`. A key is a limit such as `max_usd`, or PHASE.KEY, MODEL.KEY, BUDGET.KEY or traffic.KEY.")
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
