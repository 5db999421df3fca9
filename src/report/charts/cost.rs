//! The bill against the cap.

use super::chart::{Chart, Layout};
use super::curves::{Curves, Guide, Quantity};
use super::dimension::Role;
use super::scale::Unit;
use super::slice::Slice;
use crate::report::figures::money;
use crate::units::Usd;

const BILL: Quantity = Quantity {
    caption: "Bill for the job (USD)",
    unit: Unit::Dollars,
    quantiles: |summary| [summary.spent.p05, summary.spent.p50, summary.spent.p95].map(Usd::as_f64),
    median_label: |summary| money(summary.spent.p50),
    limit: |summary| summary.intended.map(Usd::as_f64),
    excess: "Overshoot",
};

pub fn draw(slice: &Slice, layout: Layout) -> Chart {
    let curves = Curves::new(slice, BILL);
    let mut guides = curves.guides("Intended spend");
    let mut title = "Cost of the job";
    if slice.x.role == Role::DollarCap {
        title = "Cost against the cap";
        let caps = slice.x.steps.iter().map(|step| step.number.filter(|cap| cap.is_finite())).collect();
        let cap = Guide { label: "The cap", series: None, values: caps };
        guides.retain(|intended| !intended.follows(&cap));
        guides.insert(0, cap);
    }
    curves.draw("cost", title, &guides, layout)
}
