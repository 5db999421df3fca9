//! Plans that cannot work are pointed out, with the arithmetic and the fix.

use crate::support::{JOB, grid};
use fansim::sweep::Sweep;

fn warnings(text: &str) -> Vec<String> {
    Sweep::new(&grid(text)).unwrap().warnings().iter().map(|warning| warning.text.clone()).collect()
}

fn with_merge(readers: u32, model: &str, more: &str) -> String {
    let estimate = "estimate = { input = 2000, input_per_result = 200, output = 1500 }";
    let job = JOB.replace("workers = 30", &format!("workers = {readers}"));
    format!("{job}[[phases]]\nname = 'merge'\nworkers = 1\nmodel = '{model}'\n{estimate}\n{more}")
}

#[test]
fn each_trouble_has_its_warning_and_a_plan_at_the_limit_has_none() {
    let quota = |deadline| {
        let job = JOB.replace("output = 0.5", "output = 0.5\nrequests_per_minute = 10\nother_traffic = 0.5");
        format!("{job}[limits]\ndeadline = '{deadline}'")
    };
    let limit = |line: &str| with_merge(30, "small", &format!("set_aside = true\n{line}"));
    for (too_much, just_enough, words) in [
        (
            with_merge(5000, "claude-sonnet-5-5", ""),
            with_merge(4990, "claude-sonnet-5-5", ""),
            "2,000 + 5,000 results × 200 = 1,002,000 tokens|fan_in = 4990",
        ),
        (
            with_merge(491, "claude-haiku-5-5", ""),
            with_merge(490, "claude-haiku-5-5", ""),
            "$0.050 for the prompt instead of $0.010|fan_in = 490",
        ),
        (
            limit("[limits]\nmax_workers = 30"),
            limit("[limits]\nmax_workers = 31"),
            "30 + 1 = 31 workers|max_workers is 30",
        ),
        (limit("[platform]\nmax_agents = 30"), limit("[platform]\nmax_agents = 31"), "max_agents is 30"),
        (
            limit("[limits]\nmax_tokens = 9499"),
            limit("[limits]\nmax_tokens = 9501"),
            "set aside 9,500 tokens|Raise max_tokens",
        ),
        (
            limit("[limits]\nmax_usd = 0.001"),
            limit("[limits]\nmax_usd = 0.00156"),
            "set aside $0.002|max_usd is $0.001",
        ),
        (quota("4m"), quota("5m"), "(30 − 5 at once) ÷ 5 a minute = 5m 00s|above 12"),
    ] {
        let found = warnings(&too_much);
        assert!(found.len() == 1 && words.split('|').all(|word| found[0].contains(word)), "{found:?}");
        assert_eq!(warnings(&just_enough), [""; 0]);
    }
}

#[test]
fn a_warning_is_given_once_for_all_the_cells_that_it_holds_for() {
    let grid = grid(&format!("{JOB}[sweep]\nmax_workers = [40, 20, 10]\nread.drift = [0, 0.1]"));
    let sweep = Sweep::new(&grid).unwrap();
    assert_eq!(
        sweep.warnings().iter().map(|warning| (warning.first_cell, warning.cells)).collect::<Vec<_>>(),
        [(2, 4)]
    );
}

#[test]
fn settings_that_mislead_are_pointed_out() {
    let quota = JOB.replace("output = 0.5", "output = 0.5\ncount_max_output = true");
    for (text, word) in [
        (JOB.replace("input = 0.1", "input = 3e-6"), "for one token"),
        (quota, "Set read.max_output"),
        (with_merge(30, "small", "set_aside = true\n[platform]\nsession_usd = 1"), "not session_usd"),
        (format!("{JOB}[sweep]\nclaude-opus-5-5.input = [1, 2]"), "changes nothing"),
        (
            format!("{JOB}[[variants]]\nname = 'v'\nset.max_usd = 1\n[sweep]\nmaxUsd = [1, 2]"),
            "replaces what the variants",
        ),
    ] {
        let found = warnings(&text);
        assert!(found.len() == 1 && found[0].contains(word), "{found:?}");
    }
}

#[test]
fn a_quotas_floor_allows_for_output_that_is_counted_only_at_the_end() {
    let job = JOB.replace("output = 0.5", "output = 0.5\noutput_tokens_per_minute = 1000");
    let at = |slots| warnings(&format!("{job}[limits]\ndeadline = '1m'\nmax_concurrent = {slots}"));
    assert_eq!(at(30), [""; 0]);
    assert!(at(5)[0].contains("(18,000 − 4,000 at once) ÷ 1,000 a minute = 14m 00s"), "{:?}", at(5));
}
