//! A quantity's median and p05–p95 band along one axis, for a few values of another.

mod guide;
mod plot;
mod series;

pub use guide::Guide;

use super::canvas::{Canvas, Rect};
use super::chart::{Chart, Layout};
use super::frame::Frame;
use super::legend::{KEY_REACH, Legend};
use super::marks::Highlight;
use super::placement::Placement;
use super::ruler::Ruler;
use super::scale::{Scale, Unit};
use super::slice::{Slice, brief};
use super::theme;
use crate::report::words::{MIN_COMPLETE, does_whole_job, listed};
use crate::sweep::Summary;
use crate::units::{grouped, percent};
use plot::Plot;
use plotters::style::Color;
use series::{Sample, Series};

/// How many values of a numeric axis get a curve. Names get as many as there are colours.
const MAX_NUMERIC_SERIES: usize = 4;
/// The least ratio of the largest value to the smallest that calls for a log scale.
const MIN_LOG_RATIO: f64 = 20.0;
/// A guide may stretch the scale to this many times the data's top. Further off, it would flatten them.
const MAX_GUIDE_STRETCH: f64 = 2.5;
/// Medians that are nowhere further apart than this part of the scale cannot be told apart.
const MAX_COINCIDING_GAP: f64 = 0.015;

/// What a chart of curves measures.
pub struct Quantity {
    pub caption: &'static str,
    pub unit: Unit,
    /// The 5th, 50th and 95th percentiles.
    pub quantiles: fn(&Summary) -> [f64; 3],
    pub median_label: fn(&Summary) -> String,
    /// What it should stay below, and the name for what lies above that.
    pub limit: fn(&Summary) -> Option<f64>,
    pub excess: &'static str,
}

/// A chart of curves, ready to draw.
pub struct Curves<'a> {
    slice: &'a Slice<'a>,
    quantity: Quantity,
    placement: Placement,
    series: Vec<Series>,
}

/// The steps of `y` that get a curve. That of the recommended configuration is always among them.
fn steps_with_curves(slice: &Slice) -> Vec<usize> {
    let (steps, is_numeric) = (slice.y.steps.len(), slice.y.is_numeric());
    let count = steps.min(if is_numeric { MAX_NUMERIC_SERIES } else { theme::SERIES.len() });
    // Numbers are spread from the least to the greatest; names are taken from the start.
    let step = |order: usize| if is_numeric { order * (steps - 1) / (count - 1).max(1) } else { order };
    let mut chosen: Vec<usize> = (0..count).map(step).collect();
    if let Some((_, picked)) = slice.pick().filter(|(_, picked)| !chosen.contains(picked)) {
        let movable = if is_numeric { 1..count - 1 } else { 0..count };
        let nearest = movable.min_by_key(|&order| chosen[order].abs_diff(picked));
        chosen[nearest.expect("a step is left out only among many")] = picked;
        chosen.sort_unstable();
    }
    chosen
}

impl<'a> Curves<'a> {
    pub fn new(slice: &'a Slice<'a>, quantity: Quantity) -> Self {
        let series = |y: usize| {
            let sample = |x: usize| {
                let summary = slice.summary(slice.row(x, y));
                let [low, median, high] = (quantity.quantiles)(summary);
                let is_flagged = !does_whole_job(summary);
                Sample {
                    row: slice.row(x, y),
                    low,
                    median,
                    high,
                    limit: (quantity.limit)(summary),
                    is_flagged,
                }
            };
            Series {
                labels: vec![slice.y.steps[y].label.clone()],
                own_label: 0,
                order: 0,
                count: 0,
                samples: (0..slice.x.steps.len()).map(sample).collect(),
                pick: slice.pick().filter(|pick| pick.1 == y).map(|pick| pick.0),
            }
        };
        let series = steps_with_curves(slice).into_iter().map(series).collect();
        let mut curves = Self { slice, quantity, placement: Placement::of(&slice.x), series };
        curves.join_coinciding();
        curves
    }

    /// Makes one series of those that would lie on top of each other, and numbers what is left.
    fn join_coinciding(&mut self) {
        let (scale, has_lines) = (self.scale(&[]), self.placement.joined > 0);
        let coincide = |(a, b): (&Sample, &Sample)| {
            let gap = (scale.fraction(a.median) - scale.fraction(b.median)).abs();
            (a.median == b.median || gap < MAX_COINCIDING_GAP) && a.limit == b.limit
        };
        let mut groups: Vec<Vec<Series>> = Vec::new();
        for series in self.series.drain(..) {
            let is_alike = |other: &Series| {
                let pairs = || series.samples.iter().zip(&other.samples);
                // Where work starts to be left undone may differ a little.
                let flagged_apart = pairs().filter(|(a, b)| a.is_flagged != b.is_flagged).count();
                pairs().all(coincide) && flagged_apart * 10 <= series.samples.len()
            };
            match groups.iter_mut().find(|group| has_lines && group.iter().all(is_alike)) {
                Some(group) => group.push(series),
                None => groups.push(vec![series]),
            }
        }
        let count = groups.len();
        self.series.extend(groups.into_iter().enumerate().map(|(order, group)| Series {
            order,
            count,
            ..Series::joined(group)
        }));
    }

