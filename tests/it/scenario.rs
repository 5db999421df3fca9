//! Keys, layers, axes and messages.

mod keys;
mod size;
mod slips;
mod stored;

use crate::support::{JOB, grid, results, try_grid};
use fansim::scenario::Shape;
use fansim::scenario::{Overrides, Width, Work};
use fansim::units::{Tokens, Usd};

fn flags(set: &[&str], vary: &[&str]) -> Overrides {
    let owned = |flags: &[&str]| flags.iter().map(|&flag| flag.to_owned()).collect();
    Overrides { set: owned(set), vary: owned(vary), ..Overrides::default() }
}

/// Asserts that the job with these lines after it is refused, in a message that has these words.
fn refused(more: &str, words: &[&str]) {
    let error = try_grid(&format!("{JOB}{more}"), &Overrides::default()).expect_err(more).to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{more}:\n{error}");
}

#[test]
fn the_file_applies_first_then_the_variant_then_set_then_the_axes() {
    let text = format!(
        "{JOB}[limits]\nmax_usd = 1\nmax_workers = 1\nmax_tokens = 1\nmaxConcurrent = 1\n\
         [[variants]]\nname = 'v'\nset = {{ max_workers = 2, limits.max_tokens = 2, max_concurrent = 2 }}\n\
         [sweep]\nmax_concurrent = [4]"
    );
    let limits = try_grid(&text, &flags(&["maxTokens=3"], &[])).unwrap().scenario(0).unwrap().caps.limits;
    assert_eq!(
        (limits.max_usd, limits.max_workers, limits.max_tokens, limits.max_concurrent),
        (Usd::DOLLAR, 2, Tokens(3), 4)
    );
}

#[test]
fn set_pins_a_swept_key_and_vary_replaces_its_axis() {
    let text = format!(
        "{JOB}[sweep]\nmax_usd = '0.1..0.5:0.1'\nread.workers = [1, 2]\nmax_concurrent = '1..4'\nread.drift = [0, 1]"
    );
    let grid = try_grid(&text, &flags(&["limits.max_usd=$0.25"], &["maxConcurrent=8,inf"])).unwrap();
    let axes: Vec<_> = grid
        .axes()
        .iter()
        .map(|axis| (&axis.key[..], &axis.values[0].label[..], axis.values.len()))
        .collect();
    assert_eq!(
        axes,
        [("max_usd", "0.25", 1), ("read.workers", "1", 2), ("maxConcurrent", "8", 2), ("read.drift", "0", 2)]
    );
    assert_eq!(grid.scenario(7).unwrap().caps.limits.max_usd, Usd::cents(25));
}

#[test]
fn a_path_reaches_into_distributions_and_past_dots_in_names() {
    let text = format!(
        "{}\n[[phases]]\nname = 'merge'\nworkers = 1\nmodel = 'gpt-4.1'\nestimate = {{ input = 1, output = 1 }}",
        JOB.replace("models.small", "models.'gpt-4.1'").replace("\"small", "\"gpt-4.1")
    );
    let set = ["read.usage.lognormal.sigma=0", "gpt-4.1.input=7", "merge.fan_in=4"];
    let scenario = try_grid(&text, &flags(&set, &[])).unwrap().scenario(0).unwrap();
    let Work::Request { input, .. } = &scenario.phases[0].work else { panic!("it has no agent") };
    assert_eq!(input.shape, Shape::LogNormal { median: 1.0, sigma: 0.0 });
    assert_eq!((scenario.models[0].rates.input.0, &scenario.phases[1].width), (7_000_000, &Width::FanIn(4)));
}

#[test]
fn a_variant_sets_the_same_however_its_keys_are_written() {
    let scenario = |set: &str| grid(&format!("{JOB}[[variants]]\nname = 'v'\n{set}")).scenario(0).unwrap();
    let quoted = scenario("set = { 'read.estimate.input' = 5, 'read.usage' = { uniform = [0, 1] } }");
    assert_eq!(quoted, scenario("set = { read.estimate.input = 5, read.usage.uniform = [0, 1] }"));
    assert_eq!(quoted, scenario("set = { read = { estimate.input = 5, usage = { uniform = [0, 1] } } }"));
    assert_eq!(
        quoted,
        scenario("[variants.set.phases.read]\nestimate.input = 5\nusage = { uniform = [0, 1] }")
    );
    assert_ne!(quoted, scenario(""));
}

#[test]
fn a_workers_luck_does_not_depend_on_prices_limits_or_the_number_of_runs() {
    let rows = results(&format!(
        "{JOB}[sweep]\nsmall.input = [0.1, 9]\nmax_concurrent = [1, 30]\npolicy = ['check', 'reserve']"
    ))
    .rows;
    assert!(rows.iter().all(|row| row.tokens_mean == rows[0].tokens_mean));
    assert_ne!(results(&format!("seed = 1\n{JOB}")).rows[0].tokens_mean, rows[0].tokens_mean);
}

#[test]
fn an_error_names_the_line_the_key_and_the_nearest_valid_name() {
    for (more, words) in [
        ("retrys = 1", &["job.toml:13:1", "phases.read.retrys", "`retries`"][..]),
        ("fallback = ['smal']", &["job.toml:13:13", "`small`"]),
        ("duration = 5", &["job.toml:13:1", "phases.read.duration", "\"5s\""]),
        ("duration = { expnential = { mean = '1s' } }", &["job.toml:13:14", "`exponential`"]),
        ("failure_rate = 1.5", &["failure_rate", "at most 1"]),
        ("fan_in = 2", &["phases.read", "exactly one"]),
        ("[limits]\npolicy = 'reserved'", &["job.toml:14:1", "`reserve`"]),
        ("[limits]\nmaxUsd = 1\nmax_usd = 2", &["max_usd", "twice"]),
        ("[limits]\nmaxUsd = -1", &["job.toml:14:1", "negative"]),
        ("[limit]\nmax_usd = 1", &["job.toml:13:2", "`limits`"]),
        ("[sweep]\n'reed.workers' = [1]", &["job.toml:14:1", "`read.workers`"]),
        ("[sweep]\nread.workers = [1, 1.5]", &["job.toml:14:", "whole number"]),
        (
            "[sweep]\nmax_usd = '1..999'\nmax_tokens = '1..9999'",
            &["job.toml:15:1", "1,000,000 configurations"],
        ),
        (
            "[[variants]]\nname = 'v'\nset = { 'read.model' = 'big' }",
            &["job.toml:15:9", "unknown model `big`"],
        ),
        ("[limits]\nmax_usd = 0,55", &["job.toml:14:", "with a point"]),
        ("timeout = 30s", &["job.toml:13:", "in quotes"]),
        ("[limits]\nsession_usd = 1", &["job.toml:14:1", "under [platform]"]),
        ("[models.gpt-4.1]\ninput = 1", &["[models.\"gpt-4.1\"]"]),
        ("name = ", &["job.toml:13:"]),
    ] {
        refused(more, words);
    }
}

#[test]
fn an_error_in_a_flag_names_the_flag() {
    for (overrides, words) in [
        (flags(&["max_uds=1"], &[]), ["--set max_uds=1", "`max_usd`"]),
        (flags(&["workers=1"], &[]), ["--set workers=1", "`read.workers`"]),
        (flags(&["read.estimate.inptu=1"], &[]), ["--set read.estimate.inptu=1", "`input`"]),
        (flags(&[], &["max_concurrent=4,0"]), ["--vary max_concurrent=4,0", "at least 1"]),
    ] {
        let error = try_grid(JOB, &overrides).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}
