//! What a driver can do wrong.

use crate::engine::span::Interrupt;
use crate::plan::TooLarge;

/// Why the world cannot do as it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorldError {
    /// The call makes no sense. Nothing has changed.
    #[error("{0}")]
    Misuse(String),
    /// The run passed one of the simulator's limits, and cannot go on.
    #[error("the run is too large: {0}")]
    TooLarge(#[from] TooLarge),
}

impl From<Interrupt> for WorldError {
    fn from(interrupt: Interrupt) -> Self {
        match interrupt {
            Interrupt::TooLarge(limit) => limit.into(),
            Interrupt::Fork { .. } | Interrupt::Pause | Interrupt::Lost(_) => {
                unreachable!("a world has one setting, its own loop and no bets")
            }
        }
    }
}
