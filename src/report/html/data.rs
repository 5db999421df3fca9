//! The numbers behind the table and the charts' tips, as JSON for the page's script.
//!
//! The script neither formats nor compares numbers. A column gives each row a rank to sort by and each
//! rank a text, where `0` stands for the text before it.

use crate::report::charts::{Chart, Rect};
use crate::report::findings::{Findings, is_reliable, money};
use crate::report::words::harmless;
use crate::scenario::Axis;
use crate::sweep::{Figure, Summary};
use crate::units::{grouped, percent};
use serde_json::{Map, Value, json};
use std::cmp::Ordering;

/// A larger sweep has only the rows that the charts and the finding show.
const MOST_ROWS: usize = 50_000;

/// Which of the script's filters a row passes: the last of these that it is.
#[derive(Clone, Copy)]
enum Grade {
    Any,
    Reliable,
    Front,
}

/// Where a figure is shown besides the tips.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    InTable,
    /// In the table, unless it is zero or missing in every row. Then it is in no tip either.
    IfAny,
    InTipOnly,
}

type Read = fn(&Summary) -> Option<Figure>;

const FIGURES: &[(&str, Shown, Read)] = &[
    ("Mean bill", Shown::InTable, |row| Some(Figure::Usd(row.spent.mean))),
    ("p05 bill", Shown::InTipOnly, |row| Some(Figure::Usd(row.spent.p05))),
    ("Median bill", Shown::InTipOnly, |row| Some(Figure::Usd(row.spent.p50))),
    ("p95 bill", Shown::InTable, |row| Some(Figure::Usd(row.spent.p95))),
    ("Mean time", Shown::InTable, |row| Some(Figure::Time(row.duration.mean))),
    ("Median time", Shown::InTipOnly, |row| Some(Figure::Time(row.duration.p50))),
    ("p95 time", Shown::InTable, |row| Some(Figure::Time(row.duration.p95))),
    ("Complete", Shown::InTable, |row| Some(Figure::Share(row.complete.value()))),
    ("On time", Shown::IfAny, |row| row.deadline.map(|_| Figure::Share(row.on_time.value()))),
    ("Overshoot", Shown::IfAny, |row| row.intended.map(|_| Figure::Share(row.overshot.value()))),
    ("Most over", Shown::IfAny, |row| row.intended.map(|_| Figure::Usd(row.overshoot.max))),
    ("Refused", Shown::InTable, |row| Some(Figure::Share(row.refusal_rate))),
    ("Failed", Shown::IfAny, |row| Some(Figure::Share(row.failure_rate))),
    ("Stopped", Shown::IfAny, |row| Some(Figure::Share(row.stopped_rate))),
    ("Plan B", Shown::IfAny, |row| Some(Figure::Share(row.fallback_rate))),
];

pub struct Data<'a> {
    findings: &'a Findings<'a>,
    charts: Vec<&'a Chart>,
    /// The cells that the page has, in grid order.
    cells: Vec<usize>,
    grades: Vec<u8>,
}

impl<'a> Data<'a> {
    pub fn of(findings: &'a Findings<'a>, front: &[usize], charts: Vec<&'a Chart>) -> Self {
        let rows = &findings.results.rows;
        let mut cells: Vec<usize> = if rows.len() <= MOST_ROWS {
            (0..rows.len()).collect()
        } else {
            let drawn = charts.iter().flat_map(|chart| &chart.regions).map(|region| region.row);
            drawn.chain(findings.picks.iter().map(|pick| pick.1)).chain([findings.worst]).collect()
        };
        cells.sort_unstable();
        cells.dedup();
        let grade = |&cell: &usize| if is_reliable(&rows[cell]) { Grade::Reliable } else { Grade::Any } as u8;
        let mut grades: Vec<u8> = cells.iter().map(grade).collect();
        for row in front.iter().filter_map(|cell| cells.binary_search(cell).ok()) {
            grades[row] = Grade::Front as u8;
        }
        Self { findings, charts, cells, grades }
    }

    pub fn rows(&self) -> usize {
        self.cells.len()
    }

