//! The lanes, with their attempts side by side.

use super::coverage::{Coverage, stretches};
use super::panel::{Band, Keys};
use crate::engine::{Event, Fate, RunResult, What, Who};
use crate::report::charts::canvas::{Canvas, Rect};
use crate::report::charts::font::Font;
use crate::report::charts::ruler::Tick;
use crate::report::charts::theme::{self, MUTED, PHASES, VALUE};
use crate::report::trace::Trace;
use crate::report::trace::clock::{Clock, STEPS};
use crate::report::trace::layout::Layout;
use crate::report::trace::spans::{Activity, Span};
use crate::units::grouped;
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, RGBColor};
use std::collections::BTreeMap;
use std::ops::Range;

pub const FAILED: RGBColor = RGBColor(200, 40, 30);
pub const STOPPED: RGBColor = RGBColor(70, 76, 86);
pub const WAITING: RGBColor = RGBColor(245, 190, 70);
pub const ESCALATED: RGBColor = RGBColor(232, 120, 40);

/// The layers after those of the phases: first other fates, then what an attempt does besides requests.
const OTHERS: [(&str, RGBColor); 7] = [
    ("failed", FAILED),
    ("timed out", RGBColor(110, 20, 50)),
    ("stopped", STOPPED),
    ("escalated", ESCALATED),
    ("waiting to send", WAITING),
    ("between requests", RGBColor(205, 214, 224)),
    ("waiting for children", RGBColor(244, 234, 208)),
];
const FATES: usize = PHASES.len() + 4;
const LAYERS: usize = PHASES.len() + OTHERS.len();

/// More lanes than this share rows.
const MAX_ROWS: u64 = 80;
/// Columns are merged until the lanes take no more rectangles than this.
const MAX_RECTS: usize = 5000;
/// From this many pixels, an attempt is parted from the one before, and a lane from the next.
const PARTED: i32 = 5;
/// From this height, a wait leaves the attempt's colour showing above it.
const SPLIT_HEIGHT: i32 = 6;
/// With this many children, the lines to their parents would hide the lanes.
const MAX_TWIGS: usize = 400;
const PALE: f64 = 0.35;
const LABEL_HEIGHT: i32 = 22;
const LABEL_WIDTH: i32 = 30;
/// The least room between two lanes' labels, as a share of the plot's height.
const TICK_ROOM: f64 = 0.04;

fn lanes_a_row(lanes: u64) -> u64 {
    lanes.div_ceil(MAX_ROWS).max(1)
}

pub fn ticks(layout: &Layout, band: &Band) -> impl Iterator<Item = Tick> {
    let (lanes, noun) = (layout.lanes, layout.noun());
    let (top, lane) = (band.end, (band.end - band.start) / lanes.next_multiple_of(lanes_a_row(lanes)) as f64);
    let mut strides = (0..9).flat_map(|exponent| [1, 2, 5].map(|digit| digit * 10_usize.pow(exponent)));
    let stride = strides.find(|&stride| stride as f64 * lane >= TICK_ROOM).unwrap_or(usize::MAX);
    let tick = move |slot| Tick::new(top - (slot as f64 + 0.5) * lane, format!("{noun} {}", grouped(slot)));
    (0..lanes).step_by(stride).map(tick)
}

pub fn note(layout: &Layout, result: &RunResult) -> Option<String> {
    let (lanes, noun) = (lanes_a_row(layout.lanes), layout.noun());
    let is_crowded = lanes > 1 || result.totals.requests.max(result.started) > 100 * layout.lanes;
    let notes = [
        (result.totals.depth > 0).then(|| "Children are below their parents.".to_owned()),
        (lanes > 1).then(|| {
            format!("Each row stands for {} {noun}s, and is pale where most are free.", grouped(lanes))
        }),
        is_crowded.then(|| {
            "Where a lane is too crowded to show everything, it shows what took the most time.".to_owned()
        }),
    ];
    notes.into_iter().flatten().reduce(|all, note| format!("{all} {note}"))
}

fn colour(layer: usize) -> RGBColor {
    PHASES.get(layer).copied().unwrap_or_else(|| OTHERS[layer - PHASES.len()].1)
}

#[derive(Clone, Default)]
struct Row {
    layers: [Coverage; LAYERS],
    /// The columns at which wide attempts begin, and their phases.
    partings: Vec<(usize, usize)>,
}

/// A stretch of one row that one layer has the most of.
struct Bar {
    columns: Range<i32>,
    layer: usize,
    is_pale: bool,
}

