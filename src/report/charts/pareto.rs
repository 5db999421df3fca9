//! Every configuration's bill against its time, with the Pareto front.

use super::Chart;
use super::canvas::{Canvas, Marker, Point, Rect};
use super::frame::{Frame, Heading};
use super::legend::Legend;
use super::ruler::Ruler;
use super::scale::{Scale, Unit};
use super::slice::brief;
use super::theme::{self, INK, LABEL, RULE, SERIES};
use crate::report::findings::{Findings, RELIABLE, is_reliable};
use crate::sweep::Summary;
use crate::units::percent;
use plotters::style::text_anchor::HPos;
use std::collections::BTreeSet;

const TITLE: &str = "Cost against duration";
/// Of the marks of one kind in a square of this many pixels, one is drawn.
const CROWD: i32 = 5;
const MANY_MARKS: usize = 300;
/// Up to this many configurations are each named.
const MOST_NAMED: usize = 4;
/// The least ratio of the largest value to the smallest that calls for a log scale.
const MIN_LOG_RATIO: f64 = 15.0;

/// The kinds of mark, from the top layer down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Front,
    Reliable,
    PlanB,
    Unreliable,
}

impl Kind {
    fn draw(self, canvas: &Canvas, at: Point, is_crowded: bool) {
        match self {
            Self::Front => canvas.marker(at, Marker::Diamond, SERIES[1].0, false),
            Self::Reliable => canvas.dot(at, 4, SERIES[0].0),
            Self::PlanB => canvas.fill(Rect::around(at, 3, 3), SERIES[5].0),
            Self::Unreliable => canvas.dot(at, if is_crowded { 2 } else { 4 }, RULE),
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Front => "Pareto front",
            Self::Reliable => "Reliable",
            Self::PlanB => "Reliable, plan B",
            Self::Unreliable => "Not reliable",
        }
    }
}

fn scale(values: impl Iterator<Item = f64> + Clone, unit: Unit) -> Scale {
    let top = values.clone().fold(0.0, f64::max);
    let foot = values.fold(top, f64::min);
    if foot > 0.0 && top > foot * MIN_LOG_RATIO {
        Scale::log(foot / 1.3, top * 1.3, unit)
    } else {
        Scale::from_zero(top * 1.03, unit)
    }
}

fn heading(findings: &Findings, has_front: bool) -> Heading {
    let front = match has_front {
        true => {
            "Only those can be on the front: the others may be cheap and quick because they leave work undone."
        }
        false => "No configuration is, so there is no front.",
    };
    let (on_time, share) = (findings.on_time(), percent(RELIABLE));
    Heading {
        title: TITLE.to_owned(),
        subtitle: format!("{} · {}", brief(&findings.results.name), findings.size()),
        notes: vec![format!("Reliable means complete{on_time} in at least {share} of runs. {front}")],
    }
}

/// The chart of a sweep whose [`pareto_front`](crate::report::findings::pareto_front) is `front`.
pub fn draw(findings: &Findings, front: &[usize]) -> Chart {
    let rows = &findings.results.rows;
    let (time, bill) = (|row: &Summary| row.duration.mean.as_f64(), |row: &Summary| row.spent.mean.as_f64());
    let (x, y) = (scale(rows.iter().map(time), Unit::Seconds), scale(rows.iter().map(bill), Unit::Dollars));
    let on_front: BTreeSet<usize> = front.iter().copied().collect();
    let kind = |cell: usize| match &rows[cell] {
        _ if on_front.contains(&cell) => Kind::Front,
        row if !is_reliable(row) => Kind::Unreliable,
        row if row.fallback_rate > 0.0 => Kind::PlanB,
        _ => Kind::Reliable,
    };
    Canvas::chart("pareto", TITLE, |canvas| {
        let rulers = (Ruler::of(x, "Mean duration of a run"), Ruler::of(y, "Mean bill for one run (USD)"));
        let frame = Frame::draw(canvas, &heading(findings, !front.is_empty()), &rulers.0, &rulers.1);
        let at =
            |cell: usize| (frame.x(x.fraction(time(&rows[cell]))), frame.y(y.fraction(bill(&rows[cell]))));

        // The picks come first, so that each is the one drawn of its crowd.
        let mut taken = BTreeSet::new();
        let mut marks: Vec<(Kind, usize)> = (findings.picks.iter().map(|pick| pick.1).chain(0..rows.len()))
            .map(|cell| (kind(cell), cell))
            .filter(|&(kind, cell)| taken.insert((kind, at(cell).0 / CROWD, at(cell).1 / CROWD)))
            .collect();
        marks.sort_by_key(|mark| mark.0);
        marks.iter().for_each(|&(_, cell)| canvas.region(Rect::around(at(cell), 8, 8), cell));
        let is_crowded = marks.len() > MANY_MARKS;
        let on_top = marks.partition_point(|mark| mark.0 == Kind::Front);
        marks[on_top..].iter().rev().for_each(|&(kind, cell)| kind.draw(canvas, at(cell), is_crowded));
        if front.len() > 1 {
            canvas.line(&front.iter().map(|&cell| at(cell)).collect::<Vec<_>>(), SERIES[1].0, 2);
        }
        marks[..on_top].iter().for_each(|&(kind, cell)| kind.draw(canvas, at(cell), is_crowded));
        let names: Vec<(String, Point)> = match rows.len() {
            1 => Vec::new(),
            ..=MOST_NAMED => {
                (0..rows.len()).map(|cell| (brief(&findings.settings(cell)), at(cell))).collect()
            }
            _ => findings.picks.iter().map(|&(label, cell)| (label.to_owned(), at(cell))).collect(),
        };
        label_marks(canvas, frame.plot, &names);

        let mut legend = Legend::new(canvas, frame.legend);
        for alike in marks.chunk_by(|a, b| a.0 == b.0) {
            legend.entry(alike[0].0.label(), |at| alike[0].0.draw(canvas, at, is_crowded));
        }
    })
}

/// Sets each name above its mark, and higher where another's name is in the way.
fn label_marks(canvas: &Canvas, plot: Rect, names: &[(String, Point)]) {
    let mut plates: Vec<Rect> = Vec::new();
    for &(ref label, (x, y)) in names {
        let reach = LABEL.width(label) / 2 + 5;
        let step = if y - plot.top < 100 { 24 } else { -24 };
        let plate = |steps: i32| {
            Rect::around((x.max(plot.left + reach).min(plot.right + 24 - reach), y + steps * step), reach, 10)
        };
        let is_clear = |new: &Rect| {
            let misses = |old: &Rect| {
                new.right < old.left || old.right < new.left || new.bottom < old.top || old.bottom < new.top
            };
            plates.iter().all(misses)
        };
        let plate = (1..).map(plate).find(is_clear).expect("there are only a few plates");
        let near = if step < 0 { (plate.bottom, y - 7) } else { (y + 7, plate.top) };
        canvas.vertical(x, near.0, near.1, INK);
        canvas.fill(plate, theme::GRID);
        canvas.text(label, plate.centre(), LABEL, HPos::Center);
        plates.push(plate);
    }
}
