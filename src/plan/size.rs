//! How much work and memory a run takes, by arithmetic, so that what is far too large is refused before it starts.

use super::prepared::Plan;
use crate::budget::UNLIMITED;
use crate::scenario::{Caps, Nesting, Phase, Width, Work, limit};
use crate::units::{Nanos, grouped};
use std::collections::BTreeMap;

/// About what one core plays of agents' requests. Single requests go several times as fast.
const REQUESTS_A_SECOND: f64 = 20e6;
/// What an attempt in flight takes, draws included: one that is played in stretches, one of one request, and an agent.
const BYTES_IN_FLIGHT: [f64; 3] = [150.0, 360.0, 640.0];

/// What one run takes if all goes as outlined, until a cap ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    /// Over all its jobs.
    pub requests: f64,
    /// The workers in flight at once, and their memory.
    at_once: f64,
    bytes: f64,
}

impl Size {
    /// Of a plan under these caps.
    pub fn of(plan: &Plan, caps: &Caps) -> Self {
        let (scenario, mut size) = (plan.scenario(), Self::default());
        let starts = caps.limits.max_workers.min(scenario.platform.max_agents) as f64;
        let own_slots =
            if scenario.nesting == Nesting::PerParent { i64::MAX } else { caps.limits.max_concurrent };
        let slots = own_slots.min(scenario.platform.max_threads) as f64;
        for (index, phase) in scenario.phases.iter().enumerate() {
            let (outlined, each) = (plan.outline(index).workers, plan.estimate(index));
            // A tree with no end in sight meets a cap or a limit of its own, within seconds.
            if phase.width == Width::Spawned && outlined > limit::TREE_WORKERS {
                continue;
            }
            let paid_for = |cap: i64, each: i64| match cap {
                UNLIMITED => f64::INFINITY,
                _ => cap as f64 / each.max(1) as f64 + 1.0,
            };
            let affordable = paid_for(caps.limits.max_usd.min(caps.session_usd).0, each.usd.0)
                .min(paid_for(caps.limits.max_tokens.0, each.tokens.0));
            let workers = (outlined as f64).min(starts);
            size.requests += (workers * attempts(phase)).min(starts).min(affordable) * turns(phase);
            let kind = if phase.work.has_turns() { 2 } else { usize::from(!is_plain(plan, index)) };
            let at_once = workers.min(slots);
            if at_once * BYTES_IN_FLIGHT[kind] > size.bytes {
                (size.at_once, size.bytes) = (at_once, at_once * BYTES_IN_FLIGHT[kind]);
            }
        }
        size.requests *= scenario.traffic.as_ref().map_or(1.0, |traffic| traffic.expected_jobs());
        size
    }

    /// Of some configurations that share their runs: the largest at each concurrency, as those share nothing.
    pub fn by_concurrency<'a>(
        cells: impl Iterator<Item = (&'a Plan, &'a Caps)>,
    ) -> impl Iterator<Item = Self> {
        let mut largest = BTreeMap::<i64, Self>::new();
        for (plan, caps) in cells {
            let shared = largest.entry(caps.limits.max_concurrent).or_default();
            *shared = shared.max(Self::of(plan, caps));
        }
        largest.into_values()
    }

    /// The greater of two, in each respect.
    pub fn max(self, other: Self) -> Self {
        Self {
            requests: self.requests.max(other.requests),
            ..if other.bytes > self.bytes { other } else { self }
        }
    }

    /// Why runs of up to this size, with so many requests in all, are not played unasked, if they are not.
    pub fn excess(&self, all_requests: f64) -> Option<String> {
        let long = |what: &str, requests: f64, most: u64, remedy: &str| {
            let time = Nanos::seconds((requests / REQUESTS_A_SECOND).min(Nanos::MAX.as_f64()) as i64);
            (requests > most as f64).then(|| {
                let [requests, most] = [requests as u64, most].map(grouped);
                format!(
                    "{what} about {requests} requests, which is above the limit of {most} and may take {time} on \
                     one core. {remedy}"
                )
            })
        };
        let large = (self.bytes > limit::RUN_BYTES as f64).then(|| {
            format!(
                "{} workers at once take about {:.1} GB on each thread, which is above the limit of {} GB. Set max_concurrent",
                grouped(self.at_once as u64),
                self.bytes / 1e9,
                limit::RUN_BYTES as f64 / 1e9,
            )
        });
        long(
            "the runs together make",
            all_requests,
            limit::SWEEP_REQUESTS,
            "Lower `runs`, or the size of the job or the grid",
        )
        .or_else(|| long("one run makes", self.requests, limit::RUN_REQUESTS, "Simulate a smaller job"))
        .or(large)
        .map(|why| why + ", or go on with --allow-long (allow_long = true)")
    }
}

fn is_plain(plan: &Plan, phase: usize) -> bool {
    plan.phases[phase].shortcuts.stretches && plan.scenario().phases[phase].timeout == Nanos::UNLIMITED
}

/// The mean attempts of a worker.
fn attempts(phase: &Phase) -> f64 {
    let rate = phase.failure_rate.mean();
    (0..phase.retries).fold(1.0, |attempts, _| 1.0 + rate * attempts)
}

/// The mean requests of an attempt.
fn turns(phase: &Phase) -> f64 {
    let most = phase.max_turns.min(limit::TURNS as i64) as f64;
    let rounds = phase.spawn.as_ref().map_or(0.0, |spawn| spawn.rounds.at_most(most).mean());
    match &phase.work {
        Work::Request { .. } => 1.0,
        Work::Agent(agent) => (agent.turns.at_most(most).mean() + rounds).clamp(1.0, most),
        Work::Samples(work) => work.samples.mean().requests.min(most),
    }
}
