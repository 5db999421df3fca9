//! Results as bytes: CSV, JSON, text and charts.

pub mod assumed;
#[cfg(feature = "logs")]
pub mod backtest;
#[cfg(feature = "charts")]
pub mod charts;
pub mod csv;
pub mod decision;
mod figures;
pub mod findings;
#[cfg(feature = "logs")]
pub mod fit;
#[cfg(feature = "charts")]
pub mod html;
pub mod json;
pub mod prices;
pub mod proposal;
mod run_columns;
pub mod sensitivity;
pub mod story;
#[cfg(feature = "charts")]
pub mod timeline;
pub mod trace;
#[cfg(feature = "logs")]
pub mod underway;
pub mod words;
