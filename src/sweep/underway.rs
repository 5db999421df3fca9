//! Progress within one long run.

use super::threads::Progress;
use crate::engine::EVENTS_A_PAUSE;
use std::cell::Cell;

/// A run may be longer than its outline, so it never counts as nearer its end than this.
const MOST_DONE: f64 = 0.95;

/// A run that is being played. Dropping it takes back what it told, as the run then counts whole.
pub struct Underway<'a> {
    progress: Option<Progress<'a>>,
    /// The runs of cells that it stands for, and how many of those are played from one pause to the next.
    runs: f64,
    runs_a_pause: f64,
    told: Cell<f64>,
}

impl<'a> Underway<'a> {
    /// For a run of so many cells, which takes about so many requests.
    #[inline]
    pub fn new(progress: Option<Progress<'a>>, cells: usize, requests: f64) -> Self {
        // A request is sent, and then answered.
        let pauses = 2.0 * requests / f64::from(EVENTS_A_PAUSE);
        Self { progress, runs: cells as f64, runs_a_pause: cells as f64 / pauses, told: Cell::new(0.0) }
    }

    /// To call at each of the run's pauses.
    pub fn pause(&self) {
        self.tell((self.told.get() + self.runs_a_pause).min(MOST_DONE * self.runs));
    }

    fn tell(&self, done: f64) {
        let more = done - self.told.replace(done);
        self.progress.iter().filter(|_| more != 0.0).for_each(|progress| progress.partly_played(more));
    }
}

impl Drop for Underway<'_> {
    #[inline]
    fn drop(&mut self) {
        self.tell(0.0);
    }
}
