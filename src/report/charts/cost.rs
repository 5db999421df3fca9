//! The bill against the cap.

use super::Chart;
use super::curves::{Curves, Guide, Quantity};
use super::dimension::Role;
use super::scale::Unit;
use super::slice::Slice;
use crate::units::Usd;

const BILL: Quantity = Quantity {
    caption: "Bill for one run (USD)",
    unit: Unit::Dollars,
    quantiles: |summary| [summary.spent.p05, summary.spent.p50, summary.spent.p95].map(Usd::as_f64),
    median_label: |summary| summary.spent.p50.to_string(),
    flags_incomplete: false,
};

pub fn draw(slice: &Slice) -> Chart {
    let curves = Curves::new(slice, BILL);
    let mut guides = curves.guides("Intended spend", |summary| summary.intended.map(Usd::as_f64));
    let mut title = "Cost of a run";
    if slice.x.role == Role::DollarCap {
        title = "Cost against the cap";
        let caps = slice.x.steps.iter().map(|step| step.number.filter(|cap| cap.is_finite())).collect();
        let cap = Guide { label: "The cap", series: None, values: caps };
        guides.retain(|intended| !intended.follows(&cap));
        guides.insert(0, cap);
    }
    curves.draw("cost", title, &guides)
}
