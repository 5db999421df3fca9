//! A stretch in which attempts finish while the queue is empty, or money is short.

use super::start::Starters;
use super::stretch::Stretch;
use crate::budget::{Asker, Obstacle};
use crate::engine::attempt::{Attempt, Mark, State};
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::result::Fate;
use crate::engine::slab::Slab;
use crate::engine::span::{Interrupt, Knob};
use crate::engine::world::World;
use crate::units::{Usage, Usd};

impl Stretch<'_> {
    /// Nobody waits, so attempts only finish.
    #[inline(never)]
    pub fn drain(&mut self, world: &mut World, job: &mut Job) {
        if !self.settle_in_any_order(world, job) {
            self.settle_while(world, job, self.room.usage - self.billed, |_| true);
        }
    }

    /// If every attempt in flight will finish, the order in which they do changes nothing. Returns whether it
    /// settled them.
    #[inline(always)]
    fn settle_in_any_order(&mut self, world: &mut World, job: &mut Job) -> bool {
        // Looking takes time for each slot: not worth it for a few attempts, nor more than once a phase.
        let is_crowded =
            world.calendar.listed().is_none() && job.in_flight.all as usize > world.attempts.used() / 4;
        let is_alone = job.in_flight.all as usize == world.attempts.in_use();
        if !is_crowded || !is_alone || std::mem::replace(&mut job.has_tried_settling_at_once, true) {
            return false;
        }
        let (mut stretch, mut held, mut now) = (*self, Usage::ZERO, world.now);
        for (at, slot) in world.calendar.pending() {
            let attempt = &world.attempts[slot];
            if !stretch.finishes(attempt, at) {
                return false;
            }
            stretch.count_end(attempt);
            (held, now) = (held + attempt.hold.amount(), now.max(at));
        }
        if stretch.ended < job.in_flight.all {
            return false;
        }
        job.settle_many(stretch.ended, held, stretch.billed);
        world.attempts.clear();
        (*self, world.now) = (stretch, now);
        true
    }

    /// Settles attempts, and starts workers wherever they then fit, for as long as all of the span would have the
    /// head wait.
    #[inline(never)]
    pub fn settle(&mut self, world: &mut World, job: &mut Job, cx: &mut Context) -> Result<(), Interrupt> {
        let (Some(need), Some(mut waiting)) = (job.phase(self.open).queue.head().need, job.waiting()) else {
            return Ok(());
        };
        let mut starters = Starters::of(world, job, cx, self.open, need);
        // How much even the loosest settings lack.
        let lack = |job: &Job, cx: &Context, obstacle| {
            let knob = Knob::behind(obstacle);
            job.gate().least_clearing(obstacle, need) - cx.span.highest(knob) - job.set_aside_range(knob)
        };
        loop {
            // The wait stays the same until that much is freed, or the need no longer fits what is recorded.
            let (lacking, most) = (
                lack(job, cx, waiting),
                (self.room.usage - self.billed).least(job.gate().account().left() - need),
            );
            let goes_on = match waiting {
                Obstacle::HeldUsd => self.settle_while(world, job, most, |freed| freed.usd < Usd(lacking)),
                Obstacle::HeldTokens => self.settle_while(world, job, most, |freed| freed.tokens.0 < lacking),
                _ => self.settle_while(world, job, most, |_| false),
            };
            if !goes_on {
                break;
            }
            starters.start_all_that_fit(world, job, cx)?;
            match job.gate().obstacle(Asker::Worker, need) {
                Some(obstacle) if !job.gate().refuses(obstacle) && lack(job, cx, obstacle) > 0 => {
                    waiting = obstacle
                }
                _ => break,
            }
            job.wait_at_gate(Some(waiting), world.now);
        }
        starters.leave_queue(job, cx);
        Ok(())
    }

    /// Settles attempts up to and including the first after which they have used more than `most`, or have freed
    /// more of their holds than `is_unchanged` allows. Returns whether it settled such a one, and was not stopped
    /// before by an event out of the ordinary.
    #[inline(always)]
    fn settle_while(
        &mut self,
        world: &mut World,
        job: &mut Job,
        most: Usage,
        is_unchanged: impl Fn(Usage) -> bool,
    ) -> bool {
        let (room, ends) =
            (self.room.usage - self.billed, (self.room.ends - self.ended).min(job.in_flight.all));
        let mut run = Settled { mark: self.mark, room, most, ended: 0, held: Usage::ZERO, used: Usage::ZERO };
        let until = self.room.until;
        if let Some(mut listed) = world.calendar.listed() {
            listed = &listed[..listed.len().min(ends as usize)];
            if listed.last().is_some_and(|last| last.at >= until) {
                listed = &listed[..listed.partition_point(|event| event.at < until)];
            }
            for event in listed {
                if !run.add(&mut world.attempts, event.slot(), &is_unchanged) {
                    break;
                }
            }
            let ended = &listed[..run.ended as usize];
            world.now = ended.last().map_or(world.now, |event| event.at);
            world.calendar.skip(ended.len());
        } else {
            let mut goes_on = true;
            while let Some((at, slot)) =
                world.calendar.peek().filter(|&(at, _)| goes_on && at < until && run.ended < ends)
            {
                goes_on = run.add(&mut world.attempts, slot, &is_unchanged);
                if world.attempts[slot].state == State::Free {
                    world.calendar.take(slot);
                    world.now = at;
                }
            }
        }
        job.settle_many(run.ended, run.held, run.used);
        (self.ended, self.billed) = (self.ended + run.ended, self.billed + run.used);
        run.ended > 0 && !(run.used.is_within(most) && is_unchanged(run.held - run.used))
    }
}

/// Attempts that have finished one after another, and of which the gate has yet to hear.
struct Settled {
    mark: Mark,
    /// What they may use, and how much of that changes nothing.
    room: Usage,
    most: Usage,
    ended: u32,
    held: Usage,
    used: Usage,
}

impl Settled {
    /// Frees one more slot, if its attempt simply finishes within the room. Returns whether the next may follow: only
    /// if this one did, and the wait is still the same.
    #[inline(always)]
    fn add(&mut self, attempts: &mut Slab<Attempt>, slot: u32, is_unchanged: impl Fn(Usage) -> bool) -> bool {
        let attempt = &mut attempts[slot];
        let (used, finishes) =
            (self.used + attempt.due, attempt.mark.or_usual() == self.mark && attempt.fate == Fate::Finished);
        let is_within_most = used.is_within(self.most);
        if !finishes || !is_within_most && !used.is_within(self.room) {
            return false;
        }
        (self.ended, self.held, self.used) = (self.ended + 1, self.held + attempt.hold.amount(), used);
        attempt.state = State::Free;
        attempts.release(slot);
        is_within_most && is_unchanged(self.held - used)
    }
}
