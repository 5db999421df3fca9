//! Each trial's interval and real bill, side by side for the two splits.

use super::{Report, title};
use crate::forecast::backtest::{Split, Trial};
use crate::report::charts::Chart;
use crate::report::charts::canvas::{Canvas, Marker, Rect};
use crate::report::charts::frame::{Frame, Heading};
use crate::report::charts::legend::{KEY_REACH, Legend};
use crate::report::charts::ruler::{Ruler, Tick};
use crate::report::charts::scale::{Scale, Unit};
use crate::report::charts::theme::{BOX_OPACITY, MUTED, SERIES};
use crate::report::words::count;
use crate::units::{Usd, percent};
use plotters::style::Color;

/// The most trials of a split that have room for a bar.
const MOST_BARS: usize = 50;
/// The share of the plot's width that each split has.
const PANEL: f64 = 0.48;
/// The ruler ends at or before this many times the forecast.
const HIGHEST: f64 = 5.0;

fn relative(trial: &Trial, usd: Usd) -> f64 {
    if usd == trial.bill.forecast.mean {
        1.0
    } else {
        (usd.as_f64() / trial.bill.forecast.mean.as_f64()).min(HIGHEST)
    }
}

impl Report<'_> {
    /// Evenly spaced trials, whatever their outcome.
    fn shown(&self, split: Split) -> Vec<&Trial> {
        let all: Vec<&Trial> = self.trials.iter().filter(|trial| trial.split == split).collect();
        let bars = all.len().min(MOST_BARS);
        (0..bars).map(|bar| all[bar * all.len() / bars]).collect()
    }

    fn heading(&self, shown: &[Vec<&Trial>]) -> Heading {
        let mut notes = self.cautions();
        if shown.iter().map(Vec::len).sum::<usize>() < self.trials.len() {
            notes.insert(
                0,
                format!(
                    "Up to {MOST_BARS} trials of each kind are drawn, evenly spaced; the shares count all."
                ),
            );
        }
        if shown
            .iter()
            .flatten()
            .any(|trial| relative(trial, trial.bill.real.max(trial.bill.forecast.p95)) == HIGHEST)
        {
            notes.insert(0, format!("What is above {HIGHEST} times the forecast is drawn at {HIGHEST}."));
        }
        Heading { title: "Did the 90% interval hold the real bill?".into(), subtitle: self.method(), notes }
    }

    /// The chart.
    pub fn chart(&self) -> Chart {
        let shown = Split::ALL.map(|split| self.shown(split));
        let heading = self.heading(&shown);
        let ends = shown.iter().flatten().flat_map(|trial| {
            [trial.bill.real, trial.bill.forecast.p05, trial.bill.forecast.p95]
                .map(|usd| relative(trial, usd))
        });
        let (low, high) =
            ends.fold((0.95, 1.05), |(low, high): (f64, f64), end| (low.min(end), high.max(end)));
        let margin = (high - low) / 25.0;
        let scale = Scale::linear((low - margin).max(0.0), high + margin, Unit::Plain);
        let lefts = [0.0, 1.0 - PANEL];
        let tick = |(split, left): (Split, f64)| {
            let held = self.score(split, None).held;
            let label = format!(
                "{}: held in {} of {}",
                title(split),
                percent(held.value()),
                count(held.runs, "trial")
            );
            Tick::new(left + PANEL / 2.0, label)
        };
        let ticks = Split::ALL.into_iter().zip(lefts).map(tick).collect();
        let x = Ruler { title: "trial".into(), ticks, has_names: true, has_grid: false };
        Canvas::chart("backtest", &heading.title, |canvas| {
            let frame = Frame::draw(canvas, &heading, &x, &Ruler::of(scale, "bill ÷ mean forecast"));
            let (canvas, y) = (&*canvas, |ratio| frame.y(scale.fraction(ratio)));
            let (bar_colour, marks) = (
                SERIES[5].0.mix(2.0 * BOX_OPACITY),
                [(SERIES[1].0, Marker::Diamond), (SERIES[0].0, Marker::Circle)],
            );
            let mark = |at, held: bool| {
                canvas.marker(at, marks[usize::from(held)].1, marks[usize::from(held)].0, held)
            };
            for (trials, left) in shown.iter().zip(lefts) {
                let middle = |bar: usize| frame.x(left + PANEL * (bar as f64 + 0.5) / trials.len() as f64);
                for (bar, trial) in trials.iter().enumerate() {
                    let [bottom, top] =
                        [trial.bill.forecast.p05, trial.bill.forecast.p95].map(|usd| y(relative(trial, usd)));
                    canvas.fill(
                        Rect { left: middle(bar) - 3, top, right: middle(bar) + 3, bottom: bottom + 1 },
                        bar_colour,
                    );
                }
                canvas.horizontal(y(1.0), frame.x(left), frame.x(left + PANEL), MUTED);
                for (bar, trial) in trials.iter().enumerate() {
                    mark((middle(bar), y(relative(trial, trial.bill.real))), trial.bill.held());
                }
            }
            let mut legend = Legend::new(canvas, frame.legend);
            legend.title("Forecast");
            legend.entry("90% interval", |at| canvas.fill(Rect::around(at, 3, 10), bar_colour));
            legend.entry("mean", |(x, y)| canvas.horizontal(y, x - KEY_REACH, x + KEY_REACH, MUTED));
            legend.gap();
            legend.title("Real bill");
            legend.entry("inside it", |at| mark(at, true));
            legend.entry("outside it", |at| mark(at, false));
        })
    }
}
