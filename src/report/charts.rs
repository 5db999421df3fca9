//! A sweep's results as SVG and PNG charts.
//!
//! [`View::choose`] picks the axes to show, and [`draw`] gives the charts. Nothing here touches a
//! file or a system font, and the same results give the same bytes.

// Pieces for any chart.
pub(super) mod canvas;
pub(super) mod font;
pub(super) mod frame;
pub(super) mod legend;
pub(super) mod ruler;
pub(super) mod scale;
pub(super) mod theme;

mod bars;
mod cost;
mod curves;
mod dimension;
mod duration;
mod heatmap;
pub(super) mod pareto;
mod placement;
mod png;
mod shades;
mod share;
mod slice;
#[cfg(test)]
mod tests;
mod view;

pub use canvas::Rect;
pub use view::View;

use crate::sweep::Results;
use share::Share;

/// The names of a sweep's charts.
pub const NAMES: [&str; 5] = ["overshoot", "refusals", "completion", "cost", "duration"];

/// One finished chart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chart {
    /// The stem of its files' names: `overshoot`, `refusals`, `completion`, `cost` or `duration`.
    pub name: &'static str,
    /// Its heading, as plain text.
    pub title: String,
    /// A whole SVG document. It has no ids or style sheet, so several can share an HTML page.
    pub svg: String,
    /// Where each drawn configuration lies.
    pub regions: Vec<Region>,
}

impl Chart {
    /// Every chart's width in pixels, as SVG and as PNG.
    pub const WIDTH: u32 = 1200;
    /// Every chart's height in pixels, as SVG and as PNG.
    pub const HEIGHT: u32 = 720;

    /// The same picture as a PNG file's bytes.
    pub fn png(&self) -> Result<Vec<u8>, ChartError> {
        png::from_svg(&self.svg)
    }
}

/// The part of a chart that stands for one configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// In the chart's pixels.
    pub rect: Rect,
    /// The configuration's index in [`Results::rows`].
    pub row: usize,
}

/// Why charts could not be chosen or drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChartError {
    /// `--x` or `--y` names nothing that is swept.
    #[error("{flag} `{name}` is not an axis of this sweep; {}", choices(.valid))]
    UnknownAxis {
        /// `--x` or `--y`.
        flag: &'static str,
        /// What was asked for.
        name: String,
        /// The keys of the sweep's axes.
        valid: Vec<String>,
    },
    /// `--x` or `--y` fits more than one axis.
    #[error("{flag} `{name}` fits more than one axis; {}", choices(.matches))]
    AmbiguousAxis {
        /// `--x` or `--y`.
        flag: &'static str,
        /// What was asked for.
        name: String,
        /// The keys of the axes that it fits.
        matches: Vec<String>,
    },
    /// `--x` and `--y` name one axis, which has this key.
    #[error("--x and --y both name `{0}`; choose two different axes")]
    SameAxis(String),
    /// The rows do not fill the grid, or the view was chosen for another grid.
    #[error("the results do not fill the grid that the charts were chosen for")]
    WrongGrid,
    /// The renderer failed, for this reason.
    #[error("cannot render a chart as PNG: {0}")]
    Png(String),
}

fn choices(keys: &[String]) -> String {
    match keys {
        [] => "nothing is swept".to_owned(),
        _ => format!("choose from `{}`", keys.join("`, `")),
    }
}

/// The charts of a sweep. They are always the same five, in the order of [`Chart::name`]'s list.
pub fn draw(results: &Results, view: &View) -> Result<Vec<Chart>, ChartError> {
    let cells: usize = results.axes.iter().map(|axis| axis.values.len()).product();
    if cells == 0 || cells != results.rows.len() || !view.fits(&results.axes) {
        return Err(ChartError::WrongGrid);
    }
    let map = slice::Slice::new(results, view.map);
    let draw_share = if map.y.is_swept() { heatmap::draw } else { bars::draw };
    let mut charts = Vec::from(Share::ALL.map(|share| draw_share(&map, share)));
    charts.push(cost::draw(&slice::Slice::new(results, view.cost)));
    charts.push(duration::draw(&slice::Slice::new(results, view.duration)));
    Ok(charts)
}
