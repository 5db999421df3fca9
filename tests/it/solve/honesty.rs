//! Nothing is recommended, or passed, for the wrong reason.

use super::{EXACT, LOGNORMAL, run, run_json};
use crate::support::{Done, JOB, Sandbox};
use serde_json::json;

fn check(text: &str, words: &str) -> Done {
    let args: Vec<&str> = ["check", "job.toml"].into_iter().chain(words.split_whitespace()).collect();
    Sandbox::with_job(text).fansim(&args)
}

#[test]
fn no_way_of_leaving_work_undone_meets_a_bound() {
    let bound = "--require duration_s_max<=1h";
    assert_eq!(check(JOB, bound).code, 0);
    for cut in [
        "max_usd=0.01",
        "max_workers=29",
        "max_tokens=9000",
        "read.timeout=12s",
        "lifetime=5s",
        "small.context=9000",
        "read.failure_rate=0.9",
    ] {
        let done = check(JOB, &format!("{bound} --set {cut}"));
        assert!(done.code == 1 && done.out.contains("leaving work undone"), "{cut}: {}", done.out);
        assert_eq!(check(JOB, &format!("{bound} --set {cut} --require coverage_mean>=0")).code, 0, "{cut}");
    }
}

#[test]
fn an_allowance_covers_only_its_own_kind_of_loss() {
    let code = |words: &str| check(JOB, words).code;
    assert_eq!(code("--set max_workers=20 --require refusal_rate<=50%"), 0);
    assert_eq!(code("--set max_workers=20 --require failure_rate<=50%"), 1);
    assert_eq!(code("--set read.timeout=1s --require refusal_rate<=50%"), 1);
    // A job's own failures are paid for in full, and are no fault of its limits.
    assert_eq!(code("--set read.failure_rate=0.05 --require spent_usd_max<=1"), 0);
    assert_eq!(code("--set read.failure_rate=0.05 --set max_workers=29 --require spent_usd_max<=1"), 1);
}

#[test]
fn the_cheapest_setting_is_not_one_that_does_less() {
    let (_, found) = run_json(EXACT, "--require duration_s_max<=3s");
    assert_eq!([&found["best"]["maxUsd"], &found["best"]["complete_prob"]], [1.0, 1.0]);
    let (_, found) =
        run_json(JOB, "--require duration_s_max<=1h --set read.failure_rate=0.02 --vary read.retries=0,3");
    assert_eq!(found["best"]["read.retries"], 3);
}

#[test]
fn a_requirement_that_cannot_fail_is_refused_and_no_cap_never_wins() {
    for requirement in [
        "overshoot_prob<=0.01",
        "overshoot_usd_max<=1",
        "on_time_prob>=0.5",
        "complete_prob>=0",
        "refusal_rate<=1",
    ] {
        let done = check(JOB, &format!("--require {requirement}"));
        assert!(done.code == 2 && done.err.contains("cannot fail"), "{requirement}: {}", done.err);
    }
    let (code, out) = run(LOGNORMAL, "--vary max_usd=1,inf --require overshoot_prob<=0.05 --runs 100");
    assert!(code == 1 && out.contains("there is no budget"), "{out}");
}

#[test]
fn a_bound_just_under_a_heavy_tailed_mean_seldom_passes() {
    let job = LOGNORMAL.replace("sigma = 0.4", "sigma = 2.2").replace("1_000_000", "1000");
    let sandbox = Sandbox::empty();
    let files: Vec<String> = (0..100).map(|seed| format!("{seed}.toml")).collect();
    files.iter().enumerate().for_each(|(seed, file)| sandbox.write(file, format!("seed = {seed}\n{job}")));
    let passes = |bound: &str| {
        let words = ["check", "--require", bound].into_iter().chain(files.iter().map(String::as_str));
        sandbox.fansim(&words.collect::<Vec<_>>()).out.lines().filter(|line| line.starts_with("ok")).count()
    };
    assert!(passes("spent_usd_mean <= 0.000995") <= 3);
    assert!(passes("spent_usd_mean <= 0.005") >= 50);
}

