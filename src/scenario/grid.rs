//! A file with its variants, flags and axes: a grid of scenarios.

use super::error::{Fault, Origin, Path, read, unknown};
use super::file::GridFile;
use super::key::{Keys, canonical};
use super::range::{self, Point};
use super::samples::Shelf;
use super::setting::{Entry, Setting, entries, typed_value};
use super::{
    Axis, AxisValue, Cap, Caps, OpenSamples, SamplesFile, Scenario, ScenarioError, Source, limit,
    position_of, resolve, syntax,
};
use crate::units::grouped;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

/// What the command line lays over a file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    /// `KEY=VALUE`, as for `--set`. A swept key is pinned to the value.
    pub set: Vec<String>,
    /// `KEY=AXIS`, as for `--vary`. It replaces the file's axis of the same key.
    pub vary: Vec<String>,
    /// Keeps only the variant of this name.
    pub variant: Option<String>,
    /// Leaves out the file's `[sweep]`.
    pub ignore_sweep: bool,
}

/// What moving along an axis changes.
#[derive(Clone, Debug)]
enum Effect {
    /// A cap, to these values. Cells that differ only in caps can share a simulation.
    Cap(Cap, Vec<i64>),
    /// Anything else: these settings at each value.
    Settings(Vec<Vec<Setting>>),
}

/// An axis whose values have not been checked yet.
struct Draft {
    key: String,
    path: Path,
    points: Vec<Point>,
    origin: Origin,
}

/// Every configuration of a scenario file. Cells are numbered in grid order: variants outermost, then
/// the axes as written.
#[derive(Clone, Debug)]
pub struct Grid {
    source: Source,
    file: Table,
    keys: Keys,
    pinned: Vec<Setting>,
    has_variants: bool,
    axes: Vec<Axis>,
    effects: Vec<Effect>,
    shelf: Shelf,
}

impl Grid {
    /// Reads a scenario that has no `samples`, and checks every configuration of it.
    pub fn parse(source: Source, overrides: &Overrides) -> Result<Self, ScenarioError> {
        Self::parse_with(source, overrides, &mut |path| Err(format!("the text of {path} was not supplied")))
    }

    /// As [`Self::parse`], for any scenario. `open` is asked once for each samples file.
    pub fn parse_with(
        mut source: Source,
        overrides: &Overrides,
        open: OpenSamples,
    ) -> Result<Self, ScenarioError> {
        source.text = source.text.trim_start_matches('\u{feff}').to_owned();
        let file: Table = source.text.parse().map_err(|error: toml::de::Error| {
            let span = error.span().unwrap_or_default();
            let hint = syntax::hint(&source.text, span.start).map(|hint| format!(". {hint}"));
            source.error(&Origin::File(span), &format!("{}{}", error.message(), hint.unwrap_or_default()))
        })?;
        let keys = Keys::of(&file);
        let mut grid = Self {
            source,
            file,
            keys,
            pinned: Vec::new(),
            has_variants: false,
            axes: Vec::new(),
            effects: Vec::new(),
            shelf: Shelf::default(),
        };
        grid.rename_limits()?;
        let text = grid.source.text.clone();
        let spans = DeValue::Table(DeTable::parse(&text).expect("it was parsed above").into_inner());
        grid.read_variants(&spans, overrides.variant.as_deref())?;
        for flag in &overrides.set {
            let (key, value, origin) = grid.split_flag("--set", flag)?;
            grid.pinned.push(Setting { path: grid.path(key, &origin)?, value: typed_value(value), origin });
        }
        for draft in grid.drafts(&spans, overrides)? {
            grid.add_axis(draft)?;
        }
        grid.file.retain(|key, _| key != "variants" && key != "sweep");
        let mut shelf = Shelf::default();
        for cell in grid.families() {
            grid.resolve(cell, &mut |path| shelf.get_or_open(path, open))?;
        }
        grid.shelf = shelf;
        Ok(grid)
    }

