//! What `fansim run` tells of trees, deadlocks and the other kinds of work.

use crate::support::{JOB, Sandbox, csv_rows};
use serde_json::Value;

const TREE: &str = r#"runs = 30
[[phases]]
name = "lead"
workers = 2
model = "claude-sonnet-5-5"
agent = { turns = 1, prompt = 2000, output = 200 }
spawn = { phase = "helper", count = { uniform = [1, 3] } }
[[phases]]
name = "helper"
model = "claude-sonnet-5-5"
agent = { turns = 1, prompt = 2000, output = 200 }
spawn = { phase = "helper", count = { choice = [0, 1] } }
[limits]
max_depth = 3
"#;

fn first_row(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_str::<Value>(&sandbox.ok(format!("run job.toml --json {flags}").trim())).unwrap()["rows"]
        [0]
    .take()
}

#[test]
fn each_suggested_setting_ends_the_deadlock() {
    for (limit, held, expected) in [
        ("max_concurrent = 5", "held every slot of max_concurrent 5", ["nesting", "max_concurrent"]),
        ("max_usd = 0.02", "of max_usd $0.020", ["scope", "max_usd"]),
        ("max_tokens = 12_000", "the rest of max_tokens", ["scope", "max_tokens"]),
        ("[platform]\nmax_threads = 2", "held every slot of max_threads 2", ["nesting", "max_threads"]),
    ] {
        let estimated = TREE.replace("agent =", "estimate = { input = 4000, output = 100 }\nagent =");
        let sandbox = Sandbox::with_job(format!("{estimated}{limit}\n"));
        let (told, row) = (sandbox.ok("run job.toml"), first_row(&sandbox, ""));
        assert!(told.contains(held), "{told}");
        assert_eq!(row["deadlock"]["remedies"]["runs"], 30);
        let choices: Vec<Vec<String>> =
            serde_json::from_value(row["deadlock"]["remedies"]["choices"].clone()).unwrap();
        assert!(expected.iter().all(|key| choices.iter().any(|choice| choice[0].starts_with(key))), "{told}");
        for choice in choices {
            let flags = format!("--set {}", choice.join(" --set "));
            assert!(told.contains(&flags), "{told}");
            assert_eq!(first_row(&sandbox, &flags)["deadlock_prob"], 0.0, "{limit}: {flags}");
        }
    }
}

#[test]
fn a_deadlock_is_neither_quick_nor_cheap() {
    let sandbox = Sandbox::with_job(format!("{TREE}max_concurrent = 5\n"));
    sandbox.ok("sweep job.toml --per-run --no-charts");
    let rows = csv_rows(sandbox.path("output/job/runs.csv"));
    let others: Vec<f64> = rows
        .iter()
        .filter(|row| row["stop"] == "done")
        .map(|row| row["spent_usd"].parse().unwrap())
        .collect();
    assert!((1..rows.len()).contains(&others.len()));
    let told = sandbox.ok("run job.toml");
    let bill = told.lines().find(|line| line.contains("without a deadlock: median $")).unwrap();
    let mean: f64 = bill.split("mean $").nth(1).unwrap().split(',').next().unwrap().parse().unwrap();
    assert!((mean * others.len() as f64 / others.iter().sum::<f64>() - 1.0).abs() < 0.005, "{told}");
    assert!(sandbox.ok("trace job.toml --worst duration_s").contains("never ends by itself"));

    let always = sandbox.ok("run job.toml --set max_concurrent=2 --set max_usd=5");
    assert!(
        always.contains("hung after") && !always.contains("median") && !always.contains("within budget"),
        "{always}"
    );
}

#[test]
fn a_deadlock_that_a_timeout_ends_is_explained_too() {
    let told =
        Sandbox::with_job(format!("{TREE}max_concurrent = 2\n")).ok("run job.toml --set lead.timeout=1h");
    assert!(
        told.contains("2 waiting parents of “lead” held every slot") && told.contains("until time ran out"),
        "{told}"
    );
}

