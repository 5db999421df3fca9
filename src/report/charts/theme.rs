//! The colours and type that all charts share.

use super::font::Font;
use super::shapes::Marker;
use plotters::style::RGBColor;

pub const PAPER: RGBColor = RGBColor(255, 255, 255);
pub const INK: RGBColor = RGBColor(28, 33, 40);
pub const MUTED: RGBColor = RGBColor(91, 100, 112);
pub const RULE: RGBColor = RGBColor(160, 168, 178);
pub const GRID: RGBColor = RGBColor(232, 235, 239);

/// The mark of the recommended configuration.
pub const PICK: RGBColor = RGBColor(9, 80, 208);
/// The configurations that meet the requirements.
pub const PASSING: RGBColor = RGBColor(0, 146, 69);
/// What lies beyond a cap or a deadline.
pub const EXCESS: RGBColor = RGBColor(214, 39, 40);

/// Text on a coloured ground. These differ from `INK` and `PAPER` so that a dark page leaves them alone.
const ON_LIGHT: RGBColor = RGBColor(20, 24, 30);
const ON_DARK: RGBColor = RGBColor(254, 254, 254);

/// The colours that a dark page replaces, each with its replacement.
pub const IN_THE_DARK: [(RGBColor, RGBColor); 8] = [
    (PAPER, RGBColor(21, 25, 31)),
    (INK, RGBColor(230, 234, 240)),
    (MUTED, RGBColor(170, 179, 191)),
    (RULE, RGBColor(106, 116, 129)),
    (GRID, RGBColor(46, 53, 63)),
    (PICK, RGBColor(121, 184, 255)),
    (PASSING, RGBColor(63, 210, 130)),
    (SERIES[0].0, RGBColor(56, 152, 220)),
];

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

/// Neighbours differ most. Red, amber and grey are left out, as they stand for trouble and for waiting.
pub const PHASES: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(112, 72, 190),
    RGBColor(150, 196, 60),
    RGBColor(140, 98, 57),
    RGBColor(110, 220, 200),
    RGBColor(190, 40, 160),
    RGBColor(184, 168, 245),
    RGBColor(36, 100, 44),
    RGBColor(30, 48, 130),
];

/// The colour of the phase with this index.
pub fn phase(index: usize) -> RGBColor {
    PHASES[index % PHASES.len()]
}

/// `#0072B2`, as plotters writes it.
pub fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// How much of its colour a band shows, among this many. Stacked bands must not turn to mud.
pub fn band_opacity(bands: usize) -> f64 {
    match bands {
        ..=2 => 0.2,
        3 => 0.15,
        _ => 0.12,
    }
}

/// How much of its colour a box or a legend's sample shows.
pub const BOX_OPACITY: f64 = 0.28;

/// The text colour that reads on this background.
pub fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let luma = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    if luma > 115_000 { ON_LIGHT } else { ON_DARK }
}
