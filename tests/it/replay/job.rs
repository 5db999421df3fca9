//! The checker's own books of one job.

use super::gate::Gate;
use super::ledger::{Answer, pair};
use super::provider::Provider;
use crate::support::ensure;
use fansim::budget::{Asker, Obstacle};
use fansim::engine::{Delay, Event, Fate, Plan, RunResult, Stop, What, Who};
use fansim::scenario::{Nesting, Scenario, SettleFailures, Width};
use fansim::units::{Nanos, Tokens, Usage, Usd};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
struct Attempt {
    /// An index into all the job's attempts.
    parent: Option<usize>,
    root: usize,
    phase: usize,
    timeout_at: Nanos,
    is_batched: bool,
    has_slot: bool,
    awaits_children: bool,
    need: Usage,
    hold: Usage,
    unrecorded: Option<Usage>,
    latest_bill: Usage,
    spent: Usd,
    turns: i64,
    /// Whether a budget has stopped it.
    must_stop: bool,
    fate: Fate,
    is_retried: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Count {
    Planned,
    Finished,
    Failed,
    Refused,
    Stopped,
    LostTo429,
}

pub struct Job<'a> {
    scenario: &'a Scenario,
    gate: Gate<'a>,
    started: Nanos,
    attempts: Vec<Attempt>,
    /// For each slot in use, its attempt.
    slots: BTreeMap<usize, usize>,
    /// Workers that have escalated, by parent, phase and number.
    escalated: BTreeSet<(Option<usize>, usize, u32)>,
    /// So many workers of a phase, under a parent.
    counts: Vec<(Count, u32, usize, Option<usize>)>,
    /// Who was last told to wait and has had no answer since, and when the job last had an event.
    waiting: Option<(Who, Asker, Usage)>,
    latest: Nanos,
    failures: i64,
    is_breaker_open: bool,
    is_halted: bool,
    /// The result as the log tells it.
    told: RunResult,
}

impl<'a> Job<'a> {
    pub fn new(plan: &'a Plan, started: Nanos) -> Self {
        let scenario = plan.scenario();
        let mut told =
            RunResult { phases: vec![Default::default(); scenario.phases.len()], ..RunResult::default() };
        told.phases
            .iter_mut()
            .zip(&scenario.phases)
            .for_each(|(phase, spec)| phase.is_spawned = spec.width == Width::Spawned);
        Self {
            scenario,
            gate: Gate::new(plan),
            started,
            attempts: Vec::new(),
            slots: BTreeMap::new(),
            escalated: BTreeSet::new(),
            counts: Vec::new(),
            waiting: None,
            latest: started,
            failures: 0,
            is_breaker_open: false,
            is_halted: false,
            told,
        }
    }

    fn attempt(&mut self, who: Who) -> Result<&mut Attempt, String> {
        let index = who.slot.and_then(|slot| self.slots.get(&slot)).ok_or("no attempt is in that slot")?;
        Ok(&mut self.attempts[*index])
    }

    fn parent(&self, who: Who) -> Option<usize> {
        who.parent.map(|slot| self.slots[&slot])
    }

    fn root(&self, who: Who) -> usize {
        self.parent(who).map_or(who.phase, |parent| self.attempts[parent].root)
    }

    /// An attempt and its ancestors.
    fn line(&self, attempt: Option<usize>) -> impl Iterator<Item = &Attempt> {
        let at = |index: Option<usize>| index.map(|index| &self.attempts[index]);
        std::iter::successors(at(attempt), move |attempt| at(attempt.parent))
    }

    fn has_escalated(&self, who: Who) -> bool {
        self.escalated.contains(&(self.parent(who), who.phase, who.worker))
    }

    fn asker(&self, who: Who) -> Asker {
        match self.scenario.phases[who.phase].batch {
            _ if who.slot.is_some_and(|slot| self.slots.contains_key(&slot)) => Asker::Request,
            Some(_) if !self.has_escalated(who) => Asker::BatchMember,
            _ => Asker::Worker,
        }
    }

    fn count(&mut self, count: Count, workers: u32, who: Who) {
        self.counts.push((count, workers, who.phase, self.parent(who)));
    }

    fn bill(&self, at: Nanos) -> Usd {
        let running = i128::from(self.scenario.platform.usd_per_hour.0) * i128::from((at - self.started).0)
            / 3_600_000_000_000;
        self.told.totals.billed.usd + Usd(running as i64)
    }

