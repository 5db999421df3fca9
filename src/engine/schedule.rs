//! When jobs start, and when their lifetimes end.

use super::context::Context;
use super::copy::copy_from;
use crate::plan::TooLarge;
use crate::units::Nanos;
use std::collections::VecDeque;

pub enum Timer {
    /// The job of this number starts.
    Start(u32),
    /// The job in this place has reached its lifetime.
    Expiry(u32),
}

#[derive(Clone, Copy, Debug)]
struct Lifetime {
    ends: Nanos,
    /// Its job's place, until that has ended.
    place: Option<u32>,
}

/// Jobs start in order of arrival, so those that wait need no more than a count.
#[derive(Debug, Default)]
pub struct Schedule {
    started: u32,
    in_progress: u32,
    next_start: Nanos,
    /// If there is a lifetime: that of each job from the oldest in progress on.
    lifetimes: VecDeque<Lifetime>,
    horizon: Nanos,
}

copy_from!(Schedule { values: started, in_progress, next_start, horizon; parts: lifetimes });

impl Schedule {
    #[inline]
    pub fn begin(&mut self, cx: &Context) {
        (self.started, self.in_progress) = (0, 0);
        self.lifetimes.clear();
        self.look_ahead(cx, Nanos::ZERO);
    }

    /// An event at or after this time comes after the next timer, or later than a run may last.
    #[inline(always)]
    pub fn horizon(&self) -> Nanos {
        self.horizon
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.in_progress == 0 && self.next_start == Nanos::UNLIMITED
    }

    /// The next timer, and its time.
    pub fn next_timer(&self) -> Result<(Nanos, Timer), TooLarge> {
        match self.lifetimes.front() {
            _ if self.next_start == self.horizon => Ok((self.next_start, Timer::Start(self.started))),
            Some(&Lifetime { ends, place: Some(place) }) if ends <= Nanos::MAX => {
                Ok((ends, Timer::Expiry(place)))
            }
            _ => Err(TooLarge::Time),
        }
    }

    /// The next job has started, in this place.
    #[inline]
    pub fn start(&mut self, cx: &Context, place: u32, now: Nanos) {
        (self.started, self.in_progress) = (self.started + 1, self.in_progress + 1);
        if let Some(lifetime) = cx.scenario().platform.lifetime.limited() {
            self.lifetimes.push_back(Lifetime { ends: now + lifetime, place: Some(place) });
        }
        self.look_ahead(cx, now);
    }

    /// The job of this number has ended.
    #[inline]
    pub fn end(&mut self, cx: &Context, number: u32, now: Nanos) {
        self.in_progress -= 1;
        if !self.lifetimes.is_empty() {
            let oldest = self.started - self.lifetimes.len() as u32;
            self.lifetimes[(number - oldest) as usize].place = None;
            while self.lifetimes.pop_front_if(|lifetime| lifetime.place.is_none()).is_some() {}
        }
        self.look_ahead(cx, now);
    }

    #[inline]
    fn look_ahead(&mut self, cx: &Context, now: Nanos) {
        let max_jobs = cx.scenario().traffic.as_ref().map_or(1, |traffic| traffic.max_jobs);
        let next =
            cx.draws.arrivals().get(self.started as usize).filter(|_| i64::from(self.in_progress) < max_jobs);
        self.next_start = next.map_or(Nanos::UNLIMITED, |arrival| arrival.at.max(now));
        let last_instant =
            self.lifetimes.front().map_or(Nanos::MAX, |lifetime| lifetime.ends.min(Nanos::MAX));
        self.horizon = self.next_start.min(last_instant + Nanos(1));
    }
}
