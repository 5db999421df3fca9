//! What a user can say about their logs.

use super::time::DateOrder;
use crate::scenario::unknown;
use crate::table::{DecimalMark, Role};
use std::str::FromStr;

/// How to read logs. A field is a table's column, a JSON record's key or dotted path, or a span's
/// attribute; `model`, `file` and `folder` work in every format.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fields that do not have a usual name.
    pub columns: Vec<NamedColumn>,
    /// The model of the records that name none.
    pub model: Option<String>,
    /// The field whose values are the phases.
    pub phase_by: Option<String>,
    /// A record is kept if, for each field named here, it has one of the values given.
    pub filters: Vec<Filter>,
    /// A worker is still at work if one of its records has one of these values.
    pub running: Vec<Filter>,
    /// Whether a table's rows are sums over requests.
    pub totals: bool,
    /// Whether to keep each worker's job, and each job's tenant.
    pub jobs: bool,
    /// A table's decimal mark, where its numbers do not show it.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month, where the dates do not show it.
    pub dates: Option<DateOrder>,
    /// What to do with identical rows that have no id, in one table.
    pub repeats: Option<Repeats>,
}

/// What identical rows stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// Each is a request of its own.
    Keep,
    /// They are copies of one.
    Drop,
}

/// The roles that are looked up by name in each record, and may take several fields together.
pub(super) const GROUPINGS: [Role; 3] = [Role::Worker, Role::Job, Role::Tenant];

impl Options {
    /// The names that the user gave for a role.
    pub(super) fn names_of(&self, role: Role) -> Option<&[String]> {
        self.columns.iter().rfind(|column| column.role == role).map(|column| &column.names[..])
    }

    /// The fields that are looked up by name.
    pub(super) fn fields(&self) -> impl Iterator<Item = &String> {
        let groupings = GROUPINGS.into_iter().filter_map(|role| self.names_of(role)).flatten();
        let filters = self.filters.iter().chain(&self.running).map(|filter| &filter.field);
        groupings.chain(filters).chain(&self.phase_by)
    }
}

/// `ROLE=NAME`, or `ROLE=NAME,NAME` for a worker that several columns tell together, or columns to ignore.
#[derive(Clone, Debug)]
pub struct NamedColumn {
    /// What the column holds.
    pub role: Role,
    /// What the file calls it. None, after `ROLE=`, turns off a usual name.
    pub names: Vec<String>,
}

impl FromStr for NamedColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (typed, names) = text.split_once('=').ok_or("write ROLE=NAME, such as input=ContextTokens")?;
        let typed = typed.trim().to_lowercase().replace('-', "_");
        let typed = typed.trim_end_matches("_tokens");
        let role = Role::ALL.iter().find(|(_, name)| *name == typed);
        let &(role, _) = role.ok_or_else(|| unknown("role", typed, Role::ALL.map(|(_, name)| name)))?;
        let takes_several = role == Role::Ignore || GROUPINGS.contains(&role);
        let names = names.split(|c| takes_several && matches!(c, ',' | '+')).map(str::trim);
        Ok(Self { role, names: names.filter(|name| !name.is_empty()).map(Into::into).collect() })
    }
}

/// `FIELD=VALUE`.
#[derive(Clone, Debug)]
pub struct Filter {
    /// The field's name.
    pub field: String,
    /// The value to keep, in any letter case.
    pub value: String,
}

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (field, value) = text.split_once('=').ok_or("write FIELD=VALUE, such as benchmark=gaia")?;
        Ok(Self { field: field.trim().into(), value: value.trim().into() })
    }
}

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("write `point` or `comma`".into()),
        }
    }
}

impl FromStr for Repeats {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "keep" => Ok(Self::Keep),
            "drop" => Ok(Self::Drop),
            _ => Err("write `keep` or `drop`".into()),
        }
    }
}

impl FromStr for DateOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "mdy" => Ok(Self::MonthFirst),
            "dmy" => Ok(Self::DayFirst),
            _ => Err("write `mdy` or `dmy`".into()),
        }
    }
}