#[test]
fn a_mean_that_lies_in_draws_too_rare_to_be_seen_seldom_passes() {
    let passes = |usage: &str, bound: &str| {
        let job = LOGNORMAL
            .replace("{ lognormal = { mean = 1, sigma = 0.4 } }", usage)
            .replace("1_000_000", "1000");
        let passes = |seed: &u32| {
            let text = format!("seed = {seed}\nruns = 200\nrequire = 'spent_usd_mean <= {bound}'\n{job}");
            fansim::sweep::check::check(&crate::support::grid(&text), None).unwrap().passed()
        };
        (0..100).filter(passes).count()
    };
    // The true means are $0.011, $0.003 and $0.011.
    assert!(passes("{ pareto = { min = 1, alpha = 1.1 } }", "0.0109") <= 3);
    assert!(passes("{ pareto = { min = 1, alpha = 1.5 } }", "0.00298") <= 3);
    assert_eq!(passes("{ choice = [1, 100_000], weights = [9999, 1] }", "0.0109"), 0);
    assert!(passes("{ pareto = { min = 1, alpha = 1.5 } }", "0.012") >= 50);
}

#[test]
fn a_gateway_s_budget_with_no_cap_neither_passes_nor_wins() {
    let job = format!("{LOGNORMAL}[budgets.team]\npolicy = 'spent'\n");
    for requirement in ["team.overshoot_prob<=0.2", "team.overshoot_usd_max<=1", "team.refusals_mean<=1"] {
        let done = check(&job, &format!("--require {requirement}"));
        assert!(done.code == 2 && done.err.contains("Set team.max_usd"), "{requirement}: {}", done.err);
    }
    let words = "--require team.overshoot_prob<=0.2 --runs 100 --vary team.max_usd";
    assert_eq!(run(&job, &format!("{words}=1,inf")).0, 1);
    assert_eq!(
        run_json(&job, &format!("{words}=1,2,3 --minimize team.max_usd")).1["best"]["team.max_usd"],
        2
    );
}

#[test]
fn by_default_no_kind_of_budget_may_be_overshot() {
    let job = format!(
        "{}[limits]\npolicy = 'spent'\n[budgets.team]\npolicy = 'spent'\n",
        EXACT.split("[sweep]").next().unwrap()
    );
    for (axis, least) in [("max_tokens=[9,1000000]", json!(1_000_000)), ("team.max_usd=[0.1,1]", json!(1))] {
        let key = axis.split('=').next().unwrap();
        assert_eq!(run_json(&job, &format!("--vary {axis} --minimize {key}")).1["best"][key], least);
    }
}

#[test]
fn a_rare_deadlock_is_not_picked_for_want_of_runs() {
    // Three slots deadlock if both of the lead's children have one of their own: in 1% of runs.
    let tree = "runs = 20\nrequire = 'coverage_mean >= 50%'\n[models.m]\ninput = 1\noutput = 1\n\
        [[phases]]\nname = 'lead'\nworkers = 1\nmodel = 'm'\nagent = { turns = 1, prompt = 10, output = 10 }\n\
        spawn = { phase = 'child', count = 2 }\n\
        [[phases]]\nname = 'child'\nmodel = 'm'\nagent = { turns = 1, prompt = 10, output = 10 }\n\
        spawn = { phase = 'leaf', count = 0.1 }\n\
        [[phases]]\nname = 'leaf'\nmodel = 'm'\nestimate = { input = 10, output = 10 }\n";
    for seed in 0..4 {
        let words = format!("--vary max_concurrent=1..5 --minimize max_concurrent --seed {seed}");
        assert_eq!(run_json(tree, &words).1["best"]["max_concurrent"], 4, "seed {seed}");
    }
}

#[test]
fn a_cap_that_the_bill_passes_is_not_found_unasked_nor_left_unsaid() {
    // The gate lets the one worker in at $1, whatever it then costs.
    let (_, found) = run_json(LOGNORMAL, "--require duration_s_max<=1h --max-runs 2000");
    assert!(found["best"]["max_usd"].as_f64().unwrap() > 2.3, "{found}");
    assert!(found["check_command"].as_str().unwrap().contains("overshoot_prob"));
    let (_, out) = run(LOGNORMAL, "--require complete_prob>=0.9 --max-runs 2000");
    assert!(out.contains("But the bill passes $1.00 in 4"), "{out}");
}

