//! The page in headless Chromium, with a real mouse. `.ci/checks/browser` runs these.

use super::chromium::Chromium;
use super::{HOSTILE, hostile_job};
use crate::support::{JOB, Sandbox, csv_rows, read};
use fansim::units::percent;
use serde_json::Value;

const NONE: [Value; 0] = [];

fn opened(job: &str, flags: &str, width: u32) -> (Sandbox, Chromium) {
    let (sandbox, mut browser) = (Sandbox::with_job(job), Chromium::start());
    sandbox.ok(&format!("sweep job.toml --out out {flags}"));
    browser.open(&sandbox.path("out/report.html"), width);
    (sandbox, browser)
}

/// The selector of the table's column with this heading, for a `th` or a `td`.
fn column(browser: &mut Chromium, heading: &str) -> String {
    format!(":nth-child({})", 1 + browser.texts("#rows th").iter().position(|text| text == heading).unwrap())
}

#[test]
#[ignore = "needs Chromium"]
fn a_cell_shows_its_own_numbers_on_hover() {
    let (sandbox, mut browser) = opened(JOB, "--vary max_concurrent=8,2 --vary max_usd=0.1,0.027", 1280);
    let rows = csv_rows(sandbox.path("out/summary.csv"));
    // Both axes are drawn rising, against the order written.
    for (at, row) in [([0.7, 0.3], 0), ([0.2, 0.3], 1), ([0.7, 0.7], 2), ([0.2, 0.7], 3)] {
        browser.hover("[data-chart=completion] svg", at);
        assert_eq!(browser.eval("byId('tip').checkVisibility()"), true);
        let settings = ["max_concurrent", "max_usd"].map(|key| format!("{key} = {}", rows[row][key]));
        assert_eq!(browser.texts("#tip strong"), settings);
        let shown: Vec<_> = browser.texts("#tip dt").into_iter().zip(browser.texts("#tip dd")).collect();
        let number = |name: &str| rows[row][name].parse::<f64>().unwrap();
        assert!(shown.contains(&("Complete".into(), percent(number("complete_prob")))), "{shown:?}");
        assert!(
            shown.contains(&("Mean bill".into(), format!("${:.4}", number("spent_usd_mean")))),
            "{shown:?}"
        );
    }
    browser.hover("h1", [0.5, 0.5]);
    assert_eq!(browser.eval("byId('tip').checkVisibility()"), false);
    browser.hover("[data-chart=pareto] polygon", [0.5, 0.5]);
    assert_eq!(browser.texts("#tip strong"), ["max_concurrent = 8", "max_usd = 0.1"]);
    assert_eq!(browser.noise(), NONE);
}

#[test]
#[ignore = "needs Chromium"]
fn ten_thousand_rows_sort_as_numbers() {
    let flags = "--runs 3 --vary max_concurrent=1..100 --vary max_usd=0.001..0.1:0.001";
    let (sandbox, mut browser) = opened(JOB, flags, 1280);
    assert_eq!(browser.texts("#range"), ["1–25 of 10,000"]);
    let [slots, cap, bill] =
        ["max_concurrent", "max_usd", "Mean bill"].map(|name| column(&mut browser, name));
    for first in ["1", "100"] {
        browser.click(&format!("#rows th{slots}"));
        assert_eq!(browser.texts(&format!("#rows td{slots}"))[0], first);
    }
    browser.click("#next");
    assert_eq!(browser.texts(&format!("#rows td{cap}"))[0], "0.026");
    browser.click("#rows tbody tr");
    assert!(
        browser.texts("#command")[0].ends_with("--set runs=3 --set max_concurrent=100 --set max_usd=0.026")
    );

    let rows = csv_rows(sandbox.path("out/summary.csv"));
    let mut bills: Vec<f64> = rows.iter().map(|row| row["spent_usd_mean"].parse().unwrap()).collect();
    bills.sort_by(f64::total_cmp);
    for expected in [bills[0], bills[9999]] {
        browser.click(&format!("#rows th{bill}"));
        let shown: f64 = browser.texts(&format!("#rows td{bill}"))[0][1..].parse().unwrap();
        assert!((shown / expected - 1.0).abs() < 0.006, "{shown} for {expected}");
    }
    browser.eval("byId('filter').value = 1; byId('filter').dispatchEvent(new Event('change'))");
    let complete = column(&mut browser, "Complete");
    assert_eq!(browser.texts(&format!("#rows td{complete}")), ["100%"; 25]);
    assert_eq!(browser.noise(), NONE);
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_names_stay_text_and_fit_a_narrow_screen() {
    let job = format!("{}[[variants]]\nname = '{}'", hostile_job(), "W".repeat(150));
    let (_sandbox, mut browser) = opened(&job, "--set max_usd=1", 360);
    assert_eq!(browser.texts("h1"), [HOSTILE[0]]);
    assert_eq!(browser.texts("#rows td:first-child")[..2], HOSTILE[..2]);
    browser.hover("[data-chart=completion] svg", [0.17, 0.5]);
    assert_eq!(browser.texts("#tip strong"), [format!("variant = {}", HOSTILE[0])]);
    let tip_fits = "{ const box = byId('tip').getBoundingClientRect(); box.width > 0 && box.right <= 360 }";
    assert_eq!(browser.eval(tip_fits), true);
    browser.click("summary");
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_eq!(browser.eval("[typeof hacked, document.images.length].join()"), "undefined,0");
    assert_eq!(browser.noise(), NONE);
}

#[test]
#[ignore = "needs Chromium"]
fn an_error_or_a_request_would_be_noticed() {
    let (sandbox, mut browser) = opened(JOB, "--runs 1", 1280);
    assert_eq!(browser.noise(), NONE);
    let page = read(sandbox.path("out/report.html"));
    for (name, fault) in [("error", "<script>oops()</script>"), ("request", "<img src=missing.png>")] {
        sandbox.write(&format!("{name}.html"), format!("{page}{fault}"));
        browser.open(&sandbox.path(&format!("{name}.html")), 1280);
        assert_ne!(browser.noise(), NONE, "{name}");
    }
}
