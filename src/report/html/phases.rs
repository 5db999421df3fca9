//! Where the money goes: a bar for each configuration that the finding names.

use super::markup::badges;
use crate::report::charts::theme::{self, hex};
use crate::report::figures::{money, money_places};
use crate::report::findings::Findings;
use crate::report::words::expired_cache;
use crate::sweep::Summary;
use crate::units::{Usd, percent};
use maud::{Markup, html};
use plotters::style::RGBColor;

const RUNNING_TIME: (&str, RGBColor) = ("running time (in no phase)", RGBColor(91, 100, 112));

/// The parts of the mean bill, each with its colour.
fn parts<'a>(phases: &'a [String], row: &Summary) -> Vec<(&'a str, RGBColor, Usd)> {
    let part = |(index, &usd): (usize, &Usd)| (&phases[index][..], theme::phase(index), usd);
    let mut parts: Vec<_> = row.phase_spent_mean.iter().enumerate().map(part).collect();
    let rest = row.phase_spent_mean.iter().fold(row.spent.mean, |rest, &usd| rest - usd);
    // Each mean is rounded on its own, so a few steps left over are nothing.
    if rest.0 > phases.len() as i64 {
        parts.push((RUNNING_TIME.0, RUNNING_TIME.1, rest));
    }
    parts
}

/// A part of a bill with the places of the whole, unless those would show nothing of it.
fn beside_total(part: Usd, whole: Usd) -> String {
    let [even, nothing] = [part, Usd::ZERO].map(|usd| usd.rounded(money_places(whole)));
    if even == nothing { money(part) } else { even }
}

pub fn section(findings: &Findings) -> Markup {
    let results = findings.results;
    let cells = findings.cells_shown();
    let longest = cells.iter().map(|&cell| results.rows[cell].spent.mean).max().unwrap_or_default();
    let share = |part: Usd, whole: Usd| part.0 as f64 / whole.0.max(1) as f64;
    let paint = |colour| format!("background:{}", hex(colour));
    html! {
        p .quiet { "The mean bill of the job, by phase." }
        @for &cell in &cells {
            @let row = &results.rows[cell];
            @let parts = parts(&results.phases, row);
            @let even = |usd: Usd| beside_total(usd, row.spent.mean);
            div .spend {
                p {
                    strong { (money(row.spent.mean)) } " " (findings.settings(cell))
                    (badges(findings, cell))
                    @if let Some(shortfall) = findings.shortfall(cell) { " · " span .short[!findings.recommendation.passes[cell]] { (shortfall) } }
                }
                div .bar {
                    @for &(name, colour, usd) in &parts {
                        i title={ (name) ": " (money(usd)) }
                            style=(format!("width:{:.2}%;{}", 100.0 * share(usd, longest), paint(colour))) {}
                    }
                }
                ul {
                    @for &(name, colour, usd) in &parts {
                        li { i style=(paint(colour)) {} (name) " " (even(usd)) " (" (percent(share(usd, row.spent.mean))) ")" }
                    }
                    @if let Some(text) = expired_cache(row.expired_cache_mean, row.spent.mean) { li { (text) "." } }
                    @if row.wasted_mean > Usd::ZERO {
                        li { "Of this, " (money(row.wasted_mean)) " pays for attempts that do not finish." }
                    }
                }
            }
        }
    }
}
