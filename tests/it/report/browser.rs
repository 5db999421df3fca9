//! The page in headless Chromium, with a real mouse and keyboard. `.ci/checks/browser` runs these.
//!
//! Each test drives some controls, and holds what the page then shows against `summary.csv`.

use super::chromium::Chromium;
use super::{HOSTILE, hostile_job};
use crate::support::{JOB, Row, Sandbox, csv_rows, read};
use serde_json::{Value, json};

const NONE: [Value; 0] = [];
const AXES: [&str; 3] = ["max_concurrent", "max_usd", "margin"];
/// 24 configurations, some of which pass. The first two axes are written falling, and drawn rising.
const GRID: &str =
    "--runs 100 --vary max_concurrent=16,4,1 --vary max_usd=0.04,0.03,0.027,0.02 --vary margin=1,2";
const REQUIRE: &str = "require = ['complete_prob >= 80%']\n";

fn opened(job: &str, flags: &str, width: u32) -> (Sandbox, Chromium) {
    let (sandbox, mut browser) = (Sandbox::with_job(job), Chromium::start());
    sandbox.ok(&format!("sweep job.toml --out out {flags}"));
    browser.open(&sandbox.path("out/report.html"), width);
    (sandbox, browser)
}

/// A page of the usual grid, and its `summary.csv`.
struct Page {
    sandbox: Sandbox,
    browser: Chromium,
    rows: Vec<Row>,
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// The number that the page's text stands for, and how far rounding may have moved it.
fn reading(text: &str) -> (f64, f64) {
    let units = [("ms", 1e-3), ("%", 0.01), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    text.replace(['$', ','], "").split(' ').fold((0.0, 0.0), |(sum, _), part| {
        let (digits, size) =
            units.iter().find_map(|&(unit, size)| Some((part.strip_suffix(unit)?, size))).unwrap();
        let places = digits.split_once('.').map_or(0, |(_, places)| places.len() as i32);
        (sum + digits.parse::<f64>().unwrap() * size, 0.5001 * size / 10_f64.powi(places))
    })
}

#[track_caller]
fn assert_shows(text: &str, row: &Row, column: &str) {
    let (shown, rounding) = reading(text);
    assert!((shown - number(row, column)).abs() <= rounding, "{text} for {column} = {}", row[column]);
}

impl Page {
    fn open(width: u32) -> Self {
        let (sandbox, browser) = opened(&format!("{REQUIRE}{JOB}"), GRID, width);
        Self { rows: csv_rows(sandbox.path("out/summary.csv")), sandbox, browser }
    }

    fn those(&self, test: impl Fn(&Row) -> bool) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| test(&self.rows[row])).collect()
    }

    /// The row that has these values of the axes, each perhaps after its key and ` = `.
    fn row(&self, settings: &[String]) -> usize {
        let values: Vec<f64> =
            settings.iter().map(|text| reading(text.rsplit(" = ").next().unwrap()).0).collect();
        self.those(|row| AXES.map(|axis| number(row, axis)) == values[..])[0]
    }

    /// The table's rows, in its order.
    fn listed(&mut self) -> Vec<usize> {
        let settings = self.browser.texts("#rows td:nth-child(n+2):nth-child(-n+4)");
        settings.chunks(AXES.len()).map(|settings| self.row(settings)).collect()
    }

    fn listed_in_grid_order(&mut self) -> Vec<usize> {
        let mut rows = self.listed();
        rows.sort_unstable();
        rows
    }

    /// The row that the tip names, once its numbers are found to be that row's.
    fn tipped(&mut self) -> usize {
        assert_eq!(self.browser.eval("byId('tip').checkVisibility()"), true);
        let settings = self.browser.texts("#tip strong");
        let (row, labels, texts) =
            (self.row(&settings), self.browser.texts("#tip dt"), self.browser.texts("#tip dd"));
        for (label, column) in [("Mean bill", "spent_usd_mean"), ("Overshoot", "overshoot_prob")] {
            assert_shows(
                &texts[labels.iter().position(|own| own == label).unwrap()],
                &self.rows[row],
                column,
            );
        }
        row
    }

    /// The row that the panel names, once it is found to have every column and the command.
    fn detailed(&mut self) -> usize {
        assert_eq!(self.browser.eval("byId('detail').checkVisibility()"), true);
        let settings: Vec<String> =
            self.browser.texts("#detail h3")[0].split(", ").map(str::to_owned).collect();
        let (index, names) = (self.row(&settings), self.browser.texts("#detail dt"));
        let row = &self.rows[index];
        assert_eq!(names.len() + AXES.len(), row.len());
        for (name, text) in names.iter().zip(self.browser.texts("#detail dd")) {
            if !name.starts_with("on_time") {
                assert_shows(&text, row, name);
            }
        }
        let flags: String = AXES.iter().map(|axis| format!(" --set {axis}={}", row[*axis])).collect();
        assert!(self.browser.texts("#detail pre")[0].ends_with(&flags));
        index
    }

