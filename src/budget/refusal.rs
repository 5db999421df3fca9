//! A refusal and its reason in words.

use super::Obstacle;
use crate::units::{Tokens, Usage, Usd, grouped};
use std::fmt;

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
