//! Small pieces that several sections use.

use crate::report::findings::Findings;
use maud::{Markup, html};

/// A sentence written for a terminal, with what it has between backticks set as code.
pub fn prose(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } }
        } @else { (text) }
    }
}

/// Text to paste elsewhere, with a button that copies it.
pub fn copyable(text: &str) -> Markup {
    html! { div .copyable { pre { (text) } button .copy type="button" { "Copy" } } }
}

/// What the findings call a configuration, if anything.
pub fn badges(findings: &Findings, cell: usize) -> Markup {
    let names = findings.named.iter().filter(|name| name.1 == cell && findings.results.rows.len() > 1);
    html! { @for (label, _) in names { " " span .badge { (label) } } }
}
