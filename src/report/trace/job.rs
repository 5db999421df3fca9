//! One job, whose events can be gone through again.
//!
//! A run is cheap and always the same, so each file asks for its events again rather than keep them. A small job
//! among many is the exception.

use crate::engine::{Event, RunResult, TooLarge};
use crate::report::story::source::again;
use crate::report::story::{Source, Story};
use crate::scenario::Scenario;

const MAX_KEPT_EVENTS: u64 = 100_000;

/// One job, which can be told, written out and drawn.
pub struct Trace<'a> {
    source: &'a Source<'a>,
    kept: Option<Vec<Event>>,
    /// The job in words.
    pub story: Story<'a>,
}

impl<'a> Trace<'a> {
    /// Without traffic, the job is 0. `None` if the run has no such job.
    pub fn of(scenario: &'a Scenario, source: &'a Source<'a>, job: u32) -> Result<Option<Self>, TooLarge> {
        let Some(story) = Story::of(scenario, source, job)? else { return Ok(None) };
        let mut trace = Self { source, kept: None, story };
        if scenario.traffic.is_some() && trace.story.events <= MAX_KEPT_EVENTS {
            let mut events = Vec::new();
            trace.replay(|event| events.push(event));
            trace.kept = Some(events);
        }
        Ok(Some(trace))
    }

    /// The configuration.
    pub fn scenario(&self) -> &'a Scenario {
        self.story.scenario
    }

    /// The job's numbers.
    pub fn result(&self) -> &RunResult {
        &self.story.result
    }

    /// Shows `observer` each of the job's events, in order.
    pub fn replay(&self, mut observer: impl FnMut(Event)) {
        if let Some(events) = &self.kept {
            return events.iter().copied().for_each(observer);
        }
        let job = self.result().job;
        let mut own = |event: Event| {
            if event.who.job == job {
                observer(event);
            }
        };
        again(self.source, Some(&mut own), &mut |_| {});
    }
}
