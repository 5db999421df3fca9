//! The spread over many runs, where some deadlock.

use crate::report::words::spread;
use crate::stats::Spread;
use crate::sweep::Summary;
use crate::units::{Nanos, Usd, percent};

/// A job that hangs looks quick and cheap, so the bill and the time are those of the `others`.
pub fn spread_apart_from_deadlocks(
    row: &Summary,
    others: Option<(Spread<Usd>, Spread<Nanos>)>,
) -> Vec<(&'static str, String)> {
    let (noun, (low, high)) = (if row.traffic.is_some() { "jobs" } else { "runs" }, row.deadlock.interval());
    let [share, low, high] = [row.deadlock.value(), low, high].map(percent);
    let mut lines = vec![("deadlock", format!("{share} of {noun} (95% interval {low} to {high})"))];
    let (spent, duration) = others.unwrap_or((row.spent, row.duration));
    for (label, text) in spread(&Summary { spent, duration, ..row.clone() }, true) {
        match (label, others) {
            ("deadlock", _) | ("bill" | "time" | "held back", None) => {}
            ("held back", _) => {
                lines.extend(spread(row, true).into_iter().filter(|(label, _)| *label == "held back"))
            }
            ("bill" | "time", _) => lines.push((label, format!("without a deadlock: {text}"))),
            _ => lines.push((label, text)),
        }
    }
    lines
}
