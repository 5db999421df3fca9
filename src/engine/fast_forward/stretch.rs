//! The stretches in which a run spends most of its time: quoted attempts finish, and the queue stays as it was.
//!
//! These loops keep the rest of the run out of the way, so that their few numbers stay in registers. The job's
//! books are brought up to date afterwards, from what the gate has counted.

use super::room::Room;
use super::start::{are_usual, block, fits};
use crate::budget::{Asker, Gate, Obstacle, StoredHold, Verdict};
use crate::engine::attempt::{Attempt, State};
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::quote::Quote;
use crate::engine::result::Fate;
use crate::engine::span::Knob;
use crate::engine::world::World;
use crate::plan::{PhasePlan, TooLarge};
use crate::provider::{Buckets, Meter};
use crate::random::BLOCK;
use crate::scenario::Scope;
use crate::units::{Nanos, Usage};
use crate::workload::AttemptId;

/// Plays ordinary events, starting just after the queue was judged. Returns whether it played any.
#[inline(always)]
pub fn play_stretch(
    world: &mut World,
    job: &mut Job,
    cx: &mut Context,
    horizon: Nanos,
) -> Result<bool, TooLarge> {
    let Some(open) = job.open_phase().filter(|&open| cx.phase(open).shortcuts.stretches) else {
        return Ok(false);
    };
    // The last attempt of a phase is as quickly played the usual way.
    if job.in_flight.all == 1 && job.waiting().is_none() || cx.observer.is_some() || job.closed().is_some() {
        return Ok(false);
    }
    let (before, room) = (*job.gate(), Room::of(world, job, cx, horizon));
    let stretch = Stretch { phase: cx.phase(open), open, room };
    match stretch.phase.shortcuts.metered {
        true => stretch.play::<true>(world, job, cx),
        false => stretch.play::<false>(world, job, cx),
    }
    let after = job.gate();
    let (started, used) = ((after.starts() - before.starts()) as u32, after.recorded() - before.recorded());
    let finished = started + (before.in_flight() - after.in_flight()) as u32;
    if finished == 0 {
        return Ok(false);
    }
    let state = job.phase_mut(open);
    if started > 0 {
        state.queue.remove(started, cx.scenario().scope == Scope::Worker);
    }
    state.result.finished += u64::from(finished);
    (state.workers.ended, state.workers.finished) =
        (state.workers.ended + finished, state.workers.finished + finished);
    job.in_flight.all -= finished - started;
    job.hear_of_result();
    job.bill(open, used, finished)?;
    Ok(true)
}

struct Stretch<'a> {
    phase: &'a PhasePlan,
    open: u8,
    room: Room,
}

/// The workers that a stretch may start: from `first` to before `end`, each with this need.
#[derive(Clone, Copy)]
struct Starters {
    first: AttemptId,
    end: u32,
    need: Usage,
}

/// The quota of the phase's first model, if a stretch is `METERED` and that has one.
struct Metering<'a, const METERED: bool>(Option<(&'a Meter, &'a mut Buckets)>);

impl<'a, const METERED: bool> Metering<'a, METERED> {
    #[inline(always)]
    fn of(phase: &'a PhasePlan, buckets: &'a mut [Buckets]) -> Self {
        let endpoint = phase.endpoints.at(0);
        Self(endpoint.meter.as_ref().filter(|_| METERED).zip(buckets.get_mut(endpoint.model)))
    }

    /// Ends a response, and accepts the next request if there is one. Does neither, and returns false, if that
    /// would not fit or the response is another model's.
    #[inline(always)]
    fn turn_over(&mut self, ended: &Attempt, next: Option<&Quote>, now: Nanos) -> bool {
        if !METERED || ended.endpoint != 0 {
            return !METERED;
        }
        let Some((meter, buckets)) = &mut self.0 else { return true };
        let mut after = **buckets;
        meter.end(&mut after, now, ended.output);
        let is_accepted = next.is_none_or(|quote| fits(meter, &mut after, now, quote));
        if is_accepted {
            **buckets = after;
        }
        is_accepted
    }
}

