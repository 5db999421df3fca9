//! What a decision adds to a chart: a star for the recommendation, and the region that meets the requirements.
//!
//! The region is a path with a class, so that the report's script can move it when the reader asks for more.

use super::canvas::{Canvas, Point, Rect};
use super::chart::Region;
use super::legend::{KEY_REACH, Legend};
use super::theme::{PAPER, PASSING, hex};
use crate::sweep::Figure;
use plotters::style::Color;
use std::collections::BTreeSet;

const HALO_REACH: i32 = 10;
const HALO_OPACITY: f64 = 0.3;

/// What was decided about a sweep. The default marks nothing.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// The row that gets the star.
    pub pick: Option<usize>,
    /// What the legend calls the star.
    pub pick_label: &'static str,
    /// For each row, whether it meets the requirements. It is empty if nothing was judged.
    pub passes: Vec<bool>,
    /// Whether nothing is left to chance, so that no share has an interval.
    pub is_exact: bool,
    /// Each requirement's column and threshold.
    pub bounds: Vec<(String, Figure)>,
}

/// How a chart shows the configurations that pass.
#[derive(Clone, Copy)]
pub enum Highlight {
    /// A line around tiles.
    Outline,
    /// A glow behind points.
    Halo,
}

impl Marks {
    pub fn passes(&self, row: usize) -> bool {
        self.passes.get(row) == Some(&true)
    }

    /// The thresholds that a column is held against.
    pub fn thresholds(&self, column: &str) -> impl Iterator<Item = Figure> {
        self.bounds.iter().filter(move |bound| bound.0 == column).map(|bound| bound.1)
    }

    /// Records the tiles as the chart's regions, and draws a line around those that pass.
    pub fn outline(&self, canvas: &mut Canvas, tiles: &[Region]) {
        // An edge that two passing tiles share lies inside the region.
        let mut edges = BTreeSet::new();
        for &Region { rect, row } in tiles {
            canvas.region(rect, row);
            let Rect { left, top, right, bottom } = rect;
            let sides = [
                (left, top, 'H', right),
                (left, bottom, 'H', right),
                (left, top, 'V', bottom),
                (right, top, 'V', bottom),
            ];
            for side in sides.into_iter().filter(|_| self.passes(row)) {
                if !edges.remove(&side) {
                    edges.insert(side);
                }
            }
        }
        let path: String = edges.iter().map(|(x, y, way, to)| format!("M{x} {y}{way}{to}")).collect();
        let stroke = |(colour, width)| {
            let colour = hex(colour);
            format!(
                r#"<path class="outline" fill="none" stroke="{colour}" stroke-width="{width}" stroke-linecap="square" d="{path}"/>"#
            )
        };
        canvas.overlay([(PAPER, 5), (PASSING, 3)].map(stroke).join("\n"));
    }

    /// Records the points as the chart's regions, and draws a glow behind those that pass.
    pub fn halo(&self, canvas: &mut Canvas, points: impl Iterator<Item = (Point, usize)>) {
        let mut path = String::new();
        for (at @ (x, y), row) in points {
            canvas.region(Rect::around(at, 8, 8), row);
            if self.passes(row) {
                path += &format!("M{x} {y}h.1");
            }
        }
        let (colour, width) = (hex(PASSING), 2 * HALO_REACH);
        canvas.overlay(format!(
            r#"<path class="halo" fill="none" opacity="{HALO_OPACITY}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round" d="{path}"/>"#
        ));
    }

    /// Adds their entries to a legend.
    pub fn explain(&self, legend: &mut Legend, canvas: &Canvas, highlight: Highlight, has_star: bool) {
        legend.gap();
        if has_star {
            legend.entry(self.pick_label, |at| canvas.star(at));
        }
        if self.passes.is_empty() {
            return;
        }
        legend.entry("Meets the requirements", |at| match highlight {
            Highlight::Outline => {
                canvas.fill(Rect::around(at, KEY_REACH, 9), PASSING);
                canvas.fill(Rect::around(at, KEY_REACH - 3, 6), PAPER);
            }
            Highlight::Halo => canvas.dot(at, HALO_REACH, PASSING.mix(HALO_OPACITY)),
        });
    }
}
