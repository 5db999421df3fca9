//! The colours and type that all charts share.

use super::canvas::Marker;
use super::font::Font;
use plotters::style::RGBColor;

pub const PAPER: RGBColor = RGBColor(255, 255, 255);
pub const INK: RGBColor = RGBColor(28, 33, 40);
pub const MUTED: RGBColor = RGBColor(91, 100, 112);
pub const RULE: RGBColor = RGBColor(160, 168, 178);
pub const GRID: RGBColor = RGBColor(232, 235, 239);

pub const TITLE: Font = Font { size: 24, bold: true, colour: INK };
pub const SUBTITLE: Font = Font { size: 15, bold: false, colour: MUTED };
pub const CAPTION: Font = Font { size: 15, bold: false, colour: INK };
pub const LEGEND_TITLE: Font = Font { size: 14, bold: true, colour: INK };
pub const LABEL: Font = Font { size: 14, bold: false, colour: INK };
pub const TICK: Font = Font { size: 14, bold: false, colour: MUTED };
pub const NOTE: Font = Font { size: 13, bold: false, colour: MUTED };
pub const VALUE: Font = Font { size: 13, bold: false, colour: INK };

/// Okabe and Ito's colour-blind-safe hues, each with a shape so that no series relies on hue alone.
pub const SERIES: [(RGBColor, Marker); 6] = [
    (RGBColor(0, 114, 178), Marker::Circle),
    (RGBColor(213, 94, 0), Marker::Square),
    (RGBColor(0, 158, 115), Marker::Triangle),
    (RGBColor(204, 121, 167), Marker::Diamond),
    (RGBColor(230, 159, 0), Marker::Wedge),
    (RGBColor(86, 180, 233), Marker::Hourglass),
];

/// How much of its colour a band shows, among this many. Stacked bands must not turn to mud.
pub fn band_opacity(bands: usize) -> f64 {
    match bands {
        ..=2 => 0.16,
        3 => 0.11,
        _ => 0.07,
    }
}

/// How much of its colour a box or a legend's sample shows.
pub const BOX_OPACITY: f64 = 0.28;

/// The text colour that reads on this background.
pub fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let luma = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    if luma > 115_000 { INK } else { PAPER }
}
