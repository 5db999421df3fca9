//! A long run of handovers in which every attempt finishes. Only the times need following, in a [`Lineup`]: what
//! was billed is then what was started, less what is still in flight.

use super::lineup::{LONGEST, Lineup, MOST_ADDED};
use super::start::{are_usual, block, gauge};
use super::stretch::Stretch;
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::result::Fate;
use crate::engine::span::Interrupt;
use crate::engine::world::World;
use crate::random::BLOCK;
use crate::scenario::Scope;
use crate::units::{Nanos, Usage};
use crate::workload::AttemptId;

impl Stretch<'_> {
    /// Relays the head's workers, each with this need and hold, if there are enough to repay lining up. Returns
    /// the stretch after that, if it relayed any.
    #[inline(always)]
    pub fn relay(
        self,
        world: &mut World,
        job: &mut Job,
        cx: &mut Context,
        (need, hold): (Usage, Option<Usage>),
    ) -> Result<Option<Self>, Interrupt> {
        let (Some(head), true) = (job.phase(self.open).queue.front(), self.phase.shortcuts.relays) else {
            return Ok(None);
        };
        let (entry, fewest) = (&head.workers, 2 * job.in_flight.all + 16);
        let (count, left) =
            (entry.count.min(self.room.ends - self.ended).min(MOST_ADDED), self.room.usage - self.billed);
        let is_long = count >= fewest && need.usd.0.saturating_mul(fewest.into()) < left.usd.0;
        if !is_long || entry.attempt > 0 || !are_usual(self.phase, entry, head.choice) {
            return Ok(None);
        }
        let after = self.relay_up_to(world, cx, (world.id_of(job, entry), count), hold)?;
        if after.ended > self.ended {
            job.phase_mut(self.open)
                .queue
                .remove(after.ended - self.ended, cx.scenario().scope == Scope::Worker);
        }
        Ok(Some(after).filter(|after| after.ended > self.ended))
    }

    #[inline(never)]
    fn relay_up_to(
        self,
        world: &mut World,
        cx: &mut Context,
        (first, count): (AttemptId, u32),
        hold: Option<Usage>,
    ) -> Result<Self, Interrupt> {
        let listed = world.calendar.listed().unwrap_or_default();
        let Some(mut lineup) = Lineup::of(listed, world.now) else { return Ok(self) };
        // As if all those in flight ended, up to the first that may not.
        let (mut utmost, mut until) = (self, self.room.until);
        for event in listed {
            let attempt = &world.attempts[event.slot()];
            if !utmost.finishes(attempt, event.at) || hold.is_some_and(|hold| hold != attempt.hold.amount()) {
                until = until.min(event.at);
                break;
            }
            utmost.billed += attempt.due;
        }
        let (room, mut started, mut id) = (self.room.usage - utmost.billed, Usage::ZERO, first);
        let mut starts = [Nanos::ZERO; BLOCK];
        while id.worker < first.worker + count {
            let (quotes, lane) = (block(cx, self.phase, id), id.worker as usize % BLOCK);
            let lanes = lane..BLOCK.min(lane + (first.worker + count - id.worker) as usize);
            let (times, usage) = quotes.finishing(lanes.clone(), LONGEST, room - started);
            let relayed = lineup.relay(times, until, &mut starts);
            started += usage;
            (id.worker + relayed as u32..id.worker + times.len() as u32)
                .for_each(|worker| started -= quotes.of(worker).usage);
            if self.phase.shortcuts.metered {
                for (worker, &at) in (id.worker..).zip(&starts[..relayed]) {
                    gauge(self.phase, 0, &mut world.gauges, at, &quotes.of(worker))?;
                }
            }
            world.now = starts[..relayed].last().copied().unwrap_or(world.now);
            id.worker += relayed as u32;
            if relayed < lanes.len() {
                break;
            }
        }
        for (_, slot, added) in lineup.events() {
            let Some(worker) = added.map(|added| first.worker + added) else { continue };
            let (id, attempt) = (AttemptId { worker, ..first }, &mut world.attempts[slot]);
            let quote = block(cx, self.phase, id).of(worker);
            started += attempt.due - quote.usage;
            attempt.pass_to(id, &quote, Fate::Finished);
        }
        world.calendar.relist(lineup.events().map(|(at, slot, _)| (at, slot)));
        Ok(Self { ended: self.ended + id.worker - first.worker, billed: self.billed + started, ..self })
    }
}
