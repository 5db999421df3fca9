//! A quantity's median and p05–p95 band along one axis, for a few values of another.

mod guide;
mod series;

pub use guide::Guide;

use super::canvas::{Canvas, Rect};
use super::frame::Frame;
use super::legend::{KEY_REACH, Legend};
use super::placement::Placement;
use super::ruler::Ruler;
use super::scale::{Scale, Unit};
use super::slice::{Slice, brief};
use super::{Chart, theme};
use crate::sweep::Summary;
use crate::units::{grouped, percent};
use plotters::style::Color;
use series::{Sample, Series};

/// How many values of a numeric axis get a curve. Names get as many as there are colours.
const MAX_NUMERIC_SERIES: usize = 4;
/// Below this share of complete runs, a point is flagged.
const MIN_COMPLETE: f64 = 0.95;
/// The least ratio of the largest value to the smallest that calls for a log scale.
const MIN_LOG_RATIO: f64 = 20.0;
/// A guide may stretch the scale to this many times the data's top. Further off, it would flatten them.
const MAX_GUIDE_STRETCH: f64 = 2.5;

/// What a chart of curves measures.
pub struct Quantity {
    pub caption: &'static str,
    pub unit: Unit,
    /// The 5th, 50th and 95th percentiles.
    pub quantiles: fn(&Summary) -> [f64; 3],
    pub median_label: fn(&Summary) -> String,
    /// Whether runs that leave work undone would pass for good ones.
    pub flags_incomplete: bool,
}

/// A chart of curves, ready to draw.
pub struct Curves<'a> {
    slice: &'a Slice<'a>,
    quantity: Quantity,
    placement: Placement,
    series: Vec<Series>,
}

/// From a step of the x axis and a value to a pixel.
struct Plot<'a> {
    frame: Frame,
    placement: &'a Placement,
    scale: Scale,
    /// Whether the medians lie on top of each other.
    is_stacked: bool,
}

impl Plot<'_> {
    fn x(&self, step: usize) -> i32 {
        self.frame.x(self.placement.places[step])
    }

    /// Zero lies at the foot of a log scale, and a far-off guide stays within what a pixel can count.
    fn y(&self, value: f64) -> i32 {
        self.frame.y(self.scale.fraction(value).clamp(0.0, 1e4))
    }

    fn slot_width(&self) -> i32 {
        self.frame.x(self.placement.slot) - self.frame.plot.left
    }
}

impl<'a> Curves<'a> {
    pub fn new(slice: &'a Slice<'a>, quantity: Quantity) -> Self {
        let steps = slice.y.steps.len();
        let count = steps.min(if slice.y.is_numeric() { MAX_NUMERIC_SERIES } else { theme::SERIES.len() });
        let series = |order: usize| {
            // Numbers are spread from the least to the greatest; names are taken from the start.
            let y = if slice.y.is_numeric() { order * (steps - 1) / (count - 1).max(1) } else { order };
            let sample = |x: usize| {
                let summary = slice.summary(slice.row(x, y));
                let [low, median, high] = (quantity.quantiles)(summary);
                let is_flagged = quantity.flags_incomplete && summary.complete.value() < MIN_COMPLETE;
                Sample { row: slice.row(x, y), low, median, high, is_flagged }
            };
            let samples = (0..slice.x.steps.len()).map(sample).collect();
            Series { label: slice.y.steps[y].label.clone(), order, count, samples }
        };
        let series = (0..count).map(series).collect();
        Self { slice, quantity, placement: Placement::of(&slice.x), series }
    }

    /// The lines that `read` gives: one if all series agree on it, else one for each that has it.
    pub fn guides(&self, label: &'static str, read: fn(&Summary) -> Option<f64>) -> Vec<Guide> {
        let guide = |series: &Series| {
            let values = series.samples.iter().map(|sample| read(self.slice.summary(sample.row))).collect();
            Guide { label, series: Some(series.order), values }
        };
        let mut guides: Vec<Guide> = self.series.iter().map(guide).collect();
        if guides.iter().all(|guide| guide.values == guides[0].values) {
            guides.truncate(1);
            guides[0].series = None;
        }
        guides.retain(|guide| guide.values.iter().any(Option::is_some));
        guides
    }

