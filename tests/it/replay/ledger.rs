//! The checker's own account of a cap, written from the manual's steps.

use fansim::budget::{Obstacle, Policy};
use fansim::units::{Tokens, Usage, Usd};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// With this hold.
    Yes(Usage),
    NotYet(Obstacle),
    No(Obstacle),
}

/// Dollars, then tokens.
pub fn pair(usage: Usage) -> [i64; 2] {
    [usage.usd.0, usage.tokens.0]
}

#[derive(Clone, Copy, Default)]
pub struct Ledger {
    pub recorded: Usage,
    pub held: Usage,
}

impl Ledger {
    /// Steps 1 to 4, but for starts. `full` is the answer of step 2, if it has one.
    pub fn judge(&self, policy: Policy, cap: Usage, need: Usage, full: Option<Answer>) -> Answer {
        let (left, held, need) = (pair(cap - self.recorded), pair(self.held), pair(need));
        let first_step = |unit: &usize| match policy {
            Policy::Reserve | Policy::Reject | Policy::Check => need[*unit] > left[*unit],
            Policy::Spent => left[*unit] <= 0,
            Policy::Abort => left[*unit] < 0,
            Policy::Trim => false,
        };
        let third_step = |unit: &usize| match policy {
            Policy::Reserve | Policy::Reject => need[*unit] > left[*unit] - held[*unit],
            Policy::Trim => left[*unit] - held[*unit] <= 0,
            Policy::Check | Policy::Spent | Policy::Abort => false,
        };
        let hold = |unit: usize| match policy {
            Policy::Reserve | Policy::Reject => need[unit],
            Policy::Trim => need[unit].min(left[unit] - held[unit]),
            Policy::Check | Policy::Spent | Policy::Abort => 0,
        };
        if let Some(unit) = (0..2).find(first_step) {
            Answer::No([Obstacle::Usd, Obstacle::Tokens][unit])
        } else if let Some(answer) = full {
            answer
        } else if let Some(unit) = (0..2).find(third_step) {
            let obstacle = [Obstacle::HeldUsd, Obstacle::HeldTokens][unit];
            if policy == Policy::Reserve { Answer::NotYet(obstacle) } else { Answer::No(obstacle) }
        } else {
            Answer::Yes(Usage { usd: Usd(hold(0)), tokens: Tokens(hold(1)) })
        }
    }

    pub fn aborts(&self, policy: Policy, cap: Usage) -> bool {
        policy == Policy::Abort && (self.recorded.usd > cap.usd || self.recorded.tokens > cap.tokens)
    }
}
