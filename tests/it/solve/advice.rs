//! Ranges that `solve` finds, guesses, and the limits in each system's own keys.

use super::{EXACT, LOGNORMAL, run, run_json};
use crate::support::{JOB, grid};
use fansim::internals::decide::Recommendation;
use fansim::sweep::Sweep;
use serde_json::json;

/// [`EXACT`] with no axis.
fn bare() -> &'static str {
    EXACT.split("[sweep]").next().unwrap()
}

fn recommended(text: &str) -> Recommendation {
    let grid = grid(text);
    let sweep = Sweep::new(&grid).unwrap();
    Recommendation::of(&sweep, &sweep.run().unwrap()).unwrap()
}

#[test]
fn with_no_range_and_no_requirement_it_finds_the_cap() {
    let (_, found) = run_json(LOGNORMAL, "--max-runs 16000");
    let true_cap = (-0.08_f64 + 0.4 * 2.326_347_874).exp();
    assert!((1.0..1.05).contains(&(found["best"]["max_usd"].as_f64().unwrap() / true_cap)), "{found}");
    assert_eq!(
        found["notes"][0],
        "Nothing is required, so it takes complete_prob >= 99% and overshoot_prob <= 1%."
    );
}

#[test]
fn where_time_is_required_it_finds_the_concurrency_too() {
    for (words, slots) in
        [("--require duration_s_max<=2s", 5), ("--set deadline=4s", 3), ("--minimize duration_s_mean", 10)]
    {
        let (_, found) = run_json(bare(), words);
        assert_eq!(
            [&found["best"]["max_concurrent"], &found["best"]["max_usd"]],
            [&json!(slots), &json!(1)],
            "{words}"
        );
    }
    let (_, found) = run_json(bare(), "--minimize max_tokens");
    assert_eq!(found["best"]["max_tokens"], 1_000_000);
    let (_, found) = run_json(bare(), "--set max_usd=3 --set max_concurrent=9 --require duration_s_max<=2s");
    assert_eq!([&found["limits"]["maxUsd"], &found["limits"]["maxConcurrent"]], [3.0, 9.0]);
}

#[test]
fn an_answer_at_the_end_of_its_range_says_which_way_to_widen_it() {
    assert!(run(bare(), "--vary max_usd=2,3").1.contains("max_usd = 2 is the lowest that was tried"));
    assert!(!run(bare(), "--vary max_usd=0.5,2,3").1.contains("widen"));
}

#[test]
fn a_setting_must_hold_at_every_value_of_a_guess() {
    for guess in ["work.usage=0.7,1,1.3", "m.input=1.3,0.7", "work.estimate.input=70000,130000"] {
        let (_, found) = run_json(EXACT, &format!("--vary {guess}"));
        assert_eq!([&found["best"]["maxUsd"], &found["best"]["spent_usd_mean"]], [1.3, 1.3], "{guess}");
    }
    // As the goal, it is how far the guess can go.
    let (_, found) = run_json(bare(), "--set max_usd=1.25 --vary work.usage=1..2:0.1 --maximize work.usage");
    assert_eq!(found["best"]["work.usage"], 1.2);
}

#[test]
fn a_preset_s_limits_come_in_its_own_keys() {
    for (preset, text, lacking) in [
        (
            "claude-code",
            "CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS=10 claude -p --max-budget-usd 2\n",
            json!([]),
        ),
        ("pydantic-ai", "UsageLimits(cost_limit=Decimal(\"2\"), request_limit=None)", json!([])),
        ("litellm", "max_budget: 2\nmax_parallel_requests: 10", json!([])),
        ("codex", "[agents]\nmax_concurrent_threads_per_session = 10\n", json!(["max_usd"])),
        ("langgraph", "config={\"max_concurrency\": 10}", json!(["max_usd"])),
        ("managed-agents", "\"amount\": \"200\"", json!(["max_concurrent"])),
        ("tmux", "", json!(["max_concurrent", "max_usd"])),
    ] {
        let (_, found) =
            run_json(bare(), &format!("--set preset={preset} --set max_usd=2 --set max_concurrent=10"));
        assert!(found["own_keys"]["text"].as_str().unwrap().contains(text), "{}", found["own_keys"]);
        assert_eq!(found["own_keys"]["no_key_for"], lacking, "{preset}");
    }
}

#[test]
fn a_sweep_seldom_names_an_unsafe_setting_however_many_it_tries() {
    // Each of 60 caps is just too low, on luck of its own.
    let variant = |seed| format!("[[variants]]\nname = \"{seed}\"\nset = {{ seed = {seed} }}\n");
    let unsafe_picks = (0..10).filter(|trial| {
        let variants: String = (60 * trial..60 * trial + 60).map(variant).collect();
        let top = "runs = 100\nrequire = \"overshoot_prob <= 0.2\"\nlimits.max_usd = 1.29";
        let found = recommended(&format!("{top}\n{LOGNORMAL}{variants}"));
        found.best.is_some()
    });
    assert!(unsafe_picks.count() <= 1);
}

#[test]
fn a_sweep_s_cells_pass_where_a_check_s_do() {
    for require in [
        "spent_usd_p95 <= 0.0325",
        "spent_usd_mean <= 0.028",
        "coverage_mean >= 0.9",
        "tokens_mean <= 204000",
    ] {
        let text = format!(
            "require = \"{require}\"\n{}[sweep]\nmax_usd = \"0.02..0.04:0.002\"",
            JOB.replace("20", "150")
        );
        let checked = fansim::sweep::check::check(&grid(&text), None).unwrap();
        let expected: Vec<bool> =
            checked.rows.iter().map(|row| row.status() == fansim::internals::decide::Status::Met).collect();
        assert!(expected.contains(&true) && expected.contains(&false), "{require}");
        assert_eq!(recommended(&text).passes, expected, "{require}");
    }
}

#[test]
fn plan_b_is_measured_against_the_phase_that_has_it() {
    let merge = "[[phases]]\nname = \"merge\"\nworkers = 1\nmodel = \"dear\"\nfallback = \"m\"\n\
        estimate = { input = 100_000, output = 0 }\n[models.dear]\ninput = 5\noutput = 5\n";
    let found = recommended(&format!("{}{merge}[sweep]\nmax_usd = [1, 1.2, 1.6, 2]", bare()));
    let (best, plain) = (found.best.unwrap(), found.without_plan_b.unwrap());
    assert_eq!((best.cell(), plain.cell()), (1, 2));
    assert!((best.plan_b.unwrap().share - 1.0).abs() < 1e-9);
}

#[test]
fn the_lowest_tier_can_be_the_goal() {
    let job = "runs = 1\nplatform.rate_limited = \"wait\"\n[[phases]]\nname = \"w\"\nworkers = 8\nduration = \"1s\"\n\
        model = \"claude-sonnet-5-5\"\nestimate = { input = 500_000, output = 1 }\n";
    let words = "--vary claude-sonnet-5-5.tier=scale,start,build --minimize claude-sonnet-5-5.tier --require duration_s_max<=9s";
    assert_eq!(run_json(job, words).1["best"]["claude-sonnet-5-5.tier"], "build");
}
