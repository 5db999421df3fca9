//! The parts of a plot that lie one above another, and their legends.

use crate::report::charts::canvas::{Canvas, Rect};
use crate::report::charts::frame::Frame;
use crate::report::charts::legend::KEY_REACH;
use crate::report::charts::theme::LABEL;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;
use std::ops::Range;

/// A panel's place, in shares of the plot's height from its bottom.
pub type Band = Range<f64>;

pub fn panel(frame: Frame, band: &Band) -> Rect {
    Rect { top: frame.y(band.end), bottom: frame.y(band.start), ..frame.plot }
}

/// A legend of one-line entries, set closer than the other charts' so that the longest fits its panel.
pub struct Keys<'a, 'svg> {
    canvas: &'a Canvas<'svg>,
    room: Rect,
}

impl<'a, 'svg> Keys<'a, 'svg> {
    pub fn new(canvas: &'a Canvas<'svg>, room: Rect) -> Self {
        Self { canvas, room }
    }

    pub fn swatch(&mut self, label: &str, colour: RGBColor) {
        self.key(label, 7, colour);
    }

    pub fn line(&mut self, label: &str, colour: RGBColor) {
        self.key(label, 1, colour);
    }

    fn key(&mut self, label: &str, half_height: i32, colour: RGBColor) {
        let (left, y) = (self.room.left + 2 * KEY_REACH + 8, self.room.top + LABEL.size / 2);
        self.canvas.fill(Rect::around((self.room.left + KEY_REACH, y), KEY_REACH, half_height), colour);
        self.canvas.text(&LABEL.shorten(label, self.room.right - left), (left, y), LABEL, HPos::Left);
        self.room.top += LABEL.line_height() + 1;
    }
}
