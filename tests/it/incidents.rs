//! Each incident goes wrong as described, and its fix mends it.

use crate::support::{grid, read, repo};
use fansim::engine::{Outcome, RunResult, Stop};
use fansim::sweep::plan;
use fansim::units::{Tokens, Usd};

fn broken_and_fixed(name: &str) -> [RunResult; 2] {
    all_jobs(name).map(|mut jobs| jobs.remove(0))
}

fn all_jobs(name: &str) -> [Vec<RunResult>; 2] {
    let grid = grid(&read(repo(&format!("scenarios/incidents/{name}.toml"))));
    assert_eq!(
        grid.axes()[0].values.iter().map(|value| &value.label).collect::<Vec<_>>(),
        ["broken", "fixed"]
    );
    [0, 1].map(|cell| {
        let mut jobs = Vec::new();
        plan(&grid, cell).unwrap().run_jobs(0, None, |job| jobs.push(job.clone())).unwrap();
        jobs
    })
}

#[test]
fn children_that_see_the_same_balance_spend_eight_times_the_cap() {
    assert_eq!(
        broken_and_fixed("shared-balance").map(|run| run.totals.billed.tokens),
        [Tokens(8000), Tokens(1000)]
    );
}

#[test]
fn worst_case_holds_refuse_affordable_work() {
    let [broken, fixed] = broken_and_fixed("worst-case-holds");
    assert_eq!(
        (broken.totals.losses.refused, fixed.outcome(), fixed.spent),
        (22, Outcome::Complete, Usd::cents(200))
    );
}

#[test]
fn agents_that_share_a_cap_are_all_cut_off() {
    let [broken, fixed] = broken_and_fixed("all-cut-off");
    assert_eq!((broken.totals.losses.stopped, broken.totals.wasted), (4, broken.spent));
    assert_eq!((fixed.finished(), fixed.totals.wasted), (2, Usd::ZERO));
}

#[test]
fn readers_leave_nothing_for_the_merge() {
    assert_eq!(
        broken_and_fixed("merge-never-starts").map(|run| run.outcome()),
        [Outcome::Unmerged, Outcome::Partial]
    );
}

#[test]
fn a_burst_of_429s_loses_work_that_pacing_finishes() {
    let [broken, fixed] = broken_and_fixed("burst-of-429s");
    assert!(
        broken.totals.losses.lost_to_429 >= 10
            && broken.totals.losses.lost_to_429 == broken.totals.losses.failed
    );
    assert_eq!((fixed.outcome(), fixed.totals.rate_limited), (Outcome::Complete, 0));
}

#[test]
fn timeouts_are_billed_while_the_gate_records_none_of_it() {
    let [broken, fixed] = broken_and_fixed("billed-timeouts");
    assert!(broken.spent > Usd::cents(2000) && broken.recorded == broken.spent - broken.totals.wasted);
    assert!(fixed.outcome() == Outcome::Complete && fixed.spent <= Usd::cents(500));
}

#[test]
fn a_cold_first_wave_all_writes_the_prefix() {
    assert_eq!(
        broken_and_fixed("cold-first-wave").map(|run| run.totals.cache_write),
        [Tokens(16 * 38_700), Tokens(38_700)]
    );
}

#[test]
fn threads_pass_the_session_budget_by_a_request_each() {
    let [broken, fixed] = broken_and_fixed("session-overshoot");
    assert_eq!((broken.totals.stop, broken.totals.requests, broken.finished()), (Stop::BudgetReached, 64, 0));
    assert!(broken.spent > Usd::cents(1200) && fixed.spent <= Usd::cents(1000) && fixed.finished() > 20);
}

#[test]
fn a_verifier_for_each_finding_runs_into_the_agent_limit() {
    let [broken, fixed] = broken_and_fixed("verify-too-wide");
    assert_eq!(
        (broken.totals.stop, broken.started, broken.outcome()),
        (Stop::MaxAgents, 1000, Outcome::Unmerged)
    );
    assert_eq!(fixed.outcome(), Outcome::Complete);
}

#[test]
fn parents_that_hold_every_slot_deadlock() {
    let [broken, fixed] = broken_and_fixed("parents-hold-slots");
    assert_eq!((broken.totals.stop, broken.started), (Stop::Deadlock, 3));
    assert_eq!((fixed.outcome(), fixed.totals.peak), (Outcome::Complete, 3));
}

#[test]
fn recursion_without_a_depth_spends_everything_on_nothing() {
    let [broken, fixed] = broken_and_fixed("runaway-recursion");
    assert!(broken.started == 364 && broken.finished() == 0 && broken.spent > Usd::cents(1400));
    assert!(fixed.started == 13 && fixed.outcome() == Outcome::Complete && fixed.spent < Usd::cents(70));
}

#[test]
fn a_breaker_ends_a_retry_storm() {
    assert_eq!(
        broken_and_fixed("retry-storm").map(|run| (run.totals.stop, run.started, run.spent)),
        [(Stop::MaxAgents, 1000, Usd::cents(2200)), (Stop::Breaker, 25, Usd::cents(55))]
    );
}

fn complete<'a>(jobs: impl IntoIterator<Item = &'a RunResult>) -> usize {
    jobs.into_iter().filter(|job| job.outcome() == Outcome::Complete).count()
}

#[test]
fn leaked_holds_refuse_calls_while_little_is_spent() {
    let bill = |jobs: &[RunResult]| Usd(jobs.iter().map(|job| job.spent.0).sum());
    assert_eq!(
        all_jobs("leaked-holds").map(|jobs| (complete(&jobs), bill(&jobs))),
        [(34, Usd::cents(320)), (144, Usd::cents(576))]
    );
}

#[test]
fn a_cap_for_each_tenant_keeps_the_others_working() {
    // Tenants are numbered by their first jobs, and the script comes third.
    let of_others = |jobs: Vec<RunResult>| complete(jobs.iter().filter(|job| job.tenant != 2));
    assert_eq!(all_jobs("one-tenant-spends-all").map(of_others), [2, 6]);
}
