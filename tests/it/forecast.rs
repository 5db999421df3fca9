//! `forecast`: a job under way.

use crate::support::Sandbox;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

const HEADER: &str = "worker,status,start_time,duration_s,cost_usd\n";
const FORECAST: &str = "forecast log.csv --running status=running";

fn forecast(rows: &str, flags: &str) -> Value {
    let sandbox = Sandbox::empty();
    sandbox.write("log.csv", format!("{HEADER}{rows}"));
    serde_json::from_str(&sandbox.ok(&format!("{FORECAST} {flags} --json"))).unwrap()
}

/// A job of 100 agents on 25 slots, whose turns take 10 s and cost 10 cents. Gives its log when 30 have finished,
/// its bill, and the time that it then has left.
fn job_under_way(seed: u64) -> (String, f64, f64) {
    let (mut rng, mut free_at) = (ChaCha8Rng::seed_from_u64(seed), [0; 25]);
    let mut start_next = || {
        let normal = (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
        let slot = free_at.iter_mut().min().unwrap();
        let start = *slot;
        *slot += 10 * (8.0 * (0.9 * normal).exp()).ceil() as u32;
        (start, *slot)
    };
    let agents: Vec<(u32, u32)> = (0..100).map(|_| start_next()).collect();
    let mut ends: Vec<u32> = agents.iter().map(|agent| agent.1).collect();
    ends.sort_unstable();
    let (now, mut rows) = (ends[29], String::new());
    for (worker, &(start, end)) in agents.iter().enumerate() {
        let status = if end > now { "running" } else { "done" };
        rows.extend((start..end.min(now)).step_by(10).map(|at| format!("{worker},{status},{at},10,0.1\n")));
    }
    (rows, agents.iter().map(|(start, end)| f64::from(end - start) / 100.0).sum(), f64::from(ends[99] - now))
}

#[test]
fn the_intervals_hold_though_those_that_finished_are_the_short_ones() {
    let (mut bills_held, mut times_held, mut errors) = (0, 0, Vec::new());
    for seed in 0..40 {
        let (rows, bill, time_left) = job_under_way(seed);
        let told = forecast(&rows, "--workers 100 --runs 200");
        let figure = |name: &str| told[name].as_f64().unwrap();
        bills_held += usize::from((figure("spent_usd_p05")..=figure("spent_usd_p95")).contains(&bill));
        times_held +=
            usize::from((figure("time_left_s_p05")..=figure("time_left_s_p95")).contains(&time_left));
        errors.push(figure("spent_usd_p50") / bill - 1.0);
        assert!((figure("spent_so_far_usd") - 0.1 * rows.lines().count() as f64).abs() < 1e-9);
        assert!(figure("spent_usd_p95") - figure("spent_usd_p05") < 2.0 * figure("spent_usd_p50"));
        assert_eq!(told["max_concurrent"], 25);
    }
    errors.sort_by(f64::total_cmp);
    assert!(bills_held >= 33 && times_held >= 32, "{bills_held} and {times_held} of 40");
    assert!((-0.1..0.1).contains(&errors[20]), "{}", errors[20]);
}

#[test]
fn a_job_that_has_ended_has_its_own_bill_and_time() {
    let told = forecast("a,done,100,10,1\nb,done,105,25,2.5\n", "--workers 2 --max-usd 3.5");
    for (name, figure) in
        [("spent_usd_p05", 3.5), ("spent_usd_max", 3.5), ("duration_s_p95", 30.0), ("overshoot_prob", 0.0)]
    {
        assert_eq!(told[name], figure, "{name}");
    }
}

#[test]
fn a_cap_is_hit_as_often_as_the_bill_passes_it_and_a_lower_one_loses_more() {
    let rows = job_under_way(0).0;
    let uncapped = forecast(&rows, "--workers 100 --runs 200");
    let at =
        |figure: &str| forecast(&rows, &format!("--workers 100 --runs 200 --max-usd {}", uncapped[figure]));
    let [spent, median, highest] = ["spent_so_far_usd", "spent_usd_p50", "spent_usd_max"].map(at);
    assert_eq!([&spent, &median, &highest].map(|told| &told["overshoot_prob"]), [1.0, 0.5, 0.0]);
    let share = |name: &str| uncapped[name].as_f64().unwrap() / 100.0;
    assert_eq!([&spent["stopped_rate"], &spent["refusal_rate"]], [share("running"), share("not_started")]);
    let coverage = median["coverage_mean"].as_f64().unwrap();
    assert!(coverage > 0.7 && coverage < 1.0 && highest["coverage_mean"] == 1.0, "{coverage}");
}

#[test]
fn a_log_with_no_times_gives_a_bill_and_no_time() {
    let told = forecast("a,done,,,1\nb,done,,,2\nc,running,,,9\n", "--workers 3");
    assert!(told["spent_usd_p05"].as_f64().unwrap() > 12.0);
    assert!(told["duration_s_p50"].is_null() && told["time_left_s_p50"].is_null());
}

#[test]
fn what_cannot_be_known_is_refused() {
    for (rows, words, cause) in [
        ("a,running,0,1,1\n", "--running status=running --workers 5", "no worker has finished"),
        ("a,done,0,1,1\nb,done,0,1,1\n", "--workers 1", "the logs have 2 workers"),
        ("a,busy,0,1,1\na,busy,1,1,1\n", "--workers 5", "--running FIELD=VALUE"),
        ("a,done,0,1,1\nb,done,0,2,1\n", "--workers 5", "are the short ones"),
        ("a,done,0,1,1\nb,done,0,2,1\n", "--workers 5 --running status=runing", "are the short ones"),
    ] {
        let sandbox = Sandbox::empty();
        sandbox.write("log.csv", format!("{HEADER}{rows}"));
        let done = sandbox.fansim(&format!("forecast log.csv {words}").split(' ').collect::<Vec<_>>());
        assert!(done.code == 2 && done.err.contains(cause), "{}", done.err);
    }
}
