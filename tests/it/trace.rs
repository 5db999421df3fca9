//! `fansim trace`: it replays the sweep's own runs, and its files agree with their numbers.

use crate::golden::compare;
use crate::random_scenario::{Features, scenarios};
use crate::support::{JOB, Row, Sandbox, csv_rows, grid, read, repo};
use fansim::report::timeline;
use fansim::engine::Plan;
use fansim::report::story::Source;
use fansim::report::trace::{Trace, write_job_events, write_job_perfetto};
use fansim::sweep::plan;
use serde_json::Value;
use std::collections::BTreeMap;

const GRID: &str = r#"failure_rate = 0.1

[[variants]]
name = "plain"
set = {}

[[variants]]
name = "it's $(careful)"
set = { "read.retries" = 1 }

[sweep]
max_concurrent = [2, 8]
max_usd = "0.02..0.04:0.01"
"#;

fn swept() -> (Sandbox, Vec<Row>) {
    let sandbox = Sandbox::with_job(format!("{JOB}{GRID}"));
    sandbox.ok("sweep job.toml --per-run --no-charts --seed 5");
    let rows = csv_rows(sandbox.path("output/job/runs.csv"));
    (sandbox, rows)
}

fn json(sandbox: &Sandbox, args: &[&str]) -> Value {
    let done = sandbox.fansim(&[&["trace", "job.toml", "--json"], args].concat());
    assert_eq!(done.code, 0, "{args:?}: {}", done.err);
    serde_json::from_str(&done.out).unwrap()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn assert_is_row(traced: &Value, row: &Row) {
    for column in row.keys() {
        match traced["row"].get(column).unwrap_or(&traced["settings"][column]) {
            Value::String(text) => assert_eq!(text, &row[column]),
            value => {
                assert!((value.as_f64().unwrap() - number(row, column)).abs() < 1e-11, "{column}: {value}")
            }
        }
    }
}

#[test]
fn a_run_is_that_row_of_the_sweep_and_leaves_its_files_alone() {
    let (sandbox, rows) = swept();
    let before = sandbox.snapshot("output/job");
    for row in rows.iter().step_by(67) {
        let [slots, cap] = ["max_concurrent", "max_usd"].map(|key| format!("{key}={}", row[key]));
        let args = [
            "--run",
            &row["run"],
            "--variant",
            &row["variant"],
            "--set",
            &slots,
            "--set",
            &cap,
            "--seed",
            "5",
        ];
        assert_is_row(&json(&sandbox, &args), row);
    }
    let mut after = sandbox.snapshot("output/job");
    after.remove("trace").unwrap();
    assert!(before == after);
}

#[test]
fn the_worst_run_is_the_first_of_the_worst_rows() {
    let (sandbox, rows) = swept();
    let outcomes = ["complete", "partial", "unmerged", "empty"];
    for (asked, column, sign) in [
        ("spent_usd_max", "spent_usd", 1.0),
        ("duration_s", "duration_s", 1.0),
        ("coverage_mean", "coverage", -1.0),
        ("read.finished", "read.finished", -1.0),
        ("refusal_rate", "refused", 1.0),
        ("outcome", "outcome", 1.0),
        ("truncated", "truncated", 1.0),
    ] {
        let badness = |row: &Row| match column {
            "outcome" => outcomes.iter().position(|outcome| *outcome == row[column]).unwrap() as f64,
            _ => sign * number(row, column),
        };
        let highest = rows.iter().map(badness).fold(f64::MIN, f64::max);
        let worst: Vec<&Row> = rows.iter().filter(|row| badness(row) == highest).collect();
        let traced = json(&sandbox, &["--worst", asked, "--seed", "5", "--jobs", "3"]);
        assert_is_row(&traced, worst[0]);
        assert_eq!(traced["worst"]["equals"], worst.len(), "{asked}");
    }
}

#[cfg(unix)]
#[test]
fn the_printed_command_writes_the_same_events() {
    let sandbox = Sandbox::with_job(format!("{JOB}{GRID}"));
    let usage = "read.usage={ uniform = [1, 2] },0.5";
    let found = json(&sandbox, &["--worst", "started", "--seed", "9", "--vary", usage, "--out", "first"]);
    assert_eq!(found["settings"]["variant"], "it's $(careful)");
    let script =
        format!("fansim() {{ \"$FANSIM\" \"$@\"; }}; {} --out again", found["command"].as_str().unwrap());
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script]).env("FANSIM", env!("CARGO_BIN_EXE_fansim")).current_dir(sandbox.path(""));
    assert!(shell.output().unwrap().status.success(), "{script}");
    assert!(sandbox.snapshot("first") == sandbox.snapshot("again"));
}

