//! Where running workers will end, of which only a lower bound is known: Kaplan and Meier's estimate, drawn from.

use crate::random::unit_uniform;

/// The most that a tail multiplies an amount by.
const MOST_GROWTH: f64 = 1000.0;

/// What is taken to lie beyond all that have finished. A tail is one over a Pareto index.
#[derive(Clone, Copy)]
pub struct Beyond {
    pub heaviest_tail: f64,
    /// A run's tail is from this share of the estimate to all of it.
    pub lightest_share: f64,
}

/// One amount of each started worker, such as its cost.
pub struct Censored {
    /// Those of the finished workers, largest first.
    finished: Vec<f64>,
    /// Those of the running workers, largest first.
    running: Vec<Running>,
    /// One over the Pareto index of what lies beyond all that have finished.
    tail: f64,
    lightest_share: f64,
}

struct Running {
    /// Its number among the running workers.
    number: usize,
    so_far: f64,
    /// How many finished workers came to more.
    larger: usize,
}

impl Censored {
    /// From each worker's amount and whether it is still running. At least one is not.
    pub fn new(
        workers: impl Iterator<Item = (f64, bool)> + Clone,
        Beyond { heaviest_tail, lightest_share }: Beyond,
    ) -> Self {
        let amounts =
            |wanted| workers.clone().filter(move |worker| worker.1 == wanted).map(|worker| worker.0);
        let mut finished: Vec<f64> = amounts(false).collect();
        finished.sort_by(|a, b| b.total_cmp(a));
        let place = |(number, so_far)| Running {
            number,
            so_far,
            larger: finished.partition_point(|&end| end > so_far),
        };
        let mut running: Vec<Running> = amounts(true).enumerate().map(place).collect();
        running.sort_by(|a, b| b.so_far.total_cmp(&a.so_far));

        // Hill's estimate: running workers add to the excess over the threshold, but not to the count of ends.
        let ends = finished.len().isqrt().min(finished.len() - 1);
        let threshold = finished[ends].max(f64::MIN_POSITIVE);
        let excess: f64 = workers.map(|(amount, _)| libm::log((amount / threshold).max(1.0))).sum();
        Self {
            tail: ((excess + heaviest_tail) / (ends + 1) as f64).min(heaviest_tail),
            lightest_share,
            finished,
            running,
        }
    }

    /// An end for each running worker, in their order.
    ///
    /// Largest first, each copies one of the workers that are known to have come further, or else goes beyond them
    /// all. A copy of one that went beyond does so too, by a draw of its own.
    pub fn draw_ends(&self, words: impl Iterator<Item = u32>) -> Vec<f64> {
        let mut uniforms = words.map(unit_uniform);
        let mut uniform = || uniforms.next().expect("there is no end of words");
        let tail = self.tail * (self.lightest_share + (1.0 - self.lightest_share) * uniform());
        let mut ends = vec![0.0; self.running.len()];
        // Each an amount, and whether the worker goes beyond it.
        let mut drawn: Vec<(f64, bool)> = Vec::with_capacity(ends.len());
        for worker in &self.running {
            let choice = (uniform() * (worker.larger + drawn.len() + 1) as f64) as usize;
            let (amount, goes_beyond) = match choice.checked_sub(worker.larger) {
                None => (self.finished[choice], false),
                Some(earlier) => drawn.get(earlier).copied().unwrap_or((worker.so_far, true)),
            };
            drawn.push((amount, goes_beyond));
            let share = uniform();
            ends[worker.number] =
                amount * if goes_beyond { libm::pow(share, -tail).min(MOST_GROWTH) } else { 1.0 };
        }
        ends
    }
}
