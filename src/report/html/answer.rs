//! The recommendation: what it is, why, what it gives up, and the limits to paste.

use super::markup::{copyable, prose};
use crate::report::figures::{amount, exact_money, exact_time};
use crate::report::findings::{Findings, WorstRun};
use crate::report::words::{self, counted, covers_in_part};
use crate::sweep::Figure;
use maud::{Markup, html};

/// What stands under the page's title.
pub fn lead(findings: &Findings) -> Markup {
    html! {
        @if let Some(caution) = findings.advice.caution() { p .warning { strong { "Caution: " } (prose(&caution)) } }
        p .lead { (findings.verdict()) }
    }
}

pub fn section(findings: &Findings) -> Markup {
    html! {
        (tiles(findings))
        div .columns {
            div {
                h3 { "The requirements" }
                dl #why .why {
                    @for (label, measured) in findings.advice.why() {
                        @let (status, requirement) = label.split_once(' ').unwrap_or_default();
                        dt { span .status .short[status != "met"] { (status) } " " code { (requirement.trim()) } }
                        dd { (measured) }
                    }
                }
                dl .facts {
                    @for (label, texts) in [findings.trade_offs(), findings.caveats()].concat() {
                        dt { (label) }
                        @for text in texts { dd { (prose(&text)) } }
                    }
                }
            }
            @if !findings.paste.is_empty() {
                div #limits { @for (heading, text) in &findings.paste { h3 { (prose(heading)) } (copyable(text.trim_end())) } }
            }
        }
        @for warning in findings.sweep.warnings() {
            p .warning { strong { "Warning: " } (prose(&words::warning(warning, &findings.results.axes))) }
        }
    }
}

fn tiles(findings: &Findings) -> Markup {
    let row = findings.focus_row();
    let unit = counted(row);
    let share = |column: &str, value: f64| findings.shown(column, Figure::Share(value));
    let tail = |column: &str, p95: Figure| match findings.has_chance() {
        true => format!("mean; p95 {}", findings.shown(column, p95)),
        false if row.traffic.is_none() => "in every run".to_owned(),
        false => "mean".to_owned(),
    };
    let bill = findings.shown("spent_usd_mean", Figure::Usd(row.spent.mean));
    let time = findings.shown("duration_s_mean", Figure::Time(row.duration.mean));
    let total = row.traffic.as_ref().map(|traffic| {
        let [mean, p95] = [("total_usd_mean", traffic.total.mean), ("total_usd_p95", traffic.total.p95)]
            .map(|(column, usd)| findings.shown(column, Figure::Usd(usd)));
        ("Total bill", mean, format!("of {} jobs; p95 {p95}", amount(traffic.jobs_mean)))
    });
    let labels = if total.is_some() { ["A job’s bill", "A job’s time"] } else { ["Bill", "Time"] };
    let tiles = [
        total,
        Some((labels[0], bill, tail("spent_usd_p95", Figure::Usd(row.spent.p95)))),
        Some((labels[1], time, tail("duration_s_p95", Figure::Time(row.duration.p95)))),
        Some(match row.deadline {
            Some(by) => (
                "On time",
                share("on_time_prob", row.on_time.value()),
                format!("of {unit}s complete within {}", exact_time(by)),
            ),
            None => ("Complete", share("complete_prob", row.complete.value()), format!("of {unit}s")),
        }),
        covers_in_part(row).then(|| {
            ("Coverage", share("coverage_mean", row.coverage_mean), "of the job is done".to_owned())
        }),
        row.intended.map(|cap| {
            (
                "Overshoot",
                share("overshoot_prob", row.overshot.value()),
                format!("of {unit}s exceed {}", exact_money(cap)),
            )
        }),
    ];
    html! {
        div .tiles {
            @for (label, value, note) in tiles.into_iter().flatten() { div { span { (label) } strong { (value) } span { (note) } } }
        }
    }
}

pub fn worst_runs(findings: &Findings) -> Markup {
    let worst = WorstRun::of_sweep(findings);
    let own = (worst.cell != findings.focus()).then(|| WorstRun::of(findings, findings.focus()));
    html! {
        p .quiet { "From the folder where the sweep was run, a command replays exactly that run, with its timeline." }
        @for WorstRun { cell, fault, command } in [worst].into_iter().chain(own) {
            @let settings = findings.settings(cell);
            p { @if settings.is_empty() { "The " } @else { "Of “" (settings) "”, the " } (counted(&findings.results.rows[cell])) " " (fault) ":" }
            (copyable(&command))
        }
    }
}
