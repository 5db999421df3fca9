//! What the page's script works on, as JSON: every column of `summary.csv`, the requirements and the charts.

use super::gallery::{Gallery, MOST_ROWS, spaced};
use crate::report::charts::atlas::Atlas;
use crate::report::charts::dimension::Step;
use crate::report::figures::money_places;
use crate::report::findings::{Findings, Replay};
use crate::report::words::{covers_in_part, harmless};
use crate::sweep::{Figure, Summary, write_figure};
use serde_json::{Value, json};

/// Where a column is shown under a plain name, besides the whole configuration.
#[derive(Clone, Copy)]
enum Shown {
    /// In the table and the charts' tips.
    Always,
    InTips,
    /// In both, if some row has a value other than zero.
    UnlessZero,
    /// In both, if some row passes this test.
    If(fn(&Summary) -> bool),
}

const HEADLINES: &[(&str, &str, Shown)] = &[
    ("total_usd_mean", "Mean total", Shown::Always),
    ("spent_usd_mean", "Mean bill", Shown::Always),
    ("spent_usd_p05", "p05 bill", Shown::InTips),
    ("spent_usd_p50", "Median bill", Shown::InTips),
    ("spent_usd_p95", "p95 bill", Shown::Always),
    ("duration_s_mean", "Mean time", Shown::Always),
    ("duration_s_p50", "Median time", Shown::InTips),
    ("duration_s_p95", "p95 time", Shown::Always),
    ("complete_prob", "Complete", Shown::Always),
    ("deadlock_prob", "Deadlock", Shown::UnlessZero),
    ("on_time_prob", "On time", Shown::If(|row| row.deadline.is_some())),
    ("coverage_mean", "Coverage", Shown::If(covers_in_part)),
    ("worst_tenant_complete_rate", "Worst tenant", Shown::Always),
    ("overshoot_prob", "Overshoot", Shown::If(|row| row.intended.is_some())),
    ("overshoot_usd_max", "Most over", Shown::UnlessZero),
    ("refusal_rate", "Refused", Shown::UnlessZero),
    ("failure_rate", "Failed", Shown::UnlessZero),
    ("stopped_rate", "Stopped", Shown::UnlessZero),
    ("fallbacks_mean", "Plan B uses", Shown::UnlessZero),
    ("tokens_over_max", "Most tokens over", Shown::UnlessZero),
];

type Read = fn(&Summary) -> Figure;

/// Figures that `summary.csv` lacks. Its `fallback_rate` makes one merge in every run look like a trifle.
const DERIVED: [(&str, Read); 2] = [
    ("fallbacks_mean", |row| Figure::Mean(row.fallback_rate * row.started_mean)),
    ("tokens_over_max", |row| Figure::Count(row.tokens_over_max.0 as u64)),
];

