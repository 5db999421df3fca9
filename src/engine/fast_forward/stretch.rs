//! The stretches in which a run spends most of its time: quoted attempts of the open phase end, and others start.
//!
//! Their loops keep the rest of the run out of the way, so that their few numbers stay in registers. The job's
//! books are brought up to date afterwards.

use super::hand_over::HeldUp;
use super::room::Room;
use crate::budget::Obstacle;
use crate::engine::attempt::{Attempt, GroupId};
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::result::Fate;
use crate::engine::span::Interrupt;
use crate::engine::world::World;
use crate::plan::PhasePlan;
use crate::units::{Nanos, Usage};

/// Plays ordinary events, starting just after the queue was judged. Returns whether it must be judged again.
#[inline(always)]
pub fn play_stretch(
    world: &mut World,
    job: &mut Job,
    cx: &mut Context,
    horizon: Nanos,
) -> Result<bool, Interrupt> {
    let Some(open) = job.open_phase().filter(|&open| cx.phase(open).shortcuts.stretches) else {
        return Ok(false);
    };
    let (phase, whose) = (cx.phase(open), Whose { job: job.place(), group: GroupId::of_phase(open) });
    let keeps_buckets = phase.shortcuts.metered && !world.buckets.is_empty();
    let is_next = |(_, slot): (Nanos, u32)| whose.has(&world.attempts[slot]);
    if keeps_buckets || job.closed().is_some() || !world.calendar.peek().is_some_and(is_next) {
        return Ok(false);
    }
    let room = Room::of(world, job, cx, (open, horizon));
    if room.ends == 0 {
        return Ok(false);
    }
    let (mut stretch, mut unjudged) =
        (Stretch { phase, open, whose, room, ended: 0, failed: 0, billed: Usage::ZERO }, 0);
    match job.waiting() {
        None => stretch.drain(world, job),
        Some(Obstacle::Slots) => match stretch.hand_over(world, job, cx)? {
            HeldUp::ForMoney => stretch.settle(world, job, cx)?,
            HeldUp::ByAnEvent => unjudged = stretch.ended,
            HeldUp::AtAnotherHead => {}
        },
        Some(_) => stretch.settle(world, job, cx)?,
    }
    let (state, finished) = (job.phase_mut(open), stretch.ended - stretch.failed);
    state.result.finished += u64::from(finished);
    state.workers.ended += finished;
    state.workers.finished += finished;
    if finished > 0 {
        job.hear_of_result();
    }
    job.bill(open, stretch.billed, stretch.ended)?;
    cx.count_events(stretch.ended);
    Ok(stretch.ended > unjudged)
}

/// The attempts of a stretch: the quoted ones of one phase of one job.
#[derive(Clone, Copy)]
pub struct Whose {
    pub job: u32,
    pub group: GroupId,
}

impl Whose {
    #[inline(always)]
    pub fn has(self, attempt: &Attempt) -> bool {
        // No child is in a phase of the order.
        attempt.is_quoted && attempt.job == self.job && attempt.group.phase == self.group.phase
    }

    /// Whether it is one of them that gives a result.
    #[inline(always)]
    pub fn finishes(self, attempt: &Attempt) -> bool {
        attempt.fate == Fate::Finished && self.has(attempt)
    }
}

#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub phase: &'a PhasePlan,
    pub open: u8,
    pub whose: Whose,
    pub room: Room,
    /// The attempts that have ended in it, those of them that failed, and their bills.
    pub ended: u32,
    pub failed: u32,
    pub billed: Usage,
}

impl Stretch<'_> {
    /// Whether an attempt that ends at this time simply finishes, within the room.
    #[inline(always)]
    pub fn finishes(&self, attempt: &Attempt, at: Nanos) -> bool {
        self.whose.finishes(attempt)
            && self.ended < self.room.ends
            && at < self.room.until
            && (self.billed + attempt.due).is_within(self.room.usage)
    }

    #[inline(always)]
    pub fn count_end(&mut self, attempt: &Attempt) {
        (self.ended, self.billed) = (self.ended + 1, self.billed + attempt.due);
    }
}
