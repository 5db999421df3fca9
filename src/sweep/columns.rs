//! The columns of `summary.csv`, by name.

use super::Summary;
use crate::engine::Bottleneck;
use crate::provider::Quota;
use crate::units::{Nanos, Usd, write_decimal};

/// One number of a table, with its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    /// Dollars.
    Usd(Usd),
    /// Seconds.
    Time(Nanos),
    /// A whole number.
    Count(u64),
    /// A number from 0 to 1.
    Share(f64),
    /// A mean of whole numbers.
    Mean(f64),
}

impl Figure {
    /// In the unit that its column names.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Usd(usd) => usd.as_f64(),
            Self::Time(time) => time.as_f64(),
            Self::Count(count) => count as f64,
            Self::Share(number) | Self::Mean(number) => number,
        }
    }

    /// In steps of 10⁻¹² of its unit, so that figures compare as `summary.csv` shows them.
    pub(crate) fn steps(self) -> i128 {
        match self {
            Self::Usd(usd) => usd.0.into(),
            Self::Time(time) => i128::from(time.0) * 1000,
            Self::Count(count) => i128::from(count) * 1_000_000_000_000,
            Self::Share(number) | Self::Mean(number) => (number * 1e12 + 0.5) as i128,
        }
    }

    /// Another number, not below zero, in the same unit.
    pub(crate) fn with_value(self, number: f64) -> Self {
        match self {
            Self::Usd(_) => Self::Usd(Usd((number * Usd::DOLLAR.0 as f64).round() as i64)),
            Self::Time(_) => Self::Time(Nanos((number * Nanos::SECOND.0 as f64).round() as i64)),
            Self::Count(_) => Self::Count(number.round() as u64),
            Self::Share(_) => Self::Share(number),
            Self::Mean(_) => Self::Mean(number),
        }
    }
}

/// Decimal places in a probability or a rate.
const SHARE_PLACES: u32 = 12;

/// Appends a figure as a plain decimal.
#[inline]
pub fn write_figure(out: &mut Vec<u8>, figure: Figure) {
    match figure {
        Figure::Usd(usd) => write_decimal(out, usd.0, Usd::PLACES),
        Figure::Time(time) => write_decimal(out, time.0, Nanos::PLACES),
        Figure::Count(count @ 0..10) => out.push(b'0' + count as u8),
        Figure::Count(count) => out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
        Figure::Share(share) => {
            write_decimal(out, (share * 10_i64.pow(SHARE_PLACES) as f64 + 0.5) as i64, SHARE_PLACES)
        }
        Figure::Mean(mean) => out.extend_from_slice(mean.to_string().as_bytes()),
    }
}

/// A column of `summary.csv`, after those of the axes.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its heading.
    pub name: String,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Fixed(Getter),
    PhaseSpent(usize),
}

type Getter = fn(&Summary) -> Figure;

fn waited(row: &Summary, bottleneck: Bottleneck) -> Figure {
    Figure::Time(row.waited_mean[bottleneck.index()])
}

