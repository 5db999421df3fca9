//! What is asked of a search.

use super::goal::Aim;

/// What is asked of a search.
#[derive(Clone, Debug)]
pub struct Question {
    /// By default the least mean bill or, with nothing to choose from, the least `max_usd`.
    pub aim: Option<Aim>,
    /// As for `--require`.
    pub require: Vec<String>,
    /// The most runs of one configuration, in the search and again in its confirmation.
    pub max_runs: u64,
    /// The most runs of a close call once there is an answer without it. By default it goes by the job's size.
    pub close_runs: Option<u64>,
    /// Threads.
    pub jobs: usize,
}

impl Default for Question {
    fn default() -> Self {
        Self { aim: None, require: Vec::new(), max_runs: 100_000, close_runs: None, jobs: 1 }
    }
}
