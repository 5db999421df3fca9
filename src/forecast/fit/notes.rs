//! What a fitted scenario has measured, and what it assumes.

use super::fitted::{Fit, Holds, Phase};
use super::latency::Latency;
use super::text::{ASSUMED_DURATION, ASSUMED_TURNAROUND};
use crate::import::logs::{Kind, ServiceTier};
use crate::import::prices::Source;
use crate::units::grouped;

/// With fewer workers than this, intervals hold less often than they say.
const SMALL_SAMPLE: usize = 30;

fn workers(count: usize) -> String {
    format!("{} worker{}", grouped(count), if count == 1 { "" } else { "s" })
}

impl Fit<'_> {
    fn any(&self, holds: impl Fn(&Holds) -> bool) -> bool {
        self.phases.iter().any(|phase| holds(&phase.holds))
    }

    /// The phrase if it is true of some phase, with their names unless it is of all.
    fn where_true(&self, is_true: impl Fn(&Phase) -> bool, phrase: &str) -> Option<String> {
        let names: Vec<&str> =
            self.phases.iter().filter(|phase| is_true(phase)).map(|phase| &phase.name[..]).collect();
        match names.len() {
            0 => None,
            all if all == self.phases.len() => Some(phrase.to_owned()),
            _ => Some(format!("in {}: {phrase}", names.join(", "))),
        }
    }

    fn has_own_times(&self) -> bool {
        self.log.records().any(|record| record.duration.is_some() && self.latency(&record).is_none())
    }
}

pub fn measured(fit: &Fit) -> Vec<String> {
    let amounts = match (fit.any(|holds| !holds.models.is_empty()), fit.any(|holds| holds.costs)) {
        (true, true) => "tokens or costs",
        (true, false) => "tokens",
        (false, _) => "costs",
    };
    let detail = if fit.any(|holds| holds.turns && !holds.totals && !holds.costs) {
        ", request by request"
    } else {
        ""
    };
    let timed: usize = fit.latencies.iter().flatten().map(|latency| latency.requests).sum();
    let notes = [
        Some(format!("the {amounts} of {}{detail}", workers(fit.log.workers().len()))),
        fit.where_true(|phase| phase.holds.cached, "what was read from the cache and written to it"),
        fit.where_true(
            |phase| phase.holds.fees,
            "what was paid beside the rates of text tokens, as `fee_usd`",
        ),
        (timed > 0).then(|| format!("model speed, from {} timed requests", grouped(timed))),
        fit.has_own_times().then(|| "logged times, which stay the same on any model".to_owned()),
        fit.where_true(|phase| phase.holds.gaps, "the gaps between a worker's requests"),
        fit.where_true(|phase| phase.drift.is_some(), "drift: the mean cost wanders as the log goes on"),
    ];
    notes.into_iter().flatten().collect()
}

pub fn assumed(fit: &Fit) -> Vec<String> {
    let mut is_untimed = vec![false; fit.log.models.len()];
    for worker in fit.log.workers() {
        let has_whole_time =
            worker.records().any(|record| record.kind != Kind::Request && record.duration.is_some());
        for record in worker.records().filter(|record| record.duration.is_none() && !has_whole_time) {
            record
                .model_position()
                .into_iter()
                .for_each(|model| is_untimed[model] = fit.latencies[model].is_none());
        }
    }
    let untimed: Vec<&str> =
        fit.models().filter(|&model| is_untimed[model]).map(|model| &fit.model_names[model][..]).collect();
    let Latency { first_token, tokens_per_second, .. } = Latency::ASSUMED;
    let unlisted = fit.models().filter(|&model| fit.prices.0[model].source == Source::Stated);
    let unlisted: Vec<&str> = unlisted.map(|model| &fit.model_names[model][..]).collect();
    let is_batch = |model: &usize| fit.log.models[*model].service.tier == ServiceTier::Batch;
    let notes = [
        (fit.phases.len() > 1).then(|| "the phases run one after another, in the order that they began".to_owned()),
        fit.where_true(|phase| phase.logged.len() == 1, "the job costs from a tenth to ten times what one worker suggests, as one shows no spread"),
        fit.where_true(
            |phase| (2..SMALL_SAMPLE).contains(&phase.logged.len()),
            &format!("fewer than {SMALL_SAMPLE} workers show the spread: intervals are wide, and may still be too narrow"),
        ),
        (!unlisted.is_empty()).then(|| format!("no list has {}: the rates add up to the stated costs, in usual proportions", unlisted.join(", "))),
        fit.where_true(
            |phase| phase.holds.totals && !phase.holds.times,
            "a sum over requests takes as long as its output would, as the log has no time for it: trust no time",
        ),
        fit.where_true(
            |phase| phase.logged.iter().any(|worker| !fit.keeps_requests_of(worker)),
            "sums of more requests than samples can hold are played as fewer and larger ones: trust no quota",
        ),
        fit.where_true(|phase| phase.is_batch, &format!("the batch takes {ASSUMED_TURNAROUND}, as its results show no turnaround")),
        fit.where_true(
            |phase| !phase.is_batch && phase.holds.models.iter().any(is_batch),
            "what went through a batch takes as long as real-time requests: trust no time",
        ),
        (!untimed.is_empty()).then(|| {
            format!("{first_token} to the first token and {tokens_per_second} tokens a second on {}", untimed.join(", "))
        }),
        fit.where_true(|phase| phase.holds.is_timeless(), &format!("a worker takes {ASSUMED_DURATION}, as the log has no times")),
        fit.where_true(|phase| phase.holds.turns && !phase.holds.gaps && !phase.holds.totals, "no time between a worker's requests"),
        fit.where_true(|phase| phase.holds.totals, "a total is so many equal requests, one after another; if their number is unknown, none has a long prompt"),
        fit.where_true(|phase| phase.holds.could_cache(), "no prompt caching, as the log shows none"),
        fit.where_true(|phase| phase.holds.costs, "costs as the log states them, which no other model can reprice"),
        fit.where_true(|phase| !phase.random_pilot, "the log is the job's first items, not a random pilot (--random-pilot)"),
        Some("the job's workers are like the logged ones; no failures, limits or quotas beyond the log's".to_owned()),
    ];
    notes.into_iter().flatten().collect()
}
