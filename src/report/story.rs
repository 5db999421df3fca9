//! A job, or a period of many, told in words from its events.

pub(super) mod accounts;
mod chapter;
mod deadlock;
mod job;
mod losses;
mod period;
pub(super) mod quota_use;
pub(super) mod reasons;
pub(super) mod source;
mod spread;
mod tree;

pub use job::Story;
pub use period::Period;
pub use source::Source;
pub use spread::spread_apart_from_deadlocks;
