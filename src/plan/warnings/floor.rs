//! The least time that a model's quotas let a job take.

use super::typical::{Typical, tokens};
use crate::provider::Quota;
use crate::scenario::{Model, Phase};
use crate::units::Nanos;
use crate::workload::round_time;
use rust_decimal::prelude::ToPrimitive;

/// What a job takes from one model's quotas.
#[derive(Clone, Default)]
pub struct Demand {
    total: [f64; Quota::ALL.len()],
    /// What one request takes, in the phase where that is most.
    largest: [f64; Quota::ALL.len()],
    /// The most workers whose output can be under way and not yet counted.
    uncounted_workers: u64,
}

impl Demand {
    pub fn add(&mut self, phase: &Phase, model: &Model, typical: &Typical, workers: u64) {
        for (quota, each) in typical.takes.into_iter().enumerate() {
            self.total[quota] += each * workers as f64;
            self.largest[quota] = self.largest[quota].max(each / typical.takes[Quota::Requests as usize]);
        }
        if !(model.quotas.count_max_output && phase.max_output.limited().is_some()) {
            self.uncounted_workers += workers;
        }
    }
}

pub struct Floor<'a> {
    model: &'a Model,
    quota: Quota,
    demand: f64,
    /// The job's share of the quota.
    per_minute: f64,
    /// What it can take without waiting for the quota: a full bucket, and what the last requests overdraw.
    bucket: f64,
    overdraft: f64,
    pub time: Nanos,
}

impl<'a> Floor<'a> {
    /// The floor of the tightest quota, with so many workers in flight at most.
    pub fn of(model: &'a Model, demand: &Demand, slots: u64) -> Option<Self> {
        let quotas = &model.quotas;
        let floor = |quota: Quota| {
            let per_minute = quota.of(quotas)? as f64 * (1.0 - quotas.other_traffic.to_f64()?);
            let (bucket, largest) =
                (per_minute * quotas.burst.as_f64() / 60.0, demand.largest[quota as usize]);
            let overdraft = match quota {
                Quota::OutputTokens if demand.uncounted_workers > 0 => {
                    largest * slots.min(demand.uncounted_workers) as f64
                }
                _ => (largest - bucket).max(0.0),
            };
            let demand = demand.total[quota as usize];
            let time =
                round_time((demand - bucket - overdraft).max(0.0) / per_minute * Nanos::MINUTE.0 as f64);
            demand.is_finite().then_some(Self { model, quota, demand, per_minute, bucket, overdraft, time })
        };
        Quota::ALL.into_iter().filter_map(floor).max_by_key(|floor| floor.time)
    }

    /// Why the job cannot end by `latest`, which goes by this name.
    pub fn explain(&self, latest: Nanos, name: &str) -> String {
        let (key, quotas) = (self.quota.key(), &self.model.quotas);
        let whole = self.quota.of(quotas).unwrap_or_default() as f64;
        let enough = whole / self.per_minute * (self.demand - self.overdraft) * 60.0
            / (latest + quotas.burst).as_f64();
        format!(
            "{key} of {} lets the job end no sooner than ({} − {} at once) ÷ {} a minute = {}, but the {name} is {latest}. Raise the quota above {}, or allow more time.",
            self.model.name,
            tokens(self.demand),
            tokens(self.bucket + self.overdraft),
            tokens(self.per_minute),
            self.time,
            tokens(enough),
        )
    }
}
