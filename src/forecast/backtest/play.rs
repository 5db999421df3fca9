//! Playing a trial's scenario for its bill and duration alone.

use crate::engine::Plan;
use crate::scenario::{Grid, SampledRequest, Scenario, Work};
use crate::sweep::{Spread, SweepError};
use crate::units::{Nanos, Usd};
use crate::workload::round_time;

/// Whether a `KEY=VALUE` setting leaves each worker the cost and the time that were fitted.
pub fn leaves_workers_whole(setting: &str) -> bool {
    let key = setting.split('=').next().and_then(|key| key.trim().rsplit('.').next());
    matches!(key, Some("drift" | "sample_uncertainty" | "random_pilot"))
}

/// Makes each worker of several requests one request of its whole cost and mean time, which is far quicker to play.
/// With no cap, quota or failure in a fitted scenario, only the noise in single requests' times is lost.
pub fn make_workers_whole(scenario: &mut Scenario, cost: impl Fn(usize) -> Usd) {
    let (models, phase) = (&mut scenario.models, &mut scenario.phases[0]);
    let Work::Samples(work) = &mut phase.work else { return };
    if !work.samples.has_turns() {
        return;
    }
    let nanos = |request: &SampledRequest| {
        let model = &models[*phase.logged_models.get(usize::from(request.model)).unwrap_or(&phase.models[0])];
        let output = request.output.0 as f64 / model.tokens_per_second * Nanos::SECOND.0 as f64;
        request.duration.map_or(model.first_token.0 as f64 + output, |time| time.0 as f64)
            + request.pause.0 as f64
    };
    let time =
        |worker| round_time(work.samples.requests()[work.samples.span(worker)].iter().map(nanos).sum());
    work.samples = work.samples.as_wholes(|worker| (cost(worker), time(worker))).into();
    phase.logged_models.clear();
    for model in models {
        (model.latency_sigma, model.given_time_sigma) = (0.0, 0.0);
    }
}

/// The bill and the duration over the runs of a scenario that comes from `grid`.
pub fn spreads(grid: &Grid, scenario: Scenario) -> Result<(Spread<Usd>, Spread<Nanos>), SweepError> {
    let plan = Plan::new(scenario, &mut Default::default())
        .map_err(|error| grid.error_at(&error.key, &error.message))?;
    let play = |run| {
        let result = plan.run(run).map_err(|limit| SweepError::too_large(grid, 0, run, limit))?;
        Ok((result.spent.0, result.duration.0))
    };
    let (bills, durations): (Vec<_>, Vec<_>) =
        (0..plan.scenario().runs).map(play).collect::<Result<_, SweepError>>()?;
    Ok((Spread::of_all(bills).map(Usd), Spread::of_all(durations).map(Nanos)))
}
