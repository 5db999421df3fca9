//! A finished chart.

use super::error::ChartError;
use super::png;
use super::shapes::Rect;

/// One finished chart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chart {
    /// The stem of its files' names, such as `overshoot`.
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
    /// The configuration's index in [`Results::rows`](crate::sweep::Results::rows).
    pub row: usize,
}

/// The shape of a chart's page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// That of the files, with the legend beside the plot.
    Wide,
    /// For the report on a phone: the legend is below the plot, and the page as long as it needs.
    Narrow,
}

impl Layout {
    pub fn width(self) -> i32 {
        match self {
            Self::Wide => Chart::WIDTH as i32,
            Self::Narrow => 400,
        }
    }
}
