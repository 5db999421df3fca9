//! One curve: its band, its median and its markers.

use super::super::canvas::{Canvas, Point, Rect};
use super::super::theme;
use super::Plot;
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBColor};

/// Up to this many points on a number line, each has a marker.
const MAX_MARKERS: usize = 16;
/// Otherwise the series take turns, and a marker comes every so many pixels.
const MARKER_GAP: i32 = 32;
/// How far apart the series stand within one slot, at most.
const MAX_DODGE: i32 = 26;

/// One configuration on a curve.
pub struct Sample {
    pub row: usize,
    pub low: f64,
    pub median: f64,
    pub high: f64,
    /// Whether it is drawn faint and hollow, as a warning.
    pub is_flagged: bool,
}

/// The samples at each step of the x axis, for one value of the other.
pub struct Series {
    pub label: String,
    /// Its place among the chart's `count` series.
    pub order: usize,
    pub count: usize,
    pub samples: Vec<Sample>,
}

pub fn draw_median(canvas: &Canvas, points: &[Point], colour: RGBColor, is_flagged: bool) {
    if is_flagged { canvas.line(points, colour.mix(0.55), 1) } else { canvas.line(points, colour, 3) }
}

impl Series {
    fn colour(&self) -> RGBColor {
        theme::SERIES[self.order].0
    }

    fn dodge(&self, plot: &Plot) -> i32 {
        (plot.slot_width() * 4 / 5 / self.count as i32).min(MAX_DODGE)
    }

    /// Off the number line, series stand side by side.
    fn x(&self, plot: &Plot, step: usize) -> i32 {
        let is_apart = step >= plot.placement.joined;
        let shift = self.dodge(plot) * (2 * self.order as i32 + 1 - self.count as i32) / 2;
        plot.x(step) + if is_apart { shift } else { 0 }
    }

    fn median(&self, plot: &Plot, step: usize) -> Point {
        (self.x(plot, step), plot.y(self.samples[step].median))
    }

    /// The box from p05 to p95 of a step that is off the number line.
    fn spread_box(&self, plot: &Plot, step: usize) -> Rect {
        let (x, half_width) = (self.x(plot, step), (self.dodge(plot) * 2 / 5).max(1));
        let Sample { low, high, .. } = self.samples[step];
        Rect { left: x - half_width, top: plot.y(high), right: x + half_width, bottom: plot.y(low) }
    }

    pub fn draw_spread(&self, canvas: &Canvas, plot: &Plot) {
        let joined = &self.samples[..plot.placement.joined];
        let edge = |value: fn(&Sample) -> f64| -> Vec<Point> {
            joined.iter().enumerate().map(|(step, sample)| (plot.x(step), plot.y(value(sample)))).collect()
        };
        if !joined.is_empty() {
            let colour = self.colour().mix(theme::band_opacity(self.count));
            canvas.band(&edge(|sample| sample.low), &edge(|sample| sample.high), colour);
        }
        for step in joined.len()..self.samples.len() {
            canvas.fill(self.spread_box(plot, step), self.colour().mix(theme::BOX_OPACITY));
        }
    }

    pub fn draw_line(&self, canvas: &Canvas, plot: &Plot) {
        let is_flagged = |end: usize| self.samples[end - 1].is_flagged || self.samples[end].is_flagged;
        let ends: Vec<usize> = (1..plot.placement.joined).collect();
        for run in ends.chunk_by(|&a, &b| is_flagged(a) == is_flagged(b)) {
            let points: Vec<Point> =
                (run[0] - 1..=run[run.len() - 1]).map(|step| self.median(plot, step)).collect();
            draw_median(canvas, &points, self.colour(), is_flagged(run[0]));
        }
    }

    /// Also records the hover regions.
    pub fn draw_markers(&self, canvas: &mut Canvas, plot: &Plot) {
        let joined = plot.placement.joined;
        let (mut last_turn, mut last_region) = (None, None);
        for (step, sample) in self.samples.iter().enumerate() {
            let at @ (x, _) = self.median(plot, step);
            let turn = (x - plot.x(0)).max(0) / MARKER_GAP;
            let has_turn = last_turn.replace(turn) != Some(turn) && turn as usize % self.count == self.order;
            let is_sparse = if step < joined { joined <= MAX_MARKERS } else { plot.slot_width() >= 8 };
            // Where the curves lie on top of each other, the last one's markers would hide the rest.
            let is_covered = plot.is_stacked && step < joined && step % self.count != self.order;
            let is_marked = if is_sparse { !is_covered } else { has_turn };
            if is_marked {
                canvas.marker(at, theme::SERIES[self.order].1, self.colour(), sample.is_flagged);
            }
            if last_region.is_none_or(|last| x - last >= 3) {
                canvas.region(Rect::around(at, 7, 7), sample.row);
                last_region = Some(x);
            }
        }
    }

    /// Writes the median beside each step that is off the number line, if all have room.
    pub fn draw_values(&self, canvas: &Canvas, plot: &Plot, label: impl Fn(usize) -> String) {
        let steps = plot.placement.joined..self.samples.len();
        let text = |step: usize| label(self.samples[step].row);
        if theme::VALUE.widest(steps.clone().map(text)) > plot.slot_width() / 2 {
            return;
        }
        for step in steps {
            let (x, y) = self.median(plot, step);
            canvas.text(
                &text(step),
                (x + MAX_DODGE / 2 + 3, y.min(plot.frame.plot.bottom - 10)),
                theme::VALUE,
                HPos::Left,
            );
        }
    }
}
