//! Logged workers as wholes, each a cost and a time, and how such workers take turns at slots.

use crate::import::logs::{Kind, Record, Worker};
use crate::import::prices::Prices;
use crate::units::{Nanos, Usd};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What a worker's records cost, levelling off beyond what any run accepts.
pub fn cost(worker: Worker, prices: &Prices) -> Usd {
    total(worker.records().map(|record| prices.cost(&record)))
}

/// A sum that levels off beyond what any run accepts.
pub fn total(costs: impl Iterator<Item = Usd>) -> Usd {
    costs.fold(Usd::ZERO, |sum, cost| (sum + cost).min(Usd::UNLIMITED))
}

/// When a worker was last heard of, on the log's clock.
pub fn end(worker: Worker) -> Option<Nanos> {
    let ends = worker.records().filter_map(|record| {
        Some(Nanos(record.start?.0.saturating_add(record.duration.unwrap_or_default().0)))
    });
    ends.max()
}

/// From a worker's start to its end, or else the sum of its records' times and gaps.
pub fn time(worker: Worker) -> Option<Nanos> {
    let sum = |times: &mut dyn Iterator<Item = Nanos>| times.reduce(|sum, time| (sum + time).min(Nanos::MAX));
    let span = worker.start().zip(end(worker)).map(|(start, end)| Nanos(end.0.saturating_sub(start.0)));
    let span = span.filter(|&span| span > Nanos::ZERO).map(|span| span.min(Nanos::MAX));
    let timed = || worker.records().filter_map(|record| record.duration);
    // A request with no time takes the mean of the others.
    let usual = sum(&mut timed()).map(|all| Nanos(all.0 / timed().count() as i64));
    let own = |record: &Record| record.duration.or(usual.filter(|_| record.kind == Kind::Request));
    if span.is_some() && worker.records().all(|record| record.extras.gap.is_none()) {
        return span;
    }
    let gaps = worker.records().zip(worker.records().skip(1)).filter_map(|(earlier, later)| {
        let between = || {
            Some(Nanos(later.start?.0.saturating_sub(earlier.start?.0)) - own(&earlier).unwrap_or_default())
        };
        Some(later.extras.gap.or_else(between)?.clamp(Nanos::ZERO, Nanos::MAX))
    });
    let parts = sum(&mut worker.records().filter_map(|record| own(&record)).chain(gaps));
    parts.into_iter().chain(span).min()
}

/// Slots that workers take in order, each as soon as one is free.
pub struct Slots {
    unused: usize,
    free_at: BinaryHeap<Reverse<Nanos>>,
}

impl Slots {
    /// At least one, all free at time 0.
    pub fn new(count: usize) -> Self {
        Self { unused: count, free_at: BinaryHeap::new() }
    }

    /// When the next worker, which takes this long, starts and ends.
    pub fn take(&mut self, time: Nanos) -> (Nanos, Nanos) {
        if self.unused > 0 {
            self.unused -= 1;
            self.free_at.push(Reverse(time));
            return (Nanos::ZERO, time);
        }
        let mut first = self.free_at.peek_mut().expect("there is a slot");
        let start = first.0;
        first.0 = (start + time).min(Nanos::MAX);
        (start, first.0)
    }
}
