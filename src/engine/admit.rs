//! Judging the head of the queue: start, wait, fall back or refuse.

use super::run::{Context, Flight, Pause, Run};
use super::{Stop, TooLarge, What};
use crate::budget::{Obstacle, SetAside, UNLIMITED};
use crate::scenario::{Cap, Scope};
use crate::units::{Tokens, Usage, Usd};

impl Run {
    /// Judges workers until one must wait or none is left. Calling it again changes nothing, which is
    /// what lets a paused run go on.
    #[inline(always)]
    pub(super) fn admit<const BY_REQUEST: bool>(&mut self, cx: &mut Context) -> Result<(), Pause> {
        loop {
            if BY_REQUEST && !self.admit_requests(cx)? {
                return Ok(());
            }
            let Some(phase) = self.head_phase::<BY_REQUEST>(cx)? else {
                self.note_waiting(None);
                return Ok(());
            };
            if BY_REQUEST && let Some(stop) = self.requests.closed {
                self.drop_head(cx, phase, stop);
                continue;
            }
            let need = self.phases[phase].queue.head.need;
            let Some(obstacle) = self.core.gate.obstacle(need) else {
                self.start::<BY_REQUEST>(cx, phase)?;
                continue;
            };
            self.agree_on(obstacle, need)?;
            if !self.core.gate.refuses(obstacle) {
                if BY_REQUEST && cx.observer.is_some() {
                    let head = self.phases[phase].queue.head;
                    self.show_wait(cx, cx.plan.who(phase, head.id, head.model), obstacle);
                }
                self.note_waiting(Some(obstacle));
                return Ok(());
            }
            self.refuse::<BY_REQUEST>(cx, phase, obstacle)?;
        }
    }

    /// The gate judges by the tightest caps. Its obstacle stands if the loosest would meet it too.
    #[inline(always)]
    pub(super) fn agree_on(&self, obstacle: Obstacle, need: Usage) -> Result<(), Pause> {
        let (cap, least_clearing) = (Cap::behind(obstacle), self.core.gate.least_clearing(obstacle, need));
        match self.core.span.loosest[cap as usize] {
            loosest if loosest >= least_clearing => Err(Pause::Fork { cap, least_clearing }),
            UNLIMITED => Err(TooLarge::Usage.into()),
            _ => Ok(()),
        }
    }

    /// The phase whose head is to be judged, with that head in place. Opens phases as others end.
    #[inline(always)]
    fn head_phase<const BY_REQUEST: bool>(&mut self, cx: &mut Context) -> Result<Option<usize>, TooLarge> {
        let (mut phase, pipelined) = (self.core.opened - 1, BY_REQUEST && cx.plan.has_pipeline);
        if !pipelined && self.phases[phase].queue.head.alike > 0 {
            return Ok(Some(phase));
        }
        let in_flight = |run: &Self, phase: usize| {
            if BY_REQUEST { run.phases[phase].in_flight.into() } else { run.core.gate.in_flight() }
        };
        while in_flight(self, phase) == 0
            && self.phases[phase].queue.is_empty()
            && phase + 1 < self.phases.len()
        {
            self.open_next_phase::<BY_REQUEST>(cx)?;
            phase += 1;
        }
        if pipelined {
            phase = (phase..self.phases.len())
                .rfind(|&later| !self.phases[later].queue.is_empty())
                .unwrap_or(phase);
            self.keep_for_phases_after(cx, phase);
        }
        let queue = &mut self.phases[phase].queue;
        if queue.is_empty() {
            return Ok(None);
        }
        if queue.head.alike == 0 {
            // A request's need has its own prompt in it, so no two workers are alike.
            let one_by_one =
                BY_REQUEST && cx.plan.scenario.scope == Scope::Request && self.requests.closed.is_none();
            queue.move_up(&mut self.retries[phase], if one_by_one { 1 } else { u32::MAX });
            self.ask_for(cx, phase, 0)?;
        }
        Ok(Some(phase))
    }

    /// In a pipeline, sets aside for the phases after this one what they have not taken yet.
    #[inline]
    pub(super) fn keep_for_phases_after(&mut self, cx: &Context, phase: usize) {
        if !cx.plan.has_pipeline {
            return;
        }
        let later = cx.plan.phases.iter().zip(&self.phases).skip(phase + 1);
        let kept = later.fold(SetAside::default(), |kept, (plan, state)| {
            let whole = plan.outline.set_aside;
            let left = whole.usage - state.committed;
            let usage = Usage { usd: left.usd.max(Usd::ZERO), tokens: left.tokens.max(Tokens::ZERO) };
            kept + SetAside { usage, starts: (whole.starts - state.started).max(0) }
        });
        self.core.gate.set_aside(kept);
    }

