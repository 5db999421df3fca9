//! Whole charts, from made-up results.

use super::atlas::Atlas;
use super::chart::Layout;
use super::marks::Marks;
use super::*;
use crate::scenario::{Axis, AxisValue};
use crate::sweep::{Figure, Proportion, Summary};
use crate::units::{Nanos, Usd};

fn axis(setting: &str, labels: &[&str]) -> Axis {
    let value = |label: &&str| AxisValue { label: label.to_string(), number: label.parse().ok() };
    let key = setting.split_once('.').map_or(setting, |(_, key)| key);
    Axis { key: key.to_owned(), setting: setting.to_owned(), values: labels.iter().map(value).collect() }
}

fn counting(setting: &str, count: usize) -> Axis {
    let labels: Vec<String> = (1..=count).map(|number| number.to_string()).collect();
    axis(setting, &labels.iter().map(String::as_str).collect::<Vec<_>>())
}

fn results(axes: Vec<Axis>) -> Results {
    let never = Proportion::of(0, 1000);
    let intended = Some(Usd::DOLLAR);
    let row = Summary { runs: 1000, intended, overshot: never, complete: never, ..Summary::default() };
    let rows = vec![row; axes.iter().map(|axis| axis.values.len()).product()];
    Results { name: "Test".to_owned(), phases: Vec::new(), axes, columns: Vec::new(), rows }
}

fn charts(results: &Results) -> Vec<Chart> {
    draw(results, &View::choose(&results.axes, None, None).unwrap()).unwrap()
}

fn rows(chart: &Chart) -> Vec<usize> {
    chart.regions.iter().map(|region| region.row).collect()
}

#[test]
fn an_axis_is_found_by_any_of_its_names() {
    let axes = [axis("limits.max_usd", &["1", "2"]), axis("phases.read.model", &["a", "b"])];
    for name in ["read.model", "phases.read.model", "model"] {
        assert_eq!(View::choose(&axes, Some(name), None).unwrap().map.x, Some(1), "{name}");
    }
    assert_eq!(View::choose(&axes, None, Some("maxUsd")).unwrap().map.y, Some(0));
}

#[test]
fn a_bad_choice_names_the_good_ones() {
    let axes = [axis("phases.read.model", &["a"]), axis("phases.merge.model", &["a"])];
    let error = |x, y| View::choose(&axes, x, y).unwrap_err().to_string();
    let choices = "choose from `read.model`, `merge.model`";
    assert_eq!(error(None, Some("usd")), format!("--y `usd` is not an axis of this sweep; {choices}"));
    assert_eq!(error(Some("model"), None), format!("--x `model` fits more than one axis; {choices}"));
    assert!(error(Some("read.model"), Some("phases.read.model")).contains("both name `read.model`"));
}

#[test]
fn cells_are_sorted_without_repeats_and_point_at_their_rows() {
    let axes =
        vec![axis("limits.max_concurrent", &["8", "1"]), axis("limits.max_usd", &["inf", "2", "1", "2"])];
    assert_eq!(rows(&charts(&results(axes))[0]), [6, 5, 4, 2, 1, 0]);
}

#[test]
fn duration_is_shown_at_the_loosest_cap() {
    let axes = vec![axis("limits.max_usd", &["1", "3", "2"]), axis("limits.max_concurrent", &["1", "2"])];
    let duration = &charts(&results(axes))[4];
    assert_eq!(rows(duration), [2, 3]);
    assert!(duration.svg.contains("held fixed: max_usd = $3"));
    assert!(duration.svg.contains("a hollow point is not the whole job"));
}

#[test]
fn one_bad_cell_among_thousands_is_drawn_and_equal_cells_merge() {
    let mut results = results(vec![counting("limits.max_concurrent", 2), counting("limits.max_usd", 3000)]);
    results.rows[1234].overshot.hits = 1;
    let overshoot = &charts(&results)[0];
    assert!(rows(overshoot).contains(&1234));
    assert!(overshoot.svg.matches("<rect").count() < 50);
}

