//! Scenarios with answers from elsewhere, in `tests/cases`: see the README there.

use crate::support::{Sandbox, csv_rows, read, repo, results};
use fansim::sweep::Summary;
use fansim::units::{Nanos, Usd};
use serde_json::Value;

fn holds(expected: &Value, found: &str) -> bool {
    let (low, high) = match expected {
        Value::String(word) => return word == found,
        Value::Array(ends) => (ends[0].as_f64().unwrap(), ends[1].as_f64().unwrap()),
        exact => (exact.as_f64().unwrap(), exact.as_f64().unwrap()),
    };
    (low - 1e-9..=high + 1e-9).contains(&found.parse().unwrap())
}

fn check(file: &str) {
    let lines = read(repo(&format!("tests/cases/{file}.jsonl")));
    assert!(lines.lines().count() >= 8);
    for case in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (name, table) = (&case["name"], case["table"].as_str().unwrap_or("runs"));
        let sandbox = Sandbox::with_job(case["scenario"].as_str().unwrap());
        let args = ["sweep", "job.toml", "--out", "out", "--no-charts", "--per-run"];
        let done = sandbox.fansim(&args[..args.len() - usize::from(table == "summary")]);
        if let Some(words) = case["error"].as_array() {
            assert_eq!((done.code, sandbox.path("out").exists()), (2, false), "{name}");
            assert!(
                words.iter().all(|word| done.err.contains(word.as_str().unwrap())),
                "{name}: {}",
                done.err
            );
            continue;
        }
        assert_eq!(done.code, 0, "{name}: {}", done.err);
        let compare = |table: &str, expected: &[Value]| {
            let rows = csv_rows(sandbox.path(&format!("out/{table}.csv")));
            for (row, expected) in rows.iter().zip(expected) {
                for (column, expected) in expected.as_object().unwrap() {
                    assert!(
                        holds(expected, &row[column]),
                        "{name}: {column} is {}, not {expected}",
                        row[column]
                    );
                }
            }
            rows.len()
        };
        match case["jobs"].as_array() {
            Some(jobs) => assert_eq!(compare("runs", jobs), jobs.len(), "{name}"),
            None => assert!(compare(table, std::slice::from_ref(&case["expect"])) > 0, "{name}"),
        }
        if let Some(summary) = case.get("summary") {
            assert_eq!(compare("summary", std::slice::from_ref(summary)), 1, "{name}");
        }
    }
}

#[test]
fn the_article() {
    check("article");
}

#[test]
fn the_gate() {
    check("gate");
}

#[test]
fn closed_forms() {
    check("theory");
}

#[test]
fn providers_and_platforms() {
    check("provider");
}

#[test]
fn real_gates_and_listed_models() {
    check("real");
}

#[test]
fn more_kinds_of_work() {
    check("work");
}

#[test]
fn workers_that_spawn_workers() {
    check("trees");
}

#[test]
fn many_jobs_and_their_budgets() {
    check("traffic");
}

#[test]
fn odd_and_bad_input() {
    check("inputs");
}

/// Two workers of 10,000 prompt tokens, on a model that answers in two seconds and has a cache.
fn two_with_a_cache(model: &str, phase: &str) -> Summary {
    let job = format!(
        "runs = 1\n[models.m]\ninput = 1\noutput = 0\ncache_write = 2\ncache_read = 0.1\nfirst_token = '1s'\n\
         tokens_per_second = 100\n{model}\n[[phases]]\nname = 'p'\nworkers = 2\nmodel = 'm'\n\
         estimate = {{ input = 10000, output = 100 }}\n{phase}"
    );
    results(&job).rows.remove(0)
}

#[test]
fn the_cache_serves_only_what_was_written() {
    let row = two_with_a_cache(
        "",
        "shared_prefix = 8000\nusage = { cycle = [0.1, 1] }\n[limits]\nmax_concurrent = 1",
    );
    // 1,000 written; then 1,000 read, 7,000 written and 2,000 uncached.
    assert_eq!(row.spent.max, Usd(18_100_000_000));
}

#[test]
fn a_paced_request_goes_as_soon_as_the_cache_makes_it_fit() {
    let row = two_with_a_cache(
        "input_tokens_per_minute = 10000",
        "shared_prefix = 9900\n[platform]\nrate_limited = 'wait'",
    );
    assert_eq!(row.duration.max, Nanos::seconds(3));
}