impl Row {
    /// Its bars in the order that they are painted, to the nearest `grain` columns. They are pale where
    /// less than `solid` of a column is covered.
    fn bars(&self, columns: usize, grain: usize, solid: i64) -> Vec<Bar> {
        let mut cells = vec![[0; LAYERS]; columns.div_ceil(grain)];
        for (layer, coverage) in self.layers.iter().enumerate() {
            for (column, part) in coverage.columns().take(columns).enumerate() {
                cells[column / grain][layer] += part;
            }
        }
        let busy = |cell: &[i64; LAYERS]| cell[..FATES].iter().sum::<i64>();
        let most = |cell: &[i64; LAYERS], layers: Range<usize>| {
            let layer = layers.max_by_key(|&layer| cell[layer]).filter(|&layer| cell[layer] > 0)?;
            Some((layer, busy(cell) < solid * grain as i64))
        };
        let is_mostly_idle = |cell: &[i64; LAYERS]| 2 * cell[FATES..].iter().sum::<i64>() > busy(cell);
        let mut fates: Vec<_> = cells.iter().map(|cell| most(cell, 0..FATES)).collect();
        let mut idling: Vec<_> =
            cells.iter().map(|cell| most(cell, FATES..LAYERS).filter(|_| is_mostly_idle(cell))).collect();
        for &(column, _) in self.partings.iter().filter(|_| grain == 1) {
            (fates[column], idling[column]) = (None, None);
        }
        let widen = |column: i32| (column * grain as i32).min(columns as i32);
        let bars = stretches(&fates).chain(stretches(&idling));
        bars.map(|(cells, (layer, is_pale))| Bar {
            columns: widen(cells.start)..widen(cells.end),
            layer,
            is_pale,
        })
        .collect()
    }
}

pub struct Lanes<'a> {
    trace: &'a Trace<'a>,
    clock: Clock,
    panel: Rect,
    lanes_a_row: usize,
    rows: Vec<Row>,
    /// The attempts that may have room for their names.
    wide: Vec<(Bar, Who)>,
    /// For each phase, its wide attempts less its narrow ones.
    roominess: Vec<i64>,
    /// For each family: the parent's lane, the column at which it began to wait, and its lowest child's lane.
    stems: BTreeMap<(usize, usize), usize>,
    /// For each child: that column, its own lane, and the column at which it started.
    twigs: Vec<(usize, usize, usize)>,
    /// By lane, the column at which its latest round began.
    rounds: Vec<usize>,
}

impl<'a> Lanes<'a> {
    pub fn new(trace: &'a Trace<'a>, layout: &Layout, clock: Clock, panel: Rect) -> Self {
        let lanes = layout.lanes;
        let rows = vec![Row::default(); lanes.div_ceil(lanes_a_row(lanes)) as usize];
        let roominess = vec![0; trace.scenario().phases.len()];
        Self {
            trace,
            clock,
            panel,
            lanes_a_row: lanes_a_row(lanes) as usize,
            rows,
            wide: Vec::new(),
            roominess,
            stems: BTreeMap::new(),
            twigs: Vec::new(),
            rounds: vec![0; MAX_ROWS as usize],
        }
    }

    #[inline]
    pub fn add(&mut self, Span { from, to, who, activity }: Span) {
        let layer = match activity {
            Activity::Queue(_) | Activity::Request(_) => return,
            Activity::Attempt(Fate::Finished) => who.phase % PHASES.len(),
            Activity::Attempt(Fate::TimedOut) => PHASES.len() + 1,
            Activity::Attempt(Fate::Stopped) => PHASES.len() + 2,
            Activity::Attempt(Fate::Escalated) => PHASES.len() + 3,
            Activity::Attempt(_) => PHASES.len(),
            Activity::Delayed(_) | Activity::Held(_) => FATES,
            Activity::Between => FATES + 1,
            Activity::Children => FATES + 2,
        };
        let (is_tall, Some(slot)) = (self.height() >= LABEL_HEIGHT, who.slot) else { return };
        let row = &mut self.rows[slot / self.lanes_a_row];
        row.layers[layer].add(self.clock, from, to);
        let columns = self.clock.column(from) as i32..self.clock.column(to) as i32;
        let width = columns.end - columns.start;
        if layer >= FATES || self.lanes_a_row > 1 {
            return;
        }
        self.roominess[who.phase] += if width >= PARTED { 1 } else { -1 };
        if width >= PARTED && columns.start > 0 {
            row.partings.push((columns.start as usize, who.phase));
        }
        if is_tall && width >= LABEL_WIDTH {
            self.wide.push((Bar { columns, layer, is_pale: false }, who));
        }
    }

