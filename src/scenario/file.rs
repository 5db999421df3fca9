//! The tables of a scenario file, key for key, before defaults and cross-checks.

use super::dist::{Dist, UsageDist};
use super::scalar::{
    CountCap, Dollars, Duration, Factor, Number, OrInf, Price, Share, Sigma, TokenCount, Whole,
};
use super::{KeptBack, RateLimited, Scope, SettleFailures, limit};
use crate::budget::Policy;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use toml::Value;

type Retries = Whole<0, { limit::RETRIES }>;

/// A fansim scenario.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    /// What reports call the job. Default: the file's name.
    pub name: Option<String>,
    /// The root of all luck. Default 0.
    pub seed: Option<Whole<0, { u64::MAX }>>,
    /// Runs of each configuration. Default 1000.
    pub runs: Option<Whole<1, { limit::RUNS }>>,
    /// What `solve` and `check` ask of a configuration, such as "complete_prob >= 0.99".
    #[serde(default, deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::one_or_more"))]
    pub require: Vec<String>,
    /// What the scenario takes for granted, weightiest first. Results repeat it, and are not changed by it.
    #[serde(default, rename = "assumed", deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::one_or_more"))]
    _assumed: Vec<String>,
    /// Models by name. A built-in model's name overrides single keys of it.
    #[serde(default)]
    pub models: BTreeMap<String, ModelTable>,
    /// The client's gate.
    #[serde(default)]
    pub limits: LimitsTable,
    /// The server and the client's runtime.
    #[serde(default)]
    pub platform: PlatformTable,
    /// The steps of the job, in order.
    #[serde(default)]
    pub phases: Vec<PhaseTable>,
    /// Named plans: one more axis of the sweep.
    #[serde(default, rename = "variants")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<VariantTable>"))]
    _variants: IgnoredAny,
    /// Axes: for each key, a list of values or "FROM..TO[:STEP]".
    #[serde(default, rename = "sweep")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::settings"))]
    _sweep: IgnoredAny,
}

/// The parts of a file that make it a grid.
#[derive(Deserialize)]
pub struct GridFile {
    #[serde(default)]
    pub variants: Vec<VariantTable>,
    #[serde(default, rename = "sweep")]
    _sweep: toml::Table,
}

/// A named plan.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with name and set")]
pub struct VariantTable {
    /// What reports call it.
    pub name: String,
    /// The settings that it changes, by key.
    #[serde(default, rename = "set")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::settings"))]
    _set: toml::Table,
}

/// A model's prices, speed and quotas.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of a model's keys")]
pub struct ModelTable {
    /// USD per million uncached prompt tokens.
    pub input: Option<Price>,
    /// USD per million output tokens.
    pub output: Option<Price>,
    /// USD per million prompt tokens written to the cache. Default: `input`.
    pub cache_write: Option<Price>,
    /// USD per million prompt tokens read from the cache. Default: `input`.
    pub cache_read: Option<Price>,
    /// How long a cache entry lives after the start of the last request that used it. Default "5m".
    pub cache_ttl: Option<OrInf<Duration>>,
    /// The shortest prefix that is cached. Default 512.
    pub cache_min: Option<TokenCount>,
    /// Other prices for a request whose prompt is long.
    #[serde(default)]
    pub long_prompt: LongPromptTable,
    /// The longest prompt. A longer one fails at once, unbilled, and is not retried.
    pub context: Option<CountCap<1>>,
    /// The time to the first token. Default "1.5s".
    pub first_token: Option<Duration>,
    /// Output speed. Default 60.
    pub tokens_per_second: Option<Factor>,
    /// Lognormal noise, with mean 1, on each request's time. Default 0.
    pub latency_sigma: Option<Sigma>,
    /// The quota of requests.
    pub requests_per_minute: Option<OrInf<Whole<1, { limit::TOKENS }>>>,
    /// The quota of input tokens.
    pub input_tokens_per_minute: Option<OrInf<Whole<1, { limit::TOKENS }>>>,
    /// The quota of output tokens.
    pub output_tokens_per_minute: Option<OrInf<Whole<1, { limit::TOKENS }>>>,
    /// How much time's worth of each quota can be used at once. Default "60s".
    pub burst: Option<Duration>,
    /// The share of each quota that the rest of the account uses. Default 0.
    pub other_traffic: Option<Share>,
    /// Whether cache reads count against the input quota. Default false.
    pub count_cache_reads: Option<bool>,
    /// Whether `max_output` is taken from the output quota up front. Default false.
    pub count_max_output: Option<bool>,
}

