//! The rows of a sweep that one chart shows: two axes, with the others held fixed.

use super::dimension::Dimension;
use super::frame::Heading;
use super::marks::Marks;
use super::theme::SUBTITLE;
use super::view::Plane;
use crate::report::words::counted;
use crate::scenario::{cell_at, position_of};
use crate::sweep::{Results, Summary};
use crate::units::grouped;

/// A plane through the grid.
pub struct Slice<'a> {
    pub x: Dimension,
    pub y: Dimension,
    pub marks: &'a Marks,
    results: &'a Results,
    /// The row at the held values and at the first written value of `x` and of `y`.
    origin: usize,
    /// How many rows apart the neighbouring written values of `x` and of `y` are.
    strides: [usize; 2],
    dimensions: &'a [Dimension],
    plane: Plane,
    /// `key = value` for each axis that is held.
    held: String,
    pick: Option<(usize, usize)>,
}

/// The step of each axis at which a row lies.
pub fn steps_of(results: &Results, dimensions: &[Dimension], row: usize) -> Vec<usize> {
    let axes = dimensions.iter().zip(position_of(&results.axes, row));
    axes.map(|(dimension, index)| dimension.step_of_value[index]).collect()
}

fn held_values(dimensions: &[Dimension], plane: Plane, steps: &[usize]) -> String {
    let value = |axis: usize| {
        format!("{} = {}", brief(&dimensions[axis].key), brief(&dimensions[axis].steps[steps[axis]].label))
    };
    plane.held(dimensions.len()).map(value).collect::<Vec<_>>().join(", ")
}

impl<'a> Slice<'a> {
    /// `steps` has a step of each of the sweep's `dimensions`, of which those outside `plane` count.
    pub fn new(
        results: &'a Results,
        dimensions: &'a [Dimension],
        marks: &'a Marks,
        plane: Plane,
        steps: &[usize],
    ) -> Self {
        let axes = &results.axes;
        let mut position = vec![0; axes.len()];
        for axis in plane.held(axes.len()) {
            position[axis] = dimensions[axis].steps[steps[axis]].index;
        }
        let held = held_values(dimensions, plane, steps);
        let strides = [plane.x, plane.y].map(|shown| {
            let one_along: Vec<usize> =
                (0..axes.len()).map(|axis| usize::from(Some(axis) == shown)).collect();
            cell_at(axes, &one_along)
        });
        let pick = (marks.pick.map(|row| steps_of(results, dimensions, row)))
            .filter(|picked| plane.held(axes.len()).all(|axis| picked[axis] == steps[axis]))
            .map(|picked| [plane.x, plane.y].map(|shown| shown.map_or(0, |axis| picked[axis])).into());
        let [x, y] = [plane.x, plane.y]
            .map(|axis| axis.map_or_else(Dimension::absent, |axis| dimensions[axis].clone()));
        Self {
            x,
            y,
            marks,
            results,
            origin: cell_at(axes, &position),
            strides,
            dimensions,
            plane,
            held,
            pick,
        }
    }

    /// The steps of `x` and `y` of the recommended configuration, if it lies in this plane.
    pub fn pick(&self) -> Option<(usize, usize)> {
        self.pick
    }

    /// `run` or `job`: what its shares count.
    pub fn counted(&self) -> &'static str {
        counted(self.summary(self.origin))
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

    /// Of the whole sweep, the summary that has the most of some measure, and the values at which it holds the axes
    /// that this slice holds.
    pub fn highest_of_sweep(&self, measure: impl Fn(&Summary) -> f64) -> (&'a Summary, String) {
        let rows = &self.results.rows;
        let row = (0..rows.len()).rev().max_by(|&a, &b| measure(&rows[a]).total_cmp(&measure(&rows[b])));
        let row = row.expect("a sweep has a row");
        (&rows[row], held_values(self.dimensions, self.plane, &steps_of(self.results, self.dimensions, row)))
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
            parts.push(format!("held fixed: {}", self.held));
        }
        parts.retain(|part| !part.is_empty());
        Heading { title: title.to_owned(), subtitle: parts.join(" · "), notes }
    }
}

/// A user's name for something, cut so that it leaves room for the rest of a sentence.
pub fn brief(name: &str) -> String {
    SUBTITLE.shorten(name, 340)
}
