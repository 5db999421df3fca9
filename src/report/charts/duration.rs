//! How long a run takes against concurrency.

use super::chart::{Chart, Layout};
use super::curves::{Curves, Quantity};
use super::dimension::Role;
use super::scale::Unit;
use super::slice::Slice;
use crate::units::Nanos;

const DURATION: Quantity = Quantity {
    caption: "Duration of the job",
    unit: Unit::Seconds,
    quantiles: |summary| {
        [summary.duration.p05, summary.duration.p50, summary.duration.p95].map(Nanos::as_f64)
    },
    median_label: |summary| summary.duration.p50.to_string(),
    limit: |summary| summary.deadline.map(Nanos::as_f64),
    excess: "Late",
};

pub fn draw(slice: &Slice, layout: Layout) -> Chart {
    let curves = Curves::new(slice, DURATION);
    let guides = curves.guides("Deadline");
    let title = if slice.x.role == Role::Concurrency {
        "Duration against concurrency"
    } else {
        "Duration of the job"
    };
    curves.draw("duration", title, &guides, layout)
}
