//! Results as bytes: CSV, JSON, text and charts.

#[cfg(feature = "charts")]
pub mod charts;
pub mod csv;
pub mod findings;
pub mod json;
mod run_columns;
pub mod story;
pub mod words;
