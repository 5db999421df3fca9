//! The ticks along one side of a plot, and which of them have room for a label.

use super::scale::Scale;
pub use super::scale::Tick;

/// One side of a plot.
#[derive(Clone, Debug, Default)]
pub struct Ruler {
    pub title: String,
    /// In rising order.
    pub ticks: Vec<Tick>,
    /// Whether the labels are names, which are wrapped or turned before any is dropped.
    pub has_names: bool,
    /// Whether each tick has a line across the plot.
    pub has_grid: bool,
}

impl Ruler {
    /// A number line with its round ticks and a grid.
    pub fn of(scale: Scale, title: &str) -> Self {
        let title = if scale.is_log() { format!("{title}, log scale") } else { title.to_owned() };
        Self { title, ticks: scale.ticks(), has_names: false, has_grid: true }
    }

    /// Evenly spread ticks that are `room` pixels apart or more, on a ruler of `length` pixels.
    pub fn spaced(&self, length: i32, room: i32) -> Vec<&Tick> {
        let are_clear = |a: &Tick, b: &Tick| (a.at - b.at).abs() * f64::from(length) >= f64::from(room);
        let (pinned, free): (Vec<&Tick>, Vec<&Tick>) = self.ticks.iter().partition(|tick| tick.is_pinned);
        // Every fourth suits a few ticks. Among many, it gives labels that are not round.
        let digits: &[usize] = if free.len() < 16 { &[1, 2, 4, 5] } else { &[1, 2, 5] };
        let stride = (0..9)
            .flat_map(|exponent| digits.iter().map(move |digit| digit * 10_usize.pow(exponent)))
            .find(|&stride| free.iter().zip(free.iter().skip(stride)).all(|(a, b)| are_clear(a, b)))
            .unwrap_or(free.len());
        let from = |first: usize| free.iter().copied().skip(first).step_by(stride);
        // Start where the labels are roundest: 10, 20, 30 rather than 1, 11, 21.
        let roundness = |&first: &usize| {
            from(first).map(|tick| significant_digits(&tick.label)).sum::<usize>() * 100 / from(first).count()
        };
        let first =
            (0..stride.min(free.len())).min_by_key(roundness).filter(|_| !self.has_names).unwrap_or(0);
        from(first)
            .filter(|tick| pinned.iter().all(|pin| are_clear(tick, pin)))
            .chain(pinned.clone())
            .collect()
    }
}

/// Twice the digits up to the last that is not zero, less one if that is a five.
fn significant_digits(label: &str) -> usize {
    let digits: String = label.chars().filter(char::is_ascii_digit).collect();
    let digits = digits.trim_end_matches('0');
    2 * digits.len() - usize::from(digits.ends_with('5'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_ticks_thin_to_round_values_and_keep_inf() {
        let mut ticks: Vec<Tick> = (1..=41).map(|n| Tick::new(f64::from(n) / 42.0, n.to_string())).collect();
        ticks.push(Tick { is_pinned: true, ..Tick::new(1.0, "inf".to_owned()) });
        let ruler = Ruler { ticks, ..Ruler::default() };
        let labels: Vec<&str> = ruler.spaced(420, 80).iter().map(|tick| tick.label.as_str()).collect();
        assert_eq!(labels, ["10", "20", "30", "inf"]);
    }
}
