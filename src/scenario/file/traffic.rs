//! The tables `[traffic]` and `[budgets.NAME]`.

use crate::budget::Policy;
use crate::scenario::compound::ListOr;
use crate::scenario::dist::Dist;
use crate::scenario::limit;
use crate::scenario::scalar::{CountCap, Dollars, Duration, OrInf, Share, Weight, Whole};
use crate::scenario::spec::Per;
use serde::Deserialize;

/// Many jobs on one clock. The phases then describe one job.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with every, and jobs or for")]
pub struct TrafficTable {
    /// The gap after each job. The first arrives at time 0.
    pub every: Option<Dist<Duration>>,
    /// How many jobs arrive.
    pub jobs: Option<Whole<1, { limit::JOBS }>>,
    /// Instead: jobs arrive for this long.
    #[serde(rename = "for")]
    pub span: Option<Duration>,
    /// A weight for each of the day's 24 hours: how busy it is.
    pub by_hour: Option<Vec<Weight>>,
    /// A count, or names with weights. Each job draws one. Default 1.
    pub tenants: Option<TenantsValue>,
    /// Instead of all those: the jobs themselves, or a CSV file of their times and tenants.
    pub arrivals: Option<ListOr<ArrivalTable, String>>,
    /// Jobs at once. More wait, first in, first out.
    pub max_jobs: Option<CountCap<1>>,
}

/// A count, or a table of weights.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct TenantsValue(pub toml::Value);

/// One job.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with at and tenant")]
pub struct ArrivalTable {
    /// When it arrives.
    pub at: Duration,
    /// Whose it is.
    pub tenant: Option<String>,
}

/// A gateway's budget, which judges every request and makes none wait.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of a budget's keys, as in [budgets.daily]")]
pub struct BudgetTable {
    /// An account's dollars in a window.
    pub max_usd: Option<OrInf<Dollars>>,
    /// An account's tokens in a window.
    pub max_tokens: Option<CountCap<0>>,
    /// Who has an account. Default "all".
    pub per: Option<Per>,
    /// What is recorded returns to 0 at each multiple of this.
    pub window: Option<OrInf<Duration>>,
    /// Any of the gate's policies but "reserve". Default "trim".
    pub policy: Option<Policy>,
    /// The chance that a request's hold is not released until the window ends. Default 0.
    pub leak: Option<Dist<Share>>,
}
