//! What `solve` and `check` found.

mod verdicts;

pub use verdicts::{verdict_lines, verdicts_json};