    pub fn draw(&self, name: &'static str, title: &str, guides: &[Guide]) -> Chart {
        let scale = self.scale(guides);
        let (shown, hidden): (Vec<&Guide>, Vec<&Guide>) =
            guides.iter().partition(|guide| guide.shows_on(scale));
        let heading = self.slice.heading(title, self.notes(scale, &hidden));
        Canvas::chart(name, title, |canvas| {
            let y_ruler = Ruler::of(scale, self.quantity.caption);
            let frame = Frame::draw(canvas, &heading, &self.placement.ruler, &y_ruler);
            let plot = Plot { frame, placement: &self.placement, scale, is_stacked: self.is_stacked(scale) };
            self.series.iter().for_each(|series| series.draw_spread(canvas, &plot));
            self.series.iter().for_each(|series| series.draw_line(canvas, &plot));
            shown.iter().for_each(|guide| guide.draw(canvas, &plot, shown[0].label));
            self.series.iter().for_each(|series| series.draw_markers(canvas, &plot));
            if let [only] = &self.series[..] {
                only.draw_values(canvas, &plot, |row| (self.quantity.median_label)(self.slice.summary(row)));
            }
            self.draw_legend(canvas, frame.legend, &shown);
        })
    }

    fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.series.iter().flat_map(|series| &series.samples)
    }

    fn scale(&self, guides: &[Guide]) -> Scale {
        let top = self.samples().map(|sample| sample.high).fold(0.0, f64::max);
        let foot = self.samples().map(|sample| sample.low).filter(|&low| low > 0.0).fold(top, f64::min);
        let is_log = self.placement.is_log && top > foot * MIN_LOG_RATIO;
        let reach = if top > 0.0 { top * MAX_GUIDE_STRETCH } else { f64::INFINITY };
        let near = || {
            guides
                .iter()
                .flat_map(|guide| guide.values.iter().flatten().copied())
                .filter(|&value| value <= reach)
        };
        let top = near().fold(top, f64::max);
        if is_log {
            let foot = near().filter(|&value| value > 0.0).fold(foot, f64::min);
            Scale::log(foot / 1.3, top * 1.3, self.quantity.unit)
        } else {
            Scale::from_zero(top, self.quantity.unit)
        }
    }

    fn is_stacked(&self, scale: Scale) -> bool {
        let is_on_first = |series: &Series| {
            let gap =
                |(a, b): (&Sample, &Sample)| (scale.fraction(a.median) - scale.fraction(b.median)).abs();
            series.samples.iter().zip(&self.series[0].samples).map(gap).all(|gap| gap < 0.005)
        };
        self.series.len() > 1 && self.placement.joined > 0 && self.series.iter().all(is_on_first)
    }

    fn notes(&self, scale: Scale, hidden: &[&Guide]) -> Vec<String> {
        let mut notes = Vec::new();
        let (key, values) = (brief(&self.slice.y.key), self.slice.y.steps.len());
        if self.series.len() < values {
            notes.push(format!("Showing {} of the {} values of {key}.", self.series.len(), grouped(values)));
        }
        if self.is_stacked(scale) {
            notes.push("The medians lie on top of each other.".to_owned());
        }
        if self.samples().any(|sample| sample.is_flagged) {
            notes.push(
                "A run that leaves work undone ends early: a hollow point is not the time for the whole job."
                    .to_owned(),
            );
        }
        if scale.is_log() && self.samples().any(|sample| sample.low <= 0.0) {
            notes.push("Zero is drawn at the foot of the scale.".to_owned());
        }
        notes.extend(hidden.iter().map(|guide| format!("{} lies above the chart.", guide.label)));
        notes.dedup();
        notes
    }

    fn draw_legend(&self, canvas: &Canvas, room: Rect, guides: &[&Guide]) {
        let mut legend = Legend::new(canvas, room);
        let stroke = |(x, y): (i32, i32)| [(x - KEY_REACH, y), (x + KEY_REACH, y)];
        let (mut colour, marker) = theme::SERIES[0];
        let draw_key = |at, marker, colour, hollow| {
            if self.placement.joined > 0 {
                series::draw_median(canvas, &stroke(at), colour, hollow);
            }
            canvas.marker(at, marker, colour, hollow);
        };
        if self.slice.y.is_swept() {
            legend.title(&self.slice.y.title);
            for series in &self.series {
                let (colour, marker) = theme::SERIES[series.order];
                legend.entry(&series.label, |at| draw_key(at, marker, colour, false));
            }
            legend.gap();
            colour = theme::MUTED;
        }
        legend.entry("Median", |at| draw_key(at, marker, colour, false));
        let band = colour.mix(theme::BOX_OPACITY);
        legend.entry("p05–p95", |at| canvas.fill(Rect::around(at, KEY_REACH, 8), band));
        if self.samples().any(|sample| sample.is_flagged) {
            let label = format!("Under {} of runs complete", percent(MIN_COMPLETE));
            legend.entry(&label, |at| draw_key(at, marker, colour, true));
        }
        for alike in guides.chunk_by(|a, b| a.label == b.label) {
            let dash = alike[0].dash(guides[0].label);
            legend.entry(alike[0].label, |at| canvas.dashes(&stroke(at), theme::INK, dash));
        }
    }
}
