//! How much a configuration leans on its fallback models.

use crate::scenario::{Grid, ScenarioError};
use crate::sweep::{Summary, plan};

/// The use of fallback models, measured against the phases that have one and not against the whole job.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanB {
    /// The phases that can fall back.
    pub phases: Vec<String>,
    /// The models that they fall back to.
    pub models: Vec<String>,
    /// Their workers in a run. With one, `share` is also a share of runs.
    pub workers: u64,
    /// Attempts on a fallback model ÷ those workers.
    pub share: f64,
}

impl PlanB {
    /// `None` if no run of the cell fell back.
    pub fn of(grid: &Grid, cell: usize, summary: &Summary) -> Result<Option<Self>, ScenarioError> {
        if summary.fallback_rate == 0.0 {
            return Ok(None);
        }
        let plan = plan(grid, cell)?;
        let (scenario, mut found) =
            (plan.scenario(), Self { phases: vec![], models: vec![], workers: 0, share: 0.0 });
        for (index, phase) in scenario.phases.iter().enumerate().filter(|(_, phase)| phase.models.len() > 1) {
            found.phases.push(phase.name.clone());
            found.workers += plan.outline(index).workers;
            for name in phase.models[1..].iter().map(|&model| &scenario.models[model].name) {
                found.models.extend((!found.models.contains(name)).then(|| name.clone()));
            }
        }
        found.share = (summary.fallback_rate * summary.started_mean / found.workers.max(1) as f64).min(1.0);
        Ok(Some(found))
    }
}
