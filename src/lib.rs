//! A deterministic discrete-event simulator for LLM agent fan-outs under a budget.

pub mod budget;
pub mod engine;
pub mod import;
pub mod provider;
pub mod random;
pub mod report;
pub mod scenario;
pub mod sweep;
mod table;
pub mod units;
mod workload;