    /// Notes who spawned whom, while there is room to show it.
    #[inline]
    pub fn hear(&mut self, &Event { at, who, what, .. }: &Event) {
        match (what, who.slot, who.parent) {
            _ if self.lanes_a_row > 1 || self.twigs.len() >= MAX_TWIGS => {}
            (What::Spawned(_), Some(lane), _) => self.rounds[lane] = self.clock.column(at),
            (What::Started(_), Some(lane), Some(parent)) => {
                let lowest = self.stems.entry((parent, self.rounds[parent])).or_default();
                *lowest = lane.max(*lowest);
                self.twigs.push((self.rounds[parent], lane, self.clock.column(at)));
            }
            _ => {}
        }
    }

    /// Joins each child to the instant at which its parent called for it.
    fn draw_families(&self, canvas: &Canvas) {
        let x = |column: usize| self.panel.left + column as i32;
        let y = |lane: usize| self.place(lane, &Bar { columns: 0..0, layer: 0, is_pale: false }).centre().1;
        for (&(parent, column), &lowest) in &self.stems {
            canvas.vertical(x(column), y(parent), y(lowest) + 1, MUTED);
        }
        for &(from, lane, to) in self.twigs.iter().filter(|(from, _, to)| from < to) {
            canvas.horizontal(y(lane), x(from), x(to), MUTED);
        }
    }

    fn height(&self) -> i32 {
        self.panel.height() / self.rows.len().max(1) as i32
    }

    /// Where a bar lies in a row.
    fn place(&self, row: usize, Bar { columns, layer, .. }: &Bar) -> Rect {
        let edge = |row: usize| self.panel.top + self.panel.height() * row as i32 / self.rows.len() as i32;
        let gap = if self.height() >= PARTED { 1 + self.height() / 12 } else { 0 };
        let (mut top, bottom) = (edge(row), edge(row + 1) - gap);
        if *layer >= FATES && self.height() >= SPLIT_HEIGHT {
            top = bottom - (bottom - top) * if self.height() >= LABEL_HEIGHT { 2 } else { 3 } / 6;
        }
        Rect { left: self.panel.left + columns.start, top, right: self.panel.left + columns.end, bottom }
    }

    pub fn draw(mut self, canvas: &Canvas, legend: Rect) {
        // Among narrow attempts, the parting of a rare wide one would look like a pause.
        for row in &mut self.rows {
            row.partings.retain(|&(_, phase)| self.roominess[phase] > 0);
        }
        if self.twigs.len() < MAX_TWIGS {
            self.draw_families(canvas);
        }
        let solid = if self.lanes_a_row > 1 { STEPS * self.lanes_a_row as i64 / 2 } else { 0 };
        let at_grain =
            |grain| self.rows.iter().map(|row| row.bars(self.clock.columns, grain, solid)).collect();
        let fits = |rows: &Vec<Vec<Bar>>| rows.iter().map(Vec::len).sum::<usize>() <= MAX_RECTS;
        let rows = [1, 2, 3, 4, 6, 8, 12, 16, 32].into_iter().map(at_grain).find(fits);
        for (row, bars) in rows.expect("the widest grain leaves few cells").iter().enumerate() {
            for bar in bars {
                canvas
                    .fill(self.place(row, bar), colour(bar.layer).mix(if bar.is_pale { PALE } else { 1.0 }));
            }
        }
        self.wide.iter().for_each(|(bar, who)| self.name(canvas, bar, *who));
        let is_used = |&layer: &usize| self.rows.iter().any(|row| !row.layers[layer].is_empty());
        let mut keys = Keys::new(canvas, Rect { top: self.panel.top, ..legend });
        (0..LAYERS).filter(is_used).for_each(|layer| keys.swatch(&self.label(layer), colour(layer)));
    }

    /// Writes an attempt's phase and worker on it, or as much as fits.
    fn name(&self, canvas: &Canvas, bar: &Bar, who: Who) {
        let rect = self.place(who.slot.unwrap_or_default(), bar);
        let font = Font { colour: theme::ink_on(colour(bar.layer)), ..VALUE };
        let names = [
            format!("{} {}", self.trace.scenario().phases[who.phase].name, who.worker),
            who.worker.to_string(),
        ];
        if let Some(name) = names.iter().find(|name| font.width(name) + 10 <= rect.width()) {
            let y = rect.top + (rect.height() / 3).max(8);
            canvas.text(name, (rect.left + 6, y), font, HPos::Left);
        }
    }

    fn label(&self, layer: usize) -> String {
        if let Some(other) = layer.checked_sub(PHASES.len()) {
            return OTHERS[other].0.to_owned();
        }
        let phases = self.trace.scenario().phases.iter().skip(layer).step_by(PHASES.len());
        phases.map(|phase| &phase.name[..]).collect::<Vec<_>>().join(", ")
    }
}
