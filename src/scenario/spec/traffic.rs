//! Many jobs on one clock, and the gateway's budgets over them.

use crate::budget::Policy;
use crate::random::{Distribution, Weights};
use crate::units::{Nanos, Tokens, Usd};
use serde::Deserialize;
use std::borrow::Cow;
use std::sync::Arc;

/// The jobs of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Traffic {
    /// When they arrive. There is at least one.
    pub arrivals: Arrivals,
    /// Whose they are.
    pub tenants: Tenants,
    /// Jobs at once; more wait.
    pub max_jobs: i64,
}

impl Traffic {
    /// About how many jobs a run has.
    pub fn expected_jobs(&self) -> f64 {
        let (every, span, by_hour) = match &self.arrivals {
            Arrivals::Listed(arrivals) => return arrivals.len() as f64,
            Arrivals::Drawn { until: Until::Jobs(jobs), .. } => return *jobs as f64,
            Arrivals::Drawn { every, until: Until::Time(span), by_hour } => (every, span.0 as f64, by_hour),
        };
        let hour = Nanos::HOUR.0 as f64;
        let (days, rest) = ((span / (24.0 * hour)).floor(), span % (24.0 * hour));
        let on_last_day = by_hour.as_ref().map_or(rest, |speeds| {
            (0..)
                .zip(speeds)
                .map(|(index, speed)| speed * (rest - f64::from(index) * hour).clamp(0.0, hour))
                .sum()
        });
        // No gap counts for more than the whole span, which keeps the mean of a heavy tail finite.
        let clock = days * 24.0 * hour + on_last_day;
        (clock / every.at_most(clock).mean()).max(1.0)
    }
}

/// When jobs arrive.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrivals {
    /// The first at time 0, and each next after a drawn gap.
    Drawn {
        /// The gap after a job, in nanoseconds.
        every: Distribution,
        /// When they stop.
        until: Until,
        /// The speed of the gaps' clock in each of the day's 24 hours. Their mean is 1, and some may be 0.
        by_hour: Option<Vec<f64>>,
    },
    /// These, in order of time.
    Listed(Arc<[Arrival]>),
}

/// When drawn arrivals stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// After this many.
    Jobs(u64),
    /// All come before this time.
    Time(Nanos),
}

/// One listed job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    /// When it arrives.
    pub at: Nanos,
    /// Its tenant's number.
    pub tenant: u32,
}

/// Those whom jobs belong to, numbered from 0. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub enum Tenants {
    /// This many, each as likely.
    Count(u32),
    /// These, each with its chance.
    Weighted(Arc<[String]>, Weights),
    /// Those that listed arrivals name, in order of their first jobs.
    Listed(Arc<[String]>),
}

impl Tenants {
    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) => *count as usize,
            Self::Weighted(names, _) | Self::Listed(names) => names.len(),
        }
    }

    /// What reports call one.
    pub fn name(&self, tenant: u32) -> Cow<'_, str> {
        match self {
            Self::Count(_) => tenant.to_string().into(),
            Self::Weighted(names, _) | Self::Listed(names) => names[tenant as usize].as_str().into(),
        }
    }

    /// The tenant of a drawn arrival, from one random word.
    #[inline]
    pub fn pick(&self, word: u32) -> u32 {
        match self {
            Self::Weighted(_, weights) => weights.pick(word) as u32,
            _ => ((u64::from(word) * self.count() as u64) >> 32) as u32,
        }
    }
}

/// One of a gateway's budgets.
#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    /// What keys and columns call it.
    pub name: String,
    /// An account's cap in dollars.
    pub max_usd: Usd,
    /// An account's cap in tokens.
    pub max_tokens: Tokens,
    /// Who has an account.
    pub per: Per,
    /// What is recorded returns to 0 at each multiple of this. [`Nanos::UNLIMITED`] if it never does.
    pub window: Nanos,
    /// How requests are judged. It is never [`Policy::Reserve`], since a budget makes nothing wait.
    pub policy: Policy,
    /// The chance that a request's hold stays until the window ends.
    pub leak: Distribution,
}

/// Who has an account of a budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Per {
    /// All jobs share one.
    #[default]
    All,
    /// Each tenant has its own.
    Tenant,
}
