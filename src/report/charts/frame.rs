//! What surrounds a plot: the heading, the notes and the two rulers.

use super::canvas::{Canvas, Rect};
use super::chart::{Chart, Layout};
use super::font::Font;
use super::ruler::Ruler;
use super::theme::{CAPTION, GRID, NOTE, RULE, SUBTITLE, TICK, TITLE};
use plotters::style::text_anchor::HPos;

const MARGIN: i32 = 32;
const LEGEND_WIDTH: i32 = 190;
const TICK_LENGTH: i32 = 5;
/// From the plot's edge to its labels.
const LABEL_OFFSET: i32 = 10;
/// The room for a ruler's title.
const CAPTION_ROOM: i32 = 34;
const MAX_LABEL_WIDTH: i32 = 200;
const NARROW_MARGIN: i32 = 10;
const NARROW_LABEL_WIDTH: i32 = 100;
/// The height of a narrow chart's plot, with its bottom ruler.
const NARROW_BODY: i32 = 380;
/// Names in narrower slots are turned on end rather than wrapped.
const MIN_WRAP_WIDTH: i32 = 90;

/// The words above and below a plot.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub title: String,
    pub subtitle: String,
    /// Sentences for the foot of the chart.
    pub notes: Vec<String>,
}

/// The room that is left for the data and the legend.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub plot: Rect,
    pub legend: Rect,
}

/// The bottom ruler's labels, set to fit.
struct BottomLabels {
    /// Each tick's place and lines of text.
    labels: Vec<(f64, Vec<String>)>,
    are_turned: bool,
    height: i32,
}

impl BottomLabels {
    fn fit(ruler: &Ruler, length: i32) -> Self {
        let widest = TICK.widest(ruler.ticks.iter().map(|tick| &tick.label)).min(MAX_LABEL_WIDTH * 2);
        let slot = length / ruler.ticks.len().max(1) as i32 - 10;
        let are_turned = ruler.has_names && slot < widest.min(MIN_WRAP_WIDTH);
        let (room, width, max_lines) = match (ruler.has_names, are_turned) {
            (true, true) => (TICK.line_height(), 140, 1),
            (true, false) => (0, slot, 3),
            (false, _) => (widest + 12, widest, 1),
        };
        let ticks = ruler.spaced(length, room);
        let labels: Vec<_> =
            ticks.iter().map(|tick| (tick.at, TICK.wrap(&tick.label, width, max_lines))).collect();
        let height = |lines: &[String]| {
            if are_turned { TICK.widest(lines) } else { lines.len() as i32 * TICK.line_height() }
        };
        Self { height: labels.iter().map(|(_, lines)| height(lines)).max().unwrap_or(0), labels, are_turned }
    }
}

impl Frame {
    /// Draws everything but the data and the legend.
    pub fn draw(canvas: &Canvas, heading: &Heading, x: &Ruler, y: &Ruler) -> Self {
        let (body, legend, caption_room, most) = match canvas.layout() {
            Layout::Wide => {
                let (body, legend) = draw_wide_heading(canvas, heading);
                (body, legend, CAPTION_ROOM, MAX_LABEL_WIDTH)
            }
            Layout::Narrow => {
                let (body, legend) = draw_narrow_heading(canvas, heading);
                (body, legend, if y.title.is_empty() { 0 } else { CAPTION.line_height() }, NARROW_LABEL_WIDTH)
            }
        };
        let label_width = TICK.widest(y.ticks.iter().map(|tick| &tick.label)).min(most);
        let (left, right) = (body.left + caption_room + label_width + LABEL_OFFSET, body.right);
        let labels = BottomLabels::fit(x, right - left);
        let bottom = body.bottom - CAPTION_ROOM - labels.height - LABEL_OFFSET;
        let plot = Rect { left, top: body.top, right, bottom };
        let frame = Self { plot, legend };

        frame.draw_left_ticks(canvas, y, most);
        frame.draw_bottom_ticks(canvas, &labels, x.has_grid);
        canvas.horizontal(bottom, left, right, RULE);
        let (across, down) = plot.centre();
        let fitted = |title: &str, room: i32| {
            let font = if CAPTION.width(title) <= room { CAPTION } else { Font { size: 12, ..CAPTION } };
            (font.shorten(title, room), font)
        };
        let (x_title, x_font) = fitted(&x.title, 2 * (canvas.layout().width() - across).min(across));
        let (y_title, y_font) = fitted(&y.title, plot.height() + 40);
        canvas.text(&x_title, (across, body.bottom - CAPTION.size), x_font, HPos::Center);
        canvas.upward_text(&y_title, (body.left + CAPTION.size / 2, down), y_font, HPos::Center);
        frame
    }