    /// The file that it was read from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// What the file says that it takes for granted, weightiest first.
    pub fn assumed(&self) -> Vec<String> {
        let said = self.file.get("assumed").into_iter();
        let phrases = said.flat_map(|said| said.as_array().map_or(std::slice::from_ref(said), |list| list));
        phrases.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The samples files that its configurations use, in order of their paths.
    pub fn samples_files(&self) -> impl Iterator<Item = &SamplesFile> {
        self.shelf.0.values()
    }

    /// The axes. Variants, if any, are the first.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The axes that replace something which a variant sets.
    pub fn axes_over_variants(&self) -> impl Iterator<Item = &Axis> {
        let set: Vec<String> =
            self.variants().iter().flatten().map(|setting| self.keys.full_name(&setting.path)).collect();
        self.axes.iter().filter(move |axis| axis.values.len() > 1 && set.contains(&axis.setting))
    }

    /// How many configurations there are: at least one.
    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// One cell's configuration: the file, then its variant, then `--set`, then its axes.
    pub fn scenario(&self, cell: usize) -> Result<Scenario, ScenarioError> {
        self.resolve(cell, &mut |path| Ok(self.shelf.0[path].samples.clone()))
    }

    fn resolve(&self, cell: usize, samples: resolve::SamplesAt) -> Result<Scenario, ScenarioError> {
        let mut layers: Vec<&[Setting]> = (self.effects.iter().zip(position_of(&self.axes, cell)))
            .filter_map(|(effect, index)| match effect {
                Effect::Settings(settings) => Some(&settings[index][..]),
                Effect::Cap(..) => None,
            })
            .collect();
        layers.insert(self.has_variants.into(), &self.pinned);
        let settings: Vec<&Setting> = layers.into_iter().flatten().collect();
        let file = self.file_with(settings.iter().copied());
        let stem = std::path::Path::new(&self.source.name).file_stem().unwrap_or_default().to_string_lossy();
        let resolved = read(file).and_then(|file| resolve::scenario(file, &stem, samples));
        let mut scenario = resolved.map_err(|fault| self.explain(fault, &settings))?;
        scenario.caps = self.caps(cell, scenario.caps);
        Ok(scenario)
    }

    /// The file with its first variant and `--set` laid over it, and without axes.
    pub(crate) fn first_table(&self) -> Table {
        self.file_with(self.variants().first().into_iter().flatten().chain(&self.pinned))
    }

    /// What each variant sets.
    fn variants(&self) -> &[Vec<Setting>] {
        match self.effects.first() {
            Some(Effect::Settings(variants)) if self.has_variants => variants,
            _ => &[],
        }
    }

    /// The file with these settings laid over it, in order.
    fn file_with<'a>(&self, settings: impl Iterator<Item = &'a Setting>) -> Table {
        let mut file = Value::Table(self.file.clone());
        settings.for_each(|setting| setting.apply(&mut file));
        let Value::Table(file) = file else { unreachable!("settings lie below the top") };
        file
    }

    /// The first cell that differs from this one in nothing but caps.
    pub fn family(&self, cell: usize) -> usize {
        let (mut first, mut stride) = (cell, 1);
        for (axis, effect) in self.axes.iter().zip(&self.effects).rev() {
            if let Effect::Cap(..) = effect {
                first -= cell / stride % axis.values.len() * stride;
            }
            stride *= axis.values.len();
        }
        first
    }

    /// The first cell of each family.
    pub fn families(&self) -> impl Iterator<Item = usize> {
        (0..self.cells()).filter(|&cell| self.family(cell) == cell)
    }

    /// A cell's caps, given those of any cell of its family.
    pub fn caps(&self, mut cell: usize, mut caps: Caps) -> Caps {
        for (axis, effect) in self.axes.iter().zip(&self.effects).rev() {
            if let Effect::Cap(cap, values) = effect {
                caps.set(*cap, values[cell % values.len()]);
            }
            cell /= axis.values.len();
        }
        caps
    }

