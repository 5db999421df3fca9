//! A phase, and what its workers do.

use super::model::Model;
use crate::random::Distribution;
use crate::scenario::samples::Samples;
use crate::units::{Nanos, Tokens, Usd};
use rust_decimal::Decimal;
use std::sync::Arc;

/// One step of the job.
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    /// What keys and reports call it.
    pub name: String,
    /// How many workers it has.
    pub width: Width,
    /// Its first model and then its fallbacks, as indices into the scenario's models.
    pub models: Vec<usize>,
    /// If its model is `as-logged`: for each of [`Samples::models`], the model that stands in for the first
    /// of `models`, which is then the one with most of the work.
    pub logged_models: Vec<usize>,
    /// What the gate believes of a worker. Without it, the mean of what workers really use.
    pub estimate: Option<Estimate>,
    /// Prompt tokens for each result that a worker is given.
    pub input_per_result: Tokens,
    /// What a worker really does.
    pub work: Work,
    /// The sigma of one more factor on all token counts, drawn once a run.
    pub drift: f64,
    /// The chance that an attempt fails.
    pub failure_rate: Distribution,
    /// How often a failed worker is tried again.
    pub retries: u16,
    /// What earlier phases must leave for this one.
    pub set_aside: KeptBack,
    /// Prompt tokens that all its workers share.
    pub shared_prefix: Tokens,
    /// Whether it uses the prompt cache, on a model that has one.
    pub cache: bool,
    /// Whether first requests wait for the one that writes the shared prefix.
    pub stagger: bool,
    /// The longest response.
    pub max_output: Tokens,
    /// The age at which an attempt fails.
    pub timeout: Nanos,
    /// An attempt's own budget.
    pub worker_max_usd: Usd,
    /// Whether workers join as results arrive.
    pub pipeline: bool,
    /// After this many turns, a worker with turns left is stopped.
    pub max_turns: i64,
    /// The dearer model that some workers go on to.
    pub escalate: Option<Escalation>,
    /// The batch API that it uses. It then has one request a worker, and no `stagger`.
    pub batch: Option<Batch>,
    /// The children that its workers call for. It then has an agent, and no escalation.
    pub spawn: Option<Spawn>,
    /// Whether a `duration` or the samples, rather than a model's speed, give any request its time.
    pub has_given_times: bool,
}

impl Phase {
    /// The sigma of the lognormal noise on the time of its requests to a model.
    pub fn latency_sigma(&self, model: &Model) -> f64 {
        match self.batch {
            Some(_) => 0.0,
            None if self.has_given_times => model.given_time_sigma,
            None => model.latency_sigma,
        }
    }

    /// The phase as its escalated workers have it.
    pub(crate) fn unbatched(&self) -> Self {
        Self { batch: None, ..self.clone() }
    }

    /// Every model that its workers can be sent to, as indices into the scenario's models.
    pub fn all_models(&self) -> impl Iterator<Item = usize> {
        let escalation = self.escalate.as_ref().map(|escalate| escalate.to);
        self.models.iter().chain(&self.logged_models).copied().chain(escalation)
    }
}

/// A second try, on another model, for a worker that gave no result.
#[derive(Clone, Debug, PartialEq)]
pub struct Escalation {
    /// The chance that an attempt which would finish gives no result.
    pub share: Distribution,
    /// An index into the scenario's models.
    pub to: usize,
}

/// A batch API.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// A batch's time, in nanoseconds.
    pub turnaround: Distribution,
    /// Workers to a batch: at least 1. `u32::MAX` puts all in one.
    pub size: u32,
    /// A longer turnaround fails its members at this time, unbilled.
    pub expiry: Nanos,
    /// The share of the price that is taken off, to at most six places.
    pub discount: Decimal,
}

/// The children that an agent calls for after its last turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    /// The index of their phase, whose width is [`Width::Spawned`].
    pub phase: usize,
    /// Children in a round: see [`Distribution::count`].
    pub count: Distribution,
    /// Rounds in an attempt.
    pub rounds: Distribution,
    /// Prompt tokens for each child that finished.
    pub result_tokens: Tokens,
}

/// When and how an agent sums up its history.
#[derive(Clone, Debug, PartialEq)]
pub struct Compaction {
    /// The longest later prompt that is sent as it is.
    pub at: Tokens,
    /// Tokens in the summary.
    pub to: Distribution,
}

/// How many workers a phase has.
#[derive(Clone, Debug, PartialEq)]
pub enum Width {
    /// This many, each given every result.
    Workers(u32),
    /// One for each so many results.
    FanIn(u32),
    /// A drawn number for each result: see [`Distribution::count`].
    PerResult(Distribution),
    /// As many as parents call for. The phase stands outside the order.
    Spawned,
}

/// What the gate believes that one worker uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    /// Prompt tokens, before those for results.
    pub input: Tokens,
    /// Output tokens.
    pub output: Tokens,
}

/// What a worker really does.
#[derive(Clone, Debug, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one for each phase, and draws read it without a pointer"
)]
pub enum Work {
    /// One request: the estimate, times factors.
    Request {
        /// What the factors multiply.
        base: Estimate,
        /// The factor on the prompt.
        input: Distribution,
        /// The factor on the output. Without it, the prompt's draw serves for both.
        output: Option<Distribution>,
        /// The request's time. Without it, the model's speed decides.
        duration: Option<Distribution>,
    },
    /// Several requests in a row, with a growing prompt.
    Agent(Agent),
    /// What one of some measured workers did.
    Samples(Resampled),
}

impl Work {
    /// Whether a worker can make more than one request.
    pub fn has_turns(&self) -> bool {
        match self {
            Self::Request { .. } => false,
            Self::Agent(_) => true,
            Self::Samples(work) => work.samples.has_turns(),
        }
    }
}

/// Workers that are drawn from measured ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Resampled {
    /// The measured workers.
    pub samples: Arc<Samples>,
    /// Whether each run also draws how the sample may differ from all workers.
    pub uncertain: bool,
    /// Whether they were picked at random from the whole job, rather than being its first.
    pub random_pilot: bool,
    /// The time of a worker of one request, in place of any that was measured.
    pub duration: Option<Distribution>,
}

/// A worker of several requests.
#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// Requests in an attempt.
    pub turns: Distribution,
    /// Tokens in the first prompt.
    pub prompt: Distribution,
    /// Tokens in each response.
    pub output: Distribution,
    /// Tokens that a tool adds after each response.
    pub tool_tokens: Distribution,
    /// Time between a response and the next request.
    pub tool_time: Distribution,
    /// The fee for each tool call, in pico-dollars.
    pub tool_usd: Option<Distribution>,
    /// How it keeps its prompt short.
    pub compact: Option<Compaction>,
}

/// What earlier phases must leave for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptBack {
    /// Nothing.
    Nothing,
    /// Its needs in dollars, tokens and starts.
    Needs,
    /// This many dollars only.
    Usd(Usd),
}
