//! Results as bytes: CSV, text and charts.
