//! The outlook of a job under way, in words and as JSON.

use super::assumed::briefly;
use super::json::{self, Object};
use super::words::{count, labelled};
use crate::forecast::underway::Outlook;
use crate::sweep::{Column, Spread};
use crate::units::{Usd, grouped, percent};
use serde_json::Value;
use std::fmt::Display;

fn interval<T: Display>(spread: Spread<T>) -> String {
    format!("median {}, 90% interval {} to {}", spread.p50, spread.p05, spread.p95)
}

/// For the terminal.
pub fn words(outlook: &Outlook, assumed: &[String]) -> String {
    let Outlook { progress, summary, time_left } = outlook;
    let workers = progress.finished + progress.running + progress.unstarted;
    let [finished, running, unstarted] =
        [progress.finished, progress.running, progress.unstarted].map(grouped);
    let time_so_far = progress.elapsed.map(|time| format!(" in {time}")).unwrap_or_default();
    let mut lines = vec![
        ("so far", format!("{}{time_so_far}", progress.spent)),
        ("final bill", format!("{}, p99 {}", interval(summary.spent), summary.spent.p99)),
        (
            "time left",
            time_left.map_or(
                "unknown: that takes the workers' times, and how many run at once".to_owned(),
                |left| format!("{}, with {} at once", interval(left), grouped(progress.max_concurrent)),
            ),
        ),
    ];
    if let Some(cap) = summary.intended {
        let chance = summary.overshot.value();
        lines.push(("cap", format!("{cap} is hit in {} of {}", percent(chance), count(summary.runs, "run"))));
        if chance > 0.0 {
            let [stopped, unstarted] = [summary.stopped_rate, summary.refusal_rate]
                .map(|rate| (rate * workers as f64 / chance).round() as u64);
            let wasted = Usd((summary.wasted_mean.0 as f64 / chance) as i64);
            lines.push((
                "if it is",
                format!(
                    "on average it cuts off {} that had spent {wasted}, and {} never start",
                    count(stopped, "worker"),
                    grouped(unstarted)
                ),
            ));
        }
    }
    format!(
        "{}: {finished} finished, {running} running, {unstarted} not started\n{}{}",
        count(workers, "worker"),
        labelled("  ", &lines),
        briefly(assumed)
    )
}

/// The summary's columns for the whole job, and how far it has come. Times that are not known are null.
pub fn json(outlook: &Outlook, assumed: &[String]) -> Object {
    let Outlook { progress, summary, time_left } = outlook;
    let mut object = json::summary(&[], 0, &Column::all(&["work".to_owned()]), summary);
    for (name, value) in &mut object {
        if name.starts_with("waited_") || name.starts_with("duration_s") && time_left.is_none() {
            *value = Value::Null;
        }
    }
    let left = time_left.map(|left| [left.mean, left.p05, left.p50, left.p95, left.p99, left.max]);
    for (place, statistic) in ["mean", "p05", "p50", "p95", "p99", "max"].into_iter().enumerate() {
        object.insert(format!("time_left_s_{statistic}"), left.map(|left| left[place].as_f64()).into());
    }
    let so_far: [(&str, Value); 7] = [
        ("assumed", assumed.into()),
        ("spent_so_far_usd", progress.spent.as_f64().into()),
        ("elapsed_s", progress.elapsed.map(|time| time.as_f64()).into()),
        ("finished", progress.finished.into()),
        ("running", progress.running.into()),
        ("not_started", progress.unstarted.into()),
        ("max_concurrent", progress.max_concurrent.into()),
    ];
    object.extend(so_far.map(|(name, value)| (name.to_owned(), value)));
    object
}