/// What a request with a long prompt pays, on all its tokens. A price left out is the usual one.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with above and prices")]
pub struct LongPromptTable {
    /// The longest prompt, cached tokens included, that pays the usual prices.
    pub above: Option<CountCap<0>>,
    /// USD per million uncached prompt tokens.
    pub input: Option<Price>,
    /// USD per million output tokens.
    pub output: Option<Price>,
    /// USD per million prompt tokens written to the cache.
    pub cache_write: Option<Price>,
    /// USD per million prompt tokens read from the cache.
    pub cache_read: Option<Price>,
}

/// The client's gate. Each cap is optional, and `inf` also means no limit.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of limits")]
pub struct LimitsTable {
    /// Workers in flight at once.
    pub max_concurrent: Option<CountCap<1>>,
    /// Starts in all, retries included.
    pub max_workers: Option<CountCap<0>>,
    /// Dollars in all.
    pub max_usd: Option<OrInf<Dollars>>,
    /// Tokens in all.
    pub max_tokens: Option<CountCap<0>>,
    /// How the gate treats work in flight. Default "reserve".
    pub policy: Option<Policy>,
    /// Each need is its estimate times this. Default 1.
    pub margin: Option<Number<1000>>,
    /// Whether dollars and tokens are judged for each worker or each request. Default "worker".
    pub scope: Option<Scope>,
    /// What the gate records for a failed attempt. Default "estimate".
    pub settle_failures: Option<SettleFailures>,
    /// What overshoot is measured against. Default: the lower of `max_usd` and `session_usd`.
    pub intended_usd: Option<OrInf<Dollars>>,
    /// What lateness is measured against.
    pub deadline: Option<OrInf<Duration>>,
}

/// The server and the client's runtime.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of platform keys")]
pub struct PlatformTable {
    /// Defaults for this table and for every phase.
    pub preset: Option<Preset>,
    /// The server's budget: at or past it, no request is sent.
    pub session_usd: Option<OrInf<Dollars>>,
    /// The price of running time.
    pub usd_per_hour: Option<Dollars>,
    /// The server's own cap on concurrency.
    pub max_threads: Option<CountCap<1>>,
    /// A start beyond this many ends the run.
    pub max_agents: Option<CountCap<0>>,
    /// The run is ended at this age.
    pub lifetime: Option<OrInf<Duration>>,
    /// A worker's end is noticed at the next multiple of this.
    pub poll_interval: Option<Duration>,
    /// What the client does about rate limits. Default "retry".
    pub rate_limited: Option<RateLimited>,
    /// How often a request that got a 429 or met an outage is sent again. Default 2.
    pub request_retries: Option<Retries>,
    /// Spans in which requests fail unbilled.
    #[serde(default)]
    pub outages: Vec<OutageTable>,
}

/// A real platform's defaults.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Claude Managed Agents.
    ManagedAgents,
    /// Claude Code workflows.
    ClaudeCode,
    /// Independent processes that a parent polls.
    Tmux,
}

/// A span in which requests fail.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with from and to")]
pub struct OutageTable {
    /// Its start.
    pub from: Duration,
    /// Its end.
    pub to: Duration,
}

