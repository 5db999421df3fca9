//! The settings that can differ between configurations that share a simulation.

use crate::budget::Limits;
use crate::units::{Nanos, Usd};

/// The caps of one configuration, and the marks that its runs are measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caps {
    /// The gate's.
    pub limits: Limits,
    /// The server's budget.
    pub session_usd: Usd,
    /// What overshoot is measured against, if it was set.
    pub intended_usd: Option<Usd>,
    /// What lateness is measured against.
    pub deadline: Nanos,
}

/// One of the [`Caps`]. Those that sweeps share the most work along come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cap {
    /// `limits.max_concurrent`
    Concurrent,
    /// `limits.max_workers`
    Workers,
    /// `limits.max_tokens`
    Tokens,
    /// `platform.session_usd`
    SessionUsd,
    /// `limits.max_usd`
    Usd,
    /// `limits.intended_usd`
    IntendedUsd,
    /// `limits.deadline`
    Deadline,
}

impl Cap {
    /// The cap with this full name.
    pub fn named(setting: &str) -> Option<Self> {
        Some(match setting {
            "limits.max_concurrent" => Self::Concurrent,
            "limits.max_workers" => Self::Workers,
            "limits.max_tokens" => Self::Tokens,
            "platform.session_usd" => Self::SessionUsd,
            "limits.max_usd" => Self::Usd,
            "limits.intended_usd" => Self::IntendedUsd,
            "limits.deadline" => Self::Deadline,
            _ => return None,
        })
    }
}

impl Caps {
    /// No cap on anything.
    pub const NONE: Self = Self {
        limits: Limits::NONE,
        session_usd: Usd::UNLIMITED,
        intended_usd: None,
        deadline: Nanos::UNLIMITED,
    };

    /// What overshoot is measured against: by default, the lower of the two dollar caps.
    pub fn intended(&self) -> Usd {
        self.intended_usd.unwrap_or(self.limits.max_usd.min(self.session_usd))
    }

    /// How far a bill is above what was intended, or zero.
    #[inline]
    pub fn overshoot(&self, spent: Usd) -> Usd {
        (spent - self.intended()).max(Usd::ZERO)
    }

    /// A cap's value, in the smallest step of its unit.
    #[inline(always)]
    pub(crate) fn get(&self, cap: Cap) -> i64 {
        match cap {
            Cap::Concurrent => self.limits.max_concurrent,
            Cap::Workers => self.limits.max_workers,
            Cap::Tokens => self.limits.max_tokens.0,
            Cap::SessionUsd => self.session_usd.0,
            Cap::Usd => self.limits.max_usd.0,
            Cap::IntendedUsd => self.intended().0,
            Cap::Deadline => self.deadline.0,
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, cap: Cap, steps: i64) {
        match cap {
            Cap::Concurrent => self.limits.max_concurrent = steps,
            Cap::Workers => self.limits.max_workers = steps,
            Cap::Tokens => self.limits.max_tokens.0 = steps,
            Cap::SessionUsd => self.session_usd.0 = steps,
            Cap::Usd => self.limits.max_usd.0 = steps,
            Cap::IntendedUsd => self.intended_usd = Some(Usd(steps)),
            Cap::Deadline => self.deadline.0 = steps,
        }
    }
}
