//! One curve: its band, its median and its markers.

use super::super::canvas::{Canvas, Point, Rect};
use super::super::theme;
use super::plot::Plot;
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBColor};

/// Up to this many points on a number line, each has a marker.
const MAX_MARKERS: usize = 16;
/// Otherwise the series take turns, and a marker comes every so many pixels.
const MARKER_GAP: i32 = 32;
/// How far apart the series stand within one slot, at most.
const MAX_DODGE: i32 = 26;
/// A point this near the marker of another series is hidden by it.
const MARKER_REACH: i32 = 7;
/// Points of one series nearer than this are too close to point at.
const MIN_SPOT_GAP: i32 = 3;
/// How much of its colour the part of a band beyond its limit shows.
pub const EXCESS_OPACITY: f64 = 0.7;

/// One configuration on a curve.
pub struct Sample {
    pub row: usize,
    pub low: f64,
    pub median: f64,
    pub high: f64,
    pub limit: Option<f64>,
    /// Whether it is drawn faint and hollow, as a warning.
    pub is_flagged: bool,
}

/// The samples at each step of the x axis, for one value of the other.
pub struct Series {
    /// Its value, and those whose curves coincide with it.
    pub labels: Vec<String>,
    /// Which of those the samples belong to.
    pub own_label: usize,
    /// Its place among the chart's `count` series.
    pub order: usize,
    pub count: usize,
    pub samples: Vec<Sample>,
    /// The step of the recommended configuration, if it lies on this curve.
    pub pick: Option<usize>,
}

/// A point of a curve that can be seen, and so pointed at.
pub struct Spot {
    pub at: Point,
    pub row: usize,
    order: usize,
    is_flagged: bool,
    look: Look,
}

/// From the top layer down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    Star,
    Marker,
    Line,
}

impl Spot {
    pub fn draw(&self, canvas: &Canvas) {
        let (colour, marker) = theme::SERIES[self.order];
        match self.look {
            Look::Star => canvas.star(self.at),
            Look::Marker => canvas.marker(self.at, marker, colour, self.is_flagged),
            Look::Line => {}
        }
    }
}

/// The points of all series from the top layer down, without those that another series' marker hides.
pub fn spots(series: &[Series], plot: &Plot) -> Vec<Spot> {
    let mut all: Vec<Spot> = series.iter().rev().flat_map(|series| series.spots(plot)).collect();
    all.sort_by_key(|spot| spot.look);
    let mut seen: Vec<Spot> = Vec::new();
    for spot in all {
        let hides = |other: &Spot| {
            let gap = (other.at.0 - spot.at.0).abs().max((other.at.1 - spot.at.1).abs());
            other.order != spot.order && gap < MARKER_REACH
        };
        if !seen.iter().take_while(|other| other.look != Look::Line).any(hides) {
            seen.push(spot);
        }
    }
    seen
}

pub fn draw_median(canvas: &Canvas, points: &[Point], colour: RGBColor, is_flagged: bool) {
    if is_flagged { canvas.line(points, colour.mix(0.55), 1) } else { canvas.line(points, colour, 3) }
}

impl Series {
    /// One series for several that coincide: the recommended one or else the last, with a band over all.
    pub fn joined(mut group: Vec<Self>) -> Self {
        let labels = group.iter().flat_map(|series| series.labels.clone()).collect();
        let own_label = group.iter().position(|series| series.pick.is_some()).unwrap_or(group.len() - 1);
        let mut own = group.remove(own_label);
        for other in group {
            for (sample, other) in own.samples.iter_mut().zip(other.samples) {
                (sample.low, sample.high) = (sample.low.min(other.low), sample.high.max(other.high));
                sample.is_flagged |= other.is_flagged;
            }
        }
        Self { labels, own_label, ..own }
    }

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

    /// Paints the part of the band, or of a box, that lies beyond the limit.
    pub fn draw_excess(&self, canvas: &Canvas, plot: &Plot) {
        let (joined, colour) = (plot.placement.joined, theme::EXCESS.mix(EXCESS_OPACITY));
        let rows = |step: usize| {
            let Sample { low, high, limit, .. } = self.samples[step];
            limit.map(|limit| [low, high, limit].map(|value| plot.y(value)))
        };
        // Column by column, since the band and the limit may cross between two steps.
        let columns = (1..joined).flat_map(|step| {
            let (left, right, ends) = (plot.x(step - 1), plot.x(step), rows(step - 1).zip(rows(step)));
            (left..=right).map(move |x| {
                let (from, to) = ends?;
                let [low, high, limit] = [0, 1, 2]
                    .map(|line| from[line] + (to[line] - from[line]) * (x - left) / (right - left).max(1));
                (high < limit).then_some(((x, low.min(limit)), (x, high)))
            })
        });
        for part in columns.collect::<Vec<_>>().split(Option::is_none).filter(|part| !part.is_empty()) {
            let (foot, top): (Vec<Point>, Vec<Point>) = part.iter().flatten().copied().unzip();
            canvas.band(&foot, &top, colour);
        }
        for step in joined..self.samples.len() {
            if let Some([low, _, limit]) = rows(step).filter(|[_, high, limit]| high < limit) {
                canvas.fill(Rect { bottom: low.min(limit), ..self.spread_box(plot, step) }, colour);
            }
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

    fn spots(&self, plot: &Plot) -> Vec<Spot> {
        let joined = plot.placement.joined;
        let (mut spots, mut last_turn) = (Vec::<Spot>::new(), None);
        for (step, sample) in self.samples.iter().enumerate() {
            let at @ (x, _) = self.median(plot, step);
            let turn = (x - plot.x(0)).max(0) / MARKER_GAP;
            let has_turn = last_turn.replace(turn) != Some(turn) && turn as usize % self.count == self.order;
            let is_sparse = if step < joined { joined <= MAX_MARKERS } else { plot.slot_width() >= 8 };
            let look = match self.pick {
                Some(pick) if pick == step => Look::Star,
                _ if is_sparse || has_turn => Look::Marker,
                _ => Look::Line,
            };
            if look != Look::Line || spots.last().is_none_or(|last| x - last.at.0 >= MIN_SPOT_GAP) {
                spots.push(Spot {
                    at,
                    row: sample.row,
                    order: self.order,
                    is_flagged: sample.is_flagged,
                    look,
                });
            }
        }
        spots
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
            canvas.clear_text(
                &text(step),
                (x + MAX_DODGE / 2 + 3, y.min(plot.frame.plot.bottom - 10)),
                theme::VALUE,
                HPos::Left,
            );
        }
    }
}
