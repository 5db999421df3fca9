//! A section for a topic that only some scenarios have.

use super::markup::badges;
use crate::report::findings::{Findings, Topic};
use maud::{Markup, html};

pub fn section(findings: &Findings, topic: &Topic, setup: &[String]) -> Markup {
    html! {
        p { (setup.join(" ")) }
        div .scroll { table {
            thead { tr {
                th .text { "Configuration" }
                @for (label, _) in topic.figures(findings, findings.focus()) { th .topic { (label) } }
            } }
            tbody { @for cell in findings.cells_shown() { tr {
                @let settings = findings.settings(cell);
                td .text { @if settings.is_empty() { "As written" } @else { (settings) } (badges(findings, cell)) }
                @for (_, figure) in topic.figures(findings, cell) { td { (figure) } }
            } } }
        } }
    }
}
