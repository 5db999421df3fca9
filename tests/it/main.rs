//! The integration tests, in one binary.

mod backtest;
mod cases;
mod check;
mod cli;
mod docs;
mod forecast;
mod fuzzed;
mod golden;
mod incidents;
mod logs;
mod plan;
mod prices;
mod product;
mod properties;
mod random_scenario;
mod replay;
mod report;
mod samples;
mod scenario;
mod shards;
mod solve;
mod story;
mod support;
mod trace;
mod updates;
mod warnings;
