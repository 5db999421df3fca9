//! Making a cell ready to run, and what can go wrong from then on.

use crate::plan::{Estimates, Plan, TooLarge};
use crate::scenario::{Grid, ScenarioError, describe};
use std::io;

/// Why a sweep did not finish.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Bad input.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A run passed one of the simulator's limits.
    #[error("run {run}{configuration} is too large: {limit}")]
    TooLarge {
        /// Its number.
        run: u64,
        /// Its configuration, as words to follow the number.
        configuration: String,
        /// The limit.
        limit: TooLarge,
    },
    /// Rows could not be written, or threads could not be started.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Its caller called it off.
    #[error("the sweep was cancelled")]
    Cancelled,
}

impl SweepError {
    /// The error for a run of a cell that passed a limit.
    pub fn too_large(grid: &Grid, cell: usize, run: u64, limit: TooLarge) -> Self {
        let settings = describe(grid.axes(), cell);
        Self::TooLarge {
            run,
            configuration: if settings.is_empty() { settings } else { format!(" of {settings}") },
            limit,
        }
    }
}

/// One cell of a grid, ready to run.
pub fn plan(grid: &Grid, cell: usize) -> Result<Plan, ScenarioError> {
    plan_with(grid, cell, &mut Estimates::default())
}

/// The same, with the automatic estimates of other cells at hand.
pub fn plan_with(grid: &Grid, cell: usize, estimates: &mut Estimates) -> Result<Plan, ScenarioError> {
    Plan::new(grid.scenario(cell)?, estimates).map_err(|error| grid.error_at(&error.key, &error.message))
}
