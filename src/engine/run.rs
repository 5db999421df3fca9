//! The state of one run, its clock, and the ends of attempts and phases.

use super::calendar::Calendar;
use super::queue::{Queue, Retry};
use super::request::Requests;
use super::{
    Bottleneck, Draws, Event, Fate, Money, PhaseResult, Plan, RunResult, TooLarge, Totals, What, Who,
};
use crate::budget::{Gate, Hold, Limits, Obstacle, Policy};
use crate::scenario::{Cap, Scope, SettleFailures, Width, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::AttemptId;
use std::collections::VecDeque;

const NO_SLOT: u32 = u32::MAX;
/// The calendar grows past this many slots only as they fill.
const FIRST_SLOTS: u64 = 64;

/// The caps that a run stands for: for each of [`Cap::BINDING`], the ends of a range.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub tightest: [i64; 5],
    pub loosest: [i64; 5],
}

impl Span {
    /// Whether even the loosest caps meet this obstacle, which the tightest do.
    #[inline(always)]
    pub(super) fn is_blocked(&self, gate: &Gate, obstacle: Obstacle, need: Usage) -> bool {
        self.loosest[Cap::behind(obstacle) as usize] < gate.least_clearing(obstacle, need)
    }
}

/// Why a run cannot go on as it is.
#[derive(Clone, Copy, Debug)]
pub enum Pause {
    /// Values of this cap from `least_clearing` up would get another verdict than those below it.
    Fork {
        cap: Cap,
        least_clearing: i64,
    },
    TooLarge(TooLarge),
}

impl From<TooLarge> for Pause {
    fn from(limit: TooLarge) -> Self {
        Self::TooLarge(limit)
    }
}

/// What a run reads, or shares with its copies.
pub struct Context<'a, 'o> {
    pub plan: &'a Plan,
    pub draws: &'a mut Draws,
    pub observer: Option<&'o mut dyn FnMut(Event)>,
}

/// The attempt in a slot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flight {
    /// What it uses that the gate has not recorded yet.
    pub usage: Usage,
    pub hold: Hold,
    pub id: AttemptId,
    pub phase: u8,
    /// By its place in the phase's chain.
    pub model: u8,
    /// How it ends, as far as is known.
    pub fate: Fate,
    /// While the slot is free: the next free one.
    pub next_free: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PhaseState {
    pub queue: Queue,
    pub finished: u32,
    pub spent: Usd,
    /// Whether settling its last attempts in one step has been tried.
    pub tried_all_at_once: bool,
    /// Only pipelines need the rest, so it is kept up only by request.
    pub in_flight: u32,
    pub started: i64,
    /// Recorded and held.
    pub committed: Usage,
}

/// The part of a run that is copied in one piece.
#[derive(Clone, Copy, Debug)]
pub(super) struct Core {
    pub now: Nanos,
    pub gate: Gate,
    pub span: Span,
    pub totals: Totals,
    /// How many phases have been given all their results. All but the last of those have ended.
    pub opened: usize,
    planned: u64,
    pub free_slot: u32,
    /// What the gate last made the head wait for, and since when.
    pub waiting: Option<Obstacle>,
    waiting_since: Nanos,
    by_request: bool,
}

impl Core {
    fn new(policy: Policy) -> Self {
        Self {
            now: Nanos::ZERO,
            gate: Gate::new(Limits::NONE, policy),
            span: Span::default(),
            totals: Totals::default(),
            opened: 0,
            planned: 0,
            free_slot: NO_SLOT,
            waiting: None,
            waiting_since: Nanos::ZERO,
            by_request: false,
        }
    }
}

impl Default for Core {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

/// One run in progress. It can be copied and begun again without allocating.
#[derive(Debug, Default)]
pub struct Run {
    pub(super) core: Core,
    pub(super) calendar: Calendar,
    pub(super) flights: Vec<Flight>,
    pub(super) phases: Vec<PhaseState>,
    /// For each phase.
    pub(super) retries: Vec<VecDeque<Retry>>,
    pub(super) requests: Requests,
}

impl Run {
    pub fn begin(&mut self, plan: &Plan, span: Span) {
        self.core = Core { by_request: plan.is_by_request(&span), ..Core::new(plan.scenario.policy) };
        self.narrow(span);
        let slots = span.tightest[Cap::Concurrent as usize] as u64;
        self.calendar.reset(slots.min(plan.phases[0].outline.workers).min(FIRST_SLOTS) as usize);
        self.flights.clear();
        self.phases.clear();
        self.phases.resize(plan.phases.len(), PhaseState::default());
        self.retries.resize_with(plan.phases.len(), VecDeque::new);
        self.retries.iter_mut().for_each(VecDeque::clear);
        self.requests.reset(plan);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.core = other.core;
        self.calendar.copy_from(&other.calendar);
        self.flights.clone_from(&other.flights);
        self.phases.clone_from(&other.phases);
        self.retries.resize_with(other.retries.len(), VecDeque::new);
        for (own, others) in self.retries.iter_mut().zip(&other.retries) {
            if !(own.is_empty() && others.is_empty()) {
                own.clone_from(others);
            }
        }
        if other.core.by_request {
            self.requests.copy_from(&other.requests);
        }
    }

