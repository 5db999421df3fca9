//! Shapes and text at pixel positions, drawn by plotters as SVG.

use super::font::{Font, printable};
use super::{Chart, Region, theme};
use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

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
    fn corners(self) -> &'static [Point] {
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

/// A chart that is being drawn.
pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    regions: Vec<Region>,
}

const INFALLIBLE: &str = "drawing into a string cannot fail";

impl<'a> Canvas<'a> {
    /// The chart that `paint` draws on a blank page.
    pub fn chart(name: &'static str, title: &str, paint: impl FnOnce(&mut Canvas)) -> Chart {
        let mut svg = String::new();
        let regions = {
            let area = SVGBackend::with_string(&mut svg, (Chart::WIDTH, Chart::HEIGHT)).into_drawing_area();
            area.fill(&theme::PAPER).expect(INFALLIBLE);
            let mut canvas = Canvas { area, regions: Vec::new() };
            paint(&mut canvas);
            canvas.area.present().expect(INFALLIBLE);
            canvas.regions
        };
        // Defaults only add bytes, and soft edges leave seams between cells when a viewer scales
        // the chart. Users' text cannot match, as its quotes are escaped.
        let svg =
            svg.replace(r#" opacity="1""#, "").replace("<rect ", r#"<rect shape-rendering="crispEdges" "#);
        Chart { name, title: printable(title), svg: svg.replace(r#" stroke="none""#, ""), regions }
    }

    /// Records that `rect` stands for this row of the results.
    pub fn region(&mut self, rect: Rect, row: usize) {
        self.regions.push(Region { rect, row });
    }

    pub fn fill(&self, rect: Rect, colour: impl Color) {
        self.draw(&Rectangle::new([(rect.left, rect.top), (rect.right, rect.bottom)], colour.filled()));
    }

    /// A hairline from `left` to `right`.
    pub fn horizontal(&self, y: i32, left: i32, right: i32, colour: RGBColor) {
        self.fill(Rect { left, top: y, right, bottom: y + 1 }, colour);
    }

    /// A hairline from `top` to `bottom`.
    pub fn vertical(&self, x: i32, top: i32, bottom: i32, colour: RGBColor) {
        self.fill(Rect { left: x, top, right: x + 1, bottom }, colour);
    }

    pub fn line(&self, points: &[Point], colour: impl Color, width: u32) {
        self.draw(&PathElement::new(simplified(points), colour.stroke_width(width)));
    }

    pub fn dashes(&self, points: &[Point], colour: RGBColor, dash: i32) {
        self.draw(&DashedPathElement::new(simplified(points), dash, 5, colour.stroke_width(2)));
    }

    /// Shades the space between two lines.
    pub fn band(&self, low: &[Point], high: &[Point], colour: impl Color) {
        let outline: Vec<Point> =
            simplified(low).into_iter().chain(simplified(high).into_iter().rev()).collect();
        self.draw(&Polygon::new(outline, colour.filled()));
    }

    pub fn dot(&self, at: Point, radius: i32, colour: RGBColor) {
        self.draw(&Circle::new(at, radius, colour.filled()));
    }

    pub fn marker(&self, (x, y): Point, marker: Marker, colour: RGBColor, hollow: bool) {
        let inside = if hollow { theme::PAPER } else { colour };
        let corners: Vec<Point> = marker.corners().iter().map(|(dx, dy)| (x + dx, y + dy)).collect();
        if corners.is_empty() {
            self.draw(&Circle::new((x, y), 5, inside.filled()));
            self.draw(&Circle::new((x, y), 5, colour.stroke_width(2)));
        } else {
            // One corner more than a lap, so that the first corner is joined like the others.
            let outline: Vec<Point> = corners.iter().chain(&corners[..2]).copied().collect();
            self.draw(&Polygon::new(corners, inside.filled()));
            self.draw(&PathElement::new(outline, colour.stroke_width(2)));
        }
    }

    /// One line of text, centred vertically on `at`.
    pub fn text(&self, text: &str, at: Point, font: Font, align: HPos) {
        self.turned_text(text, at, font, align, FontTransform::None);
    }

    /// One line of text that reads from bottom to top.
    pub fn upward_text(&self, text: &str, at: Point, font: Font, align: HPos) {
        self.turned_text(text, at, font, align, FontTransform::Rotate270);
    }

    /// Lines of text from `top` down. Returns where they end.
    pub fn paragraph(&self, lines: &[String], (x, mut top): Point, font: Font, align: HPos) -> i32 {
        for line in lines {
            self.text(line, (x, top + font.line_height() / 2), font, align);
            top += font.line_height();
        }
        top
    }

    fn turned_text(&self, text: &str, at: Point, font: Font, align: HPos, turn: FontTransform) {
        let style = font.description().transform(turn).color(&font.colour).pos(Pos::new(align, VPos::Center));
        self.area.draw_text(&printable(text), &style, at).expect(INFALLIBLE);
    }

    fn draw<E: Drawable<SVGBackend<'a>>>(&self, element: &E)
    where
        for<'e> &'e E: PointCollection<'e, Point>,
    {
        self.area.draw(element).expect(INFALLIBLE);
    }
}

/// The line without the points that lie within a pixel of it (Douglas–Peucker). This keeps files
/// small, and smooths the steps that whole-pixel coordinates put in a dense curve.
fn simplified(points: &[Point]) -> Vec<Point> {
    let Some(&first) = points.first() else { return Vec::new() };
    let mut kept = vec![first];
    let mut spans = vec![(0, points.len() - 1)];
    while let Some((from, to)) = spans.pop() {
        let offset = |index: usize| {
            (i64::from(points[index].0 - points[from].0), i64::from(points[index].1 - points[from].1))
        };
        let (run, rise) = offset(to);
        let area = |&index: &usize| (offset(index).0 * rise - offset(index).1 * run).abs();
        match (from + 1..to).max_by_key(area) {
            Some(furthest) if area(&furthest).pow(2) > run * run + rise * rise => {
                spans.extend([(furthest, to), (from, furthest)]);
            }
            _ => kept.push(points[to]),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simplifying_keeps_a_spike_and_drops_the_flat() {
        let line: Vec<Point> = (0..100).map(|x| (x, if x == 50 { 20 } else { 0 })).collect();
        assert_eq!(simplified(&line), [(0, 0), (49, 0), (50, 20), (51, 0), (99, 0)]);
    }
}
