//! What each guess does to one column, as bars from its present value, the longest on top.

use super::canvas::{Canvas, Rect};
use super::chart::Chart;
use super::frame::{Frame, Heading};
use super::legend::{KEY_REACH, Legend};
use super::ruler::{Ruler, Tick};
use super::scale::{Scale, Unit};
use super::theme;
use crate::decide::sensitivity::{Effect, Sensitivity};
use crate::report::figures::shown;
use crate::report::sensitivity::subject;
use crate::report::words::count;
use crate::sweep::{Column, Figure};
use plotters::style::text_anchor::HPos;

const MOST_BARS: usize = 10;
const LONGEST_LINE: usize = 26;
/// A threshold is drawn within so many lengths of the longest bar.
const NEAR: f64 = 3.0;
const THICKEST_BAR: i32 = 20;
/// The room beyond the bars for their labels, as a share of the range of values.
const MARGIN: f64 = 0.16;

/// The tornado chart of one of a sensitivity's columns.
pub fn tornado(found: &Sensitivity, column: &Column) -> Chart {
    let mut effects = found.ranked(column);
    effects.retain(|effect| found.swing(effect, column) > 0.0);
    effects.truncate(MOST_BARS);
    let omitted = found.effects.len() + found.idle.len() - effects.len();
    let ends = |effect: &Effect| effect.moved.each_ref().map(|side| column.of(&side.judged.summary));
    let base = column.of(&found.base.summary);
    let bounds: Vec<_> =
        found.requirements.list().iter().filter(|one| one.column.name == column.name).collect();
    let figures = || effects.iter().flat_map(|effect| ends(effect)).chain([base]);
    // A distant threshold would squeeze the bars.
    let off = |figure: Figure| (figure.as_f64() - base.as_f64()).abs();
    let reach = NEAR * figures().map(off).fold(0.0, f64::max);
    let near: Vec<Figure> =
        bounds.iter().map(|one| one.threshold).filter(|&threshold| off(threshold) <= reach).collect();
    let scale = scale_over(base, figures().chain(near.iter().copied()));

    let title = format!("What each guess does to {}", subject(column));
    let runs = count(found.base.summary.runs, "run");
    let heading = Heading {
        title: title.clone(),
        subtitle: format!("{}: one guess at a time, on the same {runs}", found.name),
        notes: Vec::from_iter(
            (omitted > 0).then(|| format!("Left out, with less effect or none: {omitted} more.")),
        ),
    };
    let place = |row: usize| 1.0 - (row as f64 + 0.5) / effects.len() as f64;
    let names =
        effects.iter().enumerate().rev().map(|(row, effect)| Tick::new(place(row), wrappable(&effect.key)));
    let names = Ruler { ticks: names.collect(), has_names: true, ..Ruler::default() };
    let mut values = Ruler::of(scale, &column.name);
    // The margins may reach past what the column can be.
    let (least, most) =
        (scale.fraction(0.0), if let Figure::Share(_) = base { scale.fraction(1.0) } else { 1.0 });
    values.ticks.retain(|tick| (least - 1e-9..=most + 1e-9).contains(&tick.at));

    Canvas::chart("tornado", &title, |canvas| {
        let frame = Frame::draw(canvas, &heading, &values, &names);
        let x = |figure: Figure| frame.x(scale.fraction(figure.as_f64()));
        let upright = |figure: Figure| [(x(figure), frame.plot.top), (x(figure), frame.plot.bottom)];
        near.iter().for_each(|&threshold| canvas.dashes(&upright(threshold), theme::EXCESS, 6));
        let thickness = (frame.plot.height() / effects.len().max(1) as i32 * 2 / 5).min(THICKEST_BAR);
        for (row, effect) in effects.iter().enumerate() {
            // Both ways can move a column to the same side, so each has half the row.
            for (side, end) in ends(effect).into_iter().enumerate().filter(|&(_, end)| end != base) {
                let top = frame.y(place(row)) + (side as i32 - 1) * thickness;
                let (left, right) = (x(end).min(x(base)), x(end).max(x(base)));
                canvas.fill(Rect { left, top, right, bottom: top + thickness }, theme::SERIES[side].0);
                let (at, align) = if end.as_f64() < base.as_f64() {
                    (left - 6, HPos::Right)
                } else {
                    (right + 6, HPos::Left)
                };
                canvas.clear_text(&shown(end), (at, top + thickness / 2), theme::VALUE, align);
            }
        }
        canvas.vertical(x(base), frame.plot.top, frame.plot.bottom, theme::INK);

        let mut legend = Legend::new(canvas, frame.legend);
        for (way, (colour, _)) in ["down", "up"].into_iter().zip(theme::SERIES) {
            legend.entry(&format!("{}% {way}", found.percent), |at| {
                canvas.fill(Rect::around(at, KEY_REACH, 7), colour)
            });
        }
        legend.entry(&format!("as guessed: {}", shown(base)), |(x, y)| {
            canvas.vertical(x, y - 9, y + 9, theme::INK)
        });
        for one in &bounds {
            let place = if near.contains(&one.threshold) { "" } else { ", off the chart" };
            let label = format!("must be {} {}{place}", one.sign(), shown(one.threshold));
            legend.entry(&label, |(x, y)| canvas.dashes(&[(x, y - 9), (x, y + 9)], theme::EXCESS, 6));
        }
    })
}

/// A long key, with a place to break the line before its last step.
fn wrappable(key: &str) -> String {
    match key.rsplit_once('.').filter(|_| key.len() > LONGEST_LINE) {
        Some((owner, step)) => format!("{owner} .{step}"),
        None => key.to_owned(),
    }
}

/// A number line that holds these figures, with room for a label beyond each end.
fn scale_over(kind: Figure, figures: impl Iterator<Item = Figure>) -> Scale {
    let (low, high) = figures
        .map(Figure::as_f64)
        .fold((f64::INFINITY, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
    let margin = MARGIN * if high > low { high - low } else { high.max(1.0) };
    let unit = match kind {
        Figure::Usd(_) => Unit::Dollars,
        Figure::Time(_) => Unit::Seconds,
        Figure::Share(_) => Unit::Share,
        Figure::Count(_) | Figure::Mean(_) => Unit::Plain,
    };
    Scale::linear(low - margin, high + margin, unit)
}
