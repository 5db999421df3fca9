//! Many runs of many configurations.

mod results;
mod summary;

pub use results::Results;
pub use summary::{Proportion, Spread, Summary, Z_95};
