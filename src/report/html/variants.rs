//! The table of variants, run by run.

use crate::report::findings::{Comparison, Findings, RELIABLE, money, variant_of};
use crate::units::percent;
use maud::{Markup, html};

pub fn section(findings: &Findings, comparison: &Comparison) -> Markup {
    let results = findings.results;
    let is_short = |cell: usize| results.rows[cell].complete.value() < RELIABLE;
    let own = |cell: usize| {
        let row = &results.rows[cell];
        html! {
            td .text { (variant_of(results, cell)) }
            td .short[is_short(cell)] { (percent(row.complete.value())) }
            td { (money(row.spent.mean)) }
            td { (row.duration.mean) }
        }
    };
    let runs = results.rows[comparison.baseline].runs;
    html! {
        p .quiet { "Mean differences: " (comparison.method) "." }
        div .scroll { table {
            thead { tr {
                th .text { "Variant" }
                @for heading in ["Complete", "Mean bill", "Mean time", "Difference in bill", "Difference in time"] { th { (heading) } }
            } }
            tbody {
                tr { (own(comparison.baseline)) td .quiet { "baseline" } td .quiet { "baseline" } }
                @for pair in &comparison.pairs {
                    @let wins = [("cheaper", pair.spent.lower), ("faster", pair.duration.lower)];
                    tr {
                        (own(pair.cell))
                        @for (gap, (better, wins)) in comparison.gaps(pair).iter().zip(wins) {
                            td {
                                @if gap.is_clear { strong { (gap.verdict) } } @else { (gap.verdict) }
                                @if !gap.interval.is_empty() {
                                    small { (gap.interval) }
                                    small { (better) " in " (percent(wins as f64 / runs as f64)) " of runs" }
                                }
                            }
                        }
                    }
                }
            }
        } }
        @if is_short(comparison.baseline) || comparison.pairs.iter().any(|pair| is_short(pair.cell)) {
            p .warning { "A variant that is not complete does less work, so its bill and time are not those of the whole job." }
        }
        @if findings.models_differ() {
            p .quiet { "The models differ, and answer quality is not modelled." }
        }
    }
}