#[test]
fn names_stay_text() {
    let mut results = results(vec![axis("variant", &["<b>&\"", "nul\0\u{FFFF}"])]);
    results.name = "</svg><script>".to_owned();
    for chart in charts(&results) {
        assert!(chart.svg.contains("&lt;b&gt;&amp;&quot;") && !chart.svg.contains("<script"));
        assert!(chart.png().unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn every_shape_of_grid_gives_five_charts_with_regions_on_the_page() {
    let values: [&[&str]; 7] = [
        &["1"],
        &["inf"],
        &["0", "inf"],
        &["0", "1", "inf"],
        &["1e-12", "1", "1e6"],
        &["a", ""],
        &["1", "1"],
    ];
    let mut grids = vec![vec![]];
    for caps in values {
        grids.push(vec![axis("limits.max_usd", caps)]);
        grids.extend(
            values.map(|others| vec![axis("limits.max_usd", caps), axis("limits.max_concurrent", others)]),
        );
    }
    for axes in grids {
        let charts = charts(&results(axes.clone()));
        let names: Vec<&str> = charts.iter().map(|chart| chart.name).collect();
        assert_eq!(names, ["overshoot", "refusals", "completion", "cost", "duration"]);
        for chart in charts {
            let is_on_page = |Region { rect, .. }: &Region| {
                rect.left.min(rect.top) >= 0
                    && rect.right <= Chart::WIDTH as i32
                    && rect.bottom <= Chart::HEIGHT as i32
            };
            assert!(!chart.regions.is_empty() && chart.regions.iter().all(is_on_page), "{axes:?}");
            assert!(!chart.svg.contains("NaN"), "{axes:?}");
        }
    }
}

#[test]
fn a_png_has_its_text() {
    let png = |name: &str| charts(&Results { name: name.to_owned(), ..results(vec![]) })[0].png().unwrap();
    assert_eq!(png("One"), png("One"));
    assert_ne!(png("One"), png("Two"));
}

#[test]
fn a_view_of_another_grid_is_refused() {
    let view = View::choose(&[counting("limits.max_usd", 2)], None, None).unwrap();
    assert_eq!(draw(&results(vec![]), &view), Err(ChartError::WrongGrid));
}

fn marked(results: &Results, marks: Marks) -> Vec<Chart> {
    let view = View::choose(&results.axes, None, None).unwrap();
    Atlas::new(results, &view, marks).unwrap().charts()
}

fn has_fill(chart: &Chart, colour: plotters::style::RGBColor) -> bool {
    chart.svg.contains(&format!("fill=\"{}\"", theme::hex(colour)))
}

#[test]
fn a_deadline_and_partial_results_get_their_charts() {
    let mut results = results(vec![counting("limits.max_usd", 2)]);
    results.rows[0].deadline = Some(Nanos::HOUR);
    results.rows[0].complete.hits = 1000;
    results.rows[1].coverage_mean = 0.95;
    let charts = charts(&results);
    assert_eq!(charts[5..].iter().map(|chart| chart.name).collect::<Vec<_>>(), ["on_time", "coverage"]);
    assert!(charts[2].svg.contains("see the on_time chart") && charts[5].svg.contains("no deadline"));
}

#[test]
fn every_chart_is_held_where_the_recommendation_is_and_marks_it() {
    let axes =
        vec![counting("limits.max_concurrent", 9), counting("limits.max_usd", 4), counting("margin", 3)];
    let mut results = results(axes);
    results.rows.iter_mut().enumerate().for_each(|(row, summary)| summary.spent.p50 = Usd::cents(row as i64));
    for pick in 0..results.rows.len() {
        for chart in marked(&results, Marks { pick: Some(pick), ..Marks::default() }) {
            assert!(
                rows(&chart).contains(&pick) && has_fill(&chart, theme::PICK),
                "{pick} in {}",
                chart.name
            );
        }
    }
}

#[test]
fn the_outline_leaves_out_the_edges_between_passing_cells() {
    let results = results(vec![counting("limits.max_concurrent", 2), counting("limits.max_usd", 2)]);
    let chart = &marked(&results, Marks { passes: vec![false, true, true, true], ..Marks::default() })[0];
    let path = chart.svg.lines().find(|line| line.contains("class=\"outline\"")).unwrap();
    assert_eq!((path.matches('H').count(), path.matches('V').count()), (4, 4));
}

#[test]
fn coinciding_curves_are_drawn_once_and_overshoot_is_red() {
    let mut results = results(vec![counting("limits.max_concurrent", 3), counting("limits.max_usd", 2)]);
    for (row, cents) in results.rows.iter_mut().zip([90, 90, 90, 90, 40, 40]) {
        (row.spent.p50, row.spent.p95) = (Usd::cents(cents), Usd::cents(cents));
    }
    let cost = &charts(&results)[3];
    assert!(cost.svg.contains("The curves for 1 and 2 coincide: the line is that of 2"));
    assert_eq!(rows(cost), [4, 5, 2, 3]);
    assert!(!has_fill(cost, theme::EXCESS));
    results.rows[0].spent.p95 = Usd::cents(120);
    assert!(has_fill(&charts(&results)[3], theme::EXCESS));
}

#[test]
fn a_cell_is_not_rounded_onto_a_requirement() {
    let mut results = results(vec![counting("limits.max_usd", 2)]);
    results.rows[0].complete = Proportion::of(9698, 10_000);
    let marks = Marks { bounds: vec![("complete_prob".to_owned(), Figure::Share(0.97))], ..Marks::default() };
    assert!(marked(&results, marks)[2].svg.contains("\n96.98%\n"));
}

#[test]
fn names_that_the_font_lacks_are_numbered() {
    let completion = &charts(&results(vec![axis("variant", &["速い", "Größe", "安い"])]))[2];
    for label in ["#1 速い", "Größe", "#3 安い"] {
        assert!(completion.svg.contains(&format!("\n{label}\n")), "{label}");
    }
}

#[test]
fn a_narrow_chart_has_the_marks_of_the_wide_one() {
    let results =
        results(vec![axis("variant", &[&"long name ".repeat(9), "b"]), counting("limits.max_usd", 5)]);
    let view = View::choose(&results.axes, None, None).unwrap();
    let atlas = Atlas::new(&results, &view, Marks::default()).unwrap();
    for subject in atlas.subjects() {
        let [wide, narrow] =
            [Layout::Wide, Layout::Narrow].map(|layout| atlas.draw(subject, &atlas.home, layout));
        assert_eq!(rows(&wide), rows(&narrow));
        assert!(narrow.regions.iter().all(|region| region.rect.right <= Layout::Narrow.width()));
    }
}

#[test]
fn one_long_tail_does_not_flatten_the_medians() {
    let mut results = results(vec![counting("limits.max_usd", 3)]);
    let is_log = |results: &Results| charts(results)[4].svg.contains("log scale");
    for row in &mut results.rows {
        row.duration = row.duration.map(|_| Nanos::MINUTE);
    }
    assert!(!is_log(&results));
    results.rows[0].duration.p95 = Nanos::HOUR;
    assert!(is_log(&results));
}