#[test]
fn an_open_axis_is_named_and_an_axis_of_one_value_holds() {
    let sandbox =
        Sandbox::with_job(format!("{JOB}[sweep]\nmax_concurrent = [3]\nmax_usd = [0.001, 0.002]\n"));
    let told = sandbox.ok("trace job.toml");
    assert!(told.contains("[sweep] is ignored for max_usd;") && told.contains("30 of 30 finished"), "{told}");
    assert!(told.contains("peak 3,"), "{told}");
}

#[test]
fn an_unclear_request_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::with_job(format!("{JOB}{GRID}"));
    for (flags, message) in [
        ("--run 1", "choose one with --variant"),
        ("--variant plain --vary read.workers=1,2", "--set read.workers=VALUE"),
        ("--worst spend_usd", "Did you mean `spent_usd`?"),
        ("--worst run", "unknown column"),
        ("--worst on_time_prob", "`outcome` or `duration_s`"),
        ("--worst spent_usd --run 2", "cannot be used with"),
    ] {
        let done = sandbox.fansim(&format!("trace job.toml {flags}").split(' ').collect::<Vec<_>>());
        assert!(done.code == 2 && done.err.contains(message), "{flags}: {}", done.err);
        assert!(!sandbox.path("output").exists());
    }
}

#[test]
fn names_stay_text() {
    let name = r#"=1+"<b>", &"#;
    let sandbox = Sandbox::with_job(JOB.replace("\"read\"", &format!("'{name}'")));
    sandbox.ok("trace job.toml --out out");
    assert_eq!(csv_rows(sandbox.path("out/events.csv"))[0]["phase"], format!("'{name}"));
    let slices: Value = serde_json::from_str(&read(sandbox.path("out/trace.json"))).unwrap();
    assert!(slices["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == name));
    let svg = read(sandbox.path("out/timeline.svg"));
    assert!(svg.contains("&lt;b&gt;") && !svg.contains("<b>"));
}

/// Calls `check` with run 0 of the last cell of each random scenario, and the scenario's text.
fn for_random_runs(mut check: impl FnMut(&Trace, &str)) {
    for text in scenarios(Features::All) {
        let grid = grid(&text);
        with_first_job(&plan(&grid, grid.cells() - 1).unwrap(), |trace| check(trace, &text));
    }
}

fn with_first_job<T>(plan: &Plan, look: impl FnOnce(&Trace) -> T) -> T {
    let source: &Source = &|events, jobs| plan.run_jobs(0, events, jobs).map(drop);
    look(&Trace::of(plan.scenario(), source, 0).unwrap().unwrap())
}

#[test]
fn the_events_add_up_to_the_run_and_give_every_reason() {
    for_random_runs(|trace, text| {
        let (result, mut bytes) = (trace.result(), Vec::new());
        write_job_events(trace, &mut bytes).unwrap();
        let rows: Vec<Row> = csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect();
        let sum = |event: &str, column: &str| -> f64 {
            rows.iter().filter(|row| row["event"] == event).map(|row| number(row, column)).sum()
        };
        let counts =
            ["joined", "started", "ended", "refused", "billed"].map(|event| sum(event, "workers") as u64);
        let expected =
            [result.planned(), result.started, result.started, result.refusals(), result.totals.requests];
        assert_eq!(counts, expected, "{text}");
        assert!((sum("billed", "usd") - result.totals.billed.usd.as_f64()).abs() < 1e-9, "{text}");
        assert!(rows.is_sorted_by_key(|row| number(row, "time_s")), "{text}");
        for row in
            rows.iter().filter(|row| ["waits", "refused", "delayed", "dropped"].contains(&&row["event"][..]))
        {
            assert!(!row["cause"].is_empty() && row["reason"].contains(' '), "{row:?}");
        }
    });
}

#[test]
fn slices_nest_and_the_gate_waits_as_long_as_the_run_says() {
    for_random_runs(|trace, text| {
        let (result, mut bytes) = (trace.result(), Vec::new());
        write_job_perfetto(trace, "Run 0", &mut bytes).unwrap();
        let file: Value = serde_json::from_slice(&bytes).unwrap();
        // For each thread: its time, and when its open slices began.
        let mut threads: BTreeMap<u64, (i64, Vec<i64>)> = BTreeMap::new();
        let (mut attempts, mut requests, mut waited, mut billed) = (0, 0, 0, None);
        for event in file["traceEvents"].as_array().unwrap() {
            let (kind, thread) = (event["ph"].as_str().unwrap(), event["tid"].as_u64().unwrap());
            billed = event["args"]["billed"].as_f64().or(billed);
            if kind != "B" && kind != "E" {
                continue;
            }
            let (now, open) = threads.entry(thread).or_default();
            let at = (event["ts"].as_f64().unwrap() * 1000.0).round() as i64;
            assert!(std::mem::replace(now, at) <= at, "{event} in\n{text}");
            if kind == "B" {
                attempts += u64::from(thread > 2 && open.is_empty());
                requests += u64::from(event["name"] == "request" && open.len() == 1);
                open.push(at);
            } else {
                let from = open.pop().unwrap();
                waited += if thread == 1 { at - from } else { 0 };
            }
        }
        assert!(threads.values().all(|(_, open)| open.is_empty()), "{text}");
        assert_eq!((attempts, requests), (result.started, result.totals.requests), "{text}");
        assert_eq!(waited, (result.totals.waited[0] + result.totals.waited[1]).0, "{text}");
        assert!((billed.unwrap() - result.spent.as_f64()).abs() < 1e-9, "{text}");
    });
}

#[test]
fn any_run_is_drawn_with_its_refusals_and_losses() {
    for_random_runs(|trace, text| {
        let (result, svg) = (trace.result(), timeline::draw_job(trace, "Run 0").svg);
        let says = |label: &str| svg.lines().any(|line| line == label);
        assert_eq!(says("slot 0"), result.started > 0, "{text}");
        assert_eq!(says("refused") || says("to plan B"), result.refusals() > 0, "{text}");
        assert_eq!(says("stopped"), result.totals.losses.stopped > 0, "{text}");
    });
}

#[test]
fn a_crowded_timeline_stays_small() {
    for slots in [1, 80, 3000] {
        let job = JOB.replace("workers = 30", "workers = 60000");
        let grid = grid(&format!("{job}failure_rate = 0.5\n[limits]\nmax_concurrent = {slots}\n"));
        let svg = with_first_job(&plan(&grid, 0).unwrap(), |trace| timeline::draw_job(trace, "Run 0").svg);
        assert!(svg.len() < 600_000, "{slots} slots: {} bytes", svg.len());
    }
}

#[test]
fn the_picture_in_the_docs_is_current() {
    let sandbox = Sandbox::with_job(read(repo("scenarios/nightly.toml")));
    sandbox.ok("trace job.toml --worst outcome --set max_concurrent=12 --set max_usd=10 --runs 20 --out out");
    compare("docs/images/timeline.png", &sandbox.snapshot("out")["timeline.png"]);
}
