//! An attempt played request by request: its turns, its timeout, and what can stop it midway.

mod send;

use super::run::{Context, Flight, Pause, Run};
use super::{Fate, Plan, Stop, TooLarge, What, Who};
use crate::budget::{Hold, Obstacle};
use crate::provider::{Buckets, CacheEntry};
use crate::scenario::{Cap, Scope, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::Request;
use std::collections::VecDeque;

/// What an attempt is doing until its next event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    /// There is no attempt in the slot.
    #[default]
    Free,
    /// A tool is running, after which the next request is due.
    UsingTool,
    /// The next request is in the gate's queue.
    Asking,
    /// The request has passed the gate, and is waiting to be sent or sent again.
    Delayed,
    /// The provider is answering.
    Responding,
    /// The provider is turning down a prompt that is too long, which takes no time.
    Rejected,
    /// It is over, and waits for the next poll.
    Ended,
}

/// The part of an attempt that only playing by request needs.
#[derive(Clone, Copy, Debug, Default)]
struct Conversation {
    /// The request of this turn.
    request: Request,
    /// Its time, and the noise in that.
    time: Nanos,
    noise: f64,
    truncated: bool,
    /// The model that it goes to, by its place among the phase's and in the scenario.
    offer: u32,
    provider: u32,
    /// Its bill, once the provider has accepted it.
    due: Usage,
    spent: Usd,
    own_entry: CacheEntry,
    timeout_at: Nanos,
    /// Which of the run's starts this is. It tells an attempt from a later one in the same slot.
    ticket: i64,
    turn: u32,
    turns: u32,
    /// 429s and outages that this turn's request has met.
    rejections: u16,
    stage: Stage,
    /// Whether the pending event is the timeout.
    times_out: bool,
    /// Whether the gate has yet to hear of a billed request.
    billed: bool,
    staggered: bool,
    in_line: bool,
}

impl Conversation {
    /// Makes this the request of the turn. Its time is worked out now, so that sending need not wait for it.
    #[inline(always)]
    fn take_up(&mut self, plan: &Plan, flight: &Flight, mut request: Request) {
        let needs = &plan.phases[usize::from(flight.phase)].needs;
        let serving = needs.serving(flight.model.into(), needs.measured(&request));
        let (offer, max_output) = (&needs.models[serving], needs.models[serving].max_output);
        self.offer = serving as u32;
        (self.truncated, request.output) = (request.output > max_output, request.output.min(max_output));
        self.noise = offer.tariff.noise(&request);
        (self.time, self.provider) = (offer.tariff.time(&request, self.noise), offer.provider as u32);
        (self.request, self.rejections) = (request, 0);
    }
}

/// A place in a line. An attempt that ends leaves its place behind, to be skipped.
#[derive(Clone, Copy, Debug)]
struct Waiter {
    slot: usize,
    ticket: i64,
}

/// The part of a run that only playing by request needs.
#[derive(Debug, Default)]
pub(super) struct Requests {
    /// Why no more requests will be sent.
    pub closed: Option<Stop>,
    /// Whether anything has happened, since the queues were last judged, that could change a verdict.
    pub stirred: bool,
    /// For each slot.
    conversations: Vec<Conversation>,
    /// Later requests that wait for the gate.
    asking: VecDeque<Waiter>,
    /// For each model.
    buckets: Vec<Buckets>,
    lines: Vec<VecDeque<Waiter>>,
    /// For each model of each phase.
    shared_entries: Vec<CacheEntry>,
    /// For each quota, the end of the waiting already counted.
    counted_until: [Nanos; 3],
    last_shown_wait: Option<(Who, Obstacle)>,
}

impl Requests {
    pub fn reset(&mut self, plan: &Plan) {
        (self.closed, self.counted_until, self.last_shown_wait) = Default::default();
        self.conversations.clear();
        self.asking.clear();
        self.buckets.clear();
        self.buckets.resize(plan.scenario.models.len(), Buckets::default());
        self.lines.resize_with(plan.scenario.models.len(), VecDeque::new);
        self.lines.iter_mut().for_each(VecDeque::clear);
        self.shared_entries.clear();
        self.shared_entries.resize(plan.cache_entries, CacheEntry::default());
    }

