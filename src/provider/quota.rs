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
    quota: Quota,
    steps_a_nano: i64,
    capacity: i128,
}

/// The sizes and speeds of a model's buckets.
#[derive(Clone, Debug)]
pub struct Meter(Vec<Limit>);

/// How full a model's buckets are: each is full once the refill since time zero reaches its mark.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buckets([i128; 3]);

impl Meter {
    /// `None` if the model has no quota.
    pub fn of(quotas: &Quotas) -> Option<Self> {
        let mut others = quotas.other_traffic;
        others.rescale(6);
        let limit = |quota: Quota| {
            let steps_a_nano =
                quotas.per_minute[quota as usize]? as i64 * (MILLION - others.mantissa() as i64);
            Some(Limit {
                quota,
                steps_a_nano,
                capacity: i128::from(steps_a_nano) * i128::from(quotas.burst.0),
            })
        };
        let limits: Vec<Limit> = Quota::ALL.into_iter().filter_map(limit).collect();
        (!limits.is_empty()).then_some(Self(limits))
    }

    /// If these amounts, one for each quota, do not fit now: when they will, and which is the last to.
    #[inline]
    pub fn shortage(&self, buckets: &Buckets, now: Nanos, amounts: [i64; 3]) -> Option<(Nanos, Quota)> {
        let mut latest = None;
        for limit in &self.0 {
            // An amount larger than the whole bucket goes when the bucket is full.
            let spare = (limit.capacity - i128::from(amounts[limit.quota as usize]) * STEPS).max(0);
            let (refill_needed, speed) =
                (buckets.0[limit.quota as usize] - spare, i128::from(limit.steps_a_nano));
            if refill_needed > speed * i128::from(now.0) {
                let when =
                    Nanos::checked((refill_needed + speed - 1) / speed).unwrap_or(Nanos::MAX + Nanos::SECOND);
                latest = latest.filter(|&(other, _)| other >= when).or(Some((when, limit.quota)));
            }
        }
        latest
    }

    /// Takes these amounts, whether or not they fit.
    #[inline]
    pub fn take(&self, buckets: &mut Buckets, now: Nanos, amounts: [i64; 3]) {
        for limit in &self.0 {
            let mark = &mut buckets.0[limit.quota as usize];
            let refilled = i128::from(limit.steps_a_nano) * i128::from(now.0);
            *mark = (*mark).max(refilled) + i128::from(amounts[limit.quota as usize]) * STEPS;
        }
    }
}
