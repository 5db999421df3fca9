//! What `backtest` found.
