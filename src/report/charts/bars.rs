//! A share over one axis or none, as bars in the heatmaps' colours.

use super::canvas::{Canvas, Rect};
use super::chart::{Chart, Layout, Region};
use super::frame::Frame;
use super::heatmap::MAX_COLUMNS;
use super::legend::Legend;
use super::marks::Highlight;
use super::ruler::Ruler;
use super::scale::{Scale, Unit};
use super::share::{Cell, Reading, Share};
use super::slice::Slice;
use super::{shades, theme};
use plotters::style::text_anchor::HPos;

const MAX_BAR_WIDTH: i32 = 120;
/// Even 0% has a foot, as its colour is what tells it from 0.01%.
const MIN_BAR_HEIGHT: i32 = 4;
/// With more bars than this, whiskers would hide them.
const MAX_WHISKERS: usize = 80;
/// The scale reaches at least this share, so that a trifle does not fill the chart.
const MIN_TOP: f64 = 0.05;

pub fn draw(slice: &Slice, share: Share, layout: Layout) -> Chart {
    let bins = slice.x.bins(MAX_COLUMNS);
    let cells: Vec<Cell> = bins.iter().map(|(xs, _)| share.worst(slice, xs, &(0..1))).collect();
    let has_whiskers = cells.len() <= MAX_WHISKERS && !slice.marks.is_exact;
    let interval = |reading: Reading| reading.interval.filter(|_| has_whiskers);
    let reach = |reading: Reading| interval(reading).map_or(reading.value, |(_, high)| high);
    let readings = || cells.iter().filter_map(|cell| cell.reading);
    let highest = if share.is_wanted { 1.0 } else { readings().map(reach).fold(MIN_TOP, f64::max) };
    let scale = Scale::from_zero(highest, Unit::Share);
    let mut notes = share.notes(slice, cells.iter());
    if readings().any(|reading| interval(reading).is_some()) {
        notes.push("Whiskers are 95% intervals.".to_owned());
    }

    Canvas::laid_out(layout, share.name, share.title, |canvas| {
        let heading = slice.heading(share.title, notes);
        let frame = Frame::draw(canvas, &heading, &slice.x.slots(), &Ruler::of(scale, &share.meaning(slice)));
        let y = |value: f64| frame.y(scale.fraction(value));
        let slot_width = frame.plot.width() / cells.len() as i32;
        let labels: Vec<String> = shades::labels(share, slice.marks, &cells).collect();
        let labels_fit = theme::VALUE.widest(&labels) + 4 <= slot_width;
        let inset = (slot_width / 8).max((slot_width - MAX_BAR_WIDTH) / 2);
        let (mut slots, mut star) = (Vec::new(), None);
        for (((steps, span), cell), label) in bins.iter().zip(&cells).zip(&labels) {
            let slot = Rect { left: frame.x(span.start), right: frame.x(span.end), ..frame.plot };
            let (x, _) = slot.centre();
            let mut top =
                y(cell.reading.map_or(0.0, |reading| reading.value)).min(slot.bottom - MIN_BAR_HEIGHT);
            canvas.fill(
                Rect { left: slot.left + inset, right: slot.right - inset, top, ..slot },
                shades::colour(cell),
            );
            if let Some((low, high)) = cell.reading.and_then(interval) {
                canvas.vertical(x, y(high), y(low), theme::INK);
                for end in [low, high] {
                    canvas.horizontal(y(end), x - 2, x + 3, theme::INK);
                }
                top = top.min(y(high));
            }
            if labels_fit {
                canvas.clear_text(label, (x, top - 11), theme::VALUE, HPos::Center);
            }
            if slice.pick().is_some_and(|(step, _)| steps.contains(&step)) {
                star = Some((x, if top - slot.top < 40 { top + 40 } else { top - 34 }));
            }
            // A full bar's label stands above the plot, and within the outline.
            slots.push(Region { rect: Rect { top: slot.top - 22, ..slot }, row: cell.row });
        }
        slice.marks.outline(canvas, &slots);
        star.into_iter().for_each(|at| canvas.star(at));
        let mut legend = Legend::new(canvas, frame.legend);
        shades::draw_bar(&mut legend, slice, share, cells.iter());
        slice.marks.explain(&mut legend, canvas, Highlight::Outline, star.is_some());
    })
}