    /// Makes the run stand for part of the span that it stood for.
    pub fn narrow(&mut self, span: Span) {
        let tightest = |cap: Cap| span.tightest[cap as usize];
        self.core.span = span;
        self.core.gate.set_limits(Limits {
            max_concurrent: tightest(Cap::Concurrent),
            max_workers: tightest(Cap::Workers),
            max_usd: Usd(tightest(Cap::Usd)),
            max_tokens: Tokens(tightest(Cap::Tokens)),
        });
    }

    /// Plays on to the end and fills in `result`, or pauses in a state from which it can go on.
    pub fn advance(&mut self, cx: &mut Context, result: &mut RunResult) -> Result<(), Pause> {
        if self.core.by_request || cx.observer.is_some() {
            self.play::<true>(cx)
        } else {
            self.play::<false>(cx)
        }?;
        let Core { now, gate, totals, .. } = &self.core;
        result.spent = totals.billed.usd + cx.plan.scenario.platform.running_cost(*now);
        result.recorded = gate.recorded().usd;
        result.duration = *now;
        result.started = gate.starts() as u64;
        result.peak = self.flights.len() as u64;
        result.totals = *totals;
        result.phases.clear();
        result.phases.extend(self.phases.iter().map(|phase| PhaseResult {
            planned: phase.queue.joined.into(),
            finished: phase.finished.into(),
            spent: phase.spent,
        }));
        if result.spent > Usd::MAX { Err(TooLarge::Usage.into()) } else { Ok(()) }
    }

    #[inline(never)]
    fn play<const BY_REQUEST: bool>(&mut self, cx: &mut Context) -> Result<(), Pause> {
        if self.core.opened == 0 {
            self.open_next_phase::<BY_REQUEST>(cx)?;
        }
        self.requests.stirred = true;
        loop {
            if !BY_REQUEST || self.requests.stirred {
                self.admit::<BY_REQUEST>(cx)?;
                self.requests.stirred = false;
            }
            if !BY_REQUEST && self.cruise(cx)? {
                continue;
            }
            let Some((at, slot)) = self.calendar.peek() else { return Ok(()) };
            if BY_REQUEST {
                self.next_request_event(cx, at, slot)?;
            } else {
                self.tick(at, slot)?;
                let Flight { usage, phase, fate, .. } = self.flights[slot];
                let billed = fate != Fate::TooLong;
                self.bill(phase.into(), usage, billed.into())?;
                self.conclude::<false>(cx, slot, usage.usd, billed)?;
            }
        }
    }

