//! Which of the engine's shortcuts can serve a phase. None changes a result.
//!
//! The scenario and the phase are taken apart whole, so that a new key does not compile until it is placed here.

use super::endpoints::Endpoints;
use crate::scenario::{Nesting, Phase, Platform, Scenario, Width};
use crate::units::Nanos;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shortcuts {
    /// An attempt's bill and time can be quoted when it starts, unless something then stands in its way.
    pub quotes: bool,
    /// And nothing but its quoted attempts goes on while it is open, so that they can be played in stretches.
    pub stretches: bool,
    /// Whether those must keep up a quota's buckets.
    pub metered: bool,
}

impl Shortcuts {
    pub fn of(scenario: &Scenario, phase: &Phase, endpoints: &Endpoints, feeds_pipeline: bool) -> Self {
        #[rustfmt::skip]
        let Scenario {
            budgets, traffic, nesting, platform,
            // The gate and the queue see to these, with or without a shortcut.
            caps: _, policy: _, margin: _, scope: _, settle_failures: _, need_output: _, when_full: _, max_failures: _,
            // These have no part in playing a phase of single requests.
            name: _, seed: _, runs: _, require: _, assumed: _, max_depth: _, preset: _, models: _, phases: _,
        } = scenario;
        #[rustfmt::skip]
        let Platform {
            poll_interval,
            // A stretch ends short of these.
            usd_per_hour: _, max_threads: _, max_agents: _, lifetime: _, outages: _, random_outages: _,
            // Only a request that is not accepted meets these.
            rate_limited: _, request_retries: _, max_backoff: _,
        } = platform;
        #[rustfmt::skip]
        let Phase {
            work, width, pipeline, batch,
            // An attempt that one of these would cut has no quote.
            max_output: _, timeout: _, worker_max_usd: _,
            // These are in the draws or the endpoints.
            models: _, logged_models: _, input_per_result: _, drift: _, failure_rate: _, escalate: _,
            shared_prefix: _, cache: _, stagger: _, has_given_times: _,
            // The gate and the queue see to these.
            name: _, estimate: _, retries: _, set_aside: _,
            // These go with turns.
            max_turns: _, spawn: _,
        } = phase;
        let metered = endpoints.all.iter().any(|endpoint| endpoint.meter.is_some());
        let quotes = !work.has_turns()
            && endpoints.all.iter().all(|endpoint| endpoint.caching.is_none())
            && !(metered && endpoints.has_logged_models())
            && budgets.is_empty();
        let is_alone = traffic.is_none() && *width != Width::Spawned && !pipeline && !feeds_pipeline;
        let hands_over_slots =
            *poll_interval == Nanos::ZERO && *nesting != Nesting::PerParent && batch.is_none();
        Self { quotes, stretches: quotes && is_alone && hands_over_slots, metered }
    }
}
