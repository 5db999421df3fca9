//! What `solve` and `check` found.

mod check;
mod limits;
mod solution;
mod verdicts;

pub use check::checked_json;
pub use solution::Decision;
pub use verdicts::{verdict_lines, verdicts_json};
