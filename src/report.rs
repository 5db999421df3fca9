//! Results as bytes: CSV, JSON, text and charts.

pub(crate) mod assumed;
#[cfg(feature = "logs")]
pub(crate) mod backtest;
#[cfg(feature = "charts")]
pub mod charts;
pub(crate) mod csv;
pub(crate) mod decision;
mod figures;
pub(crate) mod findings;
#[cfg(feature = "logs")]
pub(crate) mod fit;
#[cfg(feature = "charts")]
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod prices;
pub(crate) mod proposal;
mod run_columns;
pub(crate) mod sensitivity;
pub(crate) mod story;
#[cfg(feature = "charts")]
pub(crate) mod timeline;
pub(crate) mod trace;
#[cfg(feature = "logs")]
pub(crate) mod underway;
pub(crate) mod words;
