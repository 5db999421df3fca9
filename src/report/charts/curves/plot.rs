//! Where a chart of curves puts its data.

use super::super::frame::Frame;
use super::super::placement::Placement;
use super::super::scale::Scale;

/// From a step of the x axis and a value to a pixel.
pub struct Plot<'a> {
    pub frame: Frame,
    pub placement: &'a Placement,
    pub scale: Scale,
}

impl Plot<'_> {
    pub fn x(&self, step: usize) -> i32 {
        self.frame.x(self.placement.places[step])
    }

    /// Zero lies at the foot of a log scale, and a far-off guide stays within what a pixel can count.
    pub fn y(&self, value: f64) -> i32 {
        self.frame.y(self.scale.fraction(value).clamp(0.0, 1e4))
    }

    pub fn slot_width(&self) -> i32 {
        self.frame.x(self.placement.slot) - self.frame.plot.left
    }
}
