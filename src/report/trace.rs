//! One run's events as files.
//!
//! A run is cheap and always the same, so each file plays it again rather than keep its events.

mod events;
mod perfetto;
mod ranking;
pub(super) mod reasons;
pub(super) mod spans;

pub use ranking::Ranking;

use super::story::Story;
use crate::engine::{Event, Plan, RunResult, TooLarge, What};
use crate::scenario::Scenario;
use std::io::{self, Write};

/// Whether an event is more than the bookkeeping that a checker needs.
fn is_told(what: What) -> bool {
    !matches!(
        what,
        What::JobStarted
            | What::JobEnded
            | What::Passed(_)
            | What::BudgetsHeld(_)
            | What::BudgetsSettled { .. }
    )
}

/// One run, which can be told, written out and drawn.
pub struct Trace<'a> {
    plan: &'a Plan,
    run: u64,
    /// The run in words.
    pub story: Story<'a>,
}

impl<'a> Trace<'a> {
    /// Plays a run.
    pub fn of(plan: &'a Plan, run: u64) -> Result<Self, TooLarge> {
        Ok(Self { plan, run, story: Story::of(plan, run)? })
    }

    /// The configuration.
    pub fn scenario(&self) -> &'a Scenario {
        self.plan.scenario()
    }

    /// The run's numbers.
    pub fn result(&self) -> &RunResult {
        &self.story.result
    }

    /// Shows `observer` each event, in order.
    pub fn replay(&self, observer: impl FnMut(Event)) {
        self.plan.trace(self.run, observer).expect("it was within the limits the first time");
    }

    /// Streams `events.csv`.
    pub fn write_events(&self, out: &mut dyn Write) -> io::Result<()> {
        events::write(self, out)
    }

    /// Streams `trace.json`, in the Trace Event format that Perfetto opens.
    pub fn write_perfetto(&self, out: &mut dyn Write) -> io::Result<()> {
        perfetto::write(self, out)
    }

    /// As [`Self::replay`], until `write` first fails.
    fn try_replay(&self, mut write: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        let mut written = Ok(());
        self.replay(|event| {
            if written.is_ok() && is_told(event.what) {
                written = write(event);
            }
        });
        written
    }
}
