//! What stands in a worker's way, and a refusal's reason in words.

use crate::units::{Tokens, Usage, Usd, grouped};
use std::fmt;

/// What stands in a worker's way. The gate tests them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// Starts have reached `max_workers`.
    Workers,
    /// The need exceeds the dollars left.
    Usd,
    /// The need exceeds the tokens left.
    Tokens,
    /// `max_concurrent` slots are in use.
    Slots,
    /// The need exceeds the dollars that are neither spent nor held.
    HeldUsd,
    /// The need exceeds the tokens that are neither spent nor held.
    HeldTokens,
}

/// A "no" from the gate. It displays as its reason: `needs $0.139, only $0.070 left`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The test that failed.
    pub obstacle: Obstacle,
    /// What was asked for.
    pub need: Usage,
    /// What there was to give. Below zero once a cap is passed.
    pub left: Usage,
    /// Workers started before this one asked.
    pub starts: i64,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held = matches!(self.obstacle, Obstacle::HeldUsd | Obstacle::HeldTokens);
        let after = if held { " after holds" } else { "" };
        match self.obstacle {
            Obstacle::Workers => {
                write!(f, "max_workers allows no more than the {} started", grouped(self.starts))
            }
            Obstacle::Slots => write!(f, "no slot is free"),
            Obstacle::Usd | Obstacle::HeldUsd => {
                let left = self.left.usd.max(Usd::ZERO);
                let texts = |places| (self.need.usd.rounded(places), left.rounded_down(places));
                match (3..=Usd::PLACES).map(texts).find(|(need, left)| need != left) {
                    Some((need, left)) => write!(f, "needs {need}, only {left} left{after}"),
                    None => write!(f, "max_usd is used up"),
                }
            }
            Obstacle::Tokens | Obstacle::HeldTokens if self.need.tokens == Tokens::ZERO => {
                write!(f, "max_tokens is used up")
            }
            Obstacle::Tokens | Obstacle::HeldTokens => {
                let left = self.left.tokens.max(Tokens::ZERO);
                write!(f, "needs {} tokens, only {left} left{after}", self.need.tokens)
            }
        }
    }
}