    pub fn copy_from(&mut self, other: &Self) {
        (self.closed, self.counted_until) = (other.closed, other.counted_until);
        self.conversations.clone_from(&other.conversations);
        self.asking.clone_from(&other.asking);
        self.buckets.clone_from(&other.buckets);
        self.lines.clone_from(&other.lines);
        self.shared_entries.clone_from(&other.shared_entries);
    }

    /// The model that a slot's latest request goes to, by its place in the scenario.
    #[inline(always)]
    pub fn provider(&self, slot: usize) -> usize {
        self.conversations[slot].provider as usize
    }

    /// A slot's latest request.
    pub fn latest(&self, slot: usize) -> &Request {
        &self.conversations[slot].request
    }
}

impl Run {
    /// The attempt has just been given its slot.
    pub(super) fn begin_attempt(
        &mut self,
        cx: &mut Context,
        slot: usize,
        given: Tokens,
    ) -> Result<(), TooLarge> {
        let flight = &mut self.flights[slot];
        let phase = usize::from(flight.phase);
        let opening =
            cx.draws.phases[phase].workload.opening(&cx.plan.phases[phase].recipe, flight.id, given);
        if u64::from(opening.turns) > limit::TURNS {
            return Err(TooLarge::Turns);
        }
        flight.fate = if opening.fails { Fate::Failed } else { Fate::Finished };
        let conversations = &mut self.requests.conversations;
        if slot == conversations.len() {
            conversations.push(Conversation::default());
        }
        conversations[slot] = Conversation {
            turns: opening.turns,
            timeout_at: self.core.now + cx.plan.scenario.phases[phase].timeout,
            ticket: self.core.gate.starts(),
            ..Conversation::default()
        };
        conversations[slot].take_up(cx.plan, flight, opening.request);
        self.send(cx, slot)
    }

    /// Deals with the next event, unless the platform ends the run first.
    #[inline(always)]
    pub(super) fn next_request_event(
        &mut self,
        cx: &mut Context,
        at: Nanos,
        slot: usize,
    ) -> Result<(), Pause> {
        if at > cx.plan.scenario.platform.lifetime {
            self.core.now = cx.plan.scenario.platform.lifetime;
            return Ok(self.halt(cx, Stop::Lifetime)?);
        }
        self.watch_session(cx, at)?;
        self.tick(at, slot)?;
        let conversation = &mut self.requests.conversations[slot];
        match conversation.stage {
            _ if conversation.times_out => self.cut_off(cx, slot, Fate::TimedOut),
            Stage::Responding => self.hear_response(cx, slot),
            Stage::Rejected => self.end(cx, slot, Fate::TooLong),
            Stage::Ended => self.notice(cx, slot),
            _ if self.requests.closed.is_some() => self.pause(cx, slot),
            Stage::UsingTool if cx.plan.scenario.scope == Scope::Request => {
                self.requests.asking.push_back(Waiter { slot, ticket: conversation.ticket });
                self.requests.stirred = true;
                self.wake(slot, Stage::Asking, Nanos::UNLIMITED);
                Ok(())
            }
            _ => self.send(cx, slot),
        }?;
        Ok(())
    }

    /// Sets what an attempt does next and until when, or until its timeout if that comes first.
    #[inline(always)]
    fn wake(&mut self, slot: usize, stage: Stage, at: Nanos) {
        let conversation = &mut self.requests.conversations[slot];
        // A response that ends at the very instant still counts; a request due then is not sent.
        conversation.times_out =
            at > conversation.timeout_at || at == conversation.timeout_at && stage != Stage::Responding;
        conversation.stage = stage;
        self.calendar.schedule(slot, at.min(conversation.timeout_at));
    }

