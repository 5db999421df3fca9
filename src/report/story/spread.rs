//! The spread over many runs, where some deadlock.

use crate::report::words::{share_of_runs, spread};
use crate::stats::Spread;
use crate::sweep::Summary;
use crate::units::{Nanos, Usd};

/// A job that hangs looks quick and cheap, so the bill and the time are those of the `others`.
pub fn spread_apart_from_deadlocks(
    row: &Summary,
    others: Option<(Spread<Usd>, Spread<Nanos>)>,
) -> Vec<(&'static str, String)> {
    let mut lines = vec![("deadlock", share_of_runs(row, row.deadlock))];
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