    /// The column at this fraction of the way from the plot's left to its right.
    pub fn x(self, fraction: f64) -> i32 {
        self.plot.left + (fraction * f64::from(self.plot.width())).round() as i32
    }

    /// The row at this fraction of the way from the plot's bottom to its top.
    pub fn y(self, fraction: f64) -> i32 {
        self.plot.bottom - (fraction * f64::from(self.plot.height())).round() as i32
    }

    fn draw_left_ticks(self, canvas: &Canvas, ruler: &Ruler, label_width: i32) {
        let Rect { left, right, .. } = self.plot;
        let ticks =
            ruler.spaced(self.plot.height(), TICK.line_height() + if ruler.has_names { 0 } else { 6 });
        let max_lines = (self.plot.height() / ticks.len().max(1) as i32 / TICK.line_height()).clamp(1, 3);
        for tick in ticks {
            let y = self.y(tick.at);
            if ruler.has_grid {
                canvas.horizontal(y, left, right, GRID);
            } else {
                canvas.horizontal(y, left - TICK_LENGTH, left, RULE);
            }
            let lines = TICK.wrap(&tick.label, label_width, max_lines as usize);
            let top = y - lines.len() as i32 * TICK.line_height() / 2;
            canvas.paragraph(&lines, (left - LABEL_OFFSET, top), TICK, HPos::Right);
        }
    }

    fn draw_bottom_ticks(self, canvas: &Canvas, labels: &BottomLabels, has_grid: bool) {
        let Rect { top, bottom, .. } = self.plot;
        for (at, lines) in &labels.labels {
            let x = self.x(*at);
            if has_grid {
                canvas.vertical(x, top, bottom, GRID);
            }
            canvas.vertical(x, bottom, bottom + TICK_LENGTH + 1, RULE);
            if labels.are_turned {
                canvas.upward_text(&lines.concat(), (x, bottom + LABEL_OFFSET), TICK, HPos::Right);
            } else {
                canvas.paragraph(lines, (x, bottom + LABEL_OFFSET), TICK, HPos::Center);
            }
        }
    }
}

/// Returns the room between the heading and the notes: for the plot with its rulers, and for the legend.
fn draw_wide_heading(canvas: &Canvas, heading: &Heading) -> (Rect, Rect) {
    let (left, right) = (MARGIN, Chart::WIDTH as i32 - MARGIN);
    let width = right - left;
    let top = canvas.paragraph(&TITLE.wrap(&heading.title, width, 1), (left, 20), TITLE, HPos::Left);
    let top =
        canvas.paragraph(&SUBTITLE.wrap(&heading.subtitle, width, 3), (left, top), SUBTITLE, HPos::Left);
    let notes = NOTE.wrap(&heading.notes.join(" "), width, 3);
    let bottom = Chart::HEIGHT as i32 - 18 - notes.len() as i32 * NOTE.line_height();
    canvas.paragraph(&notes, (left, bottom), NOTE, HPos::Left);
    let room = Rect { left, top: top + 28, right, bottom: bottom - 6 };
    (Rect { right: right - LEGEND_WIDTH - MARGIN, ..room }, Rect { left: right - LEGEND_WIDTH, ..room })
}

/// The same for a narrow chart, which has its legend below the notes.
fn draw_narrow_heading(canvas: &Canvas, heading: &Heading) -> (Rect, Rect) {
    let (left, right) = (NARROW_MARGIN, Layout::Narrow.width() - NARROW_MARGIN);
    let write = |text: &str, top: i32, font: Font, max_lines: usize| {
        canvas.paragraph(&font.wrap(text, right - left, max_lines), (left, top), font, HPos::Left)
    };
    let top = write(&heading.title, 12, Font { size: 18, ..TITLE }, 2);
    let top = write(&heading.subtitle, top, NOTE, 9) + 28;
    let bottom = top + NARROW_BODY;
    let below = write(&heading.notes.join(" "), bottom + 4, NOTE, 12) + 12;
    // The last label of the bottom ruler reaches past the plot.
    (Rect { left, top, right: right - 14, bottom }, Rect { left, top: below, right, bottom: below + 150 })
}
