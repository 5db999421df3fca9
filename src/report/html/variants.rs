//! The table of variants, run by run.

use super::markup::badges;
use crate::report::findings::{Findings, VariantWords};
use crate::report::words::{MIN_COMPLETE, does_whole_job};
use crate::sweep::Figure;
use crate::units::percent;
use maud::{Markup, html};

pub fn section(findings: &Findings, words: &VariantWords) -> Markup {
    let (rows, comparison) = (&findings.results.rows, words.comparison);
    let has_gaps = comparison.cells().any(|cell| rows[cell].coverage_mean < 1.0);
    let has_deadlock = comparison.cells().any(|cell| rows[cell].deadlock.hits > 0);
    let has_cap = comparison.cells().any(|cell| rows[cell].intended.is_some());
    let shares = |cell: usize| {
        let row = &rows[cell];
        let shares = [
            Some(("Complete", "complete_prob", row.complete.value())),
            findings.has_deadline().then(|| ("On time", "on_time_prob", row.on_time.value())),
            has_gaps.then_some(("Coverage", "coverage_mean", row.coverage_mean)),
            has_deadlock.then(|| ("Deadlock", "deadlock_prob", row.deadlock.value())),
            has_cap.then(|| ("Overshoot", "overshoot_prob", row.overshot.value())),
        ];
        shares.into_iter().flatten()
    };
    let own = |cell: usize| {
        html! {
            td .text { (words.name(cell)) (badges(findings, cell)) }
            @for (_, column, share) in shares(cell) {
                @let is_wanted = !matches!(column, "overshoot_prob" | "deadlock_prob");
                td .short[if is_wanted { share } else { 1.0 - share } < MIN_COMPLETE] { (findings.shown(column, Figure::Share(share))) }
            }
            td { (findings.shown("spent_usd_mean", Figure::Usd(rows[cell].spent.mean))) }
            td { (findings.shown("duration_s_mean", Figure::Time(rows[cell].duration.mean))) }
        }
    };
    let runs = rows[comparison.baseline].runs;
    html! {
        p .quiet { "Mean differences: " (words.method()) "." }
        div .scroll { table {
            thead { tr {
                th .text { "Variant" }
                @for (heading, ..) in shares(comparison.baseline) { th { (heading) } }
                @for heading in ["Mean bill", "Mean time", "Difference in bill", "Difference in time"] { th { (heading) } }
            } }
            tbody {
                tr { (own(comparison.baseline)) td .quiet { "baseline" } td .quiet { "baseline" } }
                @for pair in &comparison.pairs {
                    @let wins = [("cheaper", pair.spent.lower), ("faster", pair.duration.lower)];
                    @let work = words.caveat(pair);
                    tr {
                        (own(pair.cell))
                        @for (gap, (better, wins)) in words.gaps(pair).iter().zip(wins) {
                            td .wide {
                                @if gap.is_clear && work.is_none() { strong { (gap.verdict) } } @else { (gap.verdict) }
                                @if let Some(work) = work { small { "it " (work) } }
                                @if !gap.interval.is_empty() {
                                    small { (gap.interval) }
                                    @if work.is_none() { small { (better) " in " (percent(wins as f64 / runs as f64)) " of runs" } }
                                }
                            }
                        }
                    }
                }
            }
        } }
        @if !comparison.cells().all(|cell| does_whole_job(&rows[cell])) {
            p .quiet { "A variant that is not complete does less work, so its bill and time are not those of the whole job." }
        }
        @if findings.models_differ() {
            p .quiet { "The models differ, and answer quality is not modelled." }
        }
    }
}
