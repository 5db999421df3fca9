//! The simulator's limits, as a run meets them.

use crate::scenario::limit;
use crate::units::{Tokens, Usd, grouped};
use crate::workload::Outages;

/// A limit of the simulator that a run passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    /// Too many workers.
    #[error(
        "it plans more than the limit of {} workers; lower `workers_per_result` or `spawn.count`, or set `max_depth`",
        grouped(limit::WORKERS)
    )]
    Workers,
    /// Too many parents and children at once.
    #[error(
        "its tree has more than the limit of {} workers under way; lower `spawn.count`, or set `max_depth` or `max_workers`",
        grouped(limit::TREE_WORKERS)
    )]
    Tree,
    /// Too deep a tree.
    #[error("its tree is deeper than the limit of {}; set `max_depth`", grouped(limit::DEPTH))]
    Depth,
    /// Too many turns in one attempt.
    #[error("an agent draws more than the limit of {} turns; give `turns` a `max`", grouped(limit::TURNS))]
    Turns,
    /// Too many jobs.
    #[error("more than the limit of {} jobs arrive; shorten `traffic.for`", grouped(limit::JOBS))]
    Jobs,
    /// Too many outages.
    #[error("it has more than the limit of {} outages; lengthen `outages.every`", grouped(Outages::MOST))]
    Outages,
    /// Too many dollars or tokens.
    #[error(
        "it spends or holds more than the limit of {} or {} tokens; check the prices, and give heavy tails a `max`",
        Usd::MAX.rounded(0), Tokens::MAX
    )]
    Usage,
    /// Too long.
    #[error("it lasts longer than the limit of 100 years; check the durations and quotas")]
    Time,
}
