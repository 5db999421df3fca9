//! A driver's sleeps and timeouts, and the watch for code that does nothing but poll.

use crate::units::Nanos;
use std::collections::{BTreeMap, BTreeSet};

/// Tells a timer from the others of its run.
pub type TimerId = u32;

/// With no work under way, so many timers in a row, over so long, are a loop that waits for ever. A day and a bit
/// lets code wait for a daily budget.
const POLLS: u32 = 10_000;
const PATIENCE: Nanos = Nanos::seconds(25 * 3600);
/// So many are, however little time they take.
const SPINS: u32 = 1_000_000;

#[derive(Default)]
pub struct Timers {
    due: BTreeSet<(Nanos, TimerId)>,
    times: BTreeMap<TimerId, Nanos>,
    set: TimerId,
    /// Timers that have come since anything else happened, and when the first was waited for.
    idle: u32,
    idle_since: Nanos,
}

impl Timers {
    /// One that is beyond the simulator's time never comes.
    pub fn set(&mut self, now: Nanos, delay: Nanos) -> TimerId {
        self.set = self.set.wrapping_add(1);
        if delay <= Nanos::MAX - now {
            let at = now + delay.max(Nanos::ZERO);
            self.due.insert((at, self.set));
            self.times.insert(self.set, at);
        }
        self.set
    }

    pub fn cancel(&mut self, timer: TimerId) {
        if let Some(at) = self.times.remove(&timer) {
            self.due.remove(&(at, timer));
        }
    }

    pub fn next(&self) -> Option<Nanos> {
        self.due.first().map(|&(at, _)| at)
    }

    pub fn hear_of_progress(&mut self) {
        self.idle = 0;
    }

    /// Takes the next, unless timers are all that will ever happen.
    pub fn take(&mut self, now: Nanos, is_work_under_way: bool) -> Option<TimerId> {
        let (at, timer) = self.due.pop_first()?;
        self.times.remove(&timer);
        if self.idle == 0 || is_work_under_way && at > now {
            (self.idle, self.idle_since) = (0, now);
        }
        self.idle += 1;
        let hangs = self.idle > SPINS || self.idle > POLLS && at - self.idle_since > PATIENCE;
        (!hangs).then_some(timer)
    }
}
