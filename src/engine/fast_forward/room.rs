//! How far a stretch can go before anything but the gate has a say.

use crate::budget::Policy;
use crate::engine::attempt::Attempt;
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::result::Fate;
use crate::engine::span::Knob;
use crate::engine::world::World;
use crate::units::{Nanos, Tokens, Usage, Usd};

#[derive(Clone, Copy)]
pub struct Room {
    /// The most that may be billed and recorded.
    pub usage: Usage,
    pub starts: i64,
    /// Events must come before this.
    pub until: Nanos,
}

impl Room {
    /// Each part says how far it is sure that nothing changes.
    #[inline(always)]
    pub fn of(world: &World, job: &Job, cx: &Context, horizon: Nanos) -> Self {
        let (gate, platform, most) =
            (job.gate(), &cx.scenario().platform, Usage { usd: Usd::MAX, tokens: Tokens::MAX });
        let mut room = Self {
            usage: (most - gate.recorded()).least(most - job.totals.billed),
            starts: platform.max_agents - gate.starts(),
            until: horizon.min(world.outages.clear_until()),
        };
        if cx.scenario().policy == Policy::Abort {
            room.usage = room.usage.least(gate.account().left());
        }
        if cx.has_session {
            // Running time gets half of what is left, and requests the rest.
            let left_at = |at| Usd(cx.span.lowest(Knob::SessionUsd) - 1) - job.bill_at(cx, at);
            room.until = room.until.min(world.now + platform.time_within(Usd(left_at(world.now).0 / 2)));
            room.usage.usd = room.usage.usd.min(left_at(room.until));
        }
        room
    }

    /// Whether an attempt that ends at this time simply finishes, within the room.
    #[inline(always)]
    pub fn admits(&self, attempt: &Attempt, at: Nanos) -> bool {
        let is_plain = attempt.is_quoted && attempt.fate == Fate::Finished && at < self.until;
        is_plain && attempt.due.usd <= self.usage.usd && attempt.due.tokens <= self.usage.tokens
    }
}
