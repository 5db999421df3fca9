//! Where the money goes: a bar for each configuration that the finding names.

use crate::report::charts::theme::SERIES;
use crate::report::findings::{FEW, Findings, money};
use crate::sweep::Summary;
use crate::units::{Usd, percent};
use maud::{Markup, html};
use plotters::style::RGBColor;

const RUNNING_TIME: (&str, RGBColor) = ("running time (in no phase)", RGBColor(91, 100, 112));

/// The parts of the mean bill, each with its colour.
fn parts<'a>(phases: &'a [String], row: &Summary) -> Vec<(&'a str, RGBColor, Usd)> {
    let part = |(index, &usd): (usize, &Usd)| (&phases[index][..], SERIES[index % SERIES.len()].0, usd);
    let mut parts: Vec<_> = row.phase_spent_mean.iter().enumerate().map(part).collect();
    let rest = row.phase_spent_mean.iter().fold(row.spent.mean, |rest, &usd| rest - usd);
    // Each mean is rounded on its own, so a few steps left over are nothing.
    if rest.0 > phases.len() as i64 {
        parts.push((RUNNING_TIME.0, RUNNING_TIME.1, rest));
    }
    parts
}

pub fn section(findings: &Findings) -> Markup {
    let results = findings.results;
    let mut cells: Vec<usize> = findings.picks.iter().map(|pick| pick.1).collect();
    if results.rows.len() <= FEW {
        cells = (0..results.rows.len()).collect();
    } else if let Some(comparison) = &findings.comparison {
        let compared = [comparison.baseline].into_iter().chain(comparison.pairs.iter().map(|pair| pair.cell));
        cells.extend(compared.filter(|cell| !cells.contains(cell)).collect::<Vec<_>>());
    }
    let longest = cells.iter().map(|&cell| results.rows[cell].spent.mean).max().unwrap_or_default();
    let share = |part: Usd, whole: Usd| part.0 as f64 / whole.0.max(1) as f64;
    let paint = |RGBColor(red, green, blue)| format!("background:#{red:02x}{green:02x}{blue:02x}");
    html! {
        p .quiet { "The mean bill of a run, by phase." }
        @for &cell in &cells {
            @let row = &results.rows[cell];
            @let parts = parts(&results.phases, row);
            div .spend {
                p {
                    strong { (money(row.spent.mean)) } " " (findings.settings(cell))
                    @for (label, _) in findings.picks.iter().filter(|pick| pick.1 == cell && results.rows.len() > 1) {
                        " " span .badge { (label) }
                    }
                    @if row.complete.hits < row.runs {
                        span .quiet { " · complete in " (percent(row.complete.value())) " of runs" }
                    }
                }
                div .bar {
                    @for &(name, colour, usd) in &parts {
                        i title={ (name) ": " (money(usd)) }
                            style=(format!("width:{:.2}%;{}", 100.0 * share(usd, longest), paint(colour))) {}
                    }
                }
                ul {
                    @for &(name, colour, usd) in &parts {
                        li { i style=(paint(colour)) {} (name) " " (money(usd)) " (" (percent(share(usd, row.spent.mean))) ")" }
                    }
                    @if row.wasted_mean > Usd::ZERO {
                        li { "Of this, " (money(row.wasted_mean)) " pays for attempts that do not finish." }
                    }
                }
            }
        }
    }
}
