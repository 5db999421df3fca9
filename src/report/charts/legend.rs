//! The column beside a plot that says what its marks mean.

use super::canvas::{Canvas, Point, Rect};
use super::chart::Layout;
use super::theme::{LABEL, LEGEND_TITLE};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

/// Half the width of the sample beside an entry.
pub const KEY_REACH: i32 = 14;

/// A legend that is filled from the top down.
pub struct Legend<'a, 'svg> {
    canvas: &'a Canvas<'svg>,
    /// The part that is still empty.
    room: Rect,
    /// Where a narrow chart's legend goes on when `room` is full.
    next_column: Option<Rect>,
}

impl<'a, 'svg> Legend<'a, 'svg> {
    pub fn new(canvas: &'a Canvas<'svg>, room: Rect) -> Self {
        let middle = room.centre().0;
        match canvas.layout() {
            Layout::Wide => Self { canvas, room, next_column: None },
            Layout::Narrow => Self {
                canvas,
                room: Rect { right: middle - 4, ..room },
                next_column: Some(Rect { left: middle + 4, ..room }),
            },
        }
    }

    pub fn title(&mut self, title: &str) {
        let lines = LEGEND_TITLE.wrap(title, self.room.width(), 3);
        self.room.top =
            self.canvas.paragraph(&lines, (self.room.left, self.room.top), LEGEND_TITLE, HPos::Left) + 8;
    }

    /// Space between two groups of entries.
    pub fn gap(&mut self) {
        self.room.top += 14;
    }

    /// A label, beside the sample that `draw_key` draws about a point.
    pub fn entry(&mut self, label: &str, draw_key: impl FnOnce(Point)) {
        if self.room.top >= self.room.bottom {
            self.room = self.next_column.take().unwrap_or(self.room);
        }
        let left = self.room.left + 2 * KEY_REACH + 10;
        let lines = LABEL.wrap(label, self.room.right - left, 3);
        draw_key((self.room.left + KEY_REACH, self.room.top + LABEL.line_height() / 2));
        self.room.top = self.canvas.paragraph(&lines, (left, self.room.top), LABEL, HPos::Left) + 7;
    }

    /// A block of colour. Blocks in a row touch, and so make a colour bar.
    pub fn swatch(&mut self, label: &str, colour: RGBColor) {
        let canvas = self.canvas;
        self.entry(label, |at| canvas.fill(Rect::around(at, KEY_REACH, 13), colour));
    }
}