    /// Whether the attempt that an event is about is in a batch, and what its latest request was billed.
    pub fn about(&mut self, who: Who) -> (bool, Usage) {
        self.attempt(who).map_or((false, Usage::ZERO), |attempt| (attempt.is_batched, attempt.latest_bill))
    }

    /// `is_stopped` says that a budget of the gateway's stops the worker.
    pub fn hear(&mut self, event: &Event, is_stopped: bool, provider: &Provider) -> Result<(), String> {
        let &Event { at, who, what, money } = event;
        if std::mem::replace(&mut self.latest, at) < at || what == What::Halted(Stop::Deadlock) {
            self.ensure_wait_stands()?;
        }
        if is_stopped {
            self.attempt(who)?.must_stop = true;
        }
        self.hear_verdict(event)?;
        self.hear_work(event, provider)?;
        self.told.totals.peak = self.told.totals.peak.max(self.gate.slots as u32);
        ensure!(self.gate.slots <= self.gate.most_slots());
        ensure!(at - self.started <= self.scenario.platform.lifetime);
        ensure!(
            (money.billed, money.recorded, money.held)
                == (self.bill(at), self.gate.ledger.recorded.usd, self.gate.ledger.held.usd)
        );
        Ok(())
    }

    /// Time may pass only while whoever waits still does not fit.
    fn ensure_wait_stands(&self) -> Result<(), String> {
        let answer = self.waiting.map(|(who, asker, need)| self.gate.judge(self.root(who), asker, need));
        ensure!(matches!(answer, None | Some(Answer::NotYet(_))));
        Ok(())
    }

    fn hear_verdict(&mut self, &Event { at, who, what, .. }: &Event) -> Result<(), String> {
        let (spec, root, asker) = (&self.scenario.phases[who.phase], self.root(who), self.asker(who));
        match what {
            What::Waits { obstacle, need } => {
                ensure!(self.gate.judge(root, asker, need) == Answer::NotYet(obstacle));
                self.waiting = Some((who, asker, need));
                return Ok(());
            }
            What::Refused { refusal, workers, fallback } => {
                ensure!(self.gate.judge(root, asker, refusal.need) == Answer::No(refusal.obstacle));
                let reasons =
                    [Obstacle::Workers, Obstacle::Usd, Obstacle::Tokens, Obstacle::HeldUsd, Obstacle::Slots];
                self.told.totals.refusals
                    [reasons.iter().position(|&reason| reason == refusal.obstacle).unwrap_or(3)] +=
                    u64::from(workers);
                if asker == Asker::Request {
                    self.attempt(who)?.must_stop = true;
                } else if fallback.is_none() {
                    self.count(
                        if who.attempt == 0 && !self.has_escalated(who) {
                            Count::Refused
                        } else {
                            Count::Failed
                        },
                        workers,
                        who,
                    );
                }
            }
            What::Started(need) => {
                ensure!(
                    !self.is_breaker_open
                        && !self.is_halted
                        && self.gate.starts < self.scenario.platform.max_agents
                );
                let (hold, parent) = (self.gate.admit(root, asker, need)?, self.parent(who));
                let (has_slot, is_batched) = (asker == Asker::Worker, asker == Asker::BatchMember);
                ensure!(self.slots.insert(who.slot.ok_or("it has no slot")?, self.attempts.len()).is_none());
                let timeout_at = spec.timeout.limited().map_or(Nanos::UNLIMITED, |timeout| at + timeout);
                self.attempts.push(Attempt {
                    parent,
                    root,
                    phase: who.phase,
                    timeout_at,
                    is_batched,
                    has_slot,
                    need,
                    hold,
                    ..Attempt::default()
                });
                let siblings = self
                    .slots
                    .values()
                    .map(|&index| &self.attempts[index])
                    .filter(|other| (other.parent, other.phase) == (parent, who.phase));
                let has_pool = self.scenario.nesting == Nesting::PerParent && spec.batch.is_none();
                ensure!(!has_pool || siblings.count() as i64 <= self.scenario.caps.limits.max_concurrent);
                let depth = self.line(parent).count() as u32;
                ensure!(who.depth == depth && i64::from(depth) <= self.scenario.max_depth);
                self.told.totals.depth = self.told.totals.depth.max(depth);
            }
            What::Passed(need) => {
                let hold = self.gate.admit(root, asker, need)?;
                let attempt = self.attempt(who)?;
                ensure!(attempt.hold == Usage::ZERO);
                (attempt.need, attempt.hold) = (need, hold);
            }
            What::Dropped { workers, stop } => {
                ensure!(match stop {
                    Stop::Breaker => self.is_breaker_open,
                    Stop::BudgetReached => self.bill(at) >= self.scenario.caps.session_usd,
                    _ => self.is_halted,
                });
                self.count(Count::Stopped, workers, who);
            }
            What::Cancelled(workers) => self.count(Count::Stopped, workers, who),
            What::Ended(_)
                if self
                    .waiting
                    .is_some_and(|(waiter, ..)| who.slot == waiter.slot || who.slot == waiter.parent) => {}
            _ => return Ok(()),
        }
        self.waiting = None;
        Ok(())
    }

