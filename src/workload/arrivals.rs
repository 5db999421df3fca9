//! When a run's jobs arrive, and whose they are.

use super::rounding::round_time;
use crate::random::{BLOCK, Distribution, Luck, Quantity};
use crate::scenario::{Arrival, Arrivals, Traffic, Until, limit};
use crate::units::Nanos;

const DAY: Nanos = Nanos(24 * Nanos::HOUR.0);

/// Puts a run's jobs in `jobs`, in order of arrival. It stops at one more than a run may have, and at the
/// first that comes later than a run may last.
pub fn draw_arrivals(traffic: &Traffic, luck: Luck, jobs: &mut Vec<Arrival>) {
    jobs.clear();
    match &traffic.arrivals {
        Arrivals::Listed(listed) => jobs.extend_from_slice(listed),
        Arrivals::Drawn { every, until, by_hour } => {
            let (most, end) = match *until {
                Until::Jobs(count) => (count, Nanos::UNLIMITED),
                Until::Time(span) => (limit::JOBS + 1, span),
            };
            let mut gaps_clock = Nanos::ZERO;
            for (gap, word) in gaps_and_words(every, luck).take(most as usize) {
                let at = by_hour.as_ref().map_or(gaps_clock, |speeds| time_of_day(speeds, gaps_clock));
                if at >= end && !jobs.is_empty() {
                    break;
                }
                jobs.push(Arrival { at, tenant: traffic.tenants.pick(word) });
                if at > Nanos::MAX {
                    break;
                }
                gaps_clock += gap;
            }
        }
    }
}

/// For each job, the gap after it and the word that picks its tenant.
fn gaps_and_words(every: &Distribution, luck: Luck) -> impl Iterator<Item = (Nanos, u32)> {
    (0..).step_by(BLOCK).flat_map(move |first| {
        let mut gaps = [0.0; BLOCK];
        every.for_workers(luck.key(Quantity::Gap, 0, first), &mut gaps);
        gaps.map(round_time).into_iter().zip(luck.key(Quantity::Tenant, 0, first).words())
    })
}

/// The time at which the gaps' clock passes this reading. It runs at each hour's speed, and those average 1.
fn time_of_day(speeds: &[f64], reading: Nanos) -> Nanos {
    if reading == Nanos::ZERO {
        return reading;
    }
    let (midnight, mut left) = (Nanos(reading.0 / DAY.0 * DAY.0), (reading.0 % DAY.0) as f64);
    let last = speeds.iter().rposition(|&speed| speed > 0.0).unwrap_or(0);
    let mut hour = 0;
    while hour < last && left >= speeds[hour] * Nanos::HOUR.0 as f64 {
        left -= speeds[hour] * Nanos::HOUR.0 as f64;
        hour += 1;
    }
    midnight + Nanos(hour as i64 * Nanos::HOUR.0) + round_time(left / speeds[hour]).min(Nanos::HOUR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gaps_clock_stands_still_in_hours_of_no_weight() {
        let mut speeds = [0.0; 24];
        (speeds[9], speeds[10]) = (18.0, 6.0);
        let minutes = |hours| time_of_day(&speeds, Nanos(hours * Nanos::HOUR.0)).0 / Nanos::MINUTE.0;
        assert_eq!([0, 9, 18, 21, 24, 27].map(minutes), [0, 570, 600, 630, 1980, 1990]);
    }
}
