//! One run on one clock: a job's attempts and money, or a period's jobs, quotas and budgets.
//!
//! Events are added up by pixel as they come, so the picture does not grow with the run.

mod coverage;
mod job;
mod lanes;
mod money;
mod panel;
mod period;
mod strips;

pub use job::draw_job;
pub use period::draw_period;
