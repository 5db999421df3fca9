//! `solve` on cases whose answers are known.

mod advice;
mod estimate;
mod honesty;
mod picks;

use crate::support::{JOB, Sandbox, grid, read, repo};
use serde_json::{Value, json};

/// One worker whose bill is lognormal, with mean $1.
const LOGNORMAL: &str = r#"
[models.m]
input = 1
output = 1

[[phases]]
name = "work"
workers = 1
model = "m"
estimate = { input = 1_000_000, output = 0 }
usage = { lognormal = { mean = 1, sigma = 0.4 } }
"#;

/// Ten workers of exactly $0.10 and 1 s each.
const EXACT: &str = r#"
[models.m]
input = 1
output = 1

[[phases]]
name = "work"
workers = 10
model = "m"
estimate = { input = 100_000, output = 0 }
duration = "1s"

[sweep]
max_concurrent = "1..10"
maxUsd = "0.5..1.5:0.1"
"#;

/// Runs `fansim solve job.toml` with these words, parted by spaces.
fn run(text: &str, words: &str) -> (i32, String) {
    let args: Vec<&str> = ["solve", "job.toml"].into_iter().chain(words.split_whitespace()).collect();
    let done = Sandbox::with_job(text).fansim(&args);
    (done.code, if done.code == 2 { done.err } else { done.out })
}

fn run_json(text: &str, words: &str) -> (i32, Value) {
    let (code, out) = run(text, &format!("{words} --json"));
    (code, serde_json::from_str(&out).unwrap_or_else(|_| panic!("{out}")))
}

#[test]
fn the_cap_found_is_safe_and_near_the_true_one() {
    let true_cap = (-0.08_f64 + 0.4 * 1.644_853_627).exp();
    for requirement in ["overshoot_prob <= 0.05", "overshoot_usd_p95 <= 0"] {
        let cap = |seed| {
            let sweep = "[sweep]\nmax_usd = \"1.6..2:0.02\"";
            let text = format!("seed = {seed}\nrequire = [\"{requirement}\"]\n{LOGNORMAL}{sweep}");
            run_json(&text, "--minimize max_usd --max-runs 8000").1["best"]["max_usd"].as_f64().unwrap()
        };
        let caps: Vec<f64> = (0..10).map(cap).collect();
        assert!(caps.iter().filter(|&&cap| cap < true_cap).count() <= 1, "{caps:?}");
        assert!(caps.iter().all(|cap| (cap / true_cap - 1.0).abs() < 0.05), "{caps:?}");
    }
}

#[test]
fn a_scenario_without_chance_is_solved_exactly() {
    let (code, found) = run_json(EXACT, "--require complete_prob==1 --require duration_s_max<=3s");
    assert_eq!(
        (code, &found["best"]["max_concurrent"], &found["best"]["maxUsd"]),
        (0, &json!(4), &json!(1.0))
    );
    assert_eq!(found["best"]["spent_usd_mean"], 1.0);
    assert_eq!(
        found["limits"],
        json!({"maxConcurrent": 4, "maxWorkers": null, "maxUsd": 1.0, "maxTokens": null})
    );
    assert_eq!(
        found["safe_ranges"]["max_concurrent"],
        json!({
            "safe": [4, 5, 6, 7, 8, 9, 10],
            "ends": [{"value": 3, "requirement": "duration_s_max <= 3s", "verdict": "missed"}],
        })
    );
    assert_eq!(found["runners_up"][0]["tie"], true);
}

#[test]
fn an_axis_can_be_the_goal_under_any_of_its_names() {
    let (_, found) = run_json(
        EXACT,
        "--maximize limits.max_usd --require spent_usd_max<=0.8 --require coverage_mean>=0.5",
    );
    assert_eq!(found["best"]["maxUsd"], 0.8);
}

