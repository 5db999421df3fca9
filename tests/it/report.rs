//! `report.html`, and the findings that it shares with the terminal.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod chromium;

use crate::support::{JOB, Sandbox, csv_rows, grid, read, repo, results};
use fansim::decide::paired::{Kept, compare};
use fansim::report::findings::pareto_front;
use fansim::sweep::{Summary, Sweep};
use fansim::units::Usd;

const VARIANTS: &str =
    "[[variants]]\nname = 'plain'\n[[variants]]\nname = 'dear'\nset = { 'small.input' = 0.2 }\n";

/// Names that would be markup, script or shell if they were not kept as text.
const HOSTILE: [&str; 3] = [
    "</script><script>window.hacked=1</script><!--",
    "<img src=x.png onerror=\"window.hacked=1\">&amp;",
    "-it's $(touch hacked) `id` \\ \u{1b}[2J\u{202e}\nx",
];

/// A job whose last variant has the worst run.
fn hostile_job() -> String {
    let [first, second, third] = HOSTILE.map(|name| serde_json::to_string(name).unwrap());
    let job = JOB.replace("\"read\"", "'<i>read'").replace("models.small", "models.'<u>m'");
    format!(
        "name = {first}\n{}[[variants]]\nname = {first}\n[[variants]]\nname = {second}\n\
         [[variants]]\nname = {third}\nset = {{ '<u>m.input' = 0.3 }}\n",
        job.replace("\"small\"", "'<u>m'")
    )
}

/// What the terminal and the page say.
fn swept(text: &str, flags: &str) -> (String, String) {
    let sandbox = Sandbox::with_job(text);
    let told = sandbox.ok(format!("sweep job.toml --out out {flags}").trim_end());
    (told, read(sandbox.path("out/report.html")))
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in\n{text:.4000}");
    }
}

#[test]
fn the_page_is_the_same_however_the_sweep_is_run() {
    let sandbox = Sandbox::with_job(format!("{JOB}{VARIANTS}[sweep]\nmax_usd = [0.02, 0.1]"));
    sandbox.ok("sweep job.toml --out one");
    // With rows, no run is kept, so the variants are played again.
    sandbox.ok("sweep job.toml --out two --jobs 3 --per-run --json");
    assert!(read(sandbox.path("one/report.html")) == read(sandbox.path("two/report.html")));
    sandbox.ok("sweep job.toml --out one --no-charts");
    assert!(!sandbox.path("one/report.html").exists());
}

