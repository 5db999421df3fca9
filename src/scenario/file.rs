//! The tables of a scenario file, key for key, before defaults and cross-checks.

mod model;
mod phase;
mod traffic;

pub use model::ModelTable;
pub use phase::{AgentTable, BatchTable, PhaseTable, SetAside, SpawnTable};
pub use traffic::{ArrivalTable, BudgetTable, TenantsValue, TrafficTable};

use super::compound::{ListOr, Named, Strings};
use super::dist::Dist;
use super::limit;
use super::scalar::{CountCap, Dollars, Duration, Number, OrInf, Retries, TokenCount, Whole};
use super::spec::{Nesting, RateLimited, Scope, SettleFailures, WhenFull};
use crate::budget::Policy;
use crate::catalog::Preset;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

/// Settings by their keys, as the schema has them.
#[cfg(feature = "schema")]
type Settings = BTreeMap<String, serde_json::Value>;

/// A fansim scenario.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    /// What reports call the job. Default: the file's name.
    pub name: Option<String>,
    /// The root of all luck. Default 0.
    pub seed: Option<Whole<0, { u64::MAX }>>,
    /// Runs of each configuration. Default 1000, and fewer with much traffic.
    pub runs: Option<Whole<1, { limit::RUNS }>>,
    /// What `solve` and `check` ask of a configuration, such as "complete_prob >= 0.99".
    #[serde(default)]
    pub require: Strings,
    /// What the scenario takes for granted, weightiest first. Results repeat it, and are not changed by it.
    #[serde(default)]
    pub assumed: Strings,
    /// Whether to play runs that would take hours or gigabytes. Default false.
    #[serde(default)]
    pub allow_long: bool,
    /// Models by name. A listed model's name overrides single keys of it.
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
    /// Many jobs on one clock.
    pub traffic: Option<TrafficTable>,
    /// A gateway's budgets, by name.
    #[serde(default)]
    pub budgets: Named<BudgetTable>,
    /// Named plans: one more axis of the sweep.
    #[serde(default, rename = "variants")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<VariantTable>"))]
    _variants: IgnoredAny,
    /// Axes: for each key, a list of values or "FROM..TO[:STEP]".
    #[serde(default, rename = "sweep")]
    #[cfg_attr(feature = "schema", schemars(with = "Settings"))]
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
    #[cfg_attr(feature = "schema", schemars(with = "Settings"))]
    _set: toml::Table,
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
    /// The output tokens in the need of a request that has no `max_output`. Default: the estimate's.
    pub need_output: Option<TokenCount>,
    /// What the gate does when no slot is free. Default "wait".
    pub when_full: Option<WhenFull>,
    /// A circuit breaker: after this many failed attempts in a row, nothing more starts.
    pub max_failures: Option<CountCap<1>>,
    /// Workers this deep spawn no children. Those of the order of phases have depth 0.
    pub max_depth: Option<CountCap<0>>,
    /// What a parent does with its slot while it waits for its children. Default "hold".
    pub nesting: Option<Nesting>,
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
    /// A real system's defaults, for this table, the limits and every phase.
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
    /// The ceiling of the backoff. Default "8s".
    pub max_backoff: Option<Duration>,
    /// Spans in which requests fail unbilled, or how each run draws them.
    #[serde(default)]
    pub outages: ListOr<OutageTable, RandomOutagesTable>,
}

/// Outages that each run draws.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "a table with every and lasts, or a list of tables with from and to"
)]
pub struct RandomOutagesTable {
    /// From the end of one, or from time 0, to the start of the next.
    pub every: Dist<Duration>,
    /// The length of one.
    pub lasts: Dist<Duration>,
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