    /// Takes the next event, and moves the clock to it.
    #[inline(always)]
    pub(super) fn tick(&mut self, at: Nanos, slot: usize) -> Result<(), TooLarge> {
        self.calendar.take(slot);
        self.core.now = at;
        if at > Nanos::MAX { Err(TooLarge::Time) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn bill(&mut self, phase: usize, usage: Usage, requests: u32) -> Result<(), TooLarge> {
        self.core.totals.billed += usage;
        self.core.totals.requests += u64::from(requests);
        self.phases[phase].spent += usage.usd;
        if self.core.totals.billed.is_too_large() { Err(TooLarge::Usage) } else { Ok(()) }
    }

    /// Puts an attempt in a free slot, or else in a new one.
    #[inline(always)]
    pub(super) fn occupy(&mut self, flight: Flight) -> usize {
        let free = self.core.free_slot as usize;
        if let Some(place) = self.flights.get_mut(free) {
            self.core.free_slot = place.next_free;
            *place = flight;
            return free;
        }
        self.calendar.add_slot(self.flights.len());
        self.flights.push(flight);
        self.flights.len() - 1
    }

    /// The end of an attempt is noticed. It `spent` this in all, and `billed` says whether the gate has
    /// yet to hear of any of its requests.
    #[inline(always)]
    pub(super) fn conclude<const BY_REQUEST: bool>(
        &mut self,
        cx: &mut Context,
        slot: usize,
        spent: Usd,
        billed: bool,
    ) -> Result<(), TooLarge> {
        let Flight { usage, hold, phase, fate, .. } = self.flights[slot];
        let phase = usize::from(phase);
        let recorded = if fate == Fate::Finished {
            self.phases[phase].finished += 1;
            usage
        } else {
            self.lose(cx, slot, spent, billed)?
        };
        self.core.gate.settle(hold, recorded);
        self.flights[slot].next_free = std::mem::replace(&mut self.core.free_slot, slot as u32);
        if self.core.gate.recorded().is_too_large() {
            return Err(TooLarge::Usage);
        }
        if BY_REQUEST {
            self.phases[phase].in_flight -= 1;
            self.phases[phase].committed += recorded - hold.amount();
            self.show_slot(cx, slot, What::Ended(fate));
            if cx.plan.scenario.phases.get(phase + 1).is_some_and(|next| next.pipeline) {
                self.plan_workers::<true>(cx, phase + 1, false)?;
            }
        }
        Ok(())
    }

    /// Deals with an attempt that gave no result, and returns what the gate records for it.
    #[inline(never)]
    fn lose(&mut self, cx: &Context, slot: usize, spent: Usd, billed: bool) -> Result<Usage, TooLarge> {
        let Flight { usage, id, phase, model, fate, .. } = self.flights[slot];
        let (phase, scenario, totals) = (usize::from(phase), &cx.plan.scenario, &mut self.core.totals);
        totals.wasted += spent;
        if fate == Fate::Stopped {
            totals.stopped += 1;
            return Ok(usage);
        }
        let queue = &mut self.phases[phase].queue;
        if fate != Fate::TooLong && id.attempt < scenario.phases[phase].retries {
            queue.retry(&mut self.retries[phase], id);
        } else {
            totals.failed += 1;
            totals.lost_to_429 += u64::from(fate == Fate::RateLimited);
        }
        let needs = &cx.plan.phases[phase].needs;
        match (scenario.settle_failures, scenario.scope) {
            _ if !billed => Ok(Usage::ZERO),
            (SettleFailures::Nothing, _) => Ok(Usage::ZERO),
            (SettleFailures::Actual, _) => Ok(usage),
            (SettleFailures::Estimate, Scope::Worker) => {
                needs.estimate(model.into(), queue.given_to(id.worker))
            }
            (SettleFailures::Estimate, Scope::Request) => {
                Ok(needs.request_estimate(model, self.requests.latest(slot)))
            }
        }
    }

    /// Gives the next phase all its results, now that the one before has ended.
    #[inline(never)]
    pub(super) fn open_next_phase<const BY_REQUEST: bool>(
        &mut self,
        cx: &mut Context,
    ) -> Result<(), TooLarge> {
        let phase = self.core.opened;
        self.core.opened += 1;
        self.core.gate.set_aside(cx.plan.phases[phase].kept_for_later);
        self.plan_workers::<BY_REQUEST>(cx, phase, true)
    }

    /// Lets the workers join that the results so far call for.
    #[inline]
    fn plan_workers<const BY_REQUEST: bool>(
        &mut self,
        cx: &mut Context,
        phase: usize,
        all_in: bool,
    ) -> Result<(), TooLarge> {
        let results = phase.checked_sub(1).map_or(0, |before| self.phases[before].finished);
        let (spec, queue) = (&cx.plan.scenario.phases[phase], &mut self.phases[phase].queue);
        let (workers, given) = match spec.width {
            Width::Workers(workers) => (workers, results),
            Width::Spawned => (0, 0),
            Width::FanIn(size) if all_in && !results.is_multiple_of(size) => {
                queue.smaller = Some((results / size, spec.tokens_for((results % size).into())));
                (results / size + 1, size)
            }
            Width::FanIn(size) => (results / size, size),
            Width::PerResult(ref width) => (cx.draws.phases[phase].workload.workers_for(width, results), 1),
        };
        queue.given = spec.tokens_for(given.into());
        let first = std::mem::replace(&mut queue.joined, workers);
        self.core.planned += u64::from(workers - first);
        if BY_REQUEST && workers > first && cx.observer.is_some() {
            self.show(
                cx,
                cx.plan.who(phase, AttemptId { worker: first, attempt: 0 }, 0),
                What::Joined(workers - first),
            );
        }
        if self.core.planned > limit::WORKERS { Err(TooLarge::Workers) } else { Ok(()) }
    }

    /// Keeps account of how long the gate has had work waiting, and for what.
    #[inline(always)]
    pub(super) fn note_waiting(&mut self, obstacle: Option<Obstacle>) {
        let core = &mut self.core;
        if core.waiting != obstacle {
            if let Some(past) = core.waiting {
                core.totals.waited[Bottleneck::behind(past).index()] += core.now - core.waiting_since;
            }
            (core.waiting, core.waiting_since) = (obstacle, core.now);
        }
    }

    /// Shows the observer, if there is one, what happened to the attempt in a slot.
    #[inline(always)]
    pub(super) fn show_slot(&self, cx: &mut Context, slot: usize, what: What) {
        if cx.observer.is_some() {
            let Flight { id, phase, model, .. } = self.flights[slot];
            let mut who = Who { slot: Some(slot), ..cx.plan.who(phase.into(), id, model) };
            if matches!(what, What::Sent { .. } | What::Delayed(_) | What::Billed(_)) {
                who.model = self.requests.provider(slot);
            }
            self.show(cx, who, what);
        }
    }

    #[cold]
    pub(super) fn show(&self, cx: &mut Context, who: Who, what: What) {
        let Core { now, gate, totals, .. } = &self.core;
        if let Some(observer) = &mut cx.observer {
            let billed = totals.billed.usd + cx.plan.scenario.platform.running_cost(*now);
            observer(Event {
                at: *now,
                who,
                what,
                money: Money { billed, recorded: gate.recorded().usd, held: gate.held().usd },
            });
        }
    }
}

impl Plan {
    pub(super) fn who(&self, phase: usize, id: AttemptId, model: u8) -> Who {
        let model = self.scenario.phases[phase].models[usize::from(model)];
        Who { phase, worker: id.worker, attempt: id.attempt, model, slot: None }
    }
}
