//! A stretch in which every slot is taken: as each attempt ends, the next in the queue takes its slot and its hold.

use super::start::{are_usual, block, gauge, shared_need};
use super::stretch::Stretch;
use crate::budget::UNLIMITED;
use crate::engine::attempt::Attempt;
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::queue::Entry;
use crate::engine::quote::Quote;
use crate::engine::result::Fate;
use crate::engine::span::Interrupt;
use crate::engine::world::World;
use crate::random::BLOCK;
use crate::scenario::{Scope, SettleFailures};
use crate::units::Usage;
use crate::workload::AttemptId;

/// Why a stretch of handovers ended.
pub enum HeldUp {
    /// The head still waits for a slot, and the next event is out of the ordinary.
    ByAnEvent,
    /// It still does, but the gate has no room for another handover.
    ForMoney,
    /// The queue has to be judged again.
    AtAnotherHead,
}

/// What each of a stretch's attempts has in common.
#[derive(Clone, Copy)]
struct Terms {
    /// What it holds, if that can matter.
    hold: Option<Usage>,
    /// What the gate records for a failure, if failures can be part of the stretch.
    failures: Option<SettleFailures>,
}

impl Stretch<'_> {
    #[inline(never)]
    pub fn hand_over(
        &mut self,
        world: &mut World,
        job: &mut Job,
        cx: &mut Context,
    ) -> Result<HeldUp, Interrupt> {
        let (scenario, gate, state) = (cx.scenario(), job.gate(), job.phase(self.open));
        let Some(need) = state.queue.head().need.and_then(|need| shared_need(job, cx, need)) else {
            return Ok(HeldUp::ByAnEvent);
        };
        let (most_starts, most_usage) = gate.room_for_handovers(need);
        let most_starts = most_starts.min(scenario.platform.max_agents - gate.starts());
        let mut stretch = *self;
        stretch.room.usage = self.room.usage.least(most_usage);
        stretch.room.ends = most_starts.clamp(0, self.room.ends.into()) as u32;
        let has_usual_failures = scenario.max_failures == UNLIMITED && state.smaller.is_none();
        let terms = Terms {
            hold: Some(gate.whole_hold(need)).filter(|_| gate.weighs_needs()),
            failures: has_usual_failures.then_some(scenario.settle_failures),
        };
        while let Some(relayed) = stretch.relay(world, job, cx, (need, terms.hold))? {
            (stretch.ended, stretch.billed) = (relayed.ended, relayed.billed);
        }
        let mut held_up = HeldUp::AtAnotherHead;
        while let Some(head) = job
            .phase(self.open)
            .queue
            .front()
            .filter(|head| are_usual(self.phase, &head.workers, head.choice))
        {
            let Entry { worker: first, count, attempt, .. } = head.workers;
            let mut id = AttemptId { lineage: job.lineage(), worker: first, attempt };
            let end = first + count.min(stretch.room.ends - stretch.ended);
            while id.worker < end {
                let (quotes, block_end) =
                    (block(cx, self.phase, id), end.min((id.worker + 1).next_multiple_of(BLOCK as u32)));
                while id.worker < block_end
                    && stretch.pass_slot(world, job, terms, id, quotes.of(id.worker))?
                {
                    id.worker += 1;
                }
                if id.worker < block_end {
                    break;
                }
            }
            if id.worker > first {
                job.phase_mut(self.open).queue.remove(id.worker - first, scenario.scope == Scope::Worker);
            }
            if id.worker < first + count {
                let is_dear = |(_, slot)| !(stretch.billed + world.attempts[slot].due).is_within(most_usage);
                held_up = match job.phase(self.open).queue.head().need {
                    None if scenario.scope == Scope::Worker => {
                        job.phase_mut(self.open).queue.set_need(need);
                        HeldUp::ByAnEvent
                    }
                    None => HeldUp::AtAnotherHead,
                    Some(_) if stretch.failed == 0 && world.calendar.peek().is_some_and(is_dear) => {
                        HeldUp::ForMoney
                    }
                    Some(_) => HeldUp::ByAnEvent,
                };
                break;
            }
        }
        job.gate_mut().hand_over(stretch.ended.into(), stretch.billed);
        (self.ended, self.failed, self.billed) = (stretch.ended, stretch.failed, stretch.billed);
        Ok(held_up)
    }

    /// Ends the next attempt and starts this one in its slot. Does neither, and returns false, if either is out of
    /// the ordinary.
    #[inline(always)]
    fn pass_slot(
        &mut self,
        world: &mut World,
        job: &mut Job,
        terms: Terms,
        id: AttemptId,
        quote: Quote,
    ) -> Result<bool, Interrupt> {
        let (Some((at, slot)), Some(fate)) = (world.calendar.peek(), quote.fate) else { return Ok(false) };
        let attempt = &mut world.attempts[slot];
        let is_covered = self.whose.has(attempt)
            && at < self.room.until
            && (self.billed + attempt.due).is_within(self.room.usage);
        if !is_covered || terms.hold.is_some_and(|hold| hold != attempt.hold.amount()) {
            return Ok(false);
        }
        if attempt.fate != Fate::Finished && !terms.failures.is_some_and(|rule| self.fail(job, attempt, rule))
        {
            return Ok(false);
        }
        gauge(self.phase, 0, &mut world.gauges, at, &quote)?;
        self.count_end(attempt);
        attempt.pass_to(id, &quote, fate);
        world.calendar.take(slot);
        world.calendar.schedule(slot, at + quote.time);
        world.now = at;
        Ok(true)
    }

    /// Books a plain failure on the first model, if the room allows. Returns whether it did.
    #[inline(always)]
    fn fail(&mut self, job: &mut Job, ended: &Attempt, rule: SettleFailures) -> bool {
        let recorded = rule.choose(ended.due, self.phase.needs.usual_estimate());
        let room = self.room.usage - (recorded - ended.due).most(Usage::ZERO);
        if ended.fate != Fate::Failed || ended.choice != 0 || !(self.billed + ended.due).is_within(room) {
            return false;
        }
        (self.room.usage, self.failed) = (room, self.failed + 1);
        job.gate_mut().hand_over(0, recorded - ended.due);
        job.totals.wasted += ended.due.usd;
        if ended.attempt < self.phase.retries {
            let Attempt { group, worker, attempt, .. } = *ended;
            let results = self.phase.usual_results;
            let retry = Entry { group, worker, count: 1, attempt: attempt + 1, results, ..Entry::default() };
            job.phase_mut(self.open).queue.push(retry);
        } else {
            job.totals.losses.failed += 1;
            job.phase_mut(self.open).workers.ended += 1;
        }
        true
    }
}
