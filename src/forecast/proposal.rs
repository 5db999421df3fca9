//! What a proposal will cost and how long it will take, side by side and one by one.

mod fanout;
mod measured;
mod sizing;

pub use fanout::{DEFAULTS, FanOut};
pub use sizing::{Sizing, approximate_tokens};

use crate::decide::require::{Judged, Requirements, Status};
use crate::engine::{Fate, What};
use crate::scenario::{Grid, Overrides, Scenario};
use crate::sweep::{Progress, Summary, Sweep, SweepError, Warning, plan};

/// If less than this share of the tasks gets done, the bill is not that of the plan.
const MOSTLY_DONE: f64 = 0.9;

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
    /// The same luck with no timeout, if one that is only assumed cuts anything.
    pub uncut: Option<Judged>,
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
        let with = |setting: String| grid.with(&Overrides { set: vec![setting], ..Overrides::default() });
        let (scenario, serial) = (grid.scenario(0)?, with("limits.max_concurrent=1".into())?);
        let patient = with(format!("phases.{}.timeout=inf", scenario.phases[0].name))?;
        let requirements = Requirements::read(&grid, require)?;
        let prepaid = fan_out.planner_cost.unwrap_or_default();
        let sweep_of = |grid| -> Result<Sweep, SweepError> {
            Ok(Sweep::new(grid)?.with_jobs(jobs)?.with_progress(progress).with_prepaid(prepaid))
        };
        let sweep = sweep_of(&grid)?;
        let together = requirements.judge(&sweep)?.remove(0);
        let timeouts = timeouts(&grid, &together.summary)?;
        let uncut = match fan_out.assumes_timeout && timeouts > 0 {
            true => requirements.judge(&sweep_of(&patient)?)?.pop(),
            false => None,
        };
        sweep.announce(sweep.runs());
        let (warnings, one_by_one) = (sweep.warnings().to_vec(), sweep_of(&serial)?.run()?.rows.remove(0));
        Ok(Self { scenario, warnings, requirements, together, uncut, one_by_one, timeouts })
    }

    /// Whether so much of the job stays undone that the bill is only for a part of it.
    pub fn is_partial(&self) -> bool {
        self.together.summary.coverage_mean < MOSTLY_DONE
    }

    /// The runs that decide whether it fits: those with no assumed timeout, unless the others miss a stated
    /// requirement. The launch may or may not have that timeout, so the plan must hold either way.
    pub fn deciding(&self) -> &Judged {
        let mut findings = self.requirements.list().iter().zip(&self.together.findings);
        let holds_if_cut = findings.all(|(one, finding)| one.is_implied || finding.status == Status::Met);
        self.uncut.as_ref().filter(|_| holds_if_cut).unwrap_or(&self.together)
    }

    /// Whether the requirements are met, and not just because work is left undone.
    pub fn fits(&self) -> bool {
        self.deciding().status() == Status::Met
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