    /// With no `<` in it, so that no name can end its element.
    pub fn json(&self) -> String {
        let (results, replay) = (self.findings.results, &self.findings.replay);
        let mut stride = results.rows.len();
        let axis = |axis: &Axis| {
            stride /= axis.values.len();
            self.axis(axis, stride)
        };
        let data = json!({
            "axes": results.axes.iter().map(axis).collect::<Vec<_>>(),
            "figures": FIGURES.iter().filter_map(|figure| self.figure(figure)).collect::<Vec<_>>(),
            "grades": self.grades,
            "dearest": self.cells.iter().map(|&cell| results.rows[cell].dearest_run).collect::<Vec<_>>(),
            "command": [replay.before_run(), replay.own_flags()],
            "regions": self.charts.iter().map(|chart| self.regions(chart)).collect::<Map<_, _>>(),
        });
        data.to_string().replace('<', "\\u003c")
    }

    /// Five numbers for each region: its four edges and its row.
    fn regions(&self, chart: &Chart) -> (String, Value) {
        let numbers = chart.regions.iter().flat_map(|region| {
            let Rect { left, top, right, bottom } = region.rect;
            [left, top, right, bottom, self.cells.partition_point(|&cell| cell < region.row) as i32]
        });
        (chart.name.to_owned(), numbers.collect())
    }

    fn axis(&self, axis: &Axis, stride: usize) -> Value {
        let indices = self.cells.iter().map(|cell| cell / stride % axis.values.len()).collect();
        // Numbers rise, and names follow them as written.
        let number = |index: usize| axis.values[index].number.unwrap_or(f64::INFINITY);
        let (ranks, distinct) = ranked(indices, |&a, &b| number(a).total_cmp(&number(b)).then(a.cmp(&b)));
        let values = || distinct.iter().map(|&index| &axis.values[index]);
        json!({
            "name": harmless(&axis.key),
            "isText": values().any(|value| value.number.is_none()),
            "ranks": ranks,
            "texts": values().map(|value| harmless(&value.label)).collect::<Vec<_>>(),
            "flags": values().map(|value| self.findings.replay.pick(axis, value)).collect::<Vec<_>>(),
        })
    }

    fn figure(&self, &(name, shown, read): &(&str, Shown, Read)) -> Option<Value> {
        let figures: Vec<_> =
            self.cells.iter().map(|&cell| read(&self.findings.results.rows[cell])).collect();
        // A share that has a mark to be measured against is news even at zero.
        let is_measured = read(&Summary::default()).is_none();
        let is_news = |figure: &Figure| is_measured || figure.as_f64() != 0.0;
        if shown == Shown::IfAny && !figures.iter().flatten().any(is_news) {
            return None;
        }
        let number = |figure: &Option<Figure>| figure.map_or(-1.0, Figure::as_f64);
        let (ranks, distinct) = ranked(figures, |a, b| number(a).total_cmp(&number(b)));
        let texts: Vec<String> = distinct.into_iter().map(text).collect();
        let unless_repeated = |rank: usize| match rank > 0 && texts[rank] == texts[rank - 1] {
            true => Value::from(0),
            false => Value::from(&texts[rank][..]),
        };
        let texts: Value = (0..texts.len()).map(unless_repeated).collect();
        Some(json!({ "name": name, "inTable": shown != Shown::InTipOnly, "ranks": ranks, "texts": texts }))
    }
}

fn text(figure: Option<Figure>) -> String {
    match figure {
        None => "–".to_owned(),
        Some(Figure::Usd(usd)) => money(usd),
        Some(Figure::Time(time)) => time.to_string(),
        Some(Figure::Share(share)) => percent(share),
        Some(other) => grouped(other.as_f64().round() as u64),
    }
}

/// Each value's place among the distinct values, and those values in order.
fn ranked<T: Copy>(values: Vec<T>, order: impl Fn(&T, &T) -> Ordering) -> (Vec<usize>, Vec<T>) {
    let mut distinct = values.clone();
    distinct.sort_unstable_by(&order);
    distinct.dedup_by(|a, b| order(a, b).is_eq());
    let rank = |value: &T| distinct.partition_point(|other| order(other, value).is_lt());
    (values.iter().map(rank).collect(), distinct)
}
