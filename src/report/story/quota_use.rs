//! What requests take of each model's quotas, minute by minute.

use crate::engine::{Event, What};
use crate::provider::Quota;
use crate::scenario::{Model, Scenario};
use crate::units::Nanos;

/// Why a minute can take more than its quota.
pub const BURST: &str = "above 100% is a burst, drawn from what a lull left in the quota's bucket";

/// An amount for each [`Quota`].
pub type Amounts = [i64; Quota::ALL.len()];

pub struct QuotaUse<'a> {
    scenario: &'a Scenario,
    /// For each model: when its latest minute began, and what was sent in it.
    minutes: Vec<(Nanos, Amounts)>,
}

impl<'a> QuotaUse<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Self { scenario, minutes: vec![Default::default(); scenario.models.len()] }
    }

    /// If the event is a request that counts: its model, the start of its minute, and that minute's amounts so far.
    #[inline]
    pub fn hear(&mut self, &Event { at, who, what, .. }: &Event) -> Option<(usize, Nanos, Amounts)> {
        let What::Sent { prompt, output, .. } = what else { return None };
        let (phase, quotas) = (&self.scenario.phases[who.phase], &self.scenario.models[who.model].quotas);
        if phase.batch.is_some() && phase.escalate.as_ref().is_none_or(|escalate| escalate.to != who.model) {
            return None;
        }
        let (began, amounts) = &mut self.minutes[who.model];
        if at >= *began + Nanos::MINUTE {
            (*began, *amounts) = (Nanos(at.0 - at.0 % Nanos::MINUTE.0), Amounts::default());
        }
        let (whole, max_output) = (prompt.total(), phase.max_output.limited());
        let input = if quotas.count_cache_reads { whole } else { whole - prompt.read };
        let output = max_output.filter(|_| quotas.count_max_output).unwrap_or(output);
        let taken = [1, input.0, output.0, whole.max(max_output.unwrap_or_default()).0];
        amounts.iter_mut().zip(taken).for_each(|(sum, more)| *sum = sum.saturating_add(more));
        Some((who.model, *began, *amounts))
    }
}

/// The share that a minute's amounts are of what other traffic leaves of a quota; `None` without that quota.
pub fn share(model: &Model, quota: Quota, amounts: Amounts) -> Option<f64> {
    let others = model.quotas.other_traffic;
    let others = others.mantissa() as f64 / 10_i128.pow(others.scale()) as f64;
    Some(amounts[quota as usize] as f64 / (quota.of(&model.quotas)? as f64 * (1.0 - others)))
}
