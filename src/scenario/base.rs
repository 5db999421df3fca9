//! A scenario file before anything is laid over it, and how to point into it.

use super::document::{self, Place};
use super::error::{Origin, ScenarioError, Source};
use super::key::Keys;
use super::path::{Fault, Path, canonical};
use super::setting::{Entry, Setting, entries};
use crate::catalog::Catalog;
use toml::{Table, Value};

/// A parsed file.
#[derive(Debug)]
pub struct Base {
    pub source: Source,
    pub keys: Keys,
    pub catalog: Catalog,
    /// Its `[models]`. They stand apart so that a configuration reads only those that it uses.
    pub models: Table,
    /// Its `variants` and `sweep`.
    pub grid_keys: Table,
    /// All its other keys.
    rest: Table,
    places: Place,
}

impl Base {
    pub fn parse(mut source: Source, catalog: Catalog) -> Result<Self, ScenarioError> {
        source.text = source.text.trim_start_matches('\u{feff}').to_owned();
        let (mut rest, places) =
            document::parse(&source.text).map_err(|(span, why)| source.error(&Origin::File(span), &why))?;
        let keys = Keys::of(&rest, catalog.clone());
        let take = |key: &str| Some((key.to_owned(), rest.remove(key)?));
        let grid_keys = ["variants", "sweep"].into_iter().filter_map(take).collect();
        let models =
            rest.get_mut("models").and_then(Value::as_table_mut).map(std::mem::take).unwrap_or_default();
        let mut base = Self { source, keys, catalog, models, grid_keys, rest, places };
        base.rename_limits().map_err(|fault| base.explain(fault, &[]))?;
        Ok(base)
    }

    fn rename_limits(&mut self) -> Result<(), Fault> {
        let Some(Value::Table(limits)) = self.rest.get_mut("limits") else { return Ok(()) };
        for (key, value) in std::mem::take(limits) {
            let is_twice = limits.insert(canonical(&key).to_owned(), value).is_some();
            Path::of(["limits"]).forbid(canonical(&key), is_twice, "is given twice, under its two names")?;
        }
        Ok(())
    }

    /// The file with these settings laid over it, in order. Of its models, it has all or only those that they set.
    pub fn with(&self, settings: &[&Setting], all_models: bool) -> Table {
        let mut file = Value::Table(self.rest.clone());
        if let Some(Value::Table(models)) = file.get_mut("models") {
            let own = |name: &str| Some((name.to_owned(), self.models.get(name)?.clone()));
            *models = match all_models {
                true => self.models.clone(),
                false => settings.iter().filter_map(|setting| own(setting.model()?)).collect(),
            };
        }
        settings.iter().for_each(|setting| setting.apply(&mut file));
        let Value::Table(file) = file else { unreachable!("settings lie below the top") };
        file
    }

    /// Every string among its values, and each item of one that is a list.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        let mut pending: Vec<&Value> = self.rest.values().chain(self.grid_keys.values()).collect();
        let values = std::iter::from_fn(move || {
            let value = pending.pop()?;
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_table().into_iter().flat_map(Table::values));
            Some(value)
        });
        values.filter_map(Value::as_str).flat_map(|text| text.split(',').map(str::trim).chain([text]))
    }

    /// The settings in the table at this path, which is among `grid_keys`.
    pub fn entries(&self, path: &[&str], table: Option<&Value>) -> Vec<Entry> {
        let place = path.iter().try_fold(&self.places, |place, step| place.get(step));
        place
            .zip(table)
            .map_or_else(Vec::new, |(place, table)| entries(&self.source.text, &self.keys, place, table))
    }

    /// The error for a fault: at the last of these settings that can have caused it, or else in the file.
    pub fn explain(&self, fault: Fault, settings: &[&Setting]) -> ScenarioError {
        let culprit = settings.iter().rev().find(|setting| setting.touches(&fault.path));
        let origin = culprit
            .map_or_else(|| Origin::File(self.places.locate(&fault.path)), |setting| setting.origin.clone());
        match self.keys.full_name(&fault.path) {
            name if name.is_empty() => self.source.error(&origin, &fault.message),
            name => self.source.error(&origin, &format!("{name}: {}", fault.message)),
        }
    }

    /// The key and the value of `KEY=VALUE`. A phase's name may have an `=` of its own.
    pub fn split_flag<'a>(&self, flag: &'a str) -> Option<(&'a str, &'a str)> {
        let splits = flag.match_indices('=').map(|(at, _)| (&flag[..at], &flag[at + 1..]));
        let mut splits = splits.flat_map(|(key, value)| [(key.trim(), value), (key.trim_end(), value)]);
        let is_key = |key: &str| {
            self.keys.find(key).is_some_and(|path| path.0.iter().skip(2).all(|step| !step.contains('=')))
        };
        splits.clone().rfind(|(key, _)| is_key(key)).or_else(|| splits.next())
    }
}
