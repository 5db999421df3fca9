//! Shapes and text at pixel positions, drawn by plotters as SVG.

use super::chart::{Chart, Layout, Region};
use super::font::{FAMILY, Font, printable};
use super::shapes::STAR;
pub use super::shapes::{Marker, Point, Rect};
use super::theme;
use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::cell::Cell;

/// A chart that is being drawn.
pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    layout: Layout,
    regions: Vec<Region>,
    /// The markup that takes the place of the rectangle in the colour `STAND_IN`.
    overlay: String,
    /// The foot of the lowest text, which is where a narrow chart ends.
    lowest: Cell<i32>,
}

const INFALLIBLE: &str = "drawing into a string cannot fail";
const STAND_IN: RGBColor = RGBColor(1, 2, 3);
/// More than a narrow chart can need.
const NARROW_ROOM: u32 = 2000;

impl<'a> Canvas<'a> {
    /// The chart that `paint` draws on a blank page.
    pub fn chart(name: &'static str, title: &str, paint: impl FnOnce(&mut Canvas)) -> Chart {
        Self::laid_out(Layout::Wide, name, title, paint)
    }

    /// The same, on a page of either shape.
    pub fn laid_out(
        layout: Layout,
        name: &'static str,
        title: &str,
        paint: impl FnOnce(&mut Canvas),
    ) -> Chart {
        let (mut drawn, width) = (String::new(), layout.width() as u32);
        let room = if layout == Layout::Wide { Chart::HEIGHT } else { NARROW_ROOM };
        let (regions, overlay, lowest) = {
            let area = SVGBackend::with_string(&mut drawn, (width, room)).into_drawing_area();
            area.fill(&theme::PAPER).expect(INFALLIBLE);
            let mut canvas =
                Canvas { area, layout, regions: Vec::new(), overlay: String::new(), lowest: Cell::new(0) };
            paint(&mut canvas);
            canvas.area.present().expect(INFALLIBLE);
            (canvas.regions, canvas.overlay, canvas.lowest.get())
        };
        let height = if layout == Layout::Wide { room } else { lowest as u32 + 16 };
        let mut svg = format!(
            "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             xmlns=\"http://www.w3.org/2000/svg\" font-family=\"{FAMILY}\">\n"
        );
        // Defaults only add bytes. Users' text cannot match, as its quotes are escaped.
        let family = format!(" font-family=\"{FAMILY}\"");
        let drawn =
            drawn.replace(r#" opacity="1""#, "").replace(r#" stroke="none""#, "").replace(&family, "");
        let stand_in = format!("{}\"/>", theme::hex(STAND_IN));
        for line in drawn.lines().skip(1) {
            match line.strip_prefix("<rect ") {
                Some(_) if line.ends_with(&stand_in) => svg += &overlay,
                // Soft edges leave seams between cells when a viewer scales the chart.
                Some(rest) => svg.extend([r#"<rect shape-rendering="crispEdges" "#, rest]),
                None => svg += line,
            }
            svg.push('\n');
        }
        Chart { name, title: printable(title), svg, regions }
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Places one piece of markup that plotters cannot write, above what has been drawn so far.
    pub fn overlay(&mut self, markup: String) {
        self.fill(Rect::around((1, 1), 1, 1), STAND_IN);
        self.overlay = markup;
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

    /// As [`Self::line`], through every point: the way to draw a shape that ends where it starts.
    pub fn outline(&self, points: &[Point], colour: RGBColor, width: u32) {
        self.draw(&PathElement::new(points, colour.stroke_width(width)));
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

    pub fn dot(&self, at: Point, radius: i32, colour: impl Color) {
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
            self.outline(&outline, colour, 2);
        }
    }

    /// The mark of the recommended configuration, with a rim that parts it from any ground.
    pub fn star(&self, (x, y): Point) {
        let corners = STAR.map(|(dx, dy)| (x + dx, y + dy));
        let rim: Vec<Point> = corners.iter().chain(&corners[..2]).copied().collect();
        self.outline(&rim, theme::PAPER, 3);
        self.draw(&Polygon::new(corners, theme::PICK.filled()));
    }

    /// As [`Self::text`], on a patch of paper, so that no line crosses it.
    pub fn clear_text(&self, text: &str, (x, y): Point, font: Font, align: HPos) {
        let reach = font.width(text) / 2;
        let middle = match align {
            HPos::Left => x + reach,
            HPos::Center => x,
            HPos::Right => x - reach,
        };
        self.fill(Rect::around((middle, y), reach + 1, font.size * 3 / 5), theme::PAPER);
        self.text(text, (x, y), font, align);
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
        self.lowest.set(self.lowest.get().max(at.1 + font.size / 2));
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