#[test]
fn a_job_without_chance_gets_no_intervals() {
    let (told, page) = swept(&read(repo("scenarios/article.toml")), "");
    for text in [&told, &page] {
        assert_has(text, &["$4.361 cheaper", "55ms slower", "answer quality is not modelled"]);
        assert!(!text.contains("95% interval") && !text.contains("cannot show"));
    }
    assert_has(&told, &["mean bill", "--run 0 --variant 'A: no limits, big readers'"]);
    assert_has(&page, &["read $4.590 (97.1%)", "seed 0", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn few_runs_and_no_reliable_configuration_are_owned_up_to() {
    let (told, page) = swept(JOB, "--vary max_usd=0.1,0.2");
    assert_has(&told, &["20 runs cannot show a chance of 99%"]);
    assert!(!told.contains("quality") && page.contains("20 runs cannot show"));
    let (_, page) = swept(JOB, "--vary max_usd=0.0001,0.01 --set small.context=100");
    assert_has(&page, &["No configuration reliably finishes", "there is no front", "Warning: "]);
}

#[test]
fn running_time_and_built_in_prices_are_shown() {
    let job = JOB.replace("model = \"small\"", "model = 'claude-haiku-5-5'");
    let (_, page) = swept(&job, "--set usd_per_hour=5");
    assert_has(&page, &["running time (in no phase)", "built in, as of 2027-01-02", "$0.125"]);
    assert!(!swept(JOB, "").1.contains("running time"));
}

#[test]
fn the_front_is_what_no_finishing_configuration_beats() {
    for seed in 0..5 {
        let axes = "[sweep]\nmax_concurrent = [1, 3, 9, 30, 60]\nmax_usd = [0.0001, 0.01, 0.03, 0.5, 1]";
        let rows =
            results(&format!("seed = {seed}\n{JOB}[platform]\nusd_per_hour = {}\n{axes}", seed % 2)).rows;
        let point = |row: &Summary| (row.spent.mean, row.duration.mean);
        let finishes = |row: &Summary| row.complete.hits == row.runs;
        let beats = |a: &Summary, b: &Summary| {
            point(a) != point(b) && a.spent.mean <= b.spent.mean && a.duration.mean <= b.duration.mean
        };
        let is_best =
            |row: &Summary| finishes(row) && !rows.iter().any(|other| finishes(other) && beats(other, row));
        let mut front = pareto_front(&rows);
        front.sort_unstable();
        assert_eq!(front, (0..rows.len()).filter(|&cell| is_best(&rows[cell])).collect::<Vec<_>>());
        assert!(rows.iter().any(|row| beats(row, &rows[front[0]])), "a starved one is cheaper and quicker");
    }
}

#[test]
fn the_difference_is_that_of_the_rows_where_both_variants_finish() {
    let sandbox = Sandbox::with_job(format!("{JOB}{VARIANTS}[sweep]\nmax_usd = [0.04, 0.1]"));
    let told = sandbox.ok("sweep job.toml --out out --per-run --no-charts");
    let bills: Vec<f64> =
        csv_rows(sandbox.path("out/runs.csv")).iter().map(|row| row["spent_usd"].parse().unwrap()).collect();
    let gaps: Vec<f64> = bills[60..].iter().zip(&bills[20..]).map(|(dear, plain)| dear - plain).collect();
    let mean = gaps.iter().sum::<f64>() / 20.0;
    let half = 2.093 * (gaps.iter().map(|gap| (gap - mean).powi(2)).sum::<f64>() / 19.0 / 20.0).sqrt();
    let (low, high) = (mean - half, mean + half);
    let line = format!("dear: ${mean:.4} dearer (95% interval +${low:.4} to +${high:.4}), the same time");
    assert_has(&told, &["on the same luck (20 runs), at max_usd = 0.1", &line]);
}

#[test]
fn the_interval_covers_the_true_difference_19_times_in_20() {
    // 30 workers read 6,000 tokens each on average, at $0.10 a million more.
    let truth = Usd(18_000_000_000);
    let grid = grid(&format!("{JOB}{VARIANTS}[sweep]\nseed = '1..400'"));
    let sweep = Sweep::new(&grid).unwrap();
    let covers = |&seed: &usize| {
        let pair = compare(&sweep, &Kept::default(), seed, &[400 + seed]).unwrap()[0];
        pair.spent.interval.is_some_and(|(low, high)| (low..=high).contains(&truth))
    };
    let covered = (0..400).filter(covers).count();
    assert!((367..=393).contains(&covered), "{covered} is over three standard errors from 380");
}

#[test]
fn names_are_text_in_the_page() {
    let (_, page) = swept(&hostile_job(), "");
    assert_eq!((page.matches("<script").count(), page.matches("</script").count()), (2, 2));
    for raw in ["<img", "<!--", "<i>read", "<u>", "\u{1b}", "\u{202e}"] {
        assert!(!page.contains(raw), "{raw}");
    }
    assert_has(&page, &["&lt;img src=x.png", "&lt;i&gt;read", "&lt;u&gt;m"]);
}

#[cfg(unix)]
#[test]
fn the_printed_command_replays_the_worst_run_in_a_shell() {
    let sandbox = Sandbox::empty();
    sandbox.write("my job's.toml", hostile_job());
    let mut words = vec!["sweep", "my job's.toml", "--out", "out", "--no-charts", "--seed", "5"];
    words.extend(["--set", "<i>read.usage={ uniform = [1, 3] }", "--vary", "<i>read.workers=10,40"]);
    let told = sandbox.fansim(&words).out;
    let command = &told[told.find("fansim trace").unwrap()..told.find("\n\nWrote").unwrap()];
    let output = std::process::Command::new("sh")
        .args(["-c", &format!("fansim() {{ \"$0\" \"$@\"; }}; {command}"), env!("CARGO_BIN_EXE_fansim")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    let highest: f64 = csv_rows(sandbox.path("out/summary.csv"))[5]["spent_usd_max"].parse().unwrap();
    assert_has(&String::from_utf8(output.stdout).unwrap(), &[&format!("${highest:.3}")]);
    assert!(!sandbox.path("hacked").exists());
}
