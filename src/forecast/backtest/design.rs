//! What a backtest tries.

/// The default pilot and job, where a phase has workers enough.
const USUAL_SIZES: (usize, usize) = (100, 300);
/// One worker shows no spread.
const SMALLEST_PILOT: usize = 2;

/// What to try.
#[derive(Clone, Debug)]
pub struct Design {
    /// The workers that a trial fits on. Default: 100, or a quarter of a phase of under 400.
    pub pilot: Option<usize>,
    /// The other workers, whose bill it predicts. Default: 300, or all that are left.
    pub workers: Option<usize>,
    /// The concurrencies at which to test the duration. Default: 8, 64 and all workers at once.
    pub concurrencies: Vec<usize>,
    /// Whether a stretch of the log is fitted as a random pilot, as a random split always is.
    pub random_pilot: bool,
    /// Trials of each kind of split, in each phase.
    pub trials: usize,
    /// Runs of each trial's scenario.
    pub runs: u64,
    /// The root of the splits and of the runs.
    pub seed: u64,
    /// `KEY=VALUE` settings to lay over each trial's scenario, whose one phase is `work`.
    pub set: Vec<String>,
}

/// A phase of the log that is large enough to test.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its position in the log's phases.
    pub phase: usize,
    /// The workers that a trial fits on.
    pub pilot: usize,
    /// The workers that it predicts.
    pub workers: usize,
    /// The positions of its workers in the log, in order.
    pub positions: Vec<usize>,
}

impl Design {
    /// The pilot and the job for a phase of this many workers.
    pub(super) fn sizes(&self, logged: usize) -> (usize, usize) {
        let room = self.workers.map_or(logged / 4, |workers| logged.saturating_sub(workers));
        let pilot = self.pilot.unwrap_or(room.clamp(SMALLEST_PILOT, USUAL_SIZES.0));
        (pilot, self.workers.unwrap_or(logged.saturating_sub(pilot).clamp(1, USUAL_SIZES.1)))
    }
}