/// One step of the job.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of a phase's keys")]
pub struct PhaseTable {
    /// What keys and reports call it.
    pub name: String,
    /// The model that its workers ask for first. With `samples`, "as-logged" is the one that each row names.
    pub model: String,
    /// This many workers, each given every result of the phase before.
    pub workers: Option<Whole<0, { limit::WORKERS }>>,
    /// Instead: one worker for each so many results.
    pub fan_in: Option<Whole<1, { limit::WORKERS }>>,
    /// Instead: a number of workers for each result.
    pub workers_per_result: Option<Dist<Number<{ limit::WORKERS }>>>,
    /// What the gate believes of one worker.
    #[serde(default)]
    pub estimate: EstimateTable,
    /// Actual ÷ estimate: one distribution, or one each under `input` and `output`. Default 1.
    pub usage: Option<UsageDist>,
    /// Instead of `usage`: a worker of several requests.
    pub agent: Option<AgentTable>,
    /// Instead of `usage`: a CSV file of measured workers, by its path from the scenario's folder.
    pub samples: Option<String>,
    /// Whether each run also carries the uncertainty of a sample that small. Default true.
    pub sample_uncertainty: Option<bool>,
    /// The sigma of one more lognormal factor, with mean 1, drawn once a run. Default 0.
    pub drift: Option<Sigma>,
    /// A worker's time. Default: the model's `first_token` + output ÷ `tokens_per_second`.
    pub duration: Option<Dist<Duration>>,
    /// Plan B: the models to try, in order, on a refusal.
    #[serde(default, deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::one_or_more"))]
    pub fallback: Vec<String>,
    /// The chance that an attempt fails, after its full time and cost. Default 0.
    pub failure_rate: Option<Dist<Share>>,
    /// How often a failed worker joins the queue again. Default 0.
    pub retries: Option<Retries>,
    /// True keeps this phase's needs from earlier phases; a number keeps that many dollars.
    #[serde(default, deserialize_with = "flag_or_dollars")]
    #[cfg_attr(feature = "schema", schemars(schema_with = "super::schema::flag_or_dollars"))]
    pub set_aside: Option<KeptBack>,
    /// Prompt tokens that all its workers share.
    pub shared_prefix: Option<TokenCount>,
    /// Whether it uses the prompt cache. Default: if it has `agent`, `shared_prefix`, or `samples` with
    /// several requests a worker or cached tokens.
    pub cache: Option<bool>,
    /// Whether first requests wait, for up to 5 s, for the one that writes the shared prefix.
    pub stagger: Option<bool>,
    /// Responses are cut at this many tokens.
    pub max_output: Option<OrInf<TokenCount>>,
    /// An attempt fails at this age, and its request under way is billed in full.
    pub timeout: Option<OrInf<Duration>>,
    /// An attempt's own budget, checked after each response.
    pub worker_max_usd: Option<OrInf<Dollars>>,
    /// With `fan_in` or `workers_per_result`: workers join as results arrive.
    pub pipeline: Option<bool>,
}

/// What the gate believes of one worker, over all its requests.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table such as { input = 6000, output = 600 }")]
pub struct EstimateTable {
    /// Prompt tokens.
    pub input: Option<TokenCount>,
    /// More prompt tokens for each result that it is given. Default 0.
    pub input_per_result: Option<TokenCount>,
    /// Output tokens.
    pub output: Option<TokenCount>,
}

/// A worker of several requests in a row.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with turns, prompt and output")]
pub struct AgentTable {
    /// Requests in an attempt; at least 1.
    pub turns: Dist<Number<{ limit::TURNS }>>,
    /// Tokens in the first prompt.
    pub prompt: Dist<Factor>,
    /// Tokens in each response.
    pub output: Dist<Factor>,
    /// Tokens that a tool adds after each response. Default 0.
    pub tool_tokens: Option<Dist<Factor>>,
    /// Time between a response and the next request. Default "0s".
    pub tool_time: Option<Dist<Duration>>,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(name) => Ok(vec![name]),
        list => list.try_into().map_err(|_| Error::custom("expected a list of strings")),
    }
}

fn flag_or_dollars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<KeptBack>, D::Error> {
    Ok(Some(match Value::deserialize(deserializer)? {
        Value::Boolean(true) => KeptBack::Needs,
        Value::Boolean(false) => KeptBack::Nothing,
        amount => {
            KeptBack::Usd(Dollars::deserialize(amount).map_err(|error| Error::custom(error.message()))?.0)
        }
    }))
}
