//! Which of several equals is named, and that what is given to paste is what was simulated.

use super::{run, run_json};
use crate::support::{Sandbox, read, repo};
use serde_json::{Value, json};

fn swept(text: &str, words: &str) -> Value {
    let out = Sandbox::with_job(text).ok(&format!("sweep job.toml --no-charts --json {words}"));
    serde_json::from_str(&out).unwrap()
}

/// Forty requests of a second each, all at once, on a listed model.
const BURST: &str = r#"
runs = 1
require = ["complete_prob >= 99%", "duration_s_max <= 40s"]

[models.claude-sonnet-5-5]
requests_per_minute = 30

[platform]
rate_limited = "wait"

[[phases]]
name = "work"
workers = 40
model = "claude-sonnet-5-5"
estimate = { input = 1000, output = 100 }
duration = "1s"
"#;

#[test]
fn the_limits_to_paste_hold_what_the_variant_sets() {
    let text = read(repo("scenarios/incidents/parents-hold-slots.toml"));
    let (_, out) = run(&text, "");
    let block = &out[out.find("[limits]").unwrap()..];
    let bare = text.split("[[variants]]").next().unwrap();
    let pasted = bare.replace("[limits]\nmax_concurrent = 3", block.split("\n\n").next().unwrap());
    let check =
        |text| Sandbox::with_job(text).fansim(&["check", "job.toml", "--require", "deadlock_prob<=0"]).code;
    assert_eq!([check(bare), check(&pasted)], [1, 0], "{pasted}");
    assert_eq!(swept(&text, "--runs 1")["limits"]["nesting"], "release");
}

#[test]
fn a_flag_outweighs_the_variant_in_the_limits_to_paste() {
    let variant =
        "[[variants]]\nname = \"a\"\nset = { max_depth = 2, \"work.estimate\" = { input = 9, output = 9 } }";
    let flags = "--set max_depth=3 --set work.estimate.output=5";
    let limits = &run_json(&format!("{BURST}{variant}"), flags).1["limits"];
    assert_eq!(
        [&limits["max_depth"], &limits["work.estimate"]],
        [&json!(3), &json!({"input": 9, "output": 5})]
    );
}

#[test]
fn another_spelling_of_a_model_does_not_lose_its_table() {
    let variant = "[[variants]]\nname = \"a\"\nset = { \"work.model\" = \"sonnet-5.5\" }";
    for (more, words) in [
        ("", "--set work.model=anthropic/claude-sonnet-5-5"),
        ("", "--set work.model=claude-sonnet-5-5-20260101"),
        ("", "--vary work.model=claude-sonnet-5-5,sonnet-5.5"),
        ("", "--set work.fallback=sonnet-5.5"),
        (variant, ""),
    ] {
        let (code, out) = run(&format!("{BURST}{more}"), words);
        assert!(code == 2 && out.contains("Did you mean `claude-sonnet-5-5`?"), "{words}: {out}");
    }
    assert_eq!(run(BURST, "--set work.model=claude-haiku-5-5").0, 0);
    assert_eq!(run(&format!("{BURST}[models.\"sonnet-5.5\"]"), "--set work.model=sonnet-5.5").0, 0);
}

#[test]
fn among_equals_the_lowest_quota_that_passes_wins() {
    let quota = "claude-sonnet-5-5.requests_per_minute";
    let text = BURST.replace("requests_per_minute = 30", "");
    // By the hour, the wait for a lower quota costs a trifle more.
    for rent in ["0", "0.01"] {
        for (key, values, lowest) in [
            (quota, "600,30,60,10", json!(30)),
            ("claude-sonnet-5-5.tier", "scale,start,build", json!("start")),
        ] {
            let words = format!("--vary {key}={values} --set usd_per_hour={rent}");
            assert_eq!(run_json(&text, &words).1["best"][key], lowest, "solve {words}");
            assert_eq!(swept(&text, &words)["best"][key], lowest, "sweep {words}");
        }
    }
    let (_, dear) = run_json(&text, &format!("--vary {quota}=600,30,60,10 --set usd_per_hour=10"));
    assert_eq!(dear["best"][quota], 60);
}
