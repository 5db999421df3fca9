//! A configuration's verdicts, in words and as JSON.

use crate::decide::require::{Basis, Finding, Judged, Requirement, Requirements, Status};
use crate::report::figures::beside;
use crate::report::{json, words};
use serde_json::{Value, json};

/// `99.6% (95% interval 99.1% to 99.8%)`.
pub(super) fn measured(requirement: &Requirement, finding: &Finding, runs: u64) -> String {
    let show = |figure| beside(figure, [requirement.threshold]);
    let (value, runs) = (show(finding.value), words::count(runs, "run"));
    let text = match finding.basis {
        Basis::Exact | Basis::Summary => value,
        Basis::NoBudget => "there is no budget to keep to".to_owned(),
        Basis::Seen if finding.status == Status::Met && !requirement.is_implied => {
            format!("{value} in {runs}; another may differ")
        }
        Basis::Seen => format!("{value} in {runs}"),
        Basis::Interval(low, Some(high)) => format!("{value} (95% interval {} to {})", show(low), show(high)),
        Basis::Interval(low, None) => format!("{value} (95% interval from {} up)", show(low)),
    };
    match finding.status {
        Status::Undecided => format!("{text}: too few runs to tell, at {runs}"),
        _ => text,
    }
}

pub(super) fn word(status: Status) -> &'static str {
    match status {
        Status::Met => "met",
        Status::Undecided => "undecided",
        Status::Missed => "missed",
    }
}

/// The requirements worth telling, with their findings: an implied one only where it is not met.
pub(super) fn told<'a>(
    requirements: &'a Requirements,
    row: &'a Judged,
) -> impl Iterator<Item = (&'a Requirement, &'a Finding)> {
    let all = requirements.list().iter().zip(&row.findings);
    all.filter(|(requirement, finding)| !requirement.is_implied || finding.status != Status::Met)
}

/// For each requirement, a label such as `met  complete_prob >= 99%` and its figure.
pub(super) fn verdicts(requirements: &Requirements, row: &Judged) -> Vec<(String, String)> {
    let width = row.findings.iter().map(|finding| word(finding.status).len()).max().unwrap_or(0);
    let line = |(requirement, finding): (&Requirement, &Finding)| {
        let figure = match measured(requirement, finding, row.summary.runs) {
            figure if requirement.is_implied => figure + " (implied)",
            figure => figure,
        };
        (format!("{:width$}  {requirement}", word(finding.status)), figure)
    };
    told(requirements, row).map(line).collect()
}

/// A line for each requirement: `met  complete_prob >= 99%  99.6% (95% interval 99.1% to 99.8%)`.
pub fn verdict_lines(indent: &str, requirements: &Requirements, row: &Judged) -> String {
    words::labelled(indent, &verdicts(requirements, row))
}

/// `[{"requirement", "verdict", "value", "low", "high", "implied"}]`. An end that is open or absent is `null`.
pub fn verdicts_json(requirements: &Requirements, row: &Judged) -> Value {
    let object = |(requirement, finding): (&Requirement, &Finding)| {
        let (low, high) = match finding.basis {
            Basis::Exact | Basis::NoBudget => (Some(finding.value), Some(finding.value)),
            Basis::Interval(low, high) => (Some(low), high),
            Basis::Seen | Basis::Summary => (None, None),
        };
        json!({
            "requirement": requirement.to_string(),
            "verdict": word(finding.status),
            "value": json::figure(finding.value),
            "low": low.map(json::figure),
            "high": high.map(json::figure),
            "implied": requirement.is_implied,
        })
    };
    told(requirements, row).map(object).collect()
}
