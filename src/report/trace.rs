//! One run's events as files.

pub(super) mod clock;
mod events;
mod job;
pub(super) mod layout;
pub(super) mod levels;
mod perfetto;
mod ranking;
pub(super) mod spans;

pub use events::{write_job_events, write_period_events};
pub use job::Trace;
pub use perfetto::{write_job_perfetto, write_period_perfetto};
pub use ranking::Ranking;
