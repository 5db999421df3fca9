//! `report.html`: a sweep on one page, which needs no network.
//!
//! The page has no date or output path in it, so the same sweep gives the same bytes.

mod answer;
mod basis;
mod data;
mod explore;
mod gallery;
mod markup;
mod phases;
mod topics;
mod variants;

use super::charts::atlas::Atlas;
use super::charts::marks::Marks;
use super::charts::theme::hex;
use super::charts::{Chart, ChartError, View, shades, theme};
use super::findings::{Findings, Topic, VariantWords};
use super::words::harmless;
use gallery::Gallery;
use maud::{DOCTYPE, PreEscaped, html};

/// Whatever a name may hold, the page can fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// Each part uses only those before it.
const SCRIPT: &str = concat!(
    include_str!("html/script/numbers.js"),
    include_str!("html/script/state.js"),
    include_str!("html/script/detail.js"),
    include_str!("html/script/charts.js"),
    include_str!("html/script/table.js"),
    include_str!("html/script/filter.js"),
    include_str!("html/script/page.js"),
);

/// A sweep's charts, with its recommendation marked, and the page that has them all.
pub struct Report {
    /// In the order of [`charts::draw`](super::charts::draw).
    pub charts: Vec<Chart>,
    /// The text of `report.html`.
    pub page: String,
}

impl Report {
    /// Draws and writes it.
    pub fn of(findings: &Findings, view: &View) -> Result<Self, ChartError> {
        let recommendation = findings.recommendation;
        let bounds =
            recommendation.requirements.list().iter().map(|one| (one.column.name.clone(), one.threshold));
        let marks = Marks {
            pick: Some(findings.focus()).filter(|_| findings.results.rows.len() > 1),
            pick_label: if recommendation.best.is_some() {
                "Recommended"
            } else {
                "Closest; not recommended"
            },
            passes: recommendation.passes.clone(),
            is_exact: !findings.has_chance(),
            bounds: bounds.collect(),
        };
        let atlas = Atlas::new(findings.results, view, marks)?;
        Ok(Self { charts: atlas.charts(), page: page(findings, &atlas) })
    }
}

fn page(findings: &Findings, atlas: &Atlas) -> String {
    let gallery = Gallery::of(atlas, &findings.named);
    let cells = data::cells(findings, &gallery);
    let variants =
        VariantWords::of(findings).map(|words| ("variants", "Variants", variants::section(findings, &words)));
    let (first, later) = if findings.has_only_variants() { (variants, None) } else { (None, variants) };
    let title = if findings.recommendation.best.is_some() { "Recommendation" } else { "No recommendation" };
    let mut opening = vec![first, Some(("answer", title, answer::section(findings))), later];
    for (topic, setup) in Topic::of(findings) {
        opening.push(Some((topic.name, topic.title, topics::section(findings, topic, &setup))));
    }
    let exploring = [
        Some(("charts", "Charts", explore::charts(&gallery))),
        Some(("table", "Configurations", explore::table(cells.len(), findings.results.rows.len()))),
    ];
    let closing = [
        Some(("phases", "Where the money goes", phases::section(findings))),
        Some(("replay", "Worst run", answer::worst_runs(findings))),
        Some(("basis", "Prices and assumptions", basis::section(findings))),
    ];
    let sections = |some: &[Option<(&str, &str, maud::Markup)>]| {
        html! { @for (id, title, body) in some.iter().flatten() { "\n" section id=(id) { h2 { (title) } (body) } } }
    };
    let name = &findings.results.name;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (name) " · fansim" }
                style { (PreEscaped(include_str!("html/page.css"))) (PreEscaped(dark_charts())) }
            }
            body {
                header {
                    h1 { (name) }
                    p .quiet { (findings.size()) " · " (basis::seeds(findings)) " · simulated by " (basis::VERSION) }
                    (answer::lead(findings))
                    nav {
                        @for (id, title, _) in opening.iter().chain(&exploring).chain(&closing).flatten() {
                            a href={ "#" (id) } { (title) } " "
                        }
                    }
                }
                main {
                    (sections(&opening))
                    div #explore { (explore::filter(cells.len())) (sections(&exploring)) }
                    (sections(&closing))
                }
                (explore::popups())
                "\n" script #data type="application/json" { (PreEscaped(data::json(findings, atlas, &gallery, &cells))) }
                "\n" script { (PreEscaped(SCRIPT)) }
            }
        }
        "\n"
    };
    harmless(&page.into_string())
}

/// The rules that recolour the charts for a reader who prefers the dark.
fn dark_charts() -> String {
    let rule = |&(light, dark)| {
        let (light, dark) = (hex(light), hex(dark));
        format!("  [fill=\"{light}\"] {{ fill: {dark}; }} [stroke=\"{light}\"] {{ stroke: {dark}; }}\n")
    };
    let rules: String = theme::IN_THE_DARK.iter().chain(&shades::IN_THE_DARK).map(rule).collect();
    format!("@media screen and (prefers-color-scheme: dark) {{\n{rules}}}\n")
}