    /// The quantity's limit as lines: one if all series agree on it, else one for each that has it.
    pub fn guides(&self, label: &'static str) -> Vec<Guide> {
        let guide = |series: &Series| {
            let values = series.samples.iter().map(|sample| sample.limit).collect();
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

    pub fn draw(&self, name: &'static str, title: &str, guides: &[Guide], layout: Layout) -> Chart {
        let scale = self.scale(guides);
        let (shown, hidden): (Vec<&Guide>, Vec<&Guide>) =
            guides.iter().partition(|guide| guide.shows_on(scale));
        let heading = self.slice.heading(title, self.notes(scale, &hidden));
        Canvas::laid_out(layout, name, title, |canvas| {
            let y_ruler = Ruler::of(scale, self.quantity.caption);
            let frame = Frame::draw(canvas, &heading, &self.placement.ruler, &y_ruler);
            let plot = Plot { frame, placement: &self.placement, scale };
            self.series.iter().for_each(|series| series.draw_spread(canvas, &plot));
            self.series.iter().for_each(|series| series.draw_excess(canvas, &plot));
            let spots = series::spots(&self.series, &plot);
            self.slice.marks.halo(canvas, spots.iter().map(|spot| (spot.at, spot.row)));
            self.series.iter().for_each(|series| series.draw_line(canvas, &plot));
            shown.iter().for_each(|guide| guide.draw(canvas, &plot, shown[0].label));
            spots.iter().rev().for_each(|spot| spot.draw(canvas));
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
        // One long tail would flatten every median.
        let highest_median = self.samples().map(|sample| sample.median).fold(foot, f64::max);
        let is_log = top > MIN_LOG_RATIO * if self.placement.is_log { foot } else { highest_median };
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

    fn notes(&self, scale: Scale, hidden: &[&Guide]) -> Vec<String> {
        let mut notes = Vec::new();
        let (key, values) = (brief(&self.slice.y.key), self.slice.y.steps.len());
        let shown: usize = self.series.iter().map(|series| series.labels.len()).sum();
        if shown < values {
            notes.push(format!("Showing {shown} of the {} values of {key}.", grouped(values)));
        }
        for series in self.series.iter().filter(|series| series.labels.len() > 1) {
            let labels: Vec<String> = series.labels.iter().map(|label| brief(label)).collect();
            let (all, own) = (listed(&labels), &labels[series.own_label]);
            notes.push(format!(
                "The curves for {all} coincide: the line is that of {own}, and the band spans them."
            ));
        }
        if self.samples().any(|sample| sample.is_flagged) {
            notes.push(
                "A job that leaves work undone looks cheap and quick: a hollow point is not the whole job."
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
                legend.entry(&series.labels.join(", "), |at| draw_key(at, marker, colour, false));
            }
            legend.gap();
            if self.series.len() > 1 {
                colour = theme::MUTED;
            }
        }
        legend.entry("Median", |at| draw_key(at, marker, colour, false));
        let band = colour.mix(theme::BOX_OPACITY);
        if self.samples().any(|sample| sample.low < sample.high) {
            legend.entry("p05–p95", |at| canvas.fill(Rect::around(at, KEY_REACH, 8), band));
        }
        if self
            .samples()
            .any(|sample| sample.low < sample.high && sample.limit.is_some_and(|limit| sample.high > limit))
        {
            let red = theme::EXCESS.mix(series::EXCESS_OPACITY);
            legend.entry(self.quantity.excess, |at| canvas.fill(Rect::around(at, KEY_REACH, 8), red));
        }
        if self.samples().any(|sample| sample.is_flagged) {
            let deadlocks = self.slice.summaries().any(|summary| summary.deadlock.hits > 0);
            let label = format!(
                "Under {} complete{}",
                percent(MIN_COMPLETE),
                if deadlocks { ", or deadlocks" } else { "" }
            );
            legend.entry(&label, |at| draw_key(at, marker, colour, true));
        }
        for alike in guides.chunk_by(|a, b| a.label == b.label) {
            let dash = alike[0].dash(guides[0].label);
            legend.entry(alike[0].label, |at| canvas.dashes(&stroke(at), theme::INK, dash));
        }
        self.slice.marks.explain(&mut legend, canvas, Highlight::Halo, self.slice.pick().is_some());
    }
}
