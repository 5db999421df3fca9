//! What is kept of a cell's runs until all are in.
//!
//! Every sum is an integer, so the order in which runs are added changes nothing.

use super::{Proportion, Spread, Summary};
use crate::engine::{Outcome, RunResult, Stop};
use crate::scenario::Caps;
use crate::units::{Nanos, Tokens, Usd};
use serde::{Deserialize, Serialize};

/// Coverage is summed in steps of 2⁻⁶².
const FULL_COVERAGE: f64 = (1_u64 << 62) as f64;

/// What is kept of each single run, for exact quantiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// The bill.
    pub spent: Usd,
    /// The time.
    pub duration: Nanos,
}

impl Sample {
    #[inline]
    pub(crate) fn of(result: &RunResult) -> Self {
        Self { spent: result.spent, duration: result.duration }
    }
}

/// Sums over runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sums {
    complete: u64,
    on_time: u64,
    halted: u64,
    peak: u64,
    most_tokens: Tokens,
    planned: u64,
    refused: u64,
    failed: u64,
    stopped: u64,
    started: u64,
    fallbacks: u64,
    rate_limited: u64,
    lost_to_429: u64,
    coverage: i128,
    wasted: i128,
    tokens: i128,
    waited: [i128; 5],
    phase_spent: Vec<i128>,
}

impl Sums {
    pub fn new(phases: usize) -> Self {
        Self { phase_spent: vec![0; phases], ..Self::default() }
    }

    /// Becomes the sums of this one run, as if it were late.
    #[inline]
    pub fn set_to(&mut self, result: &RunResult) {
        let (totals, mut phase_spent) = (&result.totals, std::mem::take(&mut self.phase_spent));
        phase_spent.iter_mut().zip(&result.phases).for_each(|(sum, phase)| *sum = phase.spent.0.into());
        *self = Self {
            complete: (result.outcome() == Outcome::Complete).into(),
            on_time: 0,
            halted: (totals.stop != Stop::Done).into(),
            peak: result.peak,
            most_tokens: totals.billed.tokens,
            planned: result.planned(),
            refused: totals.refused,
            failed: totals.failed,
            stopped: totals.stopped,
            started: result.started,
            fallbacks: totals.fallbacks,
            rate_limited: totals.rate_limited,
            lost_to_429: totals.lost_to_429,
            coverage: ((result.coverage() * FULL_COVERAGE) as i64).into(),
            wasted: totals.wasted.0.into(),
            tokens: totals.billed.tokens.0.into(),
            waited: totals.waited.map(|time| time.0.min(result.duration.0).into()),
            phase_spent,
        };
    }

    #[inline]
    pub fn add_run(&mut self, run: &Self, by_deadline: bool) {
        self.add(run);
        self.on_time += run.complete & u64::from(by_deadline);
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        macro_rules! add {
            ($($field:ident),*) => { $(self.$field += other.$field;)* };
        }
        add!(complete, on_time, halted, planned, refused, failed, stopped, started, fallbacks);
        add!(rate_limited, lost_to_429, coverage, wasted, tokens);
        self.peak = self.peak.max(other.peak);
        self.most_tokens = self.most_tokens.max(other.most_tokens);
        self.waited.iter_mut().zip(other.waited).for_each(|(sum, more)| *sum += more);
        self.phase_spent.iter_mut().zip(&other.phase_spent).for_each(|(sum, more)| *sum += more);
    }
}

/// Some runs of one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(crate) caps: Caps,
    pub(crate) samples: Vec<Sample>,
    pub(crate) sums: Sums,
}

impl Tally {
    pub(crate) fn with_room(caps: Caps, runs: u64, phases: usize) -> Self {
        Self { caps, samples: vec![Sample::default(); runs as usize], sums: Sums::new(phases) }
    }

    /// Each run's bill and time, in the order of the runs.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Adds later runs of the same cell.
    pub fn append(&mut self, later: &Self) {
        self.samples.extend(&later.samples);
        self.sums.add(&later.sums);
    }

    /// These runs, so many times over.
    pub(crate) fn repeated(&self, times: u64) -> Self {
        let mut sums = Sums::new(self.sums.phase_spent.len());
        (0..times).for_each(|_| sums.add(&self.sums));
        Self { caps: self.caps, samples: self.samples.repeat(times as usize), sums }
    }

    /// The statistics. There must be at least one run.
    pub fn summarise(self) -> Summary {
        let Self { caps, samples, sums } = self;
        let runs = samples.len() as u64;
        let mean = |total: i128| ((total + i128::from(runs / 2)) / i128::from(runs)) as i64;
        let spread = |value: fn(&Sample) -> i64| {
            let values: Vec<i64> = samples.iter().map(value).collect();
            Spread::of(mean(values.iter().map(|&value| i128::from(value)).sum()), values)
        };
        let spent = spread(|sample| sample.spent.0).map(Usd);
        let overshoots = samples.iter().map(|sample| caps.overshoot(sample.spent).0);
        let (overshot, overshoot) =
            overshoots.fold((0, 0), |(runs, sum), usd| (runs + u64::from(usd > 0), sum + i128::from(usd)));
        let ratio = |part: u64, whole: u64| if whole == 0 { 0.0 } else { part as f64 / whole as f64 };
        Summary {
            runs,
            intended: caps.intended().limited(),
            deadline: caps.deadline.limited(),
            spent,
            dearest_run: samples.iter().position(|sample| sample.spent == spent.max).unwrap_or(0) as u64,
            duration: spread(|sample| sample.duration.0).map(Nanos),
            // Overshoot rises with the bill, so they have their quantiles in the same runs.
            overshoot: Spread { mean: Usd(mean(overshoot)), ..spent.map(|usd| caps.overshoot(usd)) },
            tokens_over_max: (sums.most_tokens - caps.limits.max_tokens).max(Tokens::ZERO),
            overshot: Proportion { hits: overshot, runs },
            complete: Proportion { hits: sums.complete, runs },
            on_time: Proportion { hits: sums.on_time, runs },
            halted: Proportion { hits: sums.halted, runs },
            refusal_rate: ratio(sums.refused, sums.planned),
            failure_rate: ratio(sums.failed, sums.planned),
            stopped_rate: ratio(sums.stopped, sums.planned),
            fallback_rate: ratio(sums.fallbacks, sums.started),
            coverage_mean: mean(sums.coverage) as f64 / FULL_COVERAGE,
            wasted_mean: Usd(mean(sums.wasted)),
            tokens_mean: sums.tokens as f64 / runs as f64,
            started_mean: ratio(sums.started, runs),
            peak_max: sums.peak,
            rate_limited_mean: ratio(sums.rate_limited, runs),
            lost_to_429_mean: ratio(sums.lost_to_429, runs),
            waited_mean: sums.waited.map(|total| Nanos(mean(total))),
            phase_spent_mean: sums.phase_spent.iter().map(|&total| Usd(mean(total))).collect(),
        }
    }
}