    /// An error at a key such as `read.set_aside`, for what only later stages can find wrong.
    pub fn error_at(&self, key: &str, message: &str) -> ScenarioError {
        let pinned: Vec<&Setting> = self.pinned.iter().collect();
        self.explain(self.keys.path(key).unwrap_or_default().fault(message), &pinned)
    }

    /// The one full name of a key as it may be typed, which is the `setting` of an axis along it.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.keys.path(key).ok().map(|path| self.keys.full_name(&path))
    }

    /// An error in a command-line flag, given with its value.
    pub fn error_in_flag(&self, flag: &str, message: &str) -> ScenarioError {
        self.source.error(&Origin::Flag(flag.to_owned()), message)
    }

    fn explain(&self, fault: Fault, settings: &[&Setting]) -> ScenarioError {
        let culprit = settings.iter().rev().find(|setting| setting.touches(&fault.path));
        let origin =
            culprit.map_or_else(|| self.source.locate(&fault.path), |setting| setting.origin.clone());
        match self.keys.full_name(&fault.path) {
            name if name.is_empty() => self.source.error(&origin, &fault.message),
            name => self.source.error(&origin, &format!("{name}: {}", fault.message)),
        }
    }

    fn rename_limits(&mut self) -> Result<(), ScenarioError> {
        let Some(Value::Table(limits)) = self.file.get_mut("limits") else { return Ok(()) };
        for (key, value) in std::mem::take(limits) {
            if limits.insert(canonical(&key).to_owned(), value).is_some() {
                let fault =
                    Path::of(["limits", canonical(&key)]).fault("is given twice, under its two names");
                return Err(self.explain(fault, &[]));
            }
        }
        Ok(())
    }

    fn split_flag<'a>(&self, name: &str, flag: &'a str) -> Result<(&'a str, &'a str, Origin), ScenarioError> {
        let origin = Origin::Flag(format!("{name} {flag}"));
        match flag.split_once('=') {
            Some((key, value)) => Ok((key.trim(), value, origin)),
            None => Err(self.source.error(&origin, &format!("{name} takes KEY=VALUE, as in max_usd=0.5"))),
        }
    }

    fn path(&self, key: &str, origin: &Origin) -> Result<Path, ScenarioError> {
        self.keys.path(key).map_err(|message| self.source.error(origin, &message))
    }

    /// The path of a key that will differ from cell to cell.
    fn varying_path(&self, key: &str, origin: &Origin) -> Result<Path, ScenarioError> {
        let path = self.path(key, origin)?;
        if matches!(&path.0[0][..], "runs" | "require") || path.0.last().is_some_and(|last| last == "name") {
            return Err(self
                .source
                .error(origin, &format!("`{key}` must be the same in every configuration")));
        }
        Ok(path)
    }

    fn entries(&self, spans: Option<&toml::Spanned<DeValue>>, values: Option<&Value>) -> Vec<Entry> {
        match (spans.map(toml::Spanned::get_ref), values) {
            (Some(DeValue::Table(spans)), Some(values)) => {
                entries(&self.source.text, &self.keys, spans, values)
            }
            _ => Vec::new(),
        }
    }

    fn read_variants(&mut self, spans: &DeValue, only: Option<&str>) -> Result<(), ScenarioError> {
        let variants =
            read::<GridFile>(self.file.clone()).map_err(|fault| self.explain(fault, &[]))?.variants;
        let (mut values, mut settings, mut seen) =
            (Vec::new(), Vec::new(), std::collections::BTreeSet::new());
        for (index, variant) in variants.iter().enumerate() {
            if !seen.insert(&variant.name) {
                let path = Path::of(["variants", &index.to_string(), "name"]);
                return Err(self.explain(path.fault("each variant needs a name of its own"), &[]));
            }
            let set_spans =
                spans.get("variants").and_then(|list| list.get_ref().get(index)?.get_ref().get("set"));
            let setting = |entry: Entry| {
                let origin = Origin::File(entry.span);
                Ok(Setting { path: self.varying_path(&entry.key, &origin)?, value: entry.value, origin })
            };
            let own = self.entries(set_spans, self.file["variants"][index].get("set"));
            let own = own.into_iter().map(setting).collect::<Result<Vec<_>, _>>()?;
            if only.is_none_or(|name| name == variant.name) {
                values.push(AxisValue { label: variant.name.clone(), number: None });
                settings.push(own);
            }
        }
        if let Some(name) = only.filter(|_| values.is_empty()) {
            let message = unknown("variant", name, variants.iter().map(|variant| variant.name.as_str()));
            return Err(self.source.error(&Origin::Flag(format!("--variant {name}")), &message));
        }
        if !values.is_empty() {
            self.has_variants = true;
            self.axes.push(Axis { key: "variant".to_owned(), setting: "variant".to_owned(), values });
            self.effects.push(Effect::Settings(settings));
        }
        Ok(())
    }

    /// The file's axes, then those of `--vary`.
    fn drafts(&self, spans: &DeValue, overrides: &Overrides) -> Result<Vec<Draft>, ScenarioError> {
        let draft = |key: &str, points: Result<Vec<Point>, String>, origin: Origin| {
            let path = self.varying_path(key, &origin)?;
            let points =
                points.map_err(|why| self.source.error(&origin, &format!("{key}: the axis {why}")))?;
            Ok(Draft { key: key.to_owned(), path, points, origin })
        };
        let mut drafts: Vec<Draft> = Vec::new();
        let mut add = |new: Draft| {
            match drafts.iter().position(|old| old.path == new.path) {
                None => drafts.push(new),
                Some(old)
                    if matches!((&drafts[old].origin, &new.origin), (Origin::File(_), Origin::Flag(_))) =>
                {
                    drafts[old] = new;
                }
                Some(_) => {
                    return Err(self.source.error(&new.origin, &format!("`{}` is swept twice", new.key)));
                }
            }
            Ok(())
        };
        for entry in
            self.entries(spans.get("sweep"), self.file.get("sweep").filter(|_| !overrides.ignore_sweep))
        {
            add(draft(&entry.key, range::from_value(&entry.value), Origin::File(entry.span))?)?;
        }
        for flag in &overrides.vary {
            let (key, axis, origin) = self.split_flag("--vary", flag)?;
            add(draft(key, range::from_text(axis), origin)?)?;
        }
        Ok(drafts)
    }

    fn add_axis(&mut self, mut draft: Draft) -> Result<(), ScenarioError> {
        if let Some(pin) = self.pinned.iter().rev().find(|pin| pin.path == draft.path) {
            (draft.points, draft.origin) = (vec![range::point(pin.value.clone())], pin.origin.clone());
        }
        let Draft { key, path, points, origin } = draft;
        if self.cells().saturating_mul(points.len()) > limit::CONFIGURATIONS {
            let most = grouped(limit::CONFIGURATIONS);
            return Err(self
                .source
                .error(&origin, &format!("{key}: the grid passes the limit of {most} configurations")));
        }
        let setting = self.keys.full_name(&path);
        let (values, shown): (Vec<Value>, Vec<AxisValue>) = points.into_iter().unzip();
        self.effects.push(match Cap::named(&setting) {
            Some(cap) => {
                let steps =
                    values.into_iter().map(|value| resolve::cap_value(cap, value)).collect::<Result<_, _>>();
                Effect::Cap(
                    cap,
                    steps.map_err(|error| {
                        self.source.error(&origin, &format!("{key}: {}", error.message()))
                    })?,
                )
            }
            None => {
                let setting = |value| vec![Setting { path: path.clone(), value, origin: origin.clone() }];
                Effect::Settings(values.into_iter().map(setting).collect())
            }
        });
        self.axes.push(Axis { key, setting, values: shown });
        Ok(())
    }
}
