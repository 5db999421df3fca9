//! Values to tables, with serde's complaints put in the terms of a scenario file.

use super::file::{
    AgentTable, BudgetTable, LimitsTable, ModelTable, PhaseTable, PlatformTable, TrafficTable,
};
use super::key::{TOP_KEYS, keys_of};
use super::path::{Fault, Path, canonical, unknown};
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

/// Deserializes a whole file.
pub fn read<T: DeserializeOwned>(table: toml::Table) -> Result<T, Fault> {
    read_at(table.into(), &Path::default())
}

/// Deserializes the value at a path.
pub fn read_at<T: DeserializeOwned>(value: toml::Value, at: &Path) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        };
        let mut path = Path(at.0.iter().cloned().chain(error.path().iter().filter_map(step)).collect());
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

/// Why the last key of a path is unknown, if it is no misspelling.
fn misplaced(path: &Path) -> Option<String> {
    let (key, above) = path.0.split_last()?;
    if let [models, name] = above
        && models == "models"
        && key.starts_with(|c: char| c.is_ascii_digit())
    {
        return Some(format!("a name with a dot needs quotes: [models.\"{name}.{key}\"]"));
    }
    if above == ["platform", "outages"] && matches!(&key[..], "from" | "to") {
        return Some("fixed outages are a list: [{ from = \"10s\", to = \"2m\" }]".to_owned());
    }
    let homes = [
        (TOP_KEYS, "at the top of the file, before any table"),
        (keys_of::<LimitsTable>(), "under [limits]"),
        (keys_of::<PlatformTable>(), "under [platform]"),
        (keys_of::<PhaseTable>(), "in a [[phases]] table"),
        (keys_of::<ModelTable>(), "in a [models.NAME] table"),
        (keys_of::<TrafficTable>(), "under [traffic]"),
        (keys_of::<BudgetTable>(), "in a [budgets.NAME] table"),
        (keys_of::<AgentTable>(), "in a phase's `agent = { … }`"),
    ];
    // Below a section, `input` or `max` may as well be a slip for a neighbouring key.
    let (_, home) = homes.iter().find(|(keys, _)| above.len() <= 2 && keys.contains(&canonical(key)))?;
    let is_estimate =
        above.first().is_some_and(|table| table == "phases") && matches!(&key[..], "input" | "output");
    Some(format!("`{key}` belongs {}", if is_estimate { "in `estimate = { … }`" } else { home }))
}