#[test]
fn each_kind_of_work_and_trouble_is_told() {
    let one = "estimate = { input = 1000, output = 100 }";
    let agent = |more: &str| {
        format!("agent = {{ turns = 3, prompt = 5000, output = 100, tool_tokens = 3000, {more} }}")
    };
    let merge = format!("[[phases]]\nname = 'merge'\nworkers = 1\nmodel = 'claude-haiku-5-5'\n{one}");
    for (keys, expected) in [
        (
            format!("{one}\nescalate = {{ share = 1, to = 'claude-opus-5-5' }}"),
            &["4 workers gave no result and escalated to claude-opus-5-5", "4 workers started, "][..],
        ),
        (agent("tool_time = '1s'") + "\nmax_turns = 2", &["4 attempts stopped at max_turns"]),
        (format!("{one}\nfailure_rate = 1\n[traffic]\njobs = 2\nevery = '1m'"), &["8 attempts failed"]),
        (agent("tool_usd = 0.01"), &["8 tool calls cost $0.080 in fees"]),
        (agent("compact = { at = 10_000, to = 500 }"), &["4 requests compacted a history"]),
        (format!("{one}\nbatch = {{ turnaround = '30h' }}"), &["4 attempts expired with the batch"]),
        (
            format!("{one}\nfailure_rate = 1\n[limits]\nmax_concurrent = 1\nmax_failures = 2"),
            &["at 2 failed attempts in a row"],
        ),
        (format!("{one}\n[budgets.key]\nmax_tokens = 2200"), &["budget key", "refused 2 requests"]),
        (format!("{one}\nfailure_rate = 1\n{merge}"), &["read no result, since work gave none"]),
        (
            format!(
                "{}\n[models.claude-sonnet-5-5]\nrequests_per_minute = 1\ncache_ttl = '1m'\n[platform]\nrate_limited = 'wait'",
                agent("tool_time = '1s'")
            ),
            &["is for cache entries that expired during waits"],
        ),
    ] {
        let job = format!(
            "runs = 1\n[[phases]]\nname = 'work'\nworkers = 4\nmodel = 'claude-sonnet-5-5'\n{keys}\n"
        );
        let told = Sandbox::with_job(job).ok("run job.toml");
        assert!(expected.iter().all(|words| told.contains(words)), "{expected:?} in\n{told}");
    }
}

#[test]
fn a_trace_offers_only_settings_that_end_the_deadlocks_of_other_runs_too() {
    let sandbox = Sandbox::with_job(format!("{TREE}max_concurrent = 4\n"));
    let told = sandbox.ok("trace job.toml --worst stop --timeline-only");
    let flags: Vec<&str> = told
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("--set"))
        .filter_map(|line| line.split(" (").next())
        .collect();
    assert!(flags.len() >= 2, "{told}");
    for flag in flags {
        assert_eq!(first_row(&sandbox, flag)["deadlock_prob"], 0.0, "{flag}");
    }
}

#[test]
fn a_period_blames_no_tenant_if_all_are_served_and_explains_a_burst() {
    let traffic =
        "[traffic]\njobs = 4\nevery = '40s'\ntenants = 2\n[budgets.daily]\nmax_usd = 12\nwindow = '2m'\n";
    let flags = "--set small.requests_per_minute=45 --set rate_limited=wait";
    let told = Sandbox::with_job(format!("{JOB}{traffic}")).ok(&format!("run job.toml {flags}"));
    for words in
        ["allows $12.00 every 2m;", "a job's median $", "refuses nothing", "(133% of quota)", "is a burst"]
    {
        assert!(told.contains(words), "{words} in\n{told}");
    }
    assert!(!told.contains("worst, with"), "{told}");

    let in_tokens = traffic.replace("max_usd = 12", "max_tokens = 1000");
    let told = Sandbox::with_job(format!("{JOB}{in_tokens}")).ok("run job.toml");
    assert!(told.contains("“daily” refuses") && !told.contains("never exceeded"), "{told}");
}

#[test]
fn jobs_that_stand_behind_others_for_a_quota_are_held_back_by_it() {
    let job = JOB.replace("workers = 30", "workers = 1") + "[traffic]\njobs = 100\nevery = '1ms'\n";
    let told = Sandbox::with_job(job)
        .ok("run job.toml --runs 1 --set small.requests_per_minute=1 --set rate_limited=wait");
    assert!(told.contains("by the requests_per_minute quota (100% of the time)"), "{told}");
}
