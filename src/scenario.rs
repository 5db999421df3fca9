//! From text to a validated scenario.

mod axis;

pub use axis::{Axis, AxisValue, cell_at, position_of};
