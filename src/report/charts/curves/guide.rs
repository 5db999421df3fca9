//! A dashed line to read curves against: a cap or a deadline.

use super::super::canvas::Canvas;
use super::super::scale::Scale;
use super::super::theme;
use super::plot::Plot;

/// A limit at each step of the x axis.
pub struct Guide {
    pub label: &'static str,
    /// The series that it applies to, if not all.
    pub series: Option<usize>,
    pub values: Vec<Option<f64>>,
}

impl Guide {
    /// Whether drawing both would give one line.
    pub fn follows(&self, other: &Self) -> bool {
        self.values.iter().zip(&other.values).all(|pair| match pair {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs(),
            (a, _) => a.is_none(),
        })
    }

    pub(super) fn shows_on(&self, scale: Scale) -> bool {
        self.values.iter().flatten().any(|&value| scale.fraction(value) <= 1.0 + 1e-9)
    }

    /// The length of its dashes, which tells a second kind of guide from the first.
    pub(super) fn dash(&self, first_label: &str) -> i32 {
        if self.label == first_label { 6 } else { 2 }
    }

    pub(super) fn draw(&self, canvas: &Canvas, plot: &Plot, first_label: &str) {
        let colour = self.series.map_or(theme::INK, |order| theme::SERIES[order].0);
        let point = |step: usize| self.values[step].map(|value| (plot.x(step), plot.y(value)));
        let joined: Vec<_> = (0..plot.placement.joined).map(point).collect();
        let lines =
            joined.split(Option::is_none).map(|run| run.iter().flatten().copied().collect::<Vec<_>>());
        let reach = plot.slot_width() * 9 / 20;
        let apart = (joined.len()..self.values.len()).filter_map(point);
        for line in lines.chain(apart.map(|(x, y)| vec![(x - reach, y), (x + reach, y)])) {
            for part in below(&line, plot.frame.plot.top) {
                canvas.dashes(&part, colour, self.dash(first_label));
            }
        }
    }
}

/// The parts of a line that are not above the row `top`.
fn below(line: &[(i32, i32)], top: i32) -> Vec<Vec<(i32, i32)>> {
    let mut parts: Vec<Vec<(i32, i32)>> = Vec::new();
    for pair in line.windows(2).filter(|pair| pair[0].1 >= top || pair[1].1 >= top) {
        let cut = |(x, y): (i32, i32), (other_x, other_y): (i32, i32)| {
            if y >= top {
                return (x, y);
            }
            let along = (f64::from(top) - f64::from(y)) / (f64::from(other_y) - f64::from(y));
            (x + (along * f64::from(other_x - x)).round() as i32, top)
        };
        let (from, to) = (cut(pair[0], pair[1]), cut(pair[1], pair[0]));
        match parts.last_mut() {
            Some(part) if part.last() == Some(&from) => part.push(to),
            _ => parts.push(vec![from, to]),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_where_it_leaves_the_plot() {
        let parts = below(&[(0, 30), (10, 20), (20, 0), (30, 0), (40, 20)], 10);
        assert_eq!(parts, [vec![(0, 30), (10, 20), (15, 10)], vec![(35, 10), (40, 20)]]);
    }
}
