//! What a user can say about their logs.

use crate::scenario::unknown;
pub use crate::table::DecimalMark;
use std::str::FromStr;

/// How to read logs. A field is a table's column, a JSON record's key or dotted path, or a span's
/// attribute; `model`, `file` and `folder` work in every format.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Columns that do not have a usual name. The worker's may be fields of any format.
    pub columns: Vec<Column>,
    /// The model of the records that name none.
    pub model: Option<String>,
    /// The field whose values are the phases.
    pub phase_by: Option<String>,
    /// A record is kept if, for each field named here, it has one of the values given.
    pub filters: Vec<Filter>,
    /// Whether a table's rows are sums over requests.
    pub totals: bool,
    /// A table's decimal mark, where its numbers do not show it.
    pub decimal: Option<DecimalMark>,
}

impl Options {
    /// The names that the user gave for a role.
    pub(super) fn names_of(&self, role: Role) -> Option<&[String]> {
        self.columns.iter().rfind(|column| column.role == role).map(|column| &column.names[..])
    }
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Uncached prompt tokens.
    Input,
    /// All prompt tokens, cached or not.
    Prompt,
    /// Output tokens.
    Output,
    /// Tokens read from the cache.
    CacheRead,
    /// Tokens written to the five-minute cache.
    CacheWrite,
    /// Tokens written to the one-hour cache.
    CacheWrite1h,
    /// Reasoning tokens, which may or may not be part of the output.
    Reasoning,
    /// All tokens. It only tells whether reasoning is part of the output.
    Total,
    /// Dollars.
    Cost,
    /// The model's name.
    Model,
    /// What the rows of one worker share.
    Worker,
    /// How many requests the row sums.
    Requests,
    /// When it began.
    Start,
    /// When it ended.
    End,
    /// How long it took.
    Duration,
}

impl Role {
    /// Each role, with what `--column` calls it.
    pub(super) const ALL: [(Self, &str); 15] = [
        (Self::Input, "input"),
        (Self::Prompt, "prompt"),
        (Self::Output, "output"),
        (Self::CacheRead, "cache_read"),
        (Self::CacheWrite, "cache_write"),
        (Self::CacheWrite1h, "cache_write_1h"),
        (Self::Reasoning, "reasoning"),
        (Self::Total, "total"),
        (Self::Cost, "cost"),
        (Self::Model, "model"),
        (Self::Worker, "worker"),
        (Self::Requests, "requests"),
        (Self::Start, "start"),
        (Self::End, "end"),
        (Self::Duration, "duration"),
    ];

    /// What `--column` calls it.
    pub(super) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

/// `ROLE=NAME`, or `worker=NAME,NAME` for a worker that several columns tell together.
#[derive(Clone, Debug)]
pub struct Column {
    /// What the column holds.
    pub role: Role,
    /// What the file calls it. None, after `ROLE=`, turns off a usual name.
    pub names: Vec<String>,
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (typed, names) = text.split_once('=').ok_or("write ROLE=NAME, such as input=ContextTokens")?;
        let typed = typed.trim().to_lowercase().replace('-', "_");
        let typed = typed.trim_end_matches("_tokens");
        let role = Role::ALL.iter().find(|(_, name)| *name == typed);
        let &(role, _) = role.ok_or_else(|| unknown("role", typed, Role::ALL.map(|(_, name)| name)))?;
        let names = names.split(|c| role == Role::Worker && matches!(c, ',' | '+')).map(str::trim);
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