/// The cells that the page has a row for, in grid order.
pub fn cells(findings: &Findings, gallery: &Gallery) -> Vec<usize> {
    let all = findings.results.rows.len();
    if all <= MOST_ROWS {
        return (0..all).collect();
    }
    let mut cells: Vec<usize> = gallery.cells().chain(findings.cells_shown()).collect();
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// With no `<` in it, so that no name can end its element.
pub fn json(findings: &Findings, atlas: &Atlas, gallery: &Gallery, cells: &[usize]) -> String {
    let (results, recommendation) = (findings.results, findings.recommendation);
    let rows: Vec<&Summary> = cells.iter().map(|&cell| &results.rows[cell]).collect();
    let mut stride = results.rows.len();
    let axis = |index: usize| {
        let (axis, dimension) = (&results.axes[index], &atlas.dimensions[index]);
        stride /= axis.values.len();
        let values = || dimension.steps.iter().map(|step| &axis.values[step.index]);
        // The browser has fonts for any name, so only numbers take the charts' labels.
        let label = |step: &Step| {
            harmless(if step.number.is_some() { &step.label } else { &axis.values[step.index].label })
        };
        let numbers =
            || dimension.steps.iter().filter_map(|step| step.number).map(|number| number.min(f64::MAX));
        json!({
            "name": harmless(&axis.key),
            "labels": dimension.steps.iter().map(label).collect::<Vec<_>>(),
            "numbers": dimension.is_numeric().then(|| numbers().collect::<Vec<_>>()),
            "flags": values().map(|value| findings.replay.pick(axis, value)).collect::<Vec<_>>(),
            "steps": spaced(cells.iter().map(|cell| dimension.step_of_value[cell / stride % axis.values.len()])),
            "offered": gallery.offered[index],
            "home": atlas.home[index],
        })
    };
    let requirements = recommendation.requirements.list().iter().map(|requirement| {
        let column = harmless(&requirement.column.name);
        json!({ "column": column, "sign": requirement.sign(), "value": requirement.threshold.as_f64() })
    });
    let flags = |test: &dyn Fn(usize) -> bool| -> String {
        cells.iter().map(|&cell| if test(cell) { '1' } else { '0' }).collect()
    };
    let named = findings.named.iter().filter(|_| cells.len() > 1);
    let data = json!({
        "axes": (0..results.axes.len()).map(axis).collect::<Vec<_>>(),
        "columns": columns(findings, &rows),
        "requirements": requirements.collect::<Vec<_>>(),
        "hasChance": findings.has_chance(),
        "passes": flags(&|cell| recommendation.passes[cell]),
        "hasCap": flags(&|cell| results.rows[cell].intended.is_some()),
        "hasDeadline": flags(&|cell| results.rows[cell].deadline.is_some()),
        "named": named.map(|&(label, cell)| json!([cells.binary_search(&cell).ok(), label])).collect::<Vec<_>>(),
        "dollarPlaces": money_places(findings.focus_row().spent.mean),
        "dearest": rows.iter().map(|row| Replay::dearest(row)).collect::<Vec<_>>().join(","),
        "command": [findings.replay.trace(), findings.replay.own_flags()],
        "gallery": gallery.json(cells),
    });
    data.to_string().replace('<', "\\u003c")
}

fn columns(findings: &Findings, rows: &[&Summary]) -> Vec<Value> {
    let derived = DERIVED.iter().filter(|(_, read)| rows.iter().any(|row| read(row).as_f64() > 0.0));
    let own = findings.results.columns.iter().map(|one| column(&one.name, &|row| one.of(row), rows));
    own.chain(derived.map(|(name, read)| column(name, read, rows))).collect()
}

/// Its values are the digits of `summary.csv` with commas between, and left out where the one before repeats.
fn column(name: &str, read: &dyn Fn(&Summary) -> Figure, rows: &[&Summary]) -> Value {
    let (mut values, mut last) = (Vec::new(), None);
    for figure in rows.iter().map(|row| read(row)) {
        if last.replace(figure) != Some(figure) {
            write_figure(&mut values, figure);
        }
        values.push(b',');
    }
    values.pop();
    let unit = match read(rows[0]) {
        Figure::Usd(_) => "dollars",
        Figure::Time(_) => "seconds",
        Figure::Share(_) => "share",
        Figure::Count(_) | Figure::Mean(_) => "number",
    };
    let is_news = |shown: Shown| match shown {
        Shown::Always | Shown::InTips => true,
        Shown::UnlessZero => rows.iter().any(|row| read(row).as_f64() != 0.0),
        Shown::If(test) => rows.iter().any(|row| test(row)),
    };
    let place = HEADLINES.iter().position(|&(own, ..)| own == name);
    let headline = place
        .filter(|&place| is_news(HEADLINES[place].2))
        .map(|place| json!({ "place": place, "inTable": !matches!(HEADLINES[place].2, Shown::InTips) }));
    let label = place.map(|place| HEADLINES[place].1);
    let values = String::from_utf8_lossy(&values);
    json!({ "name": harmless(name), "label": label, "unit": unit, "headline": headline, "values": values })
}
