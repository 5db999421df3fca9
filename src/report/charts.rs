//! A sweep's results as SVG and PNG charts.
//!
//! [`View::choose`] picks the axes to show, and [`draw`] gives the charts. Nothing here touches a
//! file or a system font, and the same results give the same bytes.

// Pieces for any chart.
pub(super) mod canvas;
pub(super) mod chart;
pub(super) mod font;
pub(super) mod frame;
pub(super) mod legend;
pub(super) mod ruler;
pub(super) mod scale;
pub(super) mod theme;

// A sweep's charts.
pub(super) mod atlas;
pub(super) mod dimension;
pub(super) mod marks;
pub(super) mod pareto;
pub(super) mod shades;

mod bars;
mod cost;
mod curves;
mod duration;
mod error;
mod heatmap;
mod placement;
mod png;
mod shapes;
mod share;
mod slice;
#[cfg(test)]
mod tests;
mod tornado;
mod view;

pub use atlas::names;
pub use chart::{Chart, Region};
pub use error::ChartError;
pub use shapes::Rect;
pub use tornado::tornado;
pub use view::View;

use crate::sweep::Results;

/// The charts of a sweep: `overshoot`, `refusals`, `completion`, `cost` and `duration`, then those that only
/// some sweeps have, such as `on_time`. They mark no recommendation.
pub fn draw(results: &Results, view: &View) -> Result<Vec<Chart>, ChartError> {
    Ok(atlas::Atlas::new(results, view, marks::Marks::default())?.charts())
}
