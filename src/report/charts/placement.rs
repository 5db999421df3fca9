//! Where an axis's values lie along the bottom of a chart of curves.

use super::dimension::{Dimension, Role};
use super::ruler::Ruler;
use super::scale::{Scale, Tick};

/// The part of the ruler that is left clear at each end of a number line.
const PADDING: f64 = 0.025;
/// The part of the ruler that `inf` takes, apart from the number line.
const INFINITY_SLOT: f64 = 0.12;
/// Values at least this part of the ruler apart serve as its ticks.
const MIN_TICK_GAP: f64 = 0.06;
/// The least ratio of the largest value to the smallest that calls for a log scale.
const MIN_LOG_RATIO: f64 = 16.0;

/// A dimension laid along a ruler.
pub struct Placement {
    pub ruler: Ruler,
    /// For each step, its fraction of the way along.
    pub places: Vec<f64>,
    /// How many of the first steps lie on a number line, where a curve may join them.
    pub joined: usize,
    /// The part of the ruler that each of the other steps has to itself.
    pub slot: f64,
    pub is_log: bool,
}

impl Placement {
    pub fn of(dimension: &Dimension) -> Self {
        let steps = &dimension.steps;
        let numbers: Vec<f64> =
            steps.iter().map_while(|step| step.number.filter(|number| number.is_finite())).collect();
        let [low, .., high] = numbers[..] else { return Self::in_slots(dimension) };

        // Time falls as 1 ÷ concurrency, which only a log scale spreads out.
        let is_geometric = numbers[(numbers.len() - 1) / 2] - low < (high - low) / 4.0 && numbers.len() > 2;
        let is_log =
            low > 0.0 && high / low >= MIN_LOG_RATIO && (is_geometric || dimension.role == Role::Concurrency);
        let scale = if is_log { Scale::log } else { Scale::linear }(low, high, dimension.unit);
        let infinity = steps.get(numbers.len());
        let length = 1.0 - 2.0 * PADDING - infinity.map_or(0.0, |_| INFINITY_SLOT);
        let place = |fraction: f64| PADDING + fraction * length;

        let mut places: Vec<f64> = numbers.iter().map(|&number| place(scale.fraction(number))).collect();
        let mut ruler = Ruler::of(scale, &dimension.title);
        if places.windows(2).all(|pair| pair[1] - pair[0] >= MIN_TICK_GAP) {
            ruler.ticks =
                places.iter().zip(steps).map(|(&at, step)| Tick::new(at, step.label.clone())).collect();
        } else {
            ruler.ticks.iter_mut().for_each(|tick| tick.at = place(tick.at));
        }
        if let Some(step) = infinity {
            let at = 1.0 - INFINITY_SLOT / 2.0;
            places.push(at);
            ruler.ticks.push(Tick { is_pinned: true, ..Tick::new(at, step.label.clone()) });
        }
        Self { ruler, places, joined: numbers.len(), slot: INFINITY_SLOT, is_log }
    }

    fn in_slots(dimension: &Dimension) -> Self {
        let places =
            dimension.bins(usize::MAX).iter().map(|(_, span)| span.start.midpoint(span.end)).collect();
        let slot = 1.0 / dimension.steps.len() as f64;
        Self { ruler: dimension.slots(), places, joined: 0, slot, is_log: false }
    }
}
