//! Forecasts from measured usage, and how well they hold.

#[cfg(feature = "logs")]
pub mod backtest;
#[cfg(feature = "logs")]
pub mod fit;
pub mod proposal;
#[cfg(feature = "logs")]
pub mod underway;
#[cfg(feature = "logs")]
mod whole;
