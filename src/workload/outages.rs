//! When the provider is down.

use super::rounding::round_time;
use crate::random::{Luck, Quantity};
use crate::scenario::{Outage, Platform};
use crate::units::Nanos;

/// A run's place among its outages, which are looked up or drawn as the clock reaches them.
#[derive(Clone, Copy, Debug)]
pub struct Outages {
    /// The first that has not ended.
    next: Outage,
    passed: u32,
}

impl Default for Outages {
    fn default() -> Self {
        Self { next: Outage { from: Nanos::ZERO, to: Nanos::ZERO }, passed: 0 }
    }
}

impl Outages {
    /// The most in one run.
    pub const MOST: u32 = 10_000_000;

    /// No request that is sent before this meets an outage.
    #[inline(always)]
    pub fn clear_until(&self) -> Nanos {
        self.next.from
    }

    /// Whether a request that is sent now meets one. `None` if there have been too many to tell.
    #[inline(always)]
    pub fn is_down(&mut self, platform: &Platform, luck: impl FnOnce() -> Luck, now: Nanos) -> Option<bool> {
        if now < self.next.from { Some(false) } else { self.catch_up(platform, luck(), now) }
    }

    #[inline(never)]
    fn catch_up(&mut self, platform: &Platform, luck: Luck, now: Nanos) -> Option<bool> {
        while self.next.to <= now {
            self.next = match &platform.random_outages {
                None => (platform.outages.get(self.passed as usize).copied())
                    .unwrap_or(Outage { from: Nanos::UNLIMITED, to: Nanos::UNLIMITED }),
                Some(_) if self.passed == Self::MOST => return None,
                Some(random) => {
                    let words = luck.key(Quantity::Outage, 0, self.passed).words();
                    let time = |draw| round_time(draw).min(Nanos::MAX + Nanos(1));
                    let after = self.next.to + time(random.every.draw(words[0], self.passed as usize));
                    let from = after.min(Nanos::MAX + Nanos(1));
                    Outage { from, to: from + time(random.lasts.draw(words[1], self.passed as usize)) }
                }
            };
            self.passed += 1;
        }
        Some(self.next.from <= now)
    }
}
