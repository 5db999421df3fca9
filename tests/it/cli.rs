//! `run` and `sweep` as a user meets them.

use crate::support::{JOB, Sandbox, csv_rows, read, repo};

#[test]
fn run_tells_the_article() {
    let sandbox = Sandbox::with_job(read(repo("scenarios/article.toml")));
    let told = sandbox.ok("run job.toml");
    assert_eq!(told.matches("301 workers started").count() + told.matches("1,746,500 tokens").count(), 6);
    for words in [
        "peak 300",
        "$4.729 against $1.00 intended: over by $3.729",
        "$0.369 against",
        "needs $0.139, only $0.070 left",
        "retried on haiku-class",
        "$0.236 against",
    ] {
        assert!(told.contains(words), "{words}\n{told}");
    }
    let without_plan_b = sandbox.ok("run job.toml --set reconcile.fallback=[]");
    assert!(without_plan_b.contains("the merge was skipped (reconcile), and 300 raw findings are returned"));
}

#[test]
fn rows_come_in_grid_order_and_quantiles_are_by_nearest_rank() {
    let sandbox = Sandbox::with_job(format!("{JOB}[[variants]]\nname = 'a'\n[[variants]]\nname = 'b'"));
    sandbox.ok(
        "sweep job.toml --per-run --no-charts --runs 41 --vary maxUsd=inf,0.02 --vary max_concurrent=8,2",
    );
    let (summary, runs) =
        (csv_rows(sandbox.path("output/job/summary.csv")), csv_rows(sandbox.path("output/job/runs.csv")));
    assert!(
        read(sandbox.path("output/job/runs.csv")).starts_with("variant,maxUsd,max_concurrent,run,outcome,")
    );
    let cells: Vec<_> = summary
        .iter()
        .map(|row| ["variant", "maxUsd", "max_concurrent"].map(|key| &row[key][..]).join(" "))
        .collect();
    assert_eq!(cells[..5], ["a inf 8", "a inf 2", "a 0.02 8", "a 0.02 2", "b inf 8"]);
    assert_eq!(runs.len(), 8 * 41);
    for (row, runs) in summary.iter().zip(runs.chunks(41)) {
        for column in ["spent_usd", "duration_s"] {
            let mut values: Vec<f64> = runs.iter().map(|run| run[column].parse().unwrap()).collect();
            values.sort_by(f64::total_cmp);
            for (quantile, rank) in [("p05", 3), ("p50", 21), ("p95", 39), ("p99", 41), ("max", 41)] {
                assert_eq!(row[&format!("{column}_{quantile}")].parse(), Ok(values[rank - 1]));
            }
        }
    }
}

#[test]
fn a_failed_sweep_leaves_the_last_results_as_they_were() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.ok("sweep job.toml --out out --per-run");
    let before = sandbox.snapshot("out");
    // The second draws a worker that costs more than a run may, once the work is under way.
    for bad in ["max_usd=nan", "read.usage={ choice = [1, 1, 1, 1e12] }"] {
        assert_eq!(sandbox.fansim(&["sweep", "job.toml", "--out", "out", "--per-run", "--set", bad]).code, 2);
        assert!(sandbox.snapshot("out") == before);
    }
}

#[cfg(unix)]
#[test]
fn so_does_one_that_is_interrupted_or_killed() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.ok("sweep job.toml --out out");
    let before = sandbox.snapshot("out");
    for signal in ["-TERM", "-KILL"] {
        let mut sweep = std::process::Command::new(env!("CARGO_BIN_EXE_fansim"))
            .args("sweep job.toml --out out --per-run --runs 500000 --set read.workers=100000".split(' '))
            .current_dir(sandbox.path(""))
            .spawn()
            .unwrap();
        while !sandbox.path("out/.fansim-sweep-staging/new/runs.csv").exists() {
            assert!(sweep.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(sandbox.fansim(&["sweep", "job.toml", "--out", "out"]).err.contains("another fansim"));
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", sweep.id())])
            .status()
            .unwrap();
        assert!(!sweep.wait().unwrap().success());
        let mut after = sandbox.snapshot("out");
        assert_eq!(after.remove(".fansim-sweep-staging").is_some(), signal == "-KILL");
        assert!(after == before);
    }
    sandbox.ok("sweep job.toml --out out");
    assert!(sandbox.snapshot("out") == before);
}

#[test]
fn old_charts_go_with_the_old_csv_and_other_files_stay() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.ok("sweep job.toml --out out --per-run");
    sandbox.write("out/notes.svg", "mine");
    sandbox.write("out/cost.svg", "mine too, now");
    sandbox.ok("sweep job.toml --out out --no-charts");
    assert_eq!(
        sandbox.snapshot("out").into_keys().collect::<Vec<_>>(),
        [".fansim-sweep", "cost.svg", "notes.svg", "summary.csv"]
    );
}

#[test]
fn names_stay_text() {
    let variants = "[[variants]]\nname = '=1+1'\n[[variants]]\nname = \"<b>,\\\"\\u001b[2J\"";
    let sandbox =
        Sandbox::with_job(format!("name = '../<script>'\n{}{variants}", JOB.replace("\"read\"", "'@x'")));
    assert!(!(sandbox.ok("sweep job.toml --per-run") + &sandbox.ok("run job.toml")).contains('\u{1b}'));
    for table in ["summary", "runs"] {
        let rows = csv_rows(sandbox.path(&format!("output/job/{table}.csv")));
        assert_eq!([&rows[0]["variant"], &rows[rows.len() - 1]["variant"]], ["'=1+1", "<b>,\"\u{1b}[2J"]);
        assert!(rows[0].keys().any(|column| column.starts_with("'@x.spent_usd")));
    }
    let chart = read(sandbox.path("output/job/cost.svg"));
    assert!(chart.contains("&lt;b&gt;") && !chart.contains("<b>") && !chart.contains("<script>"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let windows = format!("\u{feff}{}", JOB.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let told = |bytes: &[u8]| Sandbox::with_job(bytes).ok("run job.toml");
    assert_eq!([told(windows.as_bytes()), told(&utf16)], [told(JOB.as_bytes()), told(JOB.as_bytes())]);
    assert!(
        Sandbox::with_job(b"runs = 1\n# caf\xe9")
            .fansim(&["run", "job.toml"])
            .err
            .contains("line 2 is not UTF-8")
    );
}

#[test]
fn json_has_numbers_as_numbers() {
    let json = Sandbox::with_job(JOB).ok("sweep job.toml --no-charts --json --vary max_usd=0.50,inf");
    let rows = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["rows"];
    assert_eq!(
        (&rows[0]["max_usd"], &rows[1]["max_usd"], &rows[1]["runs"]),
        (&0.5.into(), &"inf".into(), &20.into())
    );
}

#[test]
fn a_file_of_the_users_with_the_name_of_a_result_is_not_replaced() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.write("out/report.html", "mine");
    let done = sandbox.fansim(&["sweep", "job.toml", "--out", "out"]);
    assert!(done.code == 2 && done.err.contains("report.html is in the way"), "{}", done.err);
    sandbox.ok("sweep job.toml --out out --no-charts");
    assert_eq!(read(sandbox.path("out/report.html")), "mine");
}

#[test]
fn passing_the_token_cap_is_told() {
    let sandbox = Sandbox::with_job(read(repo("scenarios/incidents/shared-balance.toml")));
    assert!(sandbox.ok("run job.toml").contains("8,000 against 1,000 allowed: over by 7,000"));
    assert!(sandbox.ok("sweep job.toml --no-charts").contains("above max_tokens by up to 7,000"));
}