    /// Has the head ask for this model of its chain from now on.
    #[inline(never)]
    fn ask_for(&mut self, cx: &mut Context, phase: usize, model: u8) -> Result<(), TooLarge> {
        let need = self.head_need(cx, phase, model)?;
        let head = &mut self.phases[phase].queue.head;
        (head.model, head.need) = (model, need);
        head.is_usual = model == 0 && head.id.attempt == 0 && head.given == cx.plan.phases[phase].usual_given;
        Ok(())
    }

    #[inline]
    fn head_need(&self, cx: &mut Context, phase: usize, model: u8) -> Result<Usage, TooLarge> {
        let (plan, head) = (&cx.plan.phases[phase], &self.phases[phase].queue.head);
        match cx.plan.scenario.scope {
            Scope::Worker => plan.needs.of_worker(model.into(), head.given),
            Scope::Request => {
                let opening = cx.draws.phases[phase].workload.opening(&plan.recipe, head.id, head.given);
                plan.needs.of_request(model, &opening.request)
            }
        }
    }

    #[inline(always)]
    fn start<const BY_REQUEST: bool>(&mut self, cx: &mut Context, phase: usize) -> Result<(), TooLarge> {
        if BY_REQUEST && self.core.gate.starts() >= cx.plan.scenario.platform.max_agents {
            return self.halt(cx, Stop::MaxAgents);
        }
        let queue = &mut self.phases[phase].queue;
        let head = queue.head;
        queue.remove(1);
        let hold = self.core.gate.start(head.need);
        let flight = Flight { hold, id: head.id, phase: phase as u8, model: head.model, ..Flight::default() };
        if BY_REQUEST {
            let state = &mut self.phases[phase];
            state.in_flight += 1;
            state.started += 1;
            state.committed += hold.amount();
            let slot = self.occupy(flight);
            self.show_slot(cx, slot, What::Started(head.need));
            self.begin_attempt(cx, slot, head.given)?;
        } else {
            let (plan, draws) = (&cx.plan.phases[phase], &mut cx.draws.phases[phase]);
            let quote = if head.is_usual {
                draws.usual_quotes(plan, head.id.worker).of(head.id.worker)
            } else {
                draws.quote(plan, head.id, head.model.into(), head.given)
            };
            let slot = self.occupy(Flight { usage: quote.usage, fate: quote.fate, ..flight });
            self.calendar.schedule(slot, self.core.now + quote.time);
        }
        if head.model > 0 {
            self.core.totals.fallbacks += 1;
            if head.alike > 1 {
                self.ask_for(cx, phase, 0)?;
            }
        }
        Ok(())
    }

    /// The gate has said no to the head.
    #[inline(never)]
    fn refuse<const BY_REQUEST: bool>(
        &mut self,
        cx: &mut Context,
        phase: usize,
        obstacle: Obstacle,
    ) -> Result<(), Pause> {
        let (chain, head) = (&cx.plan.scenario.phases[phase].models, self.phases[phase].queue.head);
        // Refusals change nothing in the gate, so if every model refuses the first, it refuses all alike.
        let workers = match head.model {
            0 if head.alike > 1 && self.no_fallback_helps(cx, phase)? => head.alike,
            0 => 1,
            _ => head.refused_together,
        };
        self.core.totals.count_refusals(obstacle, workers);
        let fallback = chain.get(usize::from(head.model) + 1).copied();
        if BY_REQUEST && cx.observer.is_some() {
            let refusal = self.core.gate.refusal(obstacle, head.need);
            self.show(
                cx,
                cx.plan.who(phase, head.id, head.model),
                What::Refused { refusal, workers, fallback },
            );
        }
        let (queue, totals) = (&mut self.phases[phase].queue, &mut self.core.totals);
        if fallback.is_some() {
            queue.head.refused_together = workers;
            return Ok(self.ask_for(cx, phase, head.model + 1)?);
        }
        *(if head.id.attempt == 0 { &mut totals.refused } else { &mut totals.failed }) += u64::from(workers);
        queue.remove(workers);
        if head.alike > workers {
            self.ask_for(cx, phase, 0)?;
        }
        Ok(())
    }

    fn no_fallback_helps(&self, cx: &mut Context, phase: usize) -> Result<bool, Pause> {
        for model in 1..cx.plan.scenario.phases[phase].models.len() {
            let need = self.head_need(cx, phase, model as u8)?;
            match self.core.gate.obstacle(need) {
                Some(obstacle) if self.core.gate.refuses(obstacle) => self.agree_on(obstacle, need)?,
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Stops the workers at the head, for which the platform has no more room.
    #[cold]
    fn drop_head(&mut self, cx: &mut Context, phase: usize, stop: Stop) {
        let queue = &mut self.phases[phase].queue;
        let head = queue.head;
        queue.remove(head.alike);
        self.core.totals.stopped += u64::from(head.alike);
        self.core.totals.stop = stop;
        self.show(cx, cx.plan.who(phase, head.id, head.model), What::Dropped(head.alike));
    }
}
