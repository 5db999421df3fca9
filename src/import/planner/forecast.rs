//! What a proposal will cost and how long it will take, side by side and one by one.

use super::FanOut;
use crate::engine::{Fate, What};
use crate::scenario::{Grid, Overrides, Scenario};
use crate::sweep::require::{Judged, Requirements};
use crate::sweep::{Progress, Summary, Sweep, SweepError, Warning, plan};

/// The runs of a fan-out. Every bill includes the planner's own call.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// What was simulated.
    pub scenario: Scenario,
    /// What arithmetic alone shows will go wrong.
    pub warnings: Vec<Warning>,
    /// What the plan must meet.
    pub requirements: Requirements,
    /// The runs, and whether they meet it.
    pub together: Judged,
    /// The same luck with one worker at a time.
    pub one_by_one: Summary,
    /// The attempts that the timeout ended, over all the runs side by side.
    pub timeouts: u64,
}

impl Forecast {
    /// Plays the scenario's runs twice over, on `jobs` threads. `require` is as for `--require`.
    pub fn of(
        fan_out: &FanOut,
        require: &[String],
        jobs: usize,
        progress: Progress,
    ) -> Result<Self, SweepError> {
        let grid = fan_out.grid(&Overrides::default())?;
        let serial = fan_out
            .grid(&Overrides { set: vec!["limits.max_concurrent=1".into()], ..Overrides::default() })?;
        let requirements = Requirements::read(&grid, require)?;
        let prepaid = fan_out.planner_cost.unwrap_or_default();
        let sweep_of = |grid| -> Result<Sweep, SweepError> {
            Ok(Sweep::new(grid)?.with_jobs(jobs)?.with_progress(progress).with_prepaid(prepaid))
        };
        let sweep = sweep_of(&grid)?;
        let together = requirements.judge(&sweep)?.remove(0);
        Ok(Self {
            scenario: grid.scenario(0)?,
            warnings: sweep.warnings().to_vec(),
            timeouts: timeouts(&grid, &together.summary)?,
            one_by_one: sweep_of(&serial)?.run()?.rows.remove(0),
            requirements,
            together,
        })
    }
}

/// A summary counts timeouts among the failures, so the runs that may have one are played again and watched.
fn timeouts(grid: &Grid, summary: &Summary) -> Result<u64, SweepError> {
    let plan = plan(grid, 0)?;
    let (phase, mut timeouts) = (&plan.scenario().phases[0], 0);
    if summary.duration.max >= phase.timeout && (summary.failure_rate > 0.0 || phase.retries > 0) {
        for run in 0..summary.runs {
            plan.trace(run, |event| timeouts += u64::from(event.what == What::Ended(Fate::TimedOut)))
                .map_err(|limit| SweepError::too_large(grid, 0, run, limit))?;
        }
    }
    Ok(timeouts)
}
