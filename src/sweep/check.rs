//! Requirements and baselines, for CI.
