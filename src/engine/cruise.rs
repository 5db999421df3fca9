//! The stretches in which a run spends most of its time: attempts finish, and the queue stays as it was.
//!
//! These loops do what the main loop would, with the rest of the run kept out of the way so that their
//! few numbers stay in registers. They hand back at the first thing out of the ordinary.

use super::run::{Context, Flight, Run, Span};
use super::{Fate, TooLarge};
use crate::budget::{Gate, Obstacle};
use crate::random::BLOCK;
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::AttemptId;

impl Run {
    /// Plays ordinary events, starting just after the queue was judged. Returns whether it played any.
    #[inline(always)]
    pub(super) fn cruise(&mut self, cx: &mut Context) -> Result<bool, TooLarge> {
        let (phase, before) = (self.core.opened - 1, self.core.gate);
        let waiting = self.core.waiting;
        match waiting {
            None if self.settle_all(phase) => {}
            None => self.settle_while::<false>(cx, phase, |gate, _, _| gate.in_flight() > 0),
            Some(Obstacle::Slots) => self.hand_over_slots(cx, phase),
            // A closure for each obstacle, so that each loop is compiled for its own.
            Some(Obstacle::HeldUsd) => self.settle_while::<true>(cx, phase, |gate, span, need| {
                waits(Obstacle::HeldUsd, gate, span, need)
            }),
            Some(_) => self.settle_while::<true>(cx, phase, |gate, span, need| {
                waits(Obstacle::HeldTokens, gate, span, need)
            }),
        }
        let after = &self.core.gate;
        let started = (after.starts() - before.starts()) as u32;
        let finished = started + (before.in_flight() - after.in_flight()) as u32;
        self.phases[phase].queue.remove(started);
        self.phases[phase].finished += finished;
        self.bill(phase, after.recorded() - before.recorded(), finished)?;
        Ok(finished > 0)
    }

    /// Nobody waits, so if every attempt in flight will finish, the order in which they do changes nothing.
    /// Returns whether it settled them.
    #[inline(always)]
    fn settle_all(&mut self, phase: usize) -> bool {
        // Looking takes time for each slot: not worth it for a few attempts, nor more than once a phase.
        let is_crowded = self.core.gate.in_flight() as usize > (self.flights.len() / 4).max(3);
        is_crowded
            && !std::mem::replace(&mut self.phases[phase].tried_all_at_once, true)
            && self.settle_in_any_order()
    }

    #[inline(never)]
    fn settle_in_any_order(&mut self) -> bool {
        let (mut gate, mut now, mut free_slot) = (self.core.gate, self.core.now, self.core.free_slot);
        for (at, slot) in self.calendar.pending() {
            let flight = &mut self.flights[slot];
            if !is_ordinary(flight, at, &gate) {
                return false;
            }
            gate.settle(flight.hold, flight.usage);
            // This means nothing until the slot is free, so it needs no undoing.
            flight.next_free = std::mem::replace(&mut free_slot, slot as u32);
            now = now.max(at);
        }
        self.calendar.clear();
        (self.core.gate, self.core.now, self.core.free_slot) = (gate, now, free_slot);
        true
    }

    /// Every slot is taken, and as each attempt finishes the next worker takes its place.
    #[inline(never)]
    fn hand_over_slots(&mut self, cx: &mut Context, phase: usize) {
        let (gate, head) = (&mut self.core.gate, self.phases[phase].queue.head);
        let (most_starts, room) = gate.room_for_handovers(head.need);
        let room = Usage {
            usd: room.usd.min(Usd::MAX - gate.recorded().usd),
            tokens: room.tokens.min(Tokens::MAX - gate.recorded().tokens),
        };
        let last = head.last_usual().min(head.id.worker + most_starts.min(head.alike.into()) as u32);
        let (mut worker, mut left, mut now) = (head.id.worker, room, self.core.now);
        let (flights, mut calendar) = (&mut self.flights[..], self.calendar.open());
        'blocks: while worker < last {
            let quotes = cx.draws.phases[phase].usual_quotes(&cx.plan.phases[phase], worker);
            let end = last.min((worker + 1).next_multiple_of(BLOCK as u32));
            while worker < end {
                let Some((at, slot)) = calendar.next() else { break 'blocks };
                let flight = &mut flights[slot];
                // One on a fallback model holds another amount.
                let is_plain = flight.fate == Fate::Finished && flight.model == 0 && at <= Nanos::MAX;
                if !is_plain || flight.usage.usd > left.usd || flight.usage.tokens > left.tokens {
                    break 'blocks;
                }
                let quote = quotes.of(worker);
                (now, left) = (at, left - flight.usage);
                (flight.usage, flight.fate, flight.id.worker) = (quote.usage, quote.fate, worker);
                calendar.schedule(slot, at + quote.time);
                worker += 1;
            }
        }
        gate.hand_over((worker - head.id.worker).into(), room - left);
        self.core.now = now;
    }

    /// Settles attempts, and starts a worker wherever one then fits, for as long as judging the queue
    /// again would end `unchanged`.
    #[inline(never)]
    fn settle_while<const HAS_QUEUE: bool>(
        &mut self,
        cx: &mut Context,
        phase: usize,
        unchanged: impl Fn(&Gate, &Span, Usage) -> bool,
    ) {
        let (head, core) = (self.phases[phase].queue.head, &mut self.core);
        let (mut gate, mut worker, mut now, mut free_slot) =
            (core.gate, head.id.worker, core.now, core.free_slot);
        let (flights, mut calendar) = (&mut self.flights[..], self.calendar.open());
        while let Some((at, slot)) = calendar.next() {
            let flight = &mut flights[slot];
            if !is_ordinary(flight, at, &gate) {
                break;
            }
            now = at;
            gate.settle(flight.hold, flight.usage);
            if HAS_QUEUE && gate.obstacle(head.need).is_none() && worker < head.last_usual() {
                let quote = cx.draws.phases[phase].usual_quotes(&cx.plan.phases[phase], worker).of(worker);
                let (id, hold) = (AttemptId { worker, attempt: 0 }, gate.start(head.need));
                *flight = Flight { usage: quote.usage, fate: quote.fate, hold, id, model: 0, ..*flight };
                calendar.schedule(slot, now + quote.time);
                worker += 1;
            } else {
                flight.next_free = std::mem::replace(&mut free_slot, slot as u32);
                calendar.cancel(slot);
            }
            if !unchanged(&gate, &core.span, head.need) {
                break;
            }
        }
        (core.gate, core.now, core.free_slot) = (gate, now, free_slot);
    }
}

/// Whether an attempt that ends at this time finishes, within the limits of a run.
#[inline(always)]
fn is_ordinary(flight: &Flight, at: Nanos, gate: &Gate) -> bool {
    flight.fate == Fate::Finished && at <= Nanos::MAX && !(gate.recorded() + flight.usage).is_too_large()
}

/// Whether a worker with this need meets this obstacle under every cap of the span.
#[inline(always)]
fn waits(obstacle: Obstacle, gate: &Gate, span: &Span, need: Usage) -> bool {
    gate.obstacle(need) == Some(obstacle) && span.is_blocked(gate, obstacle, need)
}
