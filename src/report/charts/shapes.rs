//! Points, rectangles and the shapes of markers.

/// Pixels right of and below the top left corner.
pub type Point = (i32, i32);

/// A rectangle, in pixels from the chart's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// The first column inside it.
    pub left: i32,
    /// The first row inside it.
    pub top: i32,
    /// The first column past it.
    pub right: i32,
    /// The first row past it.
    pub bottom: i32,
}

impl Rect {
    /// Its width in pixels.
    pub fn width(self) -> i32 {
        self.right - self.left
    }

    /// Its height in pixels.
    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    /// The pixel at its middle.
    pub fn centre(self) -> (i32, i32) {
        ((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    pub(crate) fn around((x, y): Point, half_width: i32, half_height: i32) -> Self {
        Self { left: x - half_width, top: y - half_height, right: x + half_width, bottom: y + half_height }
    }
}

/// The shape that marks a series' points.
#[derive(Clone, Copy, Debug)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Wedge,
    Hourglass,
}

impl Marker {
    /// Its corners about the origin. A circle has none.
    pub fn corners(self) -> &'static [Point] {
        match self {
            Self::Circle => &[],
            Self::Square => &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
            Self::Triangle => &[(0, -6), (5, 4), (-5, 4)],
            Self::Diamond => &[(0, -6), (5, 0), (0, 6), (-5, 0)],
            Self::Wedge => &[(0, 6), (-5, -4), (5, -4)],
            Self::Hourglass => &[(-4, -5), (4, -5), (-4, 5), (4, 5)],
        }
    }
}

/// The corners of a star about the origin.
pub const STAR: [Point; 10] =
    [(0, -11), (3, -4), (11, -3), (5, 2), (7, 10), (0, 6), (-7, 10), (-5, 2), (-11, -3), (-3, -4)];
