//! The checker's own prices and quotas.

use crate::support::ensure;
use fansim::engine::{Event, What};
use fansim::scenario::{Model, Rates, Scenario, Work};
use fansim::units::{Nanos, Tokens, Usage, Usd};
use rust_decimal::prelude::ToPrimitive;
use std::collections::BTreeMap;

/// A bucket's level in floats, so it has a little slack.
#[derive(Clone, Copy)]
struct Bucket {
    level: f64,
    size: f64,
    per_second: f64,
    as_of: Nanos,
}

impl Bucket {
    fn all(model: &Model) -> [Option<Self>; 4] {
        let [requests, input, output] = model.quotas.per_minute;
        [requests, input, output, model.quotas.tokens_per_minute].map(|quota| {
            let per_second = quota? as f64 * (1.0 - model.quotas.other_traffic.to_f64()?) / 60.0;
            let size = per_second * model.quotas.burst.as_f64();
            Some(Self { level: size, size, per_second, as_of: Nanos::ZERO })
        })
    }

    /// Takes the amount, and says whether it was there or the bucket was full.
    fn take(&mut self, now: Nanos, amount: i64) -> bool {
        let level = self.size.min(self.level + self.per_second * (now - self.as_of).as_f64());
        (self.level, self.as_of) = (level - amount as f64, now);
        level + 1e-4 >= self.size.min(amount as f64)
    }
}

/// A request that is being answered.
struct UnderWay {
    /// What it can cost.
    costs: [Usd; 2],
    tokens: Tokens,
    /// What it takes of the output quota when it ends.
    output: i64,
}

pub struct Provider<'a> {
    scenario: &'a Scenario,
    buckets: Vec<[Option<Bucket>; 4]>,
    under_way: BTreeMap<Option<usize>, UnderWay>,
}

impl<'a> Provider<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            buckets: scenario.models.iter().map(Bucket::all).collect(),
            under_way: BTreeMap::new(),
        }
    }

    pub fn is_answering(&self, slot: usize) -> bool {
        self.under_way.contains_key(&Some(slot))
    }

    pub fn hear(&mut self, &Event { at, who, what, .. }: &Event, is_batched: bool) -> Result<(), String> {
        let (spec, model) = (&self.scenario.phases[who.phase], &self.scenario.models[who.model]);
        match what {
            What::Sent { prompt, output, fee, .. } => {
                let whole = prompt.uncached + prompt.written + prompt.read;
                let paid = 1.0
                    - spec
                        .batch
                        .as_ref()
                        .filter(|_| is_batched)
                        .and_then(|batch| batch.discount.to_f64())
                        .unwrap_or(0.0);
                let price = |rates: Rates| {
                    let parts = [
                        (rates.input, prompt.uncached),
                        (rates.cache_write, prompt.written),
                        (rates.cache_read, prompt.read),
                        (rates.output, output),
                    ];
                    fee + parts
                        .into_iter()
                        .map(|(rate, tokens)| Usd((rate.0 as f64 * paid).round() as i64 * tokens.0))
                        .sum()
                };
                // A measured request's tier and fit go by its logged length, which events do not tell.
                let is_measured = matches!(spec.work, Work::Samples(_));
                let is_long = if is_measured { [false, true] } else { [whole > model.long_above; 2] };
                let costs =
                    is_long.map(|is_long| price(if is_long { model.long_rates } else { model.rates }));
                ensure!((is_measured || whole <= model.context) && output <= spec.max_output);
                ensure!(prompt.uncached.min(prompt.written).min(prompt.read) >= Tokens::ZERO);
                let most = spec.max_output.limited();
                let up_front = most.filter(|_| model.quotas.count_max_output).map(|most| most.0);
                if !is_batched {
                    ensure!(
                        !self
                            .scenario
                            .platform
                            .outages
                            .iter()
                            .any(|outage| (outage.from..outage.to).contains(&at))
                    );
                    let input = if model.quotas.count_cache_reads { whole } else { whole - prompt.read };
                    let amounts = [1, input.0, up_front.unwrap_or(0), whole.max(most.unwrap_or_default()).0];
                    ensure!(
                        is_measured
                            || model.quotas.tokens_per_minute.is_none_or(|quota| amounts[3] as u64 <= quota)
                    );
                    for (bucket, amount) in self.buckets[who.model].iter_mut().zip(amounts) {
                        ensure!(bucket.as_mut().is_none_or(|bucket| bucket.take(at, amount)));
                    }
                }
                let at_end = if is_batched || up_front.is_some() { 0 } else { output.0 };
                ensure!(
                    self.under_way
                        .insert(who.slot, UnderWay { costs, tokens: whole + output, output: at_end })
                        .is_none()
                );
            }
            What::Billed(Usage { usd, tokens }) => {
                let request = self.under_way.remove(&who.slot).ok_or("nothing was under way")?;
                let is_cut_total = matches!(spec.work, Work::Samples(_))
                    && usd <= spec.worker_max_usd
                    && tokens < request.tokens;
                ensure!(request.costs.contains(&usd) && request.tokens == tokens || is_cut_total);
                self.buckets[who.model][2].iter_mut().for_each(|bucket| _ = bucket.take(at, request.output));
            }
            What::Ended(_) => ensure!(!self.under_way.contains_key(&who.slot)),
            _ => {}
        }
        Ok(())
    }
}
