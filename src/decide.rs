//! Conclusions from sweeps: whether requirements hold, and which setting to choose.

pub mod check;
pub(crate) mod choices;
pub mod deadlock;
pub mod estimate;
pub mod paired;
pub mod plan_b;
pub mod recommend;
pub mod require;
pub mod sensitivity;
pub mod solve;
mod thrift;
mod uncapped;
pub mod worst;
