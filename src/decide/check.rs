//! Requirements and baselines, for CI.
//!
//! ```
//! # use fansim::scenario::{Grid, Overrides, Source};
//! # use fansim::sweep::check::{Baseline, check};
//! let text = include_str!("../../scenarios/article.toml").into();
//! let grid = Grid::parse(Source { name: "article.toml".into(), text }, &Overrides::default())?;
//! let baseline = Baseline::parse(include_str!("../../scenarios/baseline.json"))?;
//! let checked = check(&grid, Some(&baseline))?;
//! assert!(checked.passed(), "{checked}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod changes;

pub use baseline::{Baseline, BaselineError, Stored};
pub use changes::{Change, Changes, Moved};

use super::require::{Judged, Requirements, Status};
use crate::scenario::{Axis, Grid};
use crate::sweep::{Column, Sweep, SweepError};

/// Why a check could not be made.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// There are no requirements and no baseline, so nothing could fail.
    #[error("nothing to check in {0}: it has no requirements, and no baseline was given")]
    Nothing(String),
    /// The scenario could not be played.
    #[error(transparent)]
    Sweep(#[from] SweepError),
}

/// One scenario, checked. It displays as `fansim check` prints it.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The scenario's file.
    pub file: String,
    /// The scenario's name.
    pub name: String,
    /// The grid's axes.
    pub axes: Vec<Axis>,
    /// What was asked of every configuration.
    pub requirements: Requirements,
    /// Every configuration, in grid order.
    pub rows: Vec<Judged>,
    /// How they differ from the baseline, if there was one.
    pub changes: Option<Changes>,
    /// What the scenario says that it takes for granted.
    pub assumed: Vec<String>,
    columns: Vec<Column>,
}

/// Holds every configuration against the scenario's `require` and against a baseline, as `fansim check` does.
pub fn check(grid: &Grid, baseline: Option<&Baseline>) -> Result<Checked, CheckError> {
    let requirements = Requirements::read(grid, &[]).map_err(SweepError::from)?;
    if requirements.list().is_empty() && baseline.is_none() {
        return Err(CheckError::Nothing(grid.source().name.clone()));
    }
    let mut checked = Checked::of(&Sweep::new(grid).map_err(SweepError::from)?, requirements)?;
    if let Some(baseline) = baseline {
        let stored = baseline.find(&checked.file, &checked.name, |_| true);
        checked.changes = Some(Changes::between(stored, &checked.to_store(&checked.file)));
    }
    Ok(checked)
}

impl Checked {
    /// Plays every configuration and judges it, with no baseline.
    pub fn of(sweep: &Sweep, requirements: Requirements) -> Result<Self, SweepError> {
        Ok(Self {
            file: sweep.grid().source().name.clone(),
            name: sweep.first.name.clone(),
            axes: sweep.grid().axes().to_vec(),
            rows: requirements.judge(sweep)?,
            requirements,
            changes: None,
            assumed: sweep.grid().assumed(),
            columns: sweep.columns(),
        })
    }

    /// Whether every requirement is met and nothing differs from the baseline.
    pub fn passed(&self) -> bool {
        self.rows.iter().all(|row| row.status() == Status::Met)
            && !self.changes.as_ref().is_some_and(Changes::fail)
    }
}
