//! `report.html`: a sweep on one page, which needs no network.
//!
//! The page has no date or output path in it, so the same sweep gives the same bytes.

mod basis;
mod data;
mod phases;
mod variants;

use super::charts::{Chart, pareto};
use super::findings::{Findings, money, pareto_front};
use super::words::{self, harmless};
use crate::units::{grouped, percent};
use data::Data;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Whatever a name may hold, the page can fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The whole page, given the sweep's [`charts`](super::charts::draw).
pub fn page(findings: &Findings, charts: &[Chart]) -> String {
    let front = pareto_front(&findings.results.rows);
    let pareto = pareto::draw(findings, &front);
    let data = Data::of(findings, &front, charts.iter().chain([&pareto]).collect());
    let sections = [
        Some(("finding", "Finding", finding(findings))),
        Some(("charts", "Charts", html! { (hint()) @for chart in charts { (figure(chart)) } })),
        Some(("trade-off", "Cost and time", trade_off(&pareto))),
        findings
            .comparison
            .as_ref()
            .map(|pairs| ("variants", "Variants", variants::section(findings, pairs))),
        Some(("phases", "Where the money goes", phases::section(findings))),
        Some(("table", "Configurations", table(data.rows(), findings.results.rows.len()))),
        Some(("replay", "Worst run", replay(findings))),
        Some(("basis", "Prices and assumptions", basis::section(findings))),
    ];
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
                style { (PreEscaped(include_str!("html/page.css"))) }
            }
            body {
                header {
                    h1 { (name) }
                    p .quiet { (findings.size()) " · " (basis::seeds(findings)) " · simulated by " (basis::VERSION) }
                    nav { @for (id, title, _) in sections.iter().flatten() { a href={ "#" (id) } { (title) } " " } }
                }
                main {
                    @for (id, title, body) in sections.iter().flatten() { "\n" section id=(id) { h2 { (title) } (body) } }
                }
                div #tip role="tooltip" hidden {}
                "\n" script #data type="application/json" { (PreEscaped(data.json())) }
                "\n" script { (PreEscaped(include_str!("html/page.js"))) }
            }
        }
        "\n"
    };
    harmless(&page.into_string())
}

fn finding(findings: &Findings) -> Markup {
    let (row, warnings) = (findings.focus_row(), findings.sweep.warnings());
    let finished = if row.deadline.is_some() { "Complete on time" } else { "Complete" };
    let overshoot = match row.intended {
        Some(intended) => (percent(row.overshot.value()), format!("of runs exceed {intended}")),
        None => ("–".to_owned(), "no cap to exceed".to_owned()),
    };
    let tiles = [
        ("Mean bill", (money(row.spent.mean), format!("p95 {}", money(row.spent.p95)))),
        ("Mean time", (row.duration.mean.to_string(), format!("p95 {}", row.duration.p95))),
        (finished, (percent(row.on_time.value()), "of runs".to_owned())),
        ("Overshoot", overshoot),
    ];
    html! {
        p .lead { (findings.verdict()) }
        div .tiles {
            @for (label, (value, note)) in tiles { div { span { (label) } strong { (value) } span { (note) } } }
        }
        @for warning in warnings {
            p .warning { strong { "Warning: " } (words::warning(warning, &findings.results.axes)) }
        }
        dl .facts {
            @for (label, text) in findings.details() {
                @if !label.is_empty() { dt .under[label.starts_with(' ')] { (label.trim()) } }
                dd .quiet[label.is_empty()] { (text) }
            }
        }
    }
}

fn hint() -> Markup {
    html! { p .quiet { "Point at a cell or a mark, or tap it, for its numbers." span .narrow { " Charts scroll sideways." } } }
}

fn figure(chart: &Chart) -> Markup {
    html! { figure .scroll data-chart=(chart.name) role="img" aria-label=(chart.title) { (PreEscaped(&chart.svg)) } }
}

fn trade_off(pareto: &Chart) -> Markup {
    html! {
        p .quiet {
            "Each mark is a configuration. On the Pareto front are the reliable ones that no other beats on both "
            "cost and time. The one called cheapest is the fastest of those within 1% of the lowest bill."
        }
        (figure(pareto))
    }
}

fn table(shown: usize, all: usize) -> Markup {
    html! {
        p .quiet {
            "Choose a heading to sort by it, and a row for the command that replays its dearest run. "
            "Refused, failed and stopped are shares of workers; plan B is the share of attempts on a fallback model. "
            @if shown < all {
                "Of " (grouped(all)) " configurations, these are the " (grouped(shown))
                " that the charts and the finding show. summary.csv has them all."
            } @else {
                "summary.csv has more columns, unrounded."
            }
        }
        noscript { p .warning { "The table and the charts’ numbers need JavaScript." } }
        div .controls {
            select #filter aria-label="Which configurations to show" {
                option value="0" { "All" } option value="1" { "Reliable" } option value="2" { "On the Pareto front" }
            }
            span #range .quiet aria-live="polite" {}
            button #previous { "Previous" } button #next { "Next" }
        }
        div .scroll { table #rows { thead { tr {} } tbody {} } }
        pre #command .command hidden {}
    }
}

fn replay(findings: &Findings) -> Markup {
    let run = |cell: usize| {
        let (row, settings) = (&findings.results.rows[cell], findings.settings(cell));
        html! {
            p {
                "Run " (row.dearest_run) @if !settings.is_empty() { " of “" (settings) "”" }
                " is billed " strong { (money(row.spent.max)) }
                @if let Some(intended) = row.intended.filter(|_| row.overshot.hits > 0) {
                    ", which is " (money(row.overshoot.max)) " over the " (intended) " intended"
                }
                "."
            }
            pre .command { (findings.replay_dearest(cell)) }
        }
    };
    let overshoots = findings.results.rows[findings.worst].overshot.hits > 0;
    html! {
        p .quiet { "From the folder where the sweep was run, a command replays exactly that run, with its timeline." }
        h3 { @if overshoots { "The largest overshoot" } @else { "The highest bill" } " of the sweep" }
        (run(findings.worst))
        @if findings.focus() != findings.worst {
            h3 { "The highest bill of the " (findings.picks[0].0) " configuration" }
            (run(findings.focus()))
        }
    }
}