    fn hear_work(&mut self, &Event { at, who, what, .. }: &Event, provider: &Provider) -> Result<(), String> {
        let (scenario, spec, root) = (self.scenario, &self.scenario.phases[who.phase], self.root(who));
        match what {
            What::Joined(workers) => self.count(Count::Planned, workers, who),
            What::Delayed(delay) => {
                self.told.totals.rate_limited += u64::from(matches!(delay, Delay::RateLimited(_)))
            }
            What::Sent { prompt, truncated, compacts, .. } => {
                ensure!(self.bill(at) < scenario.caps.session_usd);
                let attempt = self.attempt(who)?;
                ensure!(
                    !attempt.must_stop && !attempt.awaits_children && attempt.has_slot != attempt.is_batched
                );
                ensure!(
                    attempt.turns < spec.max_turns
                        && (attempt.turns == 0 || attempt.spent < spec.worker_max_usd)
                );
                attempt.turns += i64::from(!compacts);
                self.told.totals.truncated += u64::from(truncated);
                self.told.totals.cache_read += prompt.read;
                self.told.totals.cache_write += prompt.written;
            }
            What::BudgetsHeld(_) => self.attempt(who)?.latest_bill = Usage::ZERO,
            What::Billed(bill) => {
                let attempt = self.attempt(who)?;
                (attempt.spent, attempt.latest_bill) = (attempt.spent + bill.usd, bill);
                *attempt.unrecorded.get_or_insert_default() += bill;
                self.told.totals.billed += bill;
                self.told.totals.requests += 1;
                self.told.phases[who.phase].spent += bill.usd;
            }
            What::Recorded => {
                let attempt = self.attempt(who)?;
                let (hold, used) =
                    (std::mem::take(&mut attempt.hold), attempt.unrecorded.take().unwrap_or_default());
                self.attempt(who)?.must_stop |= self.gate.record(root, hold, used);
            }
            What::Spawned(_) | What::Resumed => {
                let (awaits, attempt) = (what != What::Resumed, self.attempt(who)?);
                ensure!(std::mem::replace(&mut attempt.awaits_children, awaits) != awaits);
                if scenario.nesting == Nesting::Release {
                    attempt.has_slot = !awaits;
                    self.gate.slots += if awaits { -1 } else { 1 };
                }
                ensure!(!self.has_children_in_flight(who));
            }
            What::BreakerOpened => ensure!(self.is_breaker_open),
            What::Halted(stop) => {
                let has_event = |(&slot, &index): (&usize, &usize)| {
                    provider.is_answering(slot) || self.attempts[index].timeout_at != Nanos::UNLIMITED
                };
                ensure!(match stop {
                    Stop::Deadlock =>
                        !self.slots.iter().any(has_event)
                            && self.slots.values().any(|&index| self.attempts[index].awaits_children),
                    Stop::Lifetime => at - self.started == scenario.platform.lifetime,
                    _ => self.gate.starts == scenario.platform.max_agents,
                });
                self.is_halted = true;
            }
            What::Ended(fate) => self.end(at, who, fate)?,
            _ => {}
        }
        Ok(())
    }

    fn has_children_in_flight(&self, who: Who) -> bool {
        let own = who.slot.map(|slot| self.slots[&slot]);
        self.slots.values().any(|&index| self.attempts[index].parent == own)
    }