#[test]
fn every_requirement_that_ends_a_safe_range_is_named() {
    let (_, out) = run(EXACT, "--require coverage_mean>=1 --require complete_prob>=1");
    assert!(out.contains("0.9 misses coverage_mean >= 1 and complete_prob >= 1"), "{out}");
}

#[test]
fn a_cap_for_usage_that_never_varies_comes_after_a_caution() {
    assert!(run(EXACT, "").1.starts_with("Real usage varies"));
    assert!(!run(JOB, "--require complete_prob>=0.5").1.contains("Real usage varies"));
}

#[test]
fn the_nearest_miss_does_the_job_and_says_what_it_costs() {
    let (code, found) =
        run_json(EXACT, "--require complete_prob>=1 --require spent_usd_max<=0.2 --vary maxUsd=0,0.2,1.2");
    assert_eq!((code, &found["nearest_miss"]["maxUsd"]), (1, &json!(1.2)));
    let (_, out) = run(EXACT, "--require spent_usd_max<=0.2 --vary maxUsd=0,0.2,0.6 --set max_concurrent=5");
    for text in
        ["Nearest miss: max_concurrent = 5, maxUsd = 0.6", "the job costs $1.00 ", "widen the range upwards"]
    {
        assert!(out.contains(text), "{text}: {out}");
    }
}

#[test]
fn of_settings_that_are_all_late_the_quickest_is_the_nearest() {
    assert_eq!(run_json(EXACT, "--set deadline=0.5s").1["nearest_miss"]["max_concurrent"], 10);
}

#[test]
fn what_is_pasted_has_every_setting_that_was_solved_or_set() {
    let words =
        "--set policy=spent --vary work.timeout=0.5s,2s --vary work.worker_max_usd=0.5,1 --set work.drift=0";
    let (_, out) = run(EXACT, words);
    assert!(
        out.contains(
            "policy = \"spent\"\n\nAnd in the phase work\ntimeout = \"2s\"\nworker_max_usd = 0.5\n\n"
        ),
        "{out}"
    );
    let limits = &run_json(EXACT, words).1["limits"];
    assert_eq!(
        [&limits["policy"], &limits["work.timeout"], &limits["work.worker_max_usd"]],
        [&json!("spent"), &json!("2s"), &json!(0.5)]
    );
}

#[test]
fn a_setting_that_deadlocks_is_never_picked_or_passed() {
    let tree = "runs = 1\nrequire = [\"coverage_mean >= 0\", \"duration_s_max <= 1h\"]\n[models.m]\ninput = 1\noutput = 1\n\
        [[phases]]\nname = \"lead\"\nworkers = 2\nmodel = \"m\"\nagent = { turns = 1, prompt = 10, output = 10 }\n\
        spawn = { phase = \"child\", count = 1 }\n\
        [[phases]]\nname = \"child\"\nmodel = \"m\"\nestimate = { input = 10, output = 10 }\n";
    assert_eq!(run_json(tree, "--vary max_concurrent=1..4").1["best"]["max_concurrent"], 3);
    let done = check(tree, "--set max_concurrent=2");
    assert!(done.code == 1 && done.out.contains("deadlocks"), "{}", done.out);
}

#[test]
fn jobs_that_share_their_luck_count_for_less() {
    let service = format!("runs = 8\ntraffic = {{ jobs = 200, every = \"1m\" }}\n{LOGNORMAL}");
    // Half of all jobs cost under $0.93. With drift they go up and down together.
    let bounds = "--require spent_usd_p50<=1.05 --require complete_prob>=0.8 --require total_usd_mean<=1000";
    assert_eq!(check(&service, bounds).code, 0);
    let done = check(&service, "--require spent_usd_p50<=0.7 --set work.drift=0.6");
    assert!(done.out.contains("undecided  spent_usd_p50"), "{}", done.out);
    assert!(check(&service, "--require total_usd_p95<=1000").out.contains("it takes at least 72"));
}
