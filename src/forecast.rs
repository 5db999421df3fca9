//! Forecasts from measured usage, and how well they hold.

#[cfg(feature = "logs")]
pub mod backtest;
#[cfg(feature = "logs")]
pub mod fit;
#[cfg(feature = "logs")]
mod whole;
