//! Logs and planners' replies, to scenarios.

#[cfg(feature = "logs")]
pub mod logs;
pub mod planner;
#[cfg(feature = "logs")]
pub mod prices;
