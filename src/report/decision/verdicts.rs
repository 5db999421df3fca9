//! A configuration's verdicts, in words and as JSON.

use crate::decide::require::{Basis, Finding, Judged, Requirement, Requirements, Verdict};
use crate::report::{json, words};
use crate::sweep::Figure;
use crate::units::percent;
use serde_json::{Value, json};

/// A figure as a person reads it.
pub(super) fn shown(figure: Figure) -> String {
    match figure {
        Figure::Usd(usd) => usd.to_string(),
        Figure::Time(time) => time.to_string(),
        Figure::Count(count) => crate::units::grouped(count),
        Figure::Share(share) => percent(share),
        Figure::Mean(mean) => ((mean * 1000.0).round() / 1000.0).to_string(),
    }
}

/// With more digits where rounding would make it look like a threshold that it is not.
fn shown_beside(figure: Figure, threshold: Figure) -> String {
    if figure.steps() == threshold.steps() || shown(figure) != shown(threshold) {
        return shown(figure);
    }
    let (scale, before, after) = match figure {
        Figure::Usd(_) => (1.0, "$", ""),
        Figure::Time(_) => (1.0, "", "s"),
        Figure::Share(_) => (100.0, "", "%"),
        Figure::Count(_) | Figure::Mean(_) => (1.0, "", ""),
    };
    let text = |figure: Figure, places: usize| format!("{:.places$}", scale * figure.as_f64());
    let places = (1..12).find(|&places| text(figure, places) != text(threshold, places)).unwrap_or(12);
    format!("{before}{}{after}", text(figure, places))
}

/// `99.6% (95% interval 99.1% to 99.8%)`.
pub(super) fn measured(requirement: &Requirement, finding: &Finding, runs: u64) -> String {
    let show = |figure| shown_beside(figure, requirement.threshold);
    let (value, runs) = (show(finding.value), words::count(runs, "run"));
    let text = match finding.basis {
        Basis::Exact => value,
        Basis::Seen if finding.verdict == Verdict::Met => format!("{value} in {runs}; another may differ"),
        Basis::Seen => format!("{value} in {runs}"),
        Basis::Interval(low, Some(high)) => format!("{value} (95% interval {} to {})", show(low), show(high)),
        Basis::Interval(low, None) => format!("{value} (95% interval from {} up)", show(low)),
    };
    match finding.verdict {
        Verdict::Undecided => format!("{text}: too few runs to tell, at {runs}"),
        _ => text,
    }
}

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Met => "met",
        Verdict::Undecided => "undecided",
        Verdict::Missed => "missed",
    }
}

/// A line for each requirement: `met  complete_prob >= 99%  99.6% (95% interval 99.1% to 99.8%)`.
pub fn verdict_lines(indent: &str, requirements: &Requirements, row: &Judged) -> String {
    let width = row.findings.iter().map(|finding| word(finding.verdict).len()).max().unwrap_or(0);
    let line = |(requirement, finding): (&Requirement, &Finding)| {
        let label = format!("{:width$}  {requirement}", word(finding.verdict));
        let remark = match &requirement.column.name {
            name if name.starts_with("on_time") && row.summary.deadline.is_none() => "; no deadline is set",
            name if name.starts_with("overshoot") && row.summary.intended.is_none() => "; no budget is set",
            _ => "",
        };
        (label, measured(requirement, finding, row.summary.runs) + remark)
    };
    words::labelled(indent, &requirements.list().iter().zip(&row.findings).map(line).collect::<Vec<_>>())
}

/// `[{"requirement", "verdict", "value", "low", "high"}]`. An end that is open or absent is `null`.
pub fn verdicts_json(requirements: &Requirements, row: &Judged) -> Value {
    let object = |(requirement, finding): (&Requirement, &Finding)| {
        let (low, high) = match finding.basis {
            Basis::Exact => (Some(finding.value), Some(finding.value)),
            Basis::Interval(low, high) => (Some(low), high),
            Basis::Seen => (None, None),
        };
        json!({
            "requirement": requirement.to_string(),
            "verdict": word(finding.verdict),
            "value": json::figure(finding.value),
            "low": low.map(json::figure),
            "high": high.map(json::figure),
        })
    };
    requirements.list().iter().zip(&row.findings).map(object).collect()
}