    /// Whether the bill at this time is at or past the tightest session budget.
    #[inline(always)]
    fn is_session_spent(&self, cx: &Context, at: Nanos) -> bool {
        let left = Usd(self.core.span.tightest[Cap::SessionUsd as usize]) - self.core.totals.billed.usd;
        cx.plan.scenario.platform.running_costs_at_least(at, left)
    }

    /// Closes the run to requests if the bill at this time is at or past the session budget.
    #[inline(always)]
    fn watch_session(&mut self, cx: &Context, at: Nanos) -> Result<(), Pause> {
        if self.is_session_spent(cx, at) && self.requests.closed.is_none() {
            std::hint::cold_path();
            let (platform, billed, span) =
                (&cx.plan.scenario.platform, self.core.totals.billed.usd, &self.core.span);
            let bill = billed + platform.running_cost(at);
            if bill > Usd::MAX {
                return Err(TooLarge::Usage.into());
            }
            if bill.0 < span.loosest[Cap::SessionUsd as usize] {
                return Err(Pause::Fork { cap: Cap::SessionUsd, least_clearing: bill.0 + 1 });
            }
            (self.requests.closed, self.requests.stirred) = (Some(Stop::BudgetReached), true);
        }
        Ok(())
    }

    /// Judges later requests until one must wait. Returns whether none is left, so that workers have a turn.
    #[inline(always)]
    pub(super) fn admit_requests(&mut self, cx: &mut Context) -> Result<bool, Pause> {
        self.watch_session(cx, self.core.now)?;
        while let Some(&Waiter { slot, ticket }) = self.requests.asking.front() {
            let conversation = &self.requests.conversations[slot];
            if conversation.ticket == ticket
                && conversation.stage == Stage::Asking
                && !self.judge_request(cx, slot)?
            {
                return Ok(false);
            }
            self.requests.asking.pop_front();
        }
        Ok(true)
    }

    /// Returns whether the request has had its answer.
    fn judge_request(&mut self, cx: &mut Context, slot: usize) -> Result<bool, Pause> {
        if self.requests.closed.is_some() {
            self.pause(cx, slot)?;
            return Ok(true);
        }
        let Flight { id, phase, model, .. } = self.flights[slot];
        let phase = usize::from(phase);
        let need = cx.plan.phases[phase].needs.of_request(model, self.requests.latest(slot))?;
        self.keep_for_phases_after(cx, phase);
        let Some(obstacle) = self.core.gate.request_obstacle(need) else {
            // Its next request may wait for the same reason, which is then news again.
            self.requests.last_shown_wait.take_if(|(who, _)| who.slot == Some(slot));
            self.flights[slot].hold = self.core.gate.hold(need);
            self.phases[phase].committed += self.flights[slot].hold.amount();
            self.send(cx, slot)?;
            return Ok(true);
        };
        self.agree_on(obstacle, need)?;
        if !self.core.gate.refuses(obstacle) {
            self.show_wait(cx, Who { slot: Some(slot), ..cx.plan.who(phase, id, model) }, obstacle);
            self.note_waiting(Some(obstacle));
            return Ok(false);
        }
        self.core.totals.count_refusals(obstacle, 1);
        let refusal = self.core.gate.refusal(obstacle, need);
        self.show_slot(cx, slot, What::Refused { refusal, workers: 1, fallback: None });
        self.end(cx, slot, Fate::Stopped)?;
        Ok(true)
    }

    pub(super) fn show_wait(&mut self, cx: &mut Context, who: Who, obstacle: Obstacle) {
        if cx.observer.is_some()
            && self.requests.last_shown_wait.replace((who, obstacle)) != Some((who, obstacle))
        {
            self.show(cx, who, What::Waits(obstacle));
        }
    }

