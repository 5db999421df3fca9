//! Conclusions from sweeps: whether requirements hold, and which setting to choose.

pub mod check;
pub mod paired;
pub mod require;
pub mod solve;
pub mod worst;
