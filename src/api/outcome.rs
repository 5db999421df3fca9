//! How a call ends.

use super::swept::Swept;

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

impl From<Swept> for Done {
    fn from(swept: Swept) -> Self {
        Self { passed: true, swept: Some(swept) }
    }
}