    fn end(&mut self, at: Nanos, who: Who, fate: Fate) -> Result<(), String> {
        ensure!(!self.has_children_in_flight(who));
        let (scenario, spec) = (self.scenario, &self.scenario.phases[who.phase]);
        let attempt = self.attempt(who)?.clone();
        let is_failure = !matches!(fate, Fate::Finished | Fate::Escalated | Fate::Stopped);
        // A margin of 1 or more rounds up to a need that only one estimate has.
        let [usd, tokens] = pair(attempt.need)
            .map(|need| (Decimal::from(need) / scenario.margin).floor().to_i64().unwrap_or(0));
        let used = match (attempt.unrecorded, scenario.settle_failures) {
            (None, _) => Usage::ZERO,
            (Some(_), SettleFailures::Nothing) if is_failure => Usage::ZERO,
            (Some(_), SettleFailures::Estimate) if is_failure => {
                Usage { usd: Usd(usd), tokens: Tokens(tokens) }
            }
            (Some(actual), _) => actual,
        };
        let must_stop = self.gate.record(attempt.root, attempt.hold, used) || attempt.must_stop;
        self.gate.slots -= i64::from(attempt.has_slot);
        let may_stop = must_stop
            || self.is_halted
            || attempt.spent >= spec.worker_max_usd
            || attempt.turns >= spec.max_turns
            || self.bill(at) >= scenario.caps.session_usd
            || self.line(attempt.parent).any(|ancestor| ancestor.timeout_at == at);
        ensure!(
            is_failure
                || if fate == Fate::Stopped { may_stop } else { !must_stop && !attempt.awaits_children }
        );
        ensure!(fate != Fate::TimedOut || at >= attempt.timeout_at);

        let is_retried =
            is_failure && !matches!(fate, Fate::TooLong | Fate::OverQuota) && who.attempt < spec.retries;
        match fate {
            Fate::Finished => self.count(Count::Finished, 1, who),
            Fate::Stopped => self.count(Count::Stopped, 1, who),
            Fate::Escalated => {
                ensure!(self.escalated.insert((attempt.parent, who.phase, who.worker)));
                self.told.totals.escalated += 1;
            }
            _ if is_retried => {}
            _ => {
                self.count(Count::Failed, 1, who);
                self.count(Count::LostTo429, (fate == Fate::RateLimited).into(), who);
            }
        }
        self.failures = if fate == Fate::Finished { 0 } else { self.failures + i64::from(is_failure) };
        self.is_breaker_open |= self.failures >= scenario.max_failures;
        let ended = self.attempt(who)?;
        (ended.fate, ended.is_retried) = (fate, is_retried);
        self.slots.retain(|&slot, _| Some(slot) != who.slot);
        Ok(())
    }

    /// A parent's next round numbers its children from 0 again.
    pub fn forget_escalations(&mut self, who: Who) {
        let own = who.slot.map(|slot| self.slots[&slot]);
        self.escalated.retain(|(parent, ..)| *parent != own);
    }

    /// Holds the books, now that the job has ended, against the engine's result.
    pub fn close(mut self, at: Nanos, result: &RunResult) -> Result<(), String> {
        ensure!(
            self.slots.is_empty() && self.gate.ledger.held == Usage::ZERO && self.started >= result.arrived
        );
        let mut told = std::mem::take(&mut self.told);
        for &(count, workers, phase, _) in
            self.counts.iter().filter(|count| !self.line(count.3).any(|ancestor| ancestor.is_retried))
        {
            let (phase, losses) = (&mut told.phases[phase], &mut told.totals.losses);
            match count {
                Count::Planned => phase.planned += u64::from(workers),
                Count::Finished => phase.finished += u64::from(workers),
                Count::Failed => losses.failed += workers,
                Count::Refused => losses.refused += workers,
                Count::Stopped => losses.stopped += workers,
                Count::LostTo429 => losses.lost_to_429 += workers,
            }
        }
        let is_wasted = |&index: &usize| {
            self.line(Some(index)).any(|one| !matches!(one.fate, Fate::Finished | Fate::Escalated))
        };
        told.totals.wasted =
            (0..self.attempts.len()).filter(is_wasted).map(|index| self.attempts[index].spent).sum();
        (told.spent, told.recorded) = (told.totals.billed.usd + self.bill(at), self.gate.ledger.recorded.usd);
        (told.duration, told.started) = (at - result.arrived, self.gate.starts as u64);
        ensure!(result.totals.stop != Stop::Done || !self.is_halted && !self.is_breaker_open);
        ensure!(result.totals.stop != Stop::Deadlock || result.totals.stalled.is_some());

        // What the log does not tell is taken over, so that all the rest is compared.
        let totals = result.totals;
        (told.job, told.tenant, told.arrived) = (result.job, result.tenant, result.arrived);
        (told.totals.fallbacks, told.totals.expired_cache, told.totals.stalled) =
            (totals.fallbacks, totals.expired_cache, totals.stalled);
        (told.totals.waited, told.totals.stop) = (totals.waited, totals.stop);
        if told == *result {
            Ok(())
        } else {
            Err(format!("the log tells {told:#?}\nbut the result is {result:#?}"))
        }
    }
}
