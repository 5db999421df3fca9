//! The virtual clock and one run on it. No I/O, threads, wall clock or hash-map order.
//!
//! # Order
//!
//! Events happen in order of time, and those at one instant in the order they were scheduled. After
//! each, the head of the queue is judged until a worker must wait.
//!
//! # One run, many caps
//!
//! A run stands for a whole span of caps for as long as they would all get the same verdicts. It pauses
//! just before they would not, so that it can be cloned and each copy can go on with its part.
//!
//! # Two builds of one engine
//!
//! Where every attempt is one request that nothing can delay or cut short, its cost and time are known
//! when it starts, and it takes one event. Otherwise, or if the run is watched, `BY_REQUEST` is true and
//! each request is played out. Queueing, judging and settling are the same code in both.

mod admit;
mod calendar;
mod cruise;
mod draws;
mod log;
mod needs;
mod offer;
mod plan;
mod queue;
mod request;
mod result;
mod run;

pub use log::{Delay, Event, Money, What, Who};
pub use plan::{Outline, Plan, PlanError};
pub use result::{Bottleneck, Fate, Outcome, PhaseResult, RunResult, Stop, TooLarge, Totals};

pub(crate) use draws::{Draws, share_draws};
pub(crate) use run::{Context, Pause, Run, Span};

impl Plan {
    /// Plays one run. Runs are numbered from 0.
    pub fn run(&self, number: u64) -> Result<RunResult, TooLarge> {
        self.play(number, None)
    }

    /// Plays one run, and shows `observer` each thing that happens in it.
    pub fn trace(&self, number: u64, mut observer: impl FnMut(Event)) -> Result<RunResult, TooLarge> {
        self.play(number, Some(&mut observer))
    }

    fn play(&self, number: u64, observer: Option<&mut dyn FnMut(Event)>) -> Result<RunResult, TooLarge> {
        let (mut draws, mut run, mut result) = (Draws::default(), Run::default(), RunResult::default());
        draws.begin(self, number);
        let mut context = Context { plan: self, draws: &mut draws, observer };
        let point = self.binding(&self.scenario().caps);
        run.begin(self, Span { tightest: point, loosest: point });
        match run.advance(&mut context, &mut result) {
            Ok(()) => Ok(result),
            Err(Pause::TooLarge(limit)) => Err(limit),
            Err(Pause::Fork { .. }) => unreachable!("one set of caps cannot disagree with itself"),
        }
    }
}
