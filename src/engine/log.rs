//! What an observer of a run is shown.

use super::{Fate, Stop};
use crate::budget::{Obstacle, Refusal};
use crate::provider::{Prompt, Quota};
use crate::units::{Nanos, Tokens, Usage, Usd};

/// One thing that happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub at: Nanos,
    /// To whom. Where it happened to several workers, this is the first of them.
    pub who: Who,
    /// What.
    pub what: What,
    /// The run's money just after it.
    pub money: Money,
}

/// One attempt of one worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Who {
    /// An index into the scenario's phases.
    pub phase: usize,
    /// Its number in the phase, from 0.
    pub worker: u32,
    /// 0 for the first try.
    pub attempt: u16,
    /// An index into the scenario's models.
    pub model: usize,
    /// The slot that it runs in, once it has started. A slot that is free is reused before a new one.
    pub slot: Option<usize>,
}

/// A run's money at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Money {
    /// The bill so far, running time included.
    pub billed: Usd,
    /// What the gate has recorded.
    pub recorded: Usd,
    /// What the gate holds.
    pub held: Usd,
}

/// The kinds of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    /// So many new workers joined the phase's queue.
    Joined(u32),
    /// The gate told it to wait. Shown once for as long as the reason stays the same.
    Waits(Obstacle),
    /// The gate said no to a worker in the queue or, if it has a slot, to its next request.
    Refused {
        /// Why.
        refusal: Refusal,
        /// How many workers in a row got this same answer.
        workers: u32,
        /// The model that they ask for next, if they have a fallback left.
        fallback: Option<usize>,
    },
    /// The gate let it start, with this need.
    Started(Usage),
    /// Its request was put off or, if it has no retry left, turned away for good.
    Delayed(Delay),
    /// The provider accepted its request.
    Sent {
        /// Which of the attempt's requests, from 0.
        turn: u32,
        /// How the prompt is charged.
        prompt: Prompt,
        /// The tokens that the response will have.
        output: Tokens,
        /// Whether `max_output` cuts the response.
        truncated: bool,
    },
    /// Its request ended or was abandoned, and was billed this.
    Billed(Usage),
    /// Its end was noticed, and its slot is free.
    Ended(Fate),
    /// So many workers were stopped while still in the queue.
    Dropped(u32),
    /// The platform ended the whole run. This happens to nobody in particular.
    Halted(Stop),
}

/// Why a request was put off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    /// Another request is writing the shared prefix.
    Stagger,
    /// The client paces itself, and others are ahead in the line.
    InLine,
    /// The client paces itself, and this quota is short.
    Paced(Quota),
    /// It got a 429 for this quota.
    RateLimited(Quota),
    /// It met an outage.
    Outage,
}
