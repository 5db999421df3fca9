//! Why things happened: a short name to filter on, and words to read.

use crate::budget::Obstacle;
use crate::engine::{Delay, Fate, Stop, What};
use crate::provider::Quota;

#[derive(Clone, Copy)]
pub struct Reason {
    pub cause: &'static str,
    pub words: &'static str,
}

fn reason((cause, words): (&'static str, &'static str)) -> Reason {
    Reason { cause, words }
}

pub fn of_obstacle(obstacle: Obstacle) -> Reason {
    reason(match obstacle {
        Obstacle::Workers => ("workers", "max_workers is reached"),
        Obstacle::Usd => ("usd", "too few dollars are left"),
        Obstacle::Tokens => ("tokens", "too few tokens are left"),
        Obstacle::Slots => ("slots", "no slot is free"),
        Obstacle::HeldUsd => ("held_usd", "workers in flight hold the dollars that it needs"),
        Obstacle::HeldTokens => ("held_tokens", "workers in flight hold the tokens that it needs"),
    })
}

pub fn of_delay(delay: Delay) -> Reason {
    macro_rules! naming {
        ($quota:expr, $words:literal) => {
            match $quota {
                Quota::Requests => concat!($words, " requests_per_minute"),
                Quota::InputTokens => concat!($words, " input_tokens_per_minute"),
                Quota::OutputTokens => concat!($words, " output_tokens_per_minute"),
                Quota::AllTokens => concat!($words, " tokens_per_minute"),
            }
        };
    }
    reason(match delay {
        Delay::Stagger => ("stagger", "another request is writing the shared prefix"),
        Delay::InLine => ("in_line", "others are ahead in the line for the model's quota"),
        Delay::Paced(quota) => ("paced", naming!(quota, "paced to stay within")),
        Delay::RateLimited(quota) => ("rate_limited", naming!(quota, "got a 429 for")),
        Delay::Outage => ("outage", "the provider is down"),
    })
}

pub fn of_fate(fate: Fate) -> Reason {
    reason(match fate {
        Fate::Finished => ("finished", "gave a result"),
        Fate::Failed => ("failed", "failed"),
        Fate::TooLong => ("too_long", "had a prompt too long for the model's context"),
        Fate::Escalated => ("escalated", "gave no result, and went on to a dearer model"),
        Fate::OverQuota => ("over_quota", "had a request larger than a minute's tokens_per_minute"),
        Fate::Expired => ("expired", "expired with the batch"),
        Fate::TimedOut => ("timed_out", "timed out"),
        Fate::RateLimited => ("rate_limited", "ran out of retries on a 429"),
        Fate::Outage => ("outage", "ran out of retries in an outage"),
        Fate::Stopped => ("stopped", "stopped midway"),
    })
}

pub fn of_stop(stop: Stop) -> Reason {
    let words = match stop {
        Stop::Done => "every worker has ended",
        Stop::BudgetReached => "the session budget was reached",
        Stop::MaxAgents => "the platform allows no more agents",
        Stop::Lifetime => "the platform's lifetime has run out",
        Stop::Breaker => "max_failures attempts failed in a row, which opened the circuit breaker",
        Stop::Deadlock => "all its workers waited for one another: a deadlock",
    };
    Reason { cause: stop.name(), words }
}

/// Whether `events.csv` has a row for an event.
#[inline]
pub fn has_row(what: What, has_traffic: bool) -> bool {
    is_told(what) || has_traffic && matches!(what, What::JobStarted | What::JobEnded)
}

/// Whether an event is more than bookkeeping.
#[inline]
pub fn is_told(what: What) -> bool {
    !matches!(
        what,
        What::JobStarted
            | What::JobEnded
            | What::Passed(_)
            | What::Recorded
            | What::BudgetsHeld(_)
            | What::BudgetsSettled { .. }
    )
}
