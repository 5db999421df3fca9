//! One run's timeline: what the gate said, a lane for each slot, and the money, on one clock.
//!
//! Events are added up by pixel as they come, so neither memory nor the picture grows with the run.

mod coverage;
mod lanes;
mod money;
mod strips;

use super::charts::Chart;
use super::charts::canvas::{Canvas, Rect};
use super::charts::frame::{Frame, Heading};
use super::charts::legend::KEY_REACH;
use super::charts::ruler::{Ruler, Tick};
use super::charts::scale::{Scale, Unit};
use super::charts::theme::{INK, LABEL, SUBTITLE};
use super::trace::Trace;
use super::trace::spans::Spans;
use crate::engine::{Event, What};
use crate::units::{Nanos, Usd};
use coverage::Clock;
use lanes::Lanes;
use money::Ledger;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;
use std::ops::Range;
use strips::Strips;

/// A panel's place, in shares of the plot's height from its bottom.
type Band = Range<f64>;

const MONEY: Band = 0.0..0.3;
const LANES_BOTTOM: f64 = 0.36;
/// The clock runs on to a deadline that is within this many times the run's length.
const DEADLINE_REACH: f64 = 1.25;

/// What must be known of a run before its chart can be laid out.
#[derive(Default)]
struct Survey {
    /// The most that was billed, or recorded and held.
    most_money: Usd,
    /// The first refusal that no fallback got round, or else the first of all.
    refusal: Option<Event>,
    strips: strips::Counts,
}

impl Survey {
    fn of(trace: &Trace) -> Self {
        let mut survey = Self::default();
        let is_final = |event: Event| matches!(event.what, What::Refused { fallback: None, .. });
        trace.replay(|event| {
            let money = event.money;
            survey.most_money = survey.most_money.max(money.billed).max(money.recorded + money.held);
            survey.strips.hear(&event);
            if let What::Refused { .. } = event.what
                && survey.refusal.is_none_or(|first| is_final(event) && !is_final(first))
            {
                survey.refusal = Some(event);
            }
        });
        survey
    }

    fn refusal_note(&self, trace: &Trace) -> Option<String> {
        let Event { at, who, what: What::Refused { refusal, fallback, .. }, .. } = self.refusal? else {
            return None;
        };
        let (phase, how) =
            (&trace.scenario().phases[who.phase].name, fallback.map_or("refused", |_| "sent to plan B"));
        Some(format!("First {how}: {phase} {} at {at} ({refusal}).", who.worker))
    }
}

/// Draws a run. `which` says which one it is: its number, its seed and its settings.
pub fn draw(trace: &Trace, which: &str) -> Chart {
    let (scenario, result, survey) = (trace.scenario(), trace.result(), Survey::of(trace));
    let deadline = Some(scenario.caps.deadline)
        .filter(|deadline| deadline.as_f64() <= result.duration.as_f64() * DEADLINE_REACH);
    // A little room at the end keeps the last marks inside the plot.
    let end = match result.duration.max(deadline.unwrap_or_default()) {
        Nanos::ZERO => Nanos::SECOND,
        last => last + Nanos(last.0 / 100 + 1),
    };
    let lanes_band = LANES_BOTTOM..survey.strips.bottom();
    let dollars = money::Axis::new(&scenario.caps, survey.most_money);
    let ticks = dollars
        .ticks()
        .chain(lanes::ticks(u64::from(result.totals.peak), &lanes_band))
        .chain(survey.strips.ticks());
    let side =
        Ruler { ticks: ticks.map(|tick| Tick { is_pinned: true, ..tick }).collect(), ..Ruler::default() };
    let time = Ruler::of(Scale::linear(0.0, end.as_f64(), Unit::Seconds), "Time since the start of the run");
    let notes = [survey.refusal_note(trace), dollars.note(), lanes::note(result)];
    let over = match scenario.caps.overshoot(result.spent) {
        Usd::ZERO => String::new(),
        over => format!(" ({over} over)"),
    };
    let heading = Heading {
        title: format!("{}: timeline of one run", scenario.name),
        subtitle: format!(
            "{which}. Billed {}{over} in {}; {}.",
            result.spent,
            result.duration,
            trace.story.outcome()
        ),
        notes: notes.into_iter().flatten().collect(),
    };

    Canvas::chart("timeline", &heading.title, |canvas| {
        let frame = Frame::draw(canvas, &heading, &time, &side);
        let clock = Clock::new(end, frame.plot.width());
        let mut lanes = Lanes::new(trace, clock, panel(frame, &lanes_band));
        let (mut strips, mut ledger) = (Strips::new(survey.strips, clock), Ledger::new(trace, clock));
        let mut spans = Spans::default();
        trace.replay(|event| {
            spans.hear(&event, |span| {
                lanes.add(span);
                strips.add(span);
            });
            strips.hear(&event);
            ledger.hear(&event);
        });
        spans.finish().into_iter().for_each(|span| strips.add(span));
        strips.draw(canvas, frame);
        lanes.draw(canvas, frame.legend);
        ledger.draw(canvas, frame, &dollars);
        if let Some(deadline) = deadline {
            let Rect { left, top, bottom, .. } = frame.plot;
            let x = left + clock.column(deadline) as i32;
            canvas.dashes(&[(x, top - 4), (x, bottom)], INK, 5);
            canvas.text(&format!("deadline {deadline}"), (x, top - 14), LABEL, HPos::Center);
        }
        if result.started == 0 {
            canvas.text("No worker started", panel(frame, &lanes_band).centre(), SUBTITLE, HPos::Center);
        }
    })
}

fn panel(frame: Frame, band: &Band) -> Rect {
    Rect { top: frame.y(band.end), bottom: frame.y(band.start), ..frame.plot }
}

/// A legend of one-line entries, set closer than the other charts' so that the longest fits its panel.
struct Keys<'a, 'svg> {
    canvas: &'a Canvas<'svg>,
    room: Rect,
}

impl<'a, 'svg> Keys<'a, 'svg> {
    fn new(canvas: &'a Canvas<'svg>, room: Rect) -> Self {
        Self { canvas, room }
    }

    fn swatch(&mut self, label: &str, colour: RGBColor) {
        self.key(label, 7, colour);
    }

    fn line(&mut self, label: &str, colour: RGBColor) {
        self.key(label, 1, colour);
    }

    fn key(&mut self, label: &str, half_height: i32, colour: RGBColor) {
        let (left, y) = (self.room.left + 2 * KEY_REACH + 8, self.room.top + LABEL.size / 2);
        self.canvas.fill(Rect::around((self.room.left + KEY_REACH, y), KEY_REACH, half_height), colour);
        self.canvas.text(&LABEL.shorten(label, self.room.right - left), (left, y), LABEL, HPos::Left);
        self.room.top += LABEL.line_height() + 1;
    }
}
