//! `check`: requirements at a fixed seed, and baselines.

use crate::support::{JOB, Sandbox, grid, read, results};
use fansim::internals::decide::{Basis, Requirements};
use fansim::sweep::Sweep;
use fansim::sweep::check::{Baseline, CheckError, check};

/// Runs `fansim check` with these words, and expects this exit status and this text.
fn expect(sandbox: &Sandbox, words: &str, code: i32, text: &str) {
    let done = sandbox.fansim(&["check"].into_iter().chain(words.split(' ')).collect::<Vec<_>>());
    let printed = done.out + &done.err;
    assert!(done.code == code && printed.contains(text), "check {words} exited {}:\n{printed}", done.code);
}

fn with_baseline(text: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(text);
    expect(&sandbox, "job.toml --baseline b.json --update", 0, "Wrote b.json");
    sandbox
}

#[test]
fn a_requirement_needs_its_whole_interval() {
    let sandbox = Sandbox::with_job(JOB);
    expect(&sandbox, "job.toml --require complete_prob>=0.99 --runs 380", 1, "it takes at least 381");
    expect(&sandbox, "job.toml --require complete_prob>=0.99 --runs 381", 0, "ok job.toml");
    expect(&sandbox, "job.toml --require coverage_mean>=0.99 --runs 380", 1, "too few runs to tell");
    expect(&sandbox, "job.toml --require spent_usd_p95<=$1 --runs 71", 1, "too few runs to tell");
    expect(&sandbox, "job.toml --require spent_usd_p95<=$1 --runs 72", 0, "met");
    expect(&sandbox, "job.toml --require complete_prob>=0.5 --vary max_usd=0.01,1", 1, "missed in 1");
    expect(&sandbox, "job.toml --require complete_prob>=1", 2, "threshold");
}

#[test]
fn a_flag_replaces_the_file_s_bound_on_the_same_side_only() {
    let sandbox = Sandbox::with_job(format!("require = \"peak_max <= 5\"\n{JOB}"));
    expect(&sandbox, "job.toml --require peak_max<=30", 0, "ok");
    expect(&sandbox, "job.toml --require peak_max>=30", 1, "missed  peak_max <= 5");
}

#[test]
fn intervals_of_means_hold_the_true_mean_nineteen_times_in_twenty() {
    let holds = |seed: &u32| {
        let grid = grid(&format!("seed = {seed}\nrequire = \"tokens_mean <= 1\"\n{JOB}"));
        let rows = Requirements::read(&grid, &[]).unwrap().judge(&Sweep::new(&grid).unwrap()).unwrap();
        let Basis::Interval(low, Some(high)) = rows[0].findings[0].basis else { panic!("no interval") };
        (low.as_f64()..=high.as_f64()).contains(&(30.0 * 6600.0))
    };
    assert!((367..=393).contains(&(0..400).filter(holds).count()));
}

#[test]
fn it_judges_the_numbers_that_a_sweep_gives() {
    for job in [JOB, JOB.split("usage").next().unwrap()] {
        let text = format!("require = \"spent_usd_mean <= 1\"\n{job}[sweep]\nmax_usd = [0.02, 0.03]");
        let rows: Vec<_> =
            check(&grid(&text), None).unwrap().rows.into_iter().map(|row| row.summary).collect();
        assert_eq!(rows, results(&text).rows);
    }
}

#[test]
fn nothing_to_check_is_an_error() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.write("strict.toml", format!("require = \"peak_max <= 30\"\n{JOB}"));
    expect(&sandbox, "strict.toml job.toml", 2, "nothing to check in job.toml");
    expect(&sandbox, "job.toml --baseline b.json", 2, "--update");
    assert!(matches!(check(&grid(JOB), None), Err(CheckError::Nothing(_))));
}

#[test]
fn any_moved_number_fails_until_it_is_stored() {
    let sandbox = with_baseline(JOB);
    let stored = read(sandbox.path("b.json"));
    expect(&sandbox, "./job.toml --baseline b.json --jobs 2", 0, "nothing moved");
    assert!(check(&grid(JOB), Some(&Baseline::parse(&stored).unwrap())).unwrap().passed());

    sandbox.write("job.toml", JOB.replace("input = 0.1", "input = 0.100001"));
    expect(&sandbox, "job.toml --baseline b.json", 1, "spent_usd_mean");
    sandbox.write("job.toml", JOB.replace("workers = 30", "workers = 33"));
    expect(&sandbox, "job.toml --baseline b.json", 1, "30 → 33 (+3, +10%)");
    assert_eq!(read(sandbox.path("b.json")), stored);
    expect(&sandbox, "job.toml --baseline b.json --update", 0, "30 → 33");
    expect(&sandbox, "job.toml --baseline b.json", 0, "nothing moved");
}

