//! Usage logs, read into workers and their requests.
//!
//! A [`Log`] holds counts, times and model names, and never a prompt's or a reply's text.

mod log;
mod record;

pub use log::{Log, LoggedModel, Totals, Worker};
pub use record::{Counts, Kind, ModelId, Output, Record};
