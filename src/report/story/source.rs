//! Where a report gets a run's events.

use crate::engine::{Event, RunResult, TooLarge};

/// Goes through one run, the same each time. It shows an observer, if there is one, each event, and then shows
/// each job as it ends.
pub type Source<'a> =
    dyn Fn(Option<&mut dyn FnMut(Event)>, &mut dyn FnMut(&RunResult)) -> Result<(), TooLarge> + 'a;

/// Goes through a run that has been gone through before.
pub fn again(source: &Source, events: Option<&mut dyn FnMut(Event)>, jobs: &mut dyn FnMut(&RunResult)) {
    source(events, jobs).expect("it was within the limits the first time");
}
