//! The rows of a sweep that one chart shows: two axes, with the others held fixed.

use super::dimension::Dimension;
use super::frame::Heading;
use super::theme::SUBTITLE;
use super::view::Plane;
use crate::scenario::cell_at;
use crate::sweep::{Results, Summary};
use crate::units::grouped;

/// A plane through the grid.
pub struct Slice<'a> {
    pub x: Dimension,
    pub y: Dimension,
    results: &'a Results,
    /// The row at the held values and at the first written value of `x` and of `y`.
    origin: usize,
    /// How many rows apart the neighbouring written values of `x` and of `y` are.
    strides: [usize; 2],
    /// `key = value` for each axis that is held.
    held: Vec<String>,
}

impl<'a> Slice<'a> {
    pub fn new(results: &'a Results, plane: Plane) -> Self {
        let axes = &results.axes;
        let mut position = vec![0; axes.len()];
        let mut held = Vec::new();
        for axis in (0..axes.len()).filter(|&axis| ![plane.x, plane.y].contains(&Some(axis))) {
            let dimension = Dimension::of(&axes[axis]);
            let step = dimension.held_step();
            position[axis] = step.index;
            held.push(format!("{} = {}", brief(&dimension.key), brief(&step.label)));
        }
        let strides = [plane.x, plane.y].map(|shown| {
            let one_along: Vec<usize> =
                (0..axes.len()).map(|axis| usize::from(Some(axis) == shown)).collect();
            cell_at(axes, &one_along)
        });
        let [x, y] = [plane.x, plane.y]
            .map(|axis| axis.map_or_else(Dimension::absent, |axis| Dimension::of(&axes[axis])));
        Self { x, y, results, origin: cell_at(axes, &position), strides, held }
    }

    /// The index of the row at these steps of `x` and `y`.
    pub fn row(&self, x: usize, y: usize) -> usize {
        self.origin + self.x.steps[x].index * self.strides[0] + self.y.steps[y].index * self.strides[1]
    }

    pub fn summary(&self, row: usize) -> &'a Summary {
        &self.results.rows[row]
    }

    /// The summary at every step of `x` and `y`.
    pub fn summaries(&self) -> impl Iterator<Item = &'a Summary> {
        (0..self.y.steps.len())
            .flat_map(move |y| (0..self.x.steps.len()).map(move |x| self.summary(self.row(x, y))))
    }

    /// A heading that names the scenario, the number of runs and what is held.
    pub fn heading(&self, title: &str, notes: Vec<String>) -> Heading {
        let runs = || self.summaries().map(|summary| summary.runs);
        let count = match (runs().min().unwrap_or(0), runs().max().unwrap_or(0)) {
            (1, 1) => "1 run".to_owned(),
            (least, most) if least == most => format!("{} runs", grouped(most)),
            (least, most) => format!("{} to {} runs", grouped(least), grouped(most)),
        };
        let mut parts = vec![brief(&self.results.name)];
        parts.push(if self.x.is_swept() { format!("{count} of each configuration") } else { count });
        if !self.held.is_empty() {
            parts.push(format!("held fixed: {}", self.held.join(", ")));
        }
        parts.retain(|part| !part.is_empty());
        Heading { title: title.to_owned(), subtitle: parts.join(" · "), notes }
    }
}

/// A user's name for something, cut so that it leaves room for the rest of a sentence.
pub fn brief(name: &str) -> String {
    SUBTITLE.shorten(name, 340)
}
