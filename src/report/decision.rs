//! What `solve`, `check` and a sweep's recommendation found.

mod advice;
mod check;
mod estimate;
mod limits;
mod own_keys;
mod remarks;
mod solution;
mod verdicts;

pub use advice::Advice;
pub use check::checked_json;
pub use remarks::left_undone;
pub use solution::Decision;
pub use verdicts::{verdict_lines, verdicts_json};
