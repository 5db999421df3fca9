//! How long a run takes against concurrency.

use super::Chart;
use super::curves::{Curves, Quantity};
use super::dimension::Role;
use super::scale::Unit;
use super::slice::Slice;
use crate::units::Nanos;

const DURATION: Quantity = Quantity {
    caption: "Duration of one run",
    unit: Unit::Seconds,
    quantiles: |summary| {
        [summary.duration.p05, summary.duration.p50, summary.duration.p95].map(Nanos::as_f64)
    },
    median_label: |summary| summary.duration.p50.to_string(),
    flags_incomplete: true,
};

pub fn draw(slice: &Slice) -> Chart {
    let curves = Curves::new(slice, DURATION);
    let guides = curves.guides("Deadline", |summary| summary.deadline.map(Nanos::as_f64));
    let title =
        if slice.x.role == Role::Concurrency { "Duration against concurrency" } else { "Duration of a run" };
    curves.draw("duration", title, &guides)
}
