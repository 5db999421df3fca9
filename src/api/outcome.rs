//! How a call ends.

use super::sweep::Swept;
use crate::report::words::harmless;

/// A command's answer.
pub struct Outcome {
    /// Whether the command would exit with 0, and not with 1.
    pub passed: bool,
    /// What it prints.
    pub text: String,
    /// What it prints with `--json`.
    pub json: String,
    /// What it prints to standard error, each without its `warning: `.
    pub warnings: Vec<String>,
    /// If it was a sweep, what its files are made from.
    pub swept: Option<Swept>,
}

/// What the command prints after `error: `.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(harmless(&format!("{error:#}")))
    }
}

/// What a command has left to give, once it has told its console the answer.
pub struct Done {
    pub passed: bool,
    pub swept: Option<Swept>,
}

impl Done {
    pub const PASSED: Self = Self::judged(true);

    pub const fn judged(passed: bool) -> Self {
        Self { passed, swept: None }
    }
}