    /// Where in the completion chart the middle of each cell is, from the bottom left along each row.
    fn cells(&mut self) -> Vec<[f64; 2]> {
        let script = "{ const chart = charts.find((one) => one.picture.parentNode.dataset.chart === 'completion');
            const { width, height } = chart.svg.viewBox.baseVal;
            Array.from(chart.rows, (_, mark) => chart.middle(mark)).map(([x, y]) => [x / width, y / height]) }";
        serde_json::from_value(self.browser.eval(script)).unwrap()
    }

    /// The rows whose cells lie inside the completion chart's outline, which is crossed an odd number of times.
    fn outlined(&mut self) -> Vec<usize> {
        let mut rows = Vec::new();
        for at @ [across, down] in self.cells() {
            let is_inside = self.browser.eval(&format!(
                "{{ const path = document.querySelector('[data-chart=completion] .outline');
                    const {{ width, height }} = path.ownerSVGElement.viewBox.baseVal, [x, y] = [{across} * width, {down} * height];
                    [...path.getAttribute('d').matchAll(/M(\\d+) (\\d+)V(\\d+)/g)]
                        .filter(([, left, top, bottom]) => left < x && top < y && y < bottom).length % 2 }}"
            ));
            if is_inside == 1 {
                self.browser.hover("[data-chart=completion] svg", at);
                rows.push(self.tipped());
            }
        }
        rows.sort_unstable();
        rows
    }

    fn sort_by(&mut self, column: &str) {
        self.browser.click(&format!("#rows th button[title={column}]"));
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.browser.noise().is_empty(), "{:?}", self.browser.noise());
    }
}