    #[inline(always)]
    fn hear_response(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        self.bill_request(cx, slot)?;
        let (flight, conversation) = (&mut self.flights[slot], &mut self.requests.conversations[slot]);
        let phase = usize::from(flight.phase);
        conversation.turn += 1;
        if conversation.turn == conversation.turns {
            let fate = flight.fate;
            return self.end(cx, slot, fate);
        }
        if conversation.spent >= cx.plan.scenario.phases[phase].worker_max_usd {
            return self.end(cx, slot, Fate::Stopped);
        }
        if cx.plan.scenario.scope == Scope::Request {
            let (hold, used) = (std::mem::take::<Hold>(&mut flight.hold), std::mem::take(&mut flight.usage));
            self.core.gate.record(hold, used);
            self.phases[phase].committed += used - hold.amount();
            (conversation.billed, self.requests.stirred) = (false, true);
        }
        let (workload, recipe) = (&mut cx.draws.phases[phase].workload, &cx.plan.phases[phase].recipe);
        let next_at = self.core.now + conversation.request.tool_time;
        let next = workload.following(recipe, flight.id, conversation.turn, &conversation.request);
        conversation.take_up(cx.plan, flight, next);
        self.wake(slot, Stage::UsingTool, next_at);
        self.requests.stirred |= self.is_session_spent(cx, self.core.now);
        Ok(())
    }

    /// Bills the request under way in full.
    #[inline(always)]
    fn bill_request(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        let (flight, conversation) = (&mut self.flights[slot], &mut self.requests.conversations[slot]);
        let (phase, due) = (usize::from(flight.phase), conversation.due);
        flight.usage += due;
        conversation.spent += due.usd;
        conversation.billed = true;
        let offer = &cx.plan.phases[phase].needs.models[conversation.offer as usize];
        if let Some(meter) = &offer.meter {
            meter.end(&mut self.requests.buckets[offer.provider], self.core.now, conversation.request.output);
        }
        self.bill(phase, due, 1)?;
        self.show_slot(cx, slot, What::Billed(due));
        Ok(())
    }

    /// The server will take no more requests from this attempt.
    #[cold]
    fn pause(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        self.core.totals.stop = Stop::BudgetReached;
        self.end(cx, slot, Fate::Stopped)
    }

    /// Ends an attempt whatever it is doing.
    fn cut_off(&mut self, cx: &mut Context, slot: usize, fate: Fate) -> Result<(), TooLarge> {
        if self.requests.conversations[slot].stage == Stage::Responding {
            self.bill_request(cx, slot)?;
        }
        self.end(cx, slot, fate)
    }

    /// The attempt is over, though the parent may not notice until it next polls.
    fn end(&mut self, cx: &mut Context, slot: usize, fate: Fate) -> Result<(), TooLarge> {
        (self.flights[slot].fate, self.requests.stirred) = (fate, true);
        self.leave_line(slot);
        let noticed = cx.plan.scenario.platform.noticed(self.core.now);
        if noticed == self.core.now {
            return self.notice(cx, slot);
        }
        self.requests.conversations[slot].timeout_at = Nanos::UNLIMITED;
        self.wake(slot, Stage::Ended, noticed);
        Ok(())
    }

    fn notice(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        let conversation = &mut self.requests.conversations[slot];
        (conversation.stage, self.requests.stirred) = (Stage::Free, true);
        let (spent, billed) = (conversation.spent, conversation.billed);
        self.calendar.cancel(slot);
        self.conclude::<true>(cx, slot, spent, billed)
    }

    /// The platform ends the whole run now. Those in the queue are dropped when it is next judged.
    #[cold]
    pub(super) fn halt(&mut self, cx: &mut Context, stop: Stop) -> Result<(), TooLarge> {
        (self.requests.closed, self.core.totals.stop) = (Some(stop), stop);
        self.requests.stirred = true;
        self.show(cx, Who::default(), What::Halted(stop));
        for slot in 0..self.flights.len() {
            match self.requests.conversations[slot].stage {
                Stage::Free => continue,
                Stage::Responding => self.bill_request(cx, slot)?,
                _ => {}
            }
            self.flights[slot].fate = Fate::Stopped;
            self.notice(cx, slot)?;
        }
        Ok(())
    }
}
