//! The integration tests, in one binary.

mod cases;
mod cli;
mod docs;
mod golden;
mod incidents;
mod prices;
mod properties;
mod random_scenario;
mod replay;
mod scenario;
mod support;
mod warnings;
