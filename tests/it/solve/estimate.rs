//! `fansim estimate` and `fansim sensitivity`.

use crate::support::Sandbox;
use serde_json::{Value, json};

/// Four workers of 1.8 cents each.
const FOUR: &str = "estimate --workers 4 --model claude-sonnet-5-5 --input 6,000 --output 600";

fn json_of(sandbox: &Sandbox, words: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("{words} --json"))).unwrap()
}

#[test]
fn an_estimate_s_scenario_has_its_limits_and_passes_a_check() {
    let sandbox = Sandbox::empty();
    let best = &json_of(&sandbox, &format!("{FOUR} --merge --deadline 5m --out job"))["best"];
    // The merge reads 2,400 tokens and writes 600.
    assert!((best["spent_usd_mean"].as_f64().unwrap() / 0.0828 - 1.0).abs() < 0.03, "{best}");
    assert_eq!(best["max_concurrent"], 1);
    sandbox.ok("check job/scenario.toml");
    let lower = format!("max_usd={}", 0.9 * best["max_usd"].as_f64().unwrap());
    assert_eq!(sandbox.fansim(&["check", "job/scenario.toml", "--set", &lower]).code, 1);

    let before = sandbox.snapshot("job");
    let again = format!("{FOUR} --out job/scenario.toml");
    assert_eq!(sandbox.fansim(&again.split(' ').collect::<Vec<_>>()).code, 2);
    assert_eq!(sandbox.snapshot("job"), before);
}

#[test]
fn a_deadline_for_agents_is_met() {
    let found = json_of(&Sandbox::empty(), &format!("{FOUR} --turns 3 --deadline 5m"));
    assert!(found["best"]["on_time_prob_lo"].as_f64().unwrap() >= 0.99, "{found}");
}

#[test]
fn measured_workers_are_a_guess_too() {
    let sandbox = Sandbox::with_job(
        "runs = 5\nrequire = 'coverage_mean >= 0.1'\n[[phases]]\nname = 'w'\nworkers = 10\nmodel = 'claude-sonnet-5-5'\n\
         samples = 'w.csv'\nsample_uncertainty = false\n",
    );
    sandbox.write("w.csv", "input_tokens,output_tokens\n40000,2000\n");
    let scale = &json_of(&sandbox, "sensitivity job.toml --no-charts")["guesses"][0];
    assert_eq!(scale["key"], "w.sample_scale");
    assert_eq!([&scale["down"]["spent_usd_mean"], &scale["up"]["spent_usd_mean"]], [0.7, 1.3]);
}

#[test]
fn a_guess_is_ranked_by_its_effect_and_followed_to_where_a_requirement_fails() {
    // Ten workers of $0.08 in and $0.02 out, five at a time.
    let sandbox = Sandbox::with_job(
        "require = [\"complete_prob >= 1\", \"spent_usd_max <= 1.1\", \"duration_s_max <= 3s\"]\n\
         limits.max_concurrent = 5\n[models.m]\ninput = 1\noutput = 1\n[[phases]]\nname = \"w\"\nworkers = 10\n\
         model = \"m\"\nestimate = { input = 80_000, output = 20_000 }\nduration = \"1s\"\n",
    );
    let found = json_of(&sandbox, "sensitivity job.toml --out out");
    assert_eq!(found["rankings"]["spent_usd_mean"], json!(["w.usage", "m.input", "m.output", "w.duration"]));
    assert_eq!(found["rankings"]["duration_s_max"][0], "w.duration");
    let usage = &found["guesses"][0];
    assert_eq!([&usage["down"]["spent_usd_mean"], &usage["up"]["spent_usd_mean"]], [0.7, 1.3]);
    assert_eq!(
        (&usage["up"]["then_fails"], &usage["down"]["then_fails"]),
        (&json!("spent_usd_max <= 1.1"), &Value::Null)
    );
    for (guess, room) in [10.0, 12.5, 50.0, 50.0].into_iter().enumerate() {
        let holds = found["guesses"][guess]["up"]["holds_to_percent"].as_f64().unwrap();
        assert!((0.9 * room..=room).contains(&holds), "{guess}: {holds}");
    }
    assert!(crate::support::read(sandbox.path("out/tornado.svg")).contains("w.usage"));
}

#[test]
fn a_large_job_s_close_call_gets_a_rough_concurrency_and_a_full_verdict() {
    let job = "estimate --workers 300 --model gpt-5-mini --input 6000 --output 600 --turns 10 --deadline 20m";
    let found = json_of(&Sandbox::empty(), job);
    assert_eq!(found["best"]["max_concurrent"], 128);
    assert!(found["best"]["on_time_prob_lo"].as_f64().unwrap() >= 0.99, "{found}");
    assert!(found["notes"].to_string().contains("to within a factor of two"), "{found}");
}
