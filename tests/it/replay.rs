//! A checker that shares no code with the engine: from a scenario and a run's log it works out the bill
//! and the counts again, and holds each request against the quotas and the session budget.

use crate::properties::ensure;
use fansim::engine::{Delay, Event, Fate, RunResult, What};
use fansim::provider::Prompt;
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
    fn all(model: &Model) -> [Option<Self>; 3] {
        model.quotas.per_minute.map(|quota| {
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

fn price(rates: Rates, prompt: Prompt, output: Tokens) -> Usd {
    rates.input * prompt.uncached
        + rates.cache_write * prompt.written
        + rates.cache_read * prompt.read
        + rates.output * output
}

#[derive(Default)]
struct Attempt {
    spent: Usd,
    /// The possible costs, the tokens and the output of its request under way.
    under_way: Option<([Usd; 2], Tokens, Tokens)>,
}

struct Replay<'a> {
    scenario: &'a Scenario,
    /// The result as the log tells it.
    told: RunResult,
    slots: BTreeMap<usize, Attempt>,
    buckets: Vec<[Option<Bucket>; 3]>,
    dearest_request: Usd,
}

impl Replay<'_> {
    fn hear(&mut self, Event { at, who, what, money }: Event) -> Result<(), String> {
        let (spec, model) = (&self.scenario.phases[who.phase], &self.scenario.models[who.model]);
        let (told, slot) = (&mut self.told, who.slot.unwrap_or(usize::MAX));
        let up_front = spec.max_output.limited().filter(|_| model.quotas.count_max_output);
        let running =
            Usd((i128::from(self.scenario.platform.usd_per_hour.0) * i128::from(at.0) / 3_600_000_000_000)
                as i64);
        ensure!(at >= told.duration);
        match what {
            What::Joined(workers) => told.phases[who.phase].planned += u64::from(workers),
            What::Refused { workers, fallback, .. } => {
                told.totals.refusals[0] += u64::from(workers);
                if fallback.is_none() && who.slot.is_none() {
                    *(if who.attempt == 0 {
                        &mut told.totals.losses.refused
                    } else {
                        &mut told.totals.losses.failed
                    }) += workers;
                }
            }
            What::Started(_) => {
                ensure!(self.slots.insert(slot, Attempt::default()).is_none());
                told.started += 1;
                told.totals.peak = told.totals.peak.max(self.slots.len() as u32);
            }
            What::Delayed(delay) => {
                told.totals.rate_limited += u64::from(matches!(delay, Delay::RateLimited(_)))
            }
            What::Sent { prompt, output, truncated, .. } => {
                let whole = prompt.uncached + prompt.written + prompt.read;
                ensure!(told.totals.billed.usd + running < self.scenario.caps.session_usd);
                ensure!(
                    !self
                        .scenario
                        .platform
                        .outages
                        .iter()
                        .any(|outage| (outage.from..outage.to).contains(&at))
                );
                // A measured request's tier and fit go by its logged length, which events do not tell.
                let is_measured = matches!(spec.work, Work::Samples(_));
                let is_long = if is_measured { [false, true] } else { [whole > model.long_above; 2] };
                let costs = is_long.map(|is_long| {
                    price(if is_long { model.long_rates } else { model.rates }, prompt, output)
                });
                ensure!((is_measured || whole <= model.context) && output <= spec.max_output);
                ensure!(prompt.uncached.min(prompt.written).min(prompt.read) >= Tokens::ZERO);
                let input = if model.quotas.count_cache_reads { whole } else { whole - prompt.read };
                for (bucket, amount) in
                    self.buckets[who.model].iter_mut().zip([1, input.0, up_front.map_or(0, |most| most.0)])
                {
                    ensure!(bucket.as_mut().is_none_or(|bucket| bucket.take(at, amount)));
                }
                let request = (costs, whole + output, output);
                ensure!(
                    self.slots
                        .get_mut(&slot)
                        .is_some_and(|attempt| attempt.under_way.replace(request).is_none())
                );
                told.totals.truncated += u64::from(truncated);
                told.totals.cache_read += prompt.read;
                told.totals.cache_write += prompt.written;
            }
            What::Billed(Usage { usd, .. }) => {
                let attempt = self.slots.get_mut(&slot).ok_or("a free slot was billed")?;
                let (costs, tokens, output) = attempt.under_way.take().ok_or("nothing was under way")?;
                ensure!(costs.contains(&usd));
                self.dearest_request = self.dearest_request.max(usd);
                attempt.spent += usd;
                told.totals.billed.usd += usd;
                told.totals.billed.tokens += tokens;
                told.totals.requests += 1;
                told.phases[who.phase].spent += usd;
                if let (Some(bucket), None) = (&mut self.buckets[who.model][2], up_front) {
                    bucket.take(at, output.0);
                }
            }
            What::Ended(fate) => {
                let attempt = self.slots.remove(&slot).ok_or("a free slot ended")?;
                ensure!(attempt.under_way.is_none());
                match fate {
                    Fate::Finished => told.phases[who.phase].finished += 1,
                    Fate::Stopped => told.totals.losses.stopped += 1,
                    _ => {
                        told.totals.losses.failed +=
                            u32::from(fate == Fate::TooLong || who.attempt == spec.retries)
                    }
                }
                told.totals.wasted += if fate == Fate::Finished { Usd::ZERO } else { attempt.spent };
            }
            What::Dropped { workers, .. } => told.totals.losses.stopped += workers,
            _ => {}
        }
        (told.duration, told.spent, told.recorded) = (at, told.totals.billed.usd + running, money.recorded);
        ensure!(money.billed == told.spent);
        ensure!(money.held == Usd::ZERO || !self.slots.is_empty());
        Ok(())
    }
}

pub fn check(scenario: &Scenario, log: &[Event], result: &RunResult) -> Result<(), String> {
    let mut replay = Replay {
        scenario,
        told: RunResult { phases: vec![Default::default(); scenario.phases.len()], ..RunResult::default() },
        slots: BTreeMap::new(),
        buckets: scenario.models.iter().map(Bucket::all).collect(),
        dearest_request: Usd::ZERO,
    };
    for &event in log {
        replay.hear(event).map_err(|why| format!("{why} at {event:?}"))?;
    }
    ensure!(replay.slots.is_empty());
    let one_request_a_thread = Usd(replay.dearest_request.0 * result.totals.peak as i64);
    ensure!(result.totals.billed.usd <= scenario.caps.session_usd + one_request_a_thread);

    // What the log does not tell is taken over, so that all the rest is compared.
    let (mut told, totals) = (replay.told, result.totals);
    ensure!(told.refusals() == result.refusals());
    (told.totals.refusals, told.totals.fallbacks, told.totals.losses.lost_to_429) =
        (totals.refusals, totals.fallbacks, totals.losses.lost_to_429);
    (told.totals.waited, told.totals.stop, told.totals.expired_cache) =
        (totals.waited, totals.stop, totals.expired_cache);
    if told == *result {
        Ok(())
    } else {
        Err(format!("the log tells {told:#?}\nbut the result is {result:#?}"))
    }
}