#[test]
#[ignore = "needs Chromium"]
fn each_held_value_shows_its_own_cells_wide_and_narrow() {
    for width in [1280, 390] {
        let mut page = Page::open(width);
        for (margin, offset) in [("2", 1), ("1", 0)] {
            page.browser.select("[data-chart=overshoot] select", margin);
            assert!(
                page.browser.texts("[data-chart=completion] svg")[0]
                    .replace('\n', " ")
                    .contains(&format!("= {margin}"))
            );
            for (place, at) in page.cells().into_iter().enumerate() {
                page.browser.hover("[data-chart=completion] svg", at);
                assert_eq!(page.tipped(), 2 * (11 - place) + offset);
            }
        }
        page.browser.hover("h1", [0.5, 0.5]);
        assert_eq!(page.browser.eval("byId('tip').checkVisibility()"), false);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_table_and_the_region_follow_the_filter() {
    let mut page = Page::open(1280);
    let passing = page.those(|row| number(row, "complete_prob_lo") >= 0.8);
    assert!((1..24).contains(&passing.len()));
    assert_eq!(page.listed_in_grid_order(), passing);
    page.browser.select("[data-chart=completion] select", "1");
    assert_eq!(page.outlined(), Vec::from_iter(passing.iter().copied().filter(|row| row % 2 == 0)));

    page.browser.fill(".rule input", "10%");
    page.browser.click("#add-rule");
    page.browser.select(".rule:last-child select", "duration_s_p99");
    page.browser.select(".rule:last-child select + select", "<");
    page.browser.fill(".rule:last-child input", "2m 30s");
    let asked = |row: &Row| number(row, "complete_prob") >= 0.1 && number(row, "duration_s_p99") < 150.0;
    assert_ne!(page.those(asked), passing);
    assert_eq!(page.listed_in_grid_order(), page.those(asked));
    page.browser.select("#axis-filters label:last-child select", "2");
    let kept = page.those(|row| asked(row) && row["margin"] == "2");
    assert_eq!((page.listed_in_grid_order(), page.outlined()), (kept.clone(), kept.clone()));
    assert!(page.browser.texts("#matching")[0].starts_with(&format!("{} of 24", kept.len())));

    page.browser.fill(".rule:last-child input", "soon");
    assert_eq!(page.browser.texts(".rule:last-child small"), ["Not applied: write it like 1h 30m"]);
    page.browser.click(".rule button");
    assert_eq!(page.listed_in_grid_order(), page.those(|row| row["margin"] == "2"));
    page.browser.click("#reset");
    assert_eq!(page.listed_in_grid_order(), passing);
    page.browser.click("#only-matching");
    assert_eq!(page.listed().len(), 24);
}

#[test]
#[ignore = "needs Chromium"]
fn rounding_never_crosses_a_threshold() {
    let mut page = Page::open(1280);
    page.browser.click("#only-matching");
    page.browser.select(".rule select", "spent_usd_mean");
    for bill in page.rows.iter().map(|row| number(row, "spent_usd_mean")).step_by(5).collect::<Vec<_>>() {
        let threshold = format!("{bill:.4}");
        page.browser.fill(".rule input", &threshold);
        let threshold: f64 = threshold.parse().unwrap();
        let (marks, bills) =
            (page.browser.texts("#rows td.mark"), page.browser.texts("#rows td:nth-child(5)"));
        for ((row, mark), bill) in page.listed().into_iter().zip(marks).zip(bills) {
            let meets = number(&page.rows[row], "spent_usd_mean") >= threshold;
            assert_eq!((mark.starts_with('✓'), reading(&bill).0 >= threshold), (meets, meets), "{bill}");
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn sorts_build_on_each_other_and_going_back_keeps_everything() {
    let mut page = Page::open(1280);
    page.browser.click("#only-matching");
    let mut expected = page.listed();
    for (column, direction) in
        [("duration_s_mean", 1.0), ("margin", 1.0), ("max_usd", 1.0), ("max_usd", -1.0)]
    {
        page.sort_by(column);
        let key = |row: usize| direction * number(&page.rows[row], column);
        expected.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        assert_eq!(page.listed(), expected, "{column}");
    }
    page.browser.select("#axis-filters select", "4");
    expected.retain(|&row| page.rows[row]["max_concurrent"] == "4");
    page.browser.open(&page.sandbox.path("out/cost.svg"), 1280);
    page.browser.back();
    assert_eq!(page.listed(), expected);
    assert_eq!(
        page.browser.eval("document.querySelector('#axis-filters select').selectedOptions[0].text"),
        "4"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_chosen_cell_or_row_is_shown_whole_and_stays_in_sight() {
    for width in [1280, 390] {
        let mut page = Page::open(width);
        let in_sight = |selector: &str| {
            format!(
                "{{ const box = document.querySelector('{selector}').getBoundingClientRect();
                    box.top >= 0 && box.bottom <= byId('detail').getBoundingClientRect().top }}"
            )
        };
        let at = page.cells()[1];
        page.browser.click_at("[data-chart=completion] svg", at);
        assert_eq!(page.detailed() / 2, 10);
        assert_eq!(page.browser.eval(&in_sight("[data-chart=completion] .chosen")), true);
        page.browser.click("#close");
        assert_eq!(page.browser.eval("byId('detail').checkVisibility()"), false);
        page.browser.click("#rows tbody tr:last-child");
        assert_eq!(Some(page.detailed()), page.listed().pop());
        assert_eq!(page.browser.eval(&in_sight("tr.chosen")), true);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_reaches_every_cell_and_its_command() {
    let mut page = Page::open(1280);
    page.browser.eval("document.querySelector('[data-chart=completion] select').focus()");
    page.browser.press("Tab");
    let start = page.tipped();
    assert_eq!(page.browser.texts("#tip em"), ["recommended"]);
    assert_eq!(start, page.listed()[0]);
    ["ArrowLeft", "ArrowDown"].repeat(3).into_iter().for_each(|key| page.browser.press(key));
    let mut seen = vec![page.tipped()];
    let (right, left) = (["ArrowRight"; 3], ["ArrowLeft"; 3]);
    for key in [&right[..], &["ArrowUp"], &left, &["ArrowUp"], &right].concat() {
        page.browser.press(key);
        seen.push(page.tipped());
    }
    page.browser.press("Enter");
    assert_eq!(page.detailed(), seen[11]);
    seen.sort_unstable();
    assert_eq!(seen, page.those(|row| row["margin"] == page.rows[start]["margin"]));
    ["Tab", "Tab"].into_iter().for_each(|key| page.browser.press(key));
    assert_eq!(page.browser.texts("#detail :focus"), ["Copy"]);
    page.browser.press("Escape");
    assert_eq!(page.browser.eval("document.activeElement.parentNode.dataset.chart"), "completion");
}

#[test]
#[ignore = "needs Chromium"]
fn a_marker_on_a_curve_gives_its_own_numbers() {
    let mut page = Page::open(1280);
    // The legend has one marker of each series, after those of the plot.
    let script =
        "[...document.querySelectorAll('[data-chart=cost] :is(circle, polyline)[stroke-width=\"2\"]')]
        .filter((mark) => mark.getBBox().x < 940 && mark.getBBox().height > 7 && mark.getBBox().width < 13)
        .map((mark, at) => { mark.id = `mark${at}`; return mark.getAttribute('stroke'); })";
    for cap in ["1", "2"] {
        page.browser.select("[data-chart=cost] select", cap);
        let colours: Vec<String> = serde_json::from_value(page.browser.eval(script)).unwrap();
        assert!(colours.len() >= 3);
        let mut series = std::collections::BTreeMap::new();
        for (at, colour) in colours.iter().enumerate() {
            page.browser.hover(&format!("#mark{at}"), [0.5, 0.5]);
            let row = page.tipped();
            let slots = &page.rows[row]["max_concurrent"];
            assert_eq!(series.entry(colour).or_insert_with(|| slots.clone()), slots);
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_limits_are_copied_and_nothing_is_cut_off_or_glares() {
    let mut page = Page::open(390);
    page.browser.eval("navigator.clipboard.writeText = async (text) => { window.copied = text; }");
    page.browser.click("#limits .copy");
    let best = page.listed()[0];
    let copied = page.browser.eval("copied");
    assert!(
        copied.as_str().unwrap().contains(&format!("max_usd = {}\n", page.rows[best]["max_usd"])),
        "{copied}"
    );

    let fits = "[document.documentElement, ...document.querySelectorAll('.scroll, figure')]
        .every((box) => box.scrollWidth <= box.clientWidth)";
    assert_eq!(page.browser.eval(fits), true);
    let paper = "getComputedStyle(document.querySelector('svg rect')).fill";
    let dark = json!([{ "name": "prefers-color-scheme", "value": "dark" }]);
    page.browser.call("Emulation.setEmulatedMedia", json!({ "features": dark }));
    assert_eq!(
        page.browser.eval(paper),
        page.browser.eval("getComputedStyle(document.body).backgroundColor")
    );
    assert_ne!(page.browser.eval(paper), "rgb(255, 255, 255)");

    // An A4 page is about this wide within its margins.
    page.browser.open(&page.sandbox.path("out/report.html"), 710);
    page.browser.call("Emulation.setEmulatedMedia", json!({ "media": "print", "features": dark }));
    page.browser.eval("dispatchEvent(new Event('beforeprint'))");
    assert_eq!(
        (page.browser.eval(fits), page.browser.eval(paper)),
        (true.into(), "rgb(255, 255, 255)".into())
    );
}

#[test]
#[ignore = "needs Chromium"]
fn ten_thousand_rows_are_paged_and_sort_as_numbers() {
    let flags = "--runs 1 --vary max_concurrent=1..100 --vary max_usd=0.001..0.1:0.001";
    let (sandbox, mut browser) = opened(JOB, flags, 1280);
    let rows = csv_rows(sandbox.path("out/summary.csv"));
    let mut bills: Vec<&Row> = rows.iter().collect();
    bills.sort_by(|a, b| number(a, "spent_usd_mean").total_cmp(&number(b, "spent_usd_mean")));
    browser.click("#rows th button[title=spent_usd_mean]");
    for (button, first) in [("#next", 25), ("#next", 50), ("#previous", 25)] {
        browser.click(button);
        assert_eq!(browser.texts("#range"), [format!("{}–{} of 10,000", first + 1, first + 25)]);
        for (text, row) in browser.texts("#rows td:nth-child(4)").iter().zip(&bills[first..]) {
            assert_shows(text, row, "spent_usd_mean");
        }
    }
    for first in ["1", "100"] {
        browser.click("#rows th button[title=max_concurrent]");
        assert_eq!(browser.texts("#rows td:nth-child(2)")[0], first);
    }
    assert_eq!(browser.noise(), NONE);
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_names_stay_text_and_fit_a_narrow_screen() {
    let job = format!("{}[[variants]]\nname = '{}'", hostile_job(), "W".repeat(150));
    let (_sandbox, mut browser) = opened(&job, "--set max_usd=1", 360);
    assert_eq!(browser.texts("h1"), [HOSTILE[0]]);
    assert_eq!(browser.texts("#rows td:nth-child(2)")[..2], HOSTILE[..2]);
    browser.hover("[data-chart=cost] polygon", [0.5, 0.5]);
    assert_eq!(browser.texts("#tip strong")[0], format!("variant = {}", HOSTILE[0]));
    let tip_fits = "{ const box = byId('tip').getBoundingClientRect(); box.width > 0 && box.right <= 360 }";
    assert_eq!(browser.eval(tip_fits), true);
    browser.click("#basis summary");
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
