//! What a fit is asked for, and why it may fail.

use super::traffic::Traffic;
use crate::scenario::{ScenarioError, limit};
use crate::units::grouped;

/// What the user says of the job.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// What reports call it.
    pub name: String,
    /// Its workers, shared among the phases as the log's are. Default: as many as were logged.
    pub workers: Option<u64>,
    /// Whether the logged workers were picked from all over it, and so are not just its first.
    pub random_pilot: bool,
    /// Many jobs instead, as the log has them.
    pub traffic: Option<Traffic>,
    /// What was taken for granted on the way from the files to the log, weightiest first.
    pub assumed: Vec<String>,
}

/// Why a log gives no scenario.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ForecastError {
    /// There is nothing to fit.
    #[error("the logs hold no worker")]
    Empty,
    /// It lacks usage, as this says, so a forecast would be too low.
    #[error("{0}")]
    Incomplete(String),
    /// The log has this many phases, which is more than a scenario may.
    #[error("the logs fall into {} phases, but a scenario has at most {}; use another --phase-by", grouped(*.0), limit::PHASES)]
    Phases(usize),
    /// The job has fewer workers than its phases, of which there are this many.
    #[error("--workers must be at least {0}: one for each phase")]
    TooFewWorkers(usize),
    /// A worker has this many records, which is more than a scenario's may.
    #[error(
        "a worker has {} requests, and the limit is {}; say what tells workers apart with --column worker=NAME, or make \
         each record one with --column worker=",
        grouped(*.0), grouped(limit::TURNS)
    )]
    LongWorker(usize),
    /// The scenario would pass one of fansim's limits.
    #[error("the logs do not fit in a scenario: {0}")]
    Scenario(#[from] ScenarioError),
}