impl Stretch<'_> {
    #[inline(always)]
    fn play<const METERED: bool>(&self, world: &mut World, job: &mut Job, cx: &mut Context) {
        let Some(obstacle) = job.waiting() else {
            if METERED || !self.settle_at_once(world, job) {
                self.settle_while::<METERED>(world, job, cx, None, |gate, _| gate.in_flight() > 0);
            }
            return;
        };
        let Some(starters) = self.starters(world, job, cx) else { return };
        // The highest cap, less the least set-aside, as the gate would count it.
        let knob = Knob::behind(obstacle);
        let loosest = cx.span.highest(knob) + job.kept_range(knob);
        // A closure for each obstacle, so that each loop is compiled for its own.
        macro_rules! while_all_wait_for {
            ($obstacle:expr) => {
                self.settle_while::<METERED>(world, job, cx, Some(starters), |gate, need| {
                    gate.obstacle(Asker::Worker, need) == Some($obstacle)
                        && loosest < gate.least_clearing($obstacle, need)
                })
            };
        }
        match obstacle {
            Obstacle::Slots => self.hand_over_slots::<METERED>(world, job, cx, starters),
            Obstacle::HeldUsd => while_all_wait_for!(Obstacle::HeldUsd),
            Obstacle::HeldTokens => while_all_wait_for!(Obstacle::HeldTokens),
            Obstacle::Workers | Obstacle::Usd | Obstacle::Tokens => unreachable!("these refuse"),
        }
    }

    /// Those of the head's workers that start on a usual quote and leave another like them at the head.
    #[inline(always)]
    fn starters(&self, world: &World, job: &Job, cx: &Context) -> Option<Starters> {
        let head = job.phase(self.open).queue.head();
        let can_start = are_usual(self.phase, &head.workers, head.choice)
            && world.client.is_line_empty(self.phase.endpoints.at(0).model);
        let count =
            if can_start { i64::from(head.workers.count - 1).min(self.room.starts) as u32 } else { 0 };
        let first = world.id_of(job, &head.workers);
        let need =
            head.need.filter(|_| cx.scenario().scope == Scope::Worker || !job.gate().weighs_needs())?;
        Some(Starters { first, end: first.worker + count, need })
    }

    /// Nobody waits, so if every attempt in flight will finish, the order in which they do changes nothing.
    /// Returns whether it settled them.
    #[inline(always)]
    fn settle_at_once(&self, world: &mut World, job: &mut Job) -> bool {
        // Looking takes time for each slot: not worth it for a few attempts, nor more than once a phase.
        let is_crowded = job.in_flight.all as usize > (world.attempts.used() / 4).max(3);
        is_crowded
            && !std::mem::replace(&mut job.has_tried_settling_at_once, true)
            && self.settle_in_any_order(world, job)
    }

    #[inline(never)]
    fn settle_in_any_order(&self, world: &mut World, job: &mut Job) -> bool {
        let (mut room, mut gate, mut now) = (self.room, *job.gate(), world.now);
        for (at, slot) in world.calendar.pending() {
            let mut attempt = world.attempts[slot];
            if !room.admits(&attempt, at) {
                return false;
            }
            gate.settle(attempt.hold.take(), attempt.due);
            (room.usage, now) = (room.usage - attempt.due, now.max(at));
        }
        if gate.in_flight() > 0 {
            return false;
        }
        world.attempts.clear();
        world.calendar.clear();
        (*job.gate_mut(), world.now) = (gate, now);
        true
    }

    /// Every slot is taken, and as each attempt finishes the next worker takes its slot and its hold.
    #[inline(never)]
    fn hand_over_slots<const METERED: bool>(
        &self,
        world: &mut World,
        job: &mut Job,
        cx: &mut Context,
        starters: Starters,
    ) {
        let (gate, Starters { first, end, need }) = (job.gate_mut(), starters);
        let ((most_starts, most_usage), mut room) = (gate.room_for_handovers(need), self.room);
        room.usage = room.usage.least(most_usage);
        let (end, all_usage) =
            (first.worker + most_starts.clamp(0, (end - first.worker).into()) as u32, room.usage);
        let hold = Some(gate.whole_hold(need)).filter(|_| gate.weighs_needs());
        let (mut worker, mut now) = (first.worker, world.now);
        let ((attempts, _), mut calendar) = (world.attempts.parts(), world.calendar.open());
        let mut quota = Metering::<METERED>::of(self.phase, &mut world.buckets);
        'blocks: while worker < end {
            let quotes = block(cx, self.phase, AttemptId { worker, ..first });
            let block_end = end.min((worker + 1).next_multiple_of(BLOCK as u32));
            while worker < block_end {
                let Some((at, slot)) = calendar.next() else { break 'blocks };
                let (attempt, quote) = (&mut attempts[slot as usize], quotes.of(worker));
                let Some(fate) = quote.fate else { break 'blocks };
                if !room.admits(attempt, at)
                    || hold.is_some_and(|hold| hold != attempt.hold.amount())
                    || !quota.turn_over(attempt, Some(&quote), at)
                {
                    break 'blocks;
                }
                (now, room.usage) = (at, room.usage - attempt.due);
                attempt.pass_to(worker, &quote, fate);
                calendar.schedule(slot, at + quote.time);
                worker += 1;
            }
        }
        gate.hand_over((worker - first.worker).into(), all_usage - room.usage);
        world.now = now;
    }

    /// Settles attempts, and starts a worker wherever one then fits, for as long as judging the queue again would
    /// end `unchanged`.
    #[inline(never)]
    fn settle_while<const METERED: bool>(
        &self,
        world: &mut World,
        job: &mut Job,
        cx: &mut Context,
        starters: Option<Starters>,
        unchanged: impl Fn(&Gate, Usage) -> bool,
    ) {
        // Taking from a quota for a worker that the gate then holds back could not be undone.
        let starters = starters.map(|all| if METERED { Starters { end: 0, ..all } } else { all });
        let Starters { mut first, end, need } =
            starters.unwrap_or(Starters { first: AttemptId::default(), end: 0, need: Usage::ZERO });
        let (mut room, mut gate, mut now) = (self.room, *job.gate(), world.now);
        let ((attempts, free), mut calendar) = (world.attempts.parts(), world.calendar.open());
        let mut quota = Metering::<METERED>::of(self.phase, &mut world.buckets);
        while let Some((at, slot)) = calendar.next() {
            let attempt = &mut attempts[slot as usize];
            if !room.admits(attempt, at) || !quota.turn_over(attempt, None, at) {
                break;
            }
            (now, room.usage) = (at, room.usage - attempt.due);
            gate.settle(attempt.hold.take(), attempt.due);
            if first.worker < end
                && let quote @ Quote { fate: Some(fate), .. } = block(cx, self.phase, first).of(first.worker)
                && let Verdict::Start(hold) = gate.ask(need)
            {
                attempt.hold = StoredHold::of(hold);
                attempt.pass_to(first.worker, &quote, fate);
                calendar.schedule(slot, now + quote.time);
                first.worker += 1;
            } else {
                attempt.state = State::Free;
                free.push(slot);
                calendar.cancel(slot);
            }
            if !unchanged(&gate, need) {
                break;
            }
        }
        (*job.gate_mut(), world.now) = (gate, now);
    }
}

impl Attempt {
    /// A quoted attempt that has finished makes way for another worker's first, on the first model.
    #[inline(always)]
    fn pass_to(&mut self, worker: u32, quote: &Quote, fate: Fate) {
        (self.worker, self.attempt, self.choice, self.endpoint) = (worker, 0, 0, 0);
        (self.due, self.output, self.fate) = (quote.usage, quote.output, fate);
    }
}
