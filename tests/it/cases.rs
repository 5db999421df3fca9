//! Scenarios with answers from elsewhere, in `tests/cases`: see the README there.

use crate::support::{Sandbox, csv_rows, read, repo};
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
        let row = &csv_rows(sandbox.path(&format!("out/{table}.csv")))[0];
        for (column, expected) in case["expect"].as_object().unwrap() {
            assert!(holds(expected, &row[column]), "{name}: {column} is {}, not {expected}", row[column]);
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
fn odd_and_bad_input() {
    check("inputs");
}
