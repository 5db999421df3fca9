//! Results as bytes: CSV, text and charts.

#[cfg(feature = "charts")]
pub mod charts;
