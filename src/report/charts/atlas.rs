//! Every chart that can be drawn of one sweep: each subject, at any values of the axes that it holds fixed.

use super::chart::{Chart, Layout};
use super::dimension::Dimension;
use super::error::ChartError;
use super::marks::Marks;
use super::share::Share;
use super::slice::{Slice, steps_of};
use super::view::{Plane, View};
use super::{bars, cost, duration, heatmap};
use crate::sweep::Results;

/// The charts that every sweep has, in the order in which they are handed out. Any others follow.
const ALWAYS: [&str; 5] = ["overshoot", "refusals", "completion", "cost", "duration"];

/// The names of all the charts that a sweep can have.
pub fn names() -> impl Iterator<Item = &'static str> {
    Subject::all().map(Subject::name)
}

/// What a chart is of.
#[derive(Clone, Copy)]
pub enum Subject {
    Share(Share),
    Cost,
    Duration,
}

impl Subject {
    fn all() -> impl Iterator<Item = Self> {
        Share::ALL.iter().copied().map(Self::Share).chain([Self::Cost, Self::Duration])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Share(share) => share.name,
            Self::Cost => "cost",
            Self::Duration => "duration",
        }
    }
}

/// A sweep, ready to be drawn.
pub struct Atlas<'a> {
    pub(crate) results: &'a Results,
    pub(crate) marks: Marks,
    /// One for each axis.
    pub(crate) dimensions: Vec<Dimension>,
    /// The step at which each axis is held unless a reader chooses another: the recommendation's, if any.
    pub(crate) home: Vec<usize>,
    view: &'a View,
}

impl<'a> Atlas<'a> {
    /// Fails unless the results fill the grid that the view was chosen for.
    pub(crate) fn new(results: &'a Results, view: &'a View, marks: Marks) -> Result<Self, ChartError> {
        let cells: usize = results.axes.iter().map(|axis| axis.values.len()).product();
        if cells == 0 || cells != results.rows.len() || !view.fits(&results.axes) {
            return Err(ChartError::WrongGrid);
        }
        let dimensions: Vec<Dimension> = results.axes.iter().map(Dimension::of).collect();
        let home = match marks.pick {
            Some(row) => steps_of(results, &dimensions, row),
            None => dimensions.iter().map(Dimension::held_step).collect(),
        };
        Ok(Self { results, marks, dimensions, home, view })
    }

    /// The charts that are written as files.
    pub fn charts(&self) -> Vec<Chart> {
        let mut subjects: Vec<Subject> = self.subjects().collect();
        subjects.sort_by_key(|subject| ALWAYS.iter().take_while(|&&name| name != subject.name()).count());
        subjects.into_iter().map(|subject| self.draw(subject, &self.home, Layout::Wide)).collect()
    }

    /// What this sweep has charts of, in the order of the report.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject> {
        Subject::all().filter(|subject| match subject {
            Subject::Share(share) => share.is_drawn(&self.results.rows),
            Subject::Cost | Subject::Duration => true,
        })
    }

    /// The axes that a subject's chart holds fixed.
    pub(crate) fn held(&self, subject: Subject) -> Vec<usize> {
        self.plane(subject).held(self.dimensions.len()).collect()
    }

    /// `steps` has a step of every axis, of which the held ones count.
    pub(crate) fn draw(&self, subject: Subject, steps: &[usize], layout: Layout) -> Chart {
        let slice = Slice::new(self.results, &self.dimensions, &self.marks, self.plane(subject), steps);
        match subject {
            Subject::Share(share) if slice.y.is_swept() => heatmap::draw(&slice, share, layout),
            Subject::Share(share) => bars::draw(&slice, share, layout),
            Subject::Cost => cost::draw(&slice, layout),
            Subject::Duration => duration::draw(&slice, layout),
        }
    }

    fn plane(&self, subject: Subject) -> Plane {
        match subject {
            Subject::Share(Share { name: "deadlock", .. }) => self.view.deadlock,
            Subject::Share(_) => self.view.map,
            Subject::Cost => self.view.cost,
            Subject::Duration => self.view.duration,
        }
    }
}
