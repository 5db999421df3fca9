//! The rule that no bound is met by leaving work undone, unless a requirement says how much may be left.

use super::requirement::Requirement;
use crate::engine::Plan;
use crate::sweep::Column;
use std::cmp::Ordering::Greater;

/// A requirement on one of these says how much of the job may stay undone.
pub const COMPLETION: [&str; 4] =
    ["coverage_mean", "complete_prob", "on_time_prob", "worst_tenant_complete_rate"];
/// A requirement on one of these says so for one way of losing work.
const LOSSES: [&str; 4] = ["refusal_rate", "stopped_rate", "failure_rate", "halted_prob"];
/// A job that loses more workers a run than this to `failure_rate` cannot be counted on to be complete.
const FEW_WORKERS: f64 = 0.003;
/// Failures excuse no more of the job than this.
const MOST_EXCUSED: f64 = 0.5;

/// What `failure_rate` takes from a job in spite of its retries, whatever the limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct OwnFailures {
    /// Workers in a run.
    workers: f64,
    /// Coverage, with three standard errors for the luck of the scenario's runs.
    coverage: f64,
}

impl OwnFailures {
    pub fn of(plan: &Plan) -> Self {
        let (scenario, mut all) = (plan.scenario(), Self::default());
        for (index, phase) in scenario.phases.iter().enumerate() {
            let mean = [phase.failure_rate.mean()];
            let rates = phase.failure_rate.fixed_values().unwrap_or(&mean);
            let for_good = rates.iter().map(|&rate| libm::pow(rate, f64::from(phase.retries) + 1.0));
            let share = for_good.sum::<f64>() / rates.len() as f64;
            let workers = plan.outline(index).workers.max(1) as f64;
            all.workers += workers * share;
            all.coverage += share + 3.0 * (share / (workers * scenario.runs as f64)).sqrt();
        }
        all
    }
}

/// What must hold besides the `stated` requirements. No allowance of work undone covers a deadlock.
pub fn implied(
    stated: &[Requirement],
    failures: OwnFailures,
    can_deadlock: bool,
    columns: &[Column],
) -> Vec<Requirement> {
    let is_stated = |stems: &[&str]| stated.iter().any(|one| one.is_on(stems));
    let mut texts = Vec::new();
    if !is_stated(&COMPLETION) {
        if failures.workers <= FEW_WORKERS && !is_stated(&LOSSES) {
            texts.push("complete_prob >= 99%".to_owned());
        } else {
            let allows = |one: &Requirement| match one.accepted.contains(&Greater) {
                true => 1.0,
                false => one.threshold.as_f64(),
            };
            let allowed: f64 = stated.iter().filter(|one| one.is_on(&LOSSES)).map(allows).sum();
            let least = (99.0 - 100.0 * (allowed + failures.coverage.min(MOST_EXCUSED)) + 1e-9).floor();
            texts.extend((least > 0.0).then(|| format!("coverage_mean >= {least}%")));
            // A platform that halts a run stops its workers.
            for names in [&["refusal_rate"][..], &["stopped_rate", "halted_prob"]] {
                texts.extend((!is_stated(names)).then(|| format!("{} <= 0.01%", names[0])));
            }
        }
    }
    texts.extend((can_deadlock && !is_stated(&["deadlock_prob"])).then(|| "deadlock_prob <= 0".to_owned()));
    let read = |text: &String| {
        let mut requirement = Requirement::parse(text, columns).expect("it is well formed");
        requirement.is_implied = true;
        requirement
    };
    texts.iter().map(read).collect()
}
