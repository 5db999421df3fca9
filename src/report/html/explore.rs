//! The parts of the page that its script fills in: the filter, the charts' controls, the table and the popups.

use super::gallery::Gallery;
use super::markup::copyable;
use crate::units::grouped;
use maud::{Markup, PreEscaped, html};

/// One row leaves nothing to filter.
pub fn filter(rows: usize) -> Markup {
    html! {
        details #filter open hidden[rows == 1] {
            summary { strong { "Ask: " } span #matching aria-live="polite" {} }
            div #axis-filters .controls {}
            div .controls {
                div #rules .controls {}
                button #add-rule type="button" { "Add a threshold" }
                button #reset type="button" { "Reset" }
            }
        }
        noscript { p .warning { "The filter, the table and the charts’ numbers need JavaScript." } }
    }
}

pub fn charts(gallery: &Gallery) -> Markup {
    html! {
        p .quiet .screen {
            "Point at a cell or a mark for its numbers, and choose it for the whole configuration. "
            "With a keyboard, tab to a chart, move with the arrows, and press Enter."
        }
        @if !gallery.sentences.is_empty() {
            p #undrawn { strong { "Not charted:" } @for sentence in &gallery.sentences { " " (sentence) } }
        }
        @for exhibit in &gallery.exhibits {
            @let chart = &exhibit.home;
            figure data-chart=(chart.name) {
                div .controls .held {}
                div .picture tabindex="0" role="application" aria-roledescription="chart" aria-label=(chart.title)
                    aria-describedby="tip" { (PreEscaped(&chart.svg)) }
            }
        }
    }
}

pub fn table(shown: usize, all: usize) -> Markup {
    html! {
        p .quiet {
            span .screen { "Choose a heading to sort by it, and a row for the whole configuration. " }
            "Refused, failed and stopped are shares of workers. "
            @if shown < all {
                "Of " (grouped(all)) " configurations, the page has the " (grouped(shown))
                " that it draws or names. summary.csv has them all."
            }
        }
        div .controls {
            label { input #only-matching type="checkbox" autocomplete="off"; " Only those that meet the thresholds" }
            span #range .quiet aria-live="polite" {}
            button #previous type="button" { "Previous" }
            button #next type="button" { "Next" }
        }
        div .scroll { table #rows { thead { tr {} } tbody {} } }
    }
}

pub fn popups() -> Markup {
    html! {
        div #tip role="status" hidden {}
        aside #detail tabindex="-1" aria-labelledby="detail-title" hidden {
            div .controls { h3 #detail-title {} span #detail-status {} button #close type="button" { "Close" } }
            div #command { (copyable("")) }
            dl #detail-figures {}
        }
    }
}