#[test]
fn rows_and_phases_that_come_or_go_fail_but_respelling_does_not() {
    let sandbox = with_baseline(&format!("{JOB}[sweep]\nmax_usd = [0.1, 0.2]\nmax_concurrent = [4, 8]"));
    sandbox.write("job.toml", format!("{JOB}[sweep]\nmaxConcurrent = [8, 4]\nmaxUsd = \"0.10..0.20:0.10\""));
    expect(&sandbox, "job.toml --baseline b.json", 0, "nothing moved");
    expect(&sandbox, "job.toml --baseline b.json --set max_usd=0.1", 1, "2 configurations went");
    expect(&sandbox, "job.toml --baseline b.json --vary max_usd=0.1,0.2,inf", 1, "2 configurations came");
    sandbox.write("job.toml", read(sandbox.path("job.toml")).replace("\"read\"", "\"scan\""));
    expect(&sandbox, "job.toml --baseline b.json", 1, "absent → ");
}

#[test]
fn a_baseline_of_the_first_format_with_fewer_columns_still_holds() {
    let sandbox = Sandbox::with_job(JOB.split("usage").next().unwrap());
    let rows = r#"[{"settings": {}, "columns": {"runs": "20", "read.spent_usd_mean": "0.027"}}]"#;
    let text = format!(
        r#"{{"fansim_baseline": 1, "scenarios": [{{"file": "job.toml", "name": "job", "rows": {rows}}}]}}"#
    );
    sandbox.write("b.json", format!("\u{feff}{text}\r\n"));
    expect(&sandbox, "job.toml --baseline b.json", 0, "not compared");
    sandbox.write("b.json", text.replace("0.027", "0.027000000001"));
    expect(&sandbox, "job.toml --baseline b.json", 1, "(-0.000000000001");
    sandbox.write("b.json", text.replace(": 1,", ": 2,"));
    expect(&sandbox, "job.toml --baseline b.json --update", 2, "upgrade fansim");
}

#[test]
fn scenarios_share_a_baseline_even_under_one_name() {
    let sandbox = with_baseline(JOB);
    sandbox.write("other/job.toml", JOB.replace("workers = 30", "workers = 3"));
    expect(&sandbox, "job.toml other/job.toml --baseline b.json", 1, "it lacks this scenario");
    expect(&sandbox, "other/job.toml --baseline b.json --update", 0, "Wrote");
    expect(&sandbox, "job.toml other/job.toml --baseline b.json", 0, "ok other/job.toml");
    expect(&sandbox, "job.toml --baseline b.json", 0, "ok");
    std::fs::remove_file(sandbox.path("other/job.toml")).unwrap();
    expect(&sandbox, "job.toml --baseline b.json", 1, "the file is gone");
    expect(&sandbox, "job.toml --baseline b.json --update", 0, "dropped other/job.toml");
}

#[test]
fn an_update_overwrites_nothing_else_and_hides_no_miss() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.write("package.json", "{}");
    let before = sandbox.snapshot(".");
    expect(&sandbox, "job.toml --baseline job.toml --update", 2, "not a fansim baseline");
    expect(&sandbox, "job.toml --baseline package.json --update", 2, "not a fansim baseline");
    assert_eq!(sandbox.snapshot("."), before);
    expect(&sandbox, "job.toml --baseline new/b.json --update --require peak_max<3", 1, "Wrote new/b.json");
    assert_eq!(sandbox.snapshot("new").len(), 1);
}

#[test]
fn a_warning_names_its_file() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.write("tight.toml", format!("limits.max_workers = 5\n{JOB}"));
    expect(&sandbox, "job.toml tight.toml --require peak_max<=30", 1, "warning: tight.toml: ");
}

#[test]
fn many_failures_are_counted_by_requirement() {
    let words = "job.toml --require peak_max<=2 --require peak_max>=1 --vary max_concurrent=1..9";
    let text = "peak_max <= 2: missed in 7\n    such as max_concurrent = 9: 9 in ";
    expect(&Sandbox::with_job(JOB), words, 1, text);
}
