//! Rate limits: a token bucket for each quota of a model, in exact integers.

use crate::scenario::Quotas;
use crate::units::Nanos;

const MILLION: i64 = 1_000_000;
/// A bucket's steps for each request or token. A nanosecond then refills a whole number of steps,
/// also when other traffic takes a share given in millionths.
const STEPS: i128 = Nanos::MINUTE.0 as i128 * MILLION as i128;

/// One of a model's rate limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quota {
    /// `requests_per_minute`
    Requests,
    /// `input_tokens_per_minute`
    InputTokens,
    /// `output_tokens_per_minute`
    OutputTokens,
}

impl Quota {
    /// In the order of [`Quotas::per_minute`].
    pub const ALL: [Self; 3] = [Self::Requests, Self::InputTokens, Self::OutputTokens];

    /// The model key that sets it.
    pub fn key(self) -> &'static str {
        ["requests_per_minute", "input_tokens_per_minute", "output_tokens_per_minute"][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
struct Limit {
    steps_a_nano: i64,
    capacity: i128,
}

impl Limit {
    /// How much has flowed in since time zero.
    #[inline(always)]
    fn refill(&self, now: Nanos) -> i128 {
        i128::from(self.steps_a_nano) * i128::from(now.0)
    }

    /// When that much will have flowed in, or else just beyond the longest run.
    #[cold]
    fn time_of(&self, refill: i128) -> Nanos {
        let speed = i128::from(self.steps_a_nano);
        Nanos::checked((refill + speed - 1) / speed).unwrap_or(Nanos::MAX + Nanos::SECOND)
    }
}

/// The sizes and speeds of a model's buckets, for each [`Quota`].
#[derive(Clone, Debug)]
pub struct Meter([Option<Limit>; 3]);

/// How full a model's buckets are: each is full once the refill since time zero reaches its mark.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buckets([i128; 3]);

impl Meter {
    /// `None` if the model has no quota.
    pub fn of(quotas: &Quotas) -> Option<Self> {
        let mut others = quotas.other_traffic;
        others.rescale(6);
        let limits = quotas.per_minute.map(|per_minute| {
            let steps_a_nano = per_minute? as i64 * (MILLION - others.mantissa() as i64);
            Some(Limit { steps_a_nano, capacity: i128::from(steps_a_nano) * i128::from(quotas.burst.0) })
        });
        limits.iter().any(Option::is_some).then_some(Self(limits))
    }

    /// If these amounts, one for each quota, do not fit now: when they will, and which is the last to.
    #[inline(always)]
    pub fn shortage(&self, buckets: &Buckets, now: Nanos, amounts: [i64; 3]) -> Option<(Nanos, Quota)> {
        let mut latest = None;
        for quota in Quota::ALL {
            let Some(limit) = &self.0[quota as usize] else { continue };
            // An amount larger than the whole bucket goes when the bucket is full.
            let spare = (limit.capacity - i128::from(amounts[quota as usize]) * STEPS).max(0);
            let refill_needed = buckets.0[quota as usize] - spare;
            if refill_needed > limit.refill(now) {
                let when = limit.time_of(refill_needed);
                latest = latest.filter(|&(other, _)| other >= when).or(Some((when, quota)));
            }
        }
        latest
    }

    /// Takes these amounts, whether or not they fit.
    #[inline(always)]
    pub fn take(&self, buckets: &mut Buckets, now: Nanos, [requests, input, output]: [i64; 3]) {
        self.take_one(buckets, now, Quota::Requests, requests);
        self.take_one(buckets, now, Quota::InputTokens, input);
        if output > 0 {
            self.take_one(buckets, now, Quota::OutputTokens, output);
        }
    }

    /// Takes from one bucket, whether or not the amount fits.
    #[inline(always)]
    pub fn take_one(&self, buckets: &mut Buckets, now: Nanos, quota: Quota, amount: i64) {
        if let Some(limit) = &self.0[quota as usize] {
            let mark = &mut buckets.0[quota as usize];
            // A bucket is full about as often as not, so a branch would often be mispredicted.
            let unused = limit.refill(now) - *mark;
            *mark += (unused & !(unused >> 127)) + i128::from(amount) * STEPS;
        }
    }
}