#[test]
fn the_printed_limits_are_a_scenario_s() {
    let (_, out) =
        run(EXACT, "--require complete_prob>=1 --vary deadline=1m,2m --vary policy=reject,reserve");
    let limits = out.split("As TOML\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let pasted = grid(&format!("{}{limits}", EXACT.split("[sweep]").next().unwrap())).scenario(0).unwrap();
    assert_eq!((pasted.caps.limits.max_usd.as_f64(), pasted.caps.deadline.as_f64()), (1.0, 60.0));
}

#[test]
fn with_no_answer_it_names_the_nearest_miss() {
    let (code, out) =
        run(EXACT, "--require complete_prob>=1 --vary maxUsd=0.5,0.9,0.7 --set max_concurrent=2");
    assert_eq!(code, 1);
    assert!(out.contains("Nearest miss: max_concurrent = 2, maxUsd = 0.9"), "{out}");
    assert!(out.contains("missed  complete_prob >= 1"), "{out}");
}

#[test]
fn runs_are_added_up_to_the_limit_and_undecided_is_not_met() {
    let (code, found) = run_json(JOB, "--require complete_prob>=0.999 --set max_usd=1");
    assert!(code == 0 && found["best"]["runs"].as_u64().unwrap() >= 3838, "{found}");
    let (code, found) = run_json(JOB, "--require complete_prob>=0.999 --max-runs 3000 --set max_usd=1");
    assert_eq!(
        (code, &found["best"], &found["requirements"][0]["verdict"]),
        (1, &Value::Null, &json!("undecided"))
    );
    assert!(found["notes"][0].as_str().unwrap().contains("at least 3,838 runs"));
}

#[test]
fn a_small_real_difference_beats_the_noise_of_a_few_runs() {
    // Failures make the flaky plan's mean bill 0.9 ÷ 0.85 = 1.059 times the other's.
    let variants = r#"
        [[variants]]
        name = "flaky"
        set = { "m.input" = 0.9, "work.failure_rate" = 0.15, "work.retries" = 20 }
        [[variants]]
        name = "steady"
    "#;
    for seed in 0..6 {
        let words = format!("--require complete_prob>=0.5 --runs 50 --seed {seed}");
        let (_, found) = run_json(&format!("{LOGNORMAL}{variants}"), &words);
        assert_eq!(found["best"]["variant"], "steady", "seed {seed}");
    }
}

#[test]
fn comparing_models_comes_with_a_word_on_quality() {
    let article = read(repo("scenarios/article.toml"));
    assert!(run(&article, "--require complete_prob>=1").1.contains("answer quality is not modelled"));
    assert!(!run(EXACT, "--require complete_prob>=1").1.contains("quality"));
}

#[test]
fn threads_change_nothing() {
    let words = "--require complete_prob>=0.9 --require spent_usd_mean<=1 --vary max_usd=0.02..0.04:0.001";
    assert_eq!(run(JOB, words), run(JOB, &format!("{words} --jobs 3")));
}

#[test]
fn what_cannot_be_solved_is_refused() {
    for (words, cause) in [
        ("--require complete_prob>=1", "complete_prob >= 0.999"),
        ("--require overshoot_prob==0", "overshoot_prob <= 0.001"),
        ("--require overshoot_prob_hi<=0%", "overshoot_prob <= 0.001"),
        ("--require complete_prob>=0.9 --maximize max_usd", "--vary max_usd="),
        ("--require complete_prob>=0.9 --minimize spent_usd_maen", "`spent_usd_mean`"),
        ("--require complete_prob>=0.9 --minimize policy --vary policy=check,spent", "no order"),
    ] {
        let (code, err) = run(JOB, words);
        assert!(code == 2 && err.contains(cause), "{words}: {err}");
    }
    let (_, err) = run(&format!("require = [\n\"runs > 1\",\n\"spend < 1\"]\n{JOB}"), "");
    assert!(err.contains("job.toml:3"), "{err}");
}

#[test]
fn the_printed_check_passes_where_the_scenario_s_own_runs_are_too_few() {
    let words = "--minimize max_usd --vary max_usd=1.5..2.2:0.01 --require overshoot_prob<=0.05 --runs 200";
    let (_, found) = run_json(LOGNORMAL, words);
    let command =
        found["check_command"].as_str().unwrap().replace("'overshoot_prob<=0.05'", "overshoot_prob<=0.05");
    let mut words: Vec<&str> = command.split(' ').skip(1).collect();
    let sandbox = Sandbox::with_job(LOGNORMAL);
    assert_eq!(sandbox.fansim(&words).code, 0, "{command}");
    let runs = words.iter().position(|&word| word == "--runs").unwrap() + 1;
    words[runs] = "200";
    assert_eq!(sandbox.fansim(&words).code, 1, "{command}");
}
