//! What a proposal will cost and how long it will take, side by side and one by one.

use super::FanOut;
use crate::decide::require::{Judged, Requirements, Verdict};
use crate::engine::{Fate, What};
use crate::scenario::{Grid, Overrides, Scenario};
use crate::sweep::{Progress, Summary, Sweep, SweepError, Warning, plan};

/// If less than this share of the tasks gets done, the bill is not that of the plan.
const MOSTLY_DONE: f64 = 0.9;
/// A requirement on one of these says how much of the job may stay undone.
const COMPLETION: [&str; 3] = ["coverage_mean", "complete_prob", "on_time_prob"];
/// The keys, outside the phase, that end work early.
const CUTS: [&str; 6] = [
    "limits.max_usd",
    "limits.max_tokens",
    "limits.max_workers",
    "platform.session_usd",
    "platform.max_agents",
    "platform.lifetime",
];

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
    /// The same luck with no budget and no timeout, if the requirements may be met only by leaving work undone.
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
        let serial = fan_out
            .grid(&Overrides { set: vec!["limits.max_concurrent=1".into()], ..Overrides::default() })?;
        let requirements = Requirements::read(&grid, require)?;
        let prepaid = fan_out.planner_cost.unwrap_or_default();
        let sweep_of = |grid| -> Result<Sweep, SweepError> {
            Ok(Sweep::new(grid)?.with_jobs(jobs)?.with_progress(progress).with_prepaid(prepaid))
        };
        let sweep = sweep_of(&grid)?;
        let together = requirements.judge(&sweep)?.remove(0);
        let mut forecast = Self {
            scenario: grid.scenario(0)?,
            warnings: sweep.warnings().to_vec(),
            timeouts: timeouts(&grid, &together.summary)?,
            one_by_one: sweep_of(&serial)?.run()?.rows.remove(0),
            requirements,
            together,
            uncut: None,
        };
        let whole = forecast
            .may_pass_undone()
            .then(|| fan_out.grid(&without_cuts(&forecast.scenario)))
            .transpose()?;
        if let Some(whole) = &whole {
            forecast.uncut = forecast.requirements.judge(&sweep_of(whole)?)?.pop();
        }
        Ok(forecast)
    }

    fn may_pass_undone(&self) -> bool {
        let list = self.requirements.list();
        let bounds_completion =
            list.iter().any(|one| COMPLETION.iter().any(|stem| one.column.name.starts_with(stem)));
        !list.is_empty() && !bounds_completion && self.is_partial() && self.together.verdict() == Verdict::Met
    }

    /// Whether so much of the job stays undone that the bill is only for a part of it.
    pub fn is_partial(&self) -> bool {
        self.together.summary.coverage_mean < MOSTLY_DONE
    }

    /// Whether the requirements are met, and not just because the work is left undone.
    pub fn fits(&self) -> bool {
        let holds =
            |uncut: &Judged| uncut.verdict() == Verdict::Met && self.together.summary.coverage_mean > 0.0;
        self.together.verdict() == Verdict::Met && self.uncut.as_ref().is_none_or(holds)
    }
}

fn without_cuts(scenario: &Scenario) -> Overrides {
    let own = ["timeout", "worker_max_usd"].map(|key| format!("phases.{}.{key}", scenario.phases[0].name));
    let set = own.iter().map(String::as_str).chain(CUTS).map(|key| format!("{key}=inf")).collect();
    Overrides { set, ..Overrides::default() }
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
