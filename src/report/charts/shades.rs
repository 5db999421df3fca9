//! The colour of a share, and the colour bar that explains it.
//!
//! Colours come in steps, finest near the good end, where a decision turns on 1% against 5%. The
//! good end itself is grey, so that one bad run in thousands stands out from none.

use super::legend::Legend;
use super::marks::Marks;
use super::share::{Cell, Share};
use super::slice::Slice;
use crate::report::figures::beside;
use crate::sweep::Figure;
use plotters::style::RGBColor;

/// The edges of the steps between no trouble and nothing but trouble.
const EDGES: [f64; 8] = [0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0];
/// No trouble, each step, and nothing but trouble. The steps are warm, as green would read as
/// "fine", and each is darker than the last, so that their order needs no colour vision.
const COLOURS: [RGBColor; EDGES.len() + 1] = [
    RGBColor(220, 227, 236),
    RGBColor(254, 220, 110),
    RGBColor(253, 183, 72),
    RGBColor(249, 142, 54),
    RGBColor(232, 97, 56),
    RGBColor(200, 56, 72),
    RGBColor(155, 32, 92),
    RGBColor(101, 21, 100),
    RGBColor(44, 13, 66),
];
const NO_MEANING: RGBColor = RGBColor(247, 245, 240);

/// The colours that a dark page replaces, each with its replacement.
pub const IN_THE_DARK: [(RGBColor, RGBColor); 4] = [
    (COLOURS[0], RGBColor(54, 63, 76)),
    (COLOURS[7], RGBColor(128, 28, 126)),
    (COLOURS[8], RGBColor(86, 32, 158)),
    (NO_MEANING, RGBColor(33, 36, 40)),
];

pub fn colour(cell: &Cell) -> RGBColor {
    match cell.trouble {
        None => NO_MEANING,
        Some(..=0.0) => COLOURS[0],
        Some(1.0..) => COLOURS[EDGES.len()],
        // The allowance keeps 1 − 0.99 in the step that ends at 1%.
        Some(trouble) => COLOURS[EDGES.partition_point(|&edge| edge < trouble - 1e-12).max(1)],
    }
}

/// The texts that give cells' values. None is rounded onto a requirement's threshold or a colour's edge.
pub fn labels<'a>(share: Share, marks: &Marks, cells: &'a [Cell]) -> impl Iterator<Item = String> + use<'a> {
    let edges = EDGES.map(|edge| Figure::Share(if share.is_wanted { 1.0 - edge } else { edge }));
    let thresholds: Vec<Figure> = marks.thresholds(share.column).chain(edges).collect();
    cells.iter().map(move |cell| match cell.reading {
        Some(reading) => beside(Figure::Share(reading.value), thresholds.iter().copied()),
        None => share.unmeasured.to_owned(),
    })
}

/// The colour bar, with 100% at the top.
pub fn draw_bar<'a>(
    legend: &mut Legend,
    slice: &Slice,
    share: Share,
    mut cells: impl Iterator<Item = &'a Cell>,
) {
    let edge = |index: usize| {
        let trouble = (EDGES[index] * 100.0).round();
        if share.is_wanted { 100.0 - trouble } else { trouble }
    };
    let last = EDGES.len();
    legend.title(&share.meaning(slice));
    for from_top in 0..=last {
        let step = if share.is_wanted { from_top } else { last - from_top };
        let label = if step == 0 || step == last {
            format!("exactly {}%", edge(step.min(last - 1)))
        } else {
            let (one, other) = (edge(step - 1), edge(step));
            format!("{}–{}%", one.min(other), one.max(other))
        };
        legend.swatch(&label, COLOURS[step]);
    }
    if cells.any(|cell| cell.reading.is_none()) {
        legend.gap();
        legend.swatch(share.unmeasured, NO_MEANING);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(trouble: f64) -> RGBColor {
        colour(&Cell { row: 0, reading: None, trouble: Some(trouble) })
    }

    #[test]
    fn the_ends_differ_from_their_nearest_neighbours() {
        assert_ne!(at(0.0), at(1e-13));
        assert_ne!(at(1.0), at(0.9999));
        assert_eq!(at(1.0 - 0.99), at(0.005));
    }
}
