//! A validated scenario: one configuration, with every default filled in.

use super::{Caps, Samples};
use crate::budget::Policy;
use crate::random::Distribution;
use crate::units::{Nanos, Rate, Tokens, Usd};
use rust_decimal::Decimal;
use serde::Deserialize;
use std::sync::Arc;

/// One configuration of a job.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// What reports call it.
    pub name: String,
    /// The root of all luck.
    pub seed: u64,
    /// How many runs to make.
    pub runs: u64,
    /// Requirements on the columns of `summary.csv`, as they were written.
    pub require: Vec<String>,
    /// The caps, and what overshoot and lateness are measured against.
    pub caps: Caps,
    /// How the gate treats work in flight.
    pub policy: Policy,
    /// Whether `policy` was left at its default beside a preset whose own budget works otherwise.
    pub(crate) policy_may_not_fit_preset: bool,
    /// Each need is its estimate times this.
    pub margin: Decimal,
    /// Whether the gate judges workers or requests.
    pub scope: Scope,
    /// What the gate records for a failed attempt.
    pub settle_failures: SettleFailures,
    /// The models that the phases use.
    pub models: Vec<Model>,
    /// The phases, in order. There is at least one.
    pub phases: Vec<Phase>,
    /// What the server and the client's runtime do.
    pub platform: Platform,
}

/// What the gate's dollar and token steps come before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Each attempt, as a whole.
    #[default]
    Worker,
    /// Each request.
    Request,
}

/// What the gate records for a failed attempt. The bill is the actual usage in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SettleFailures {
    /// The estimate, without the margin.
    #[default]
    Estimate,
    /// What it really used.
    Actual,
    /// Nothing.
    Nothing,
}

/// A model's prices, speed and quotas.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// What phases call it.
    pub name: String,
    /// The prices of a request whose prompt is at most `long_above`.
    pub rates: Rates,
    /// The longest prompt that pays `rates`.
    pub long_above: Tokens,
    /// The prices of a longer one.
    pub long_rates: Rates,
    /// Whether it has cache prices.
    pub caches: bool,
    /// How long a cache entry lives after the start of the last request that used it.
    pub cache_ttl: Nanos,
    /// The shortest prefix that is cached.
    pub cache_min: Tokens,
    /// The longest prompt that it accepts.
    pub context: Tokens,
    /// The time to its first token.
    pub first_token: Nanos,
    /// Its speed after that.
    pub tokens_per_second: f64,
    /// The sigma of the lognormal noise on each request's time.
    pub latency_sigma: f64,
    /// Its rate limits.
    pub quotas: Quotas,
}

/// What each kind of token costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rates {
    /// Uncached prompt tokens.
    pub input: Rate,
    /// Output tokens.
    pub output: Rate,
    /// Prompt tokens written to the cache.
    pub cache_write: Rate,
    /// Prompt tokens read from the cache.
    pub cache_read: Rate,
}

/// A model's rate limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Quotas {
    /// Requests, input tokens and output tokens a minute.
    pub per_minute: [Option<u64>; 3],
    /// How much time's worth of quota a bucket holds.
    pub burst: Nanos,
    /// The share of each quota that the rest of the account uses.
    pub other_traffic: Decimal,
    /// Whether cache reads count as input.
    pub count_cache_reads: bool,
    /// Whether `max_output` is taken up front, instead of the output at the end.
    pub count_max_output: bool,
}

/// One step of the job.
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    /// What keys and reports call it.
    pub name: String,
    /// How many workers it has.
    pub width: Width,
    /// Its first model and then its fallbacks, as indices into [`Scenario::models`].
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
}

/// How many workers a phase has.
#[derive(Clone, Debug, PartialEq)]
pub enum Width {
    /// This many, each given every result.
    Workers(u32),
    /// One for each so many results.
    FanIn(u32),
    /// A drawn number for each result.
    PerResult(Distribution),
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

/// What the server and the client's runtime do. `session_usd` is among the [`Caps`].
#[derive(Clone, Debug, PartialEq)]
pub struct Platform {
    /// The price of running time.
    pub usd_per_hour: Usd,
    /// The server's own cap on concurrency.
    pub max_threads: i64,
    /// Starts beyond this end the run.
    pub max_agents: i64,
    /// Time beyond this ends the run.
    pub lifetime: Nanos,
    /// A worker's end is noticed at a multiple of this. Zero means at once.
    pub poll_interval: Nanos,
    /// What the client does about rate limits.
    pub rate_limited: RateLimited,
    /// How often a rejected request is sent again.
    pub request_retries: u16,
    /// When requests fail, in order and not overlapping.
    pub outages: Vec<Outage>,
}

/// What the client does with a request that does not fit a quota.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RateLimited {
    /// Sends it, gets a 429, and tries again after the retry-after.
    #[default]
    Retry,
    /// Holds it until it fits, first in, first out.
    Wait,
}

/// A span in which requests fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outage {
    /// Its first instant.
    pub from: Nanos,
    /// The first instant after it.
    pub to: Nanos,
}