const FIXED: &[(&str, Getter)] = &[
    ("runs", |row| Figure::Count(row.runs)),
    ("spent_usd_mean", |row| Figure::Usd(row.spent.mean)),
    ("spent_usd_p05", |row| Figure::Usd(row.spent.p05)),
    ("spent_usd_p50", |row| Figure::Usd(row.spent.p50)),
    ("spent_usd_p95", |row| Figure::Usd(row.spent.p95)),
    ("spent_usd_p99", |row| Figure::Usd(row.spent.p99)),
    ("spent_usd_max", |row| Figure::Usd(row.spent.max)),
    ("duration_s_mean", |row| Figure::Time(row.duration.mean)),
    ("duration_s_p05", |row| Figure::Time(row.duration.p05)),
    ("duration_s_p50", |row| Figure::Time(row.duration.p50)),
    ("duration_s_p95", |row| Figure::Time(row.duration.p95)),
    ("duration_s_p99", |row| Figure::Time(row.duration.p99)),
    ("duration_s_max", |row| Figure::Time(row.duration.max)),
    ("overshoot_usd_mean", |row| Figure::Usd(row.overshoot.mean)),
    ("overshoot_usd_p95", |row| Figure::Usd(row.overshoot.p95)),
    ("overshoot_usd_max", |row| Figure::Usd(row.overshoot.max)),
    ("overshoot_prob", |row| Figure::Share(row.overshot.value())),
    ("overshoot_prob_lo", |row| Figure::Share(row.overshot.interval().0)),
    ("overshoot_prob_hi", |row| Figure::Share(row.overshot.interval().1)),
    ("complete_prob", |row| Figure::Share(row.complete.value())),
    ("complete_prob_lo", |row| Figure::Share(row.complete.interval().0)),
    ("complete_prob_hi", |row| Figure::Share(row.complete.interval().1)),
    ("on_time_prob", |row| Figure::Share(row.on_time.value())),
    ("on_time_prob_lo", |row| Figure::Share(row.on_time.interval().0)),
    ("on_time_prob_hi", |row| Figure::Share(row.on_time.interval().1)),
    ("halted_prob", |row| Figure::Share(row.halted.value())),
    ("halted_prob_lo", |row| Figure::Share(row.halted.interval().0)),
    ("halted_prob_hi", |row| Figure::Share(row.halted.interval().1)),
    ("refusal_rate", |row| Figure::Share(row.refusal_rate)),
    ("failure_rate", |row| Figure::Share(row.failure_rate)),
    ("stopped_rate", |row| Figure::Share(row.stopped_rate)),
    ("fallback_rate", |row| Figure::Share(row.fallback_rate)),
    ("coverage_mean", |row| Figure::Share(row.coverage_mean)),
    ("wasted_usd_mean", |row| Figure::Usd(row.wasted_mean)),
    ("tokens_mean", |row| Figure::Mean(row.tokens_mean)),
    ("started_mean", |row| Figure::Mean(row.started_mean)),
    ("peak_max", |row| Figure::Count(row.peak_max)),
    ("rate_limited_mean", |row| Figure::Mean(row.rate_limited_mean)),
    ("lost_to_429_mean", |row| Figure::Mean(row.lost_to_429_mean)),
    ("waited_slots_s_mean", |row| waited(row, Bottleneck::Slots)),
    ("waited_holds_s_mean", |row| waited(row, Bottleneck::Holds)),
    ("waited_request_quota_s_mean", |row| waited(row, Bottleneck::Quota(Quota::Requests))),
    ("waited_input_quota_s_mean", |row| waited(row, Bottleneck::Quota(Quota::InputTokens))),
    ("waited_output_quota_s_mean", |row| waited(row, Bottleneck::Quota(Quota::OutputTokens))),
];

impl Column {
    /// Every column of a scenario with these phases, in order.
    pub fn all(phases: &[String]) -> Vec<Self> {
        let fixed =
            FIXED.iter().map(|&(name, getter)| Self { name: name.to_owned(), source: Source::Fixed(getter) });
        let spent = |(index, phase)| Self {
            name: format!("{phase}.spent_usd_mean"),
            source: Source::PhaseSpent(index),
        };
        fixed.chain(phases.iter().enumerate().map(spent)).collect()
    }

    /// Zero, in its unit.
    pub(crate) fn zero(&self) -> Figure {
        match self.source {
            Source::Fixed(getter) => getter(&Summary::default()).with_value(0.0),
            Source::PhaseSpent(_) => Figure::Usd(Usd::ZERO),
        }
    }

    /// Its value in one row.
    pub fn of(&self, row: &Summary) -> Figure {
        match self.source {
            Source::Fixed(getter) => getter(row),
            Source::PhaseSpent(phase) => Figure::Usd(row.phase_spent_mean[phase]),
        }
    }
}
