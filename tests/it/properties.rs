//! What must hold in every scenario. A failure prints the scenario.

use crate::random_scenario::{Features, scenarios};
use crate::replay;
use crate::support::{grid, try_grid};
use fansim::engine::{Plan, RunResult};
use fansim::report::csv::RunRows;
use fansim::scenario::{Overrides, position_of};
use fansim::sweep::{Played, Sweep, plan};
use fansim::units::Usd;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// Shows `check` runs of a few cells of each scenario, each played alone.
fn for_runs(features: Features, check: impl Fn(&Plan, u64, &RunResult) -> Result<(), String>) {
    for text in scenarios(features) {
        let grid = grid(&text);
        for cell in (0..grid.cells()).step_by(grid.cells().div_ceil(8)) {
            let plan = plan(&grid, cell).unwrap();
            for run in 0..2 {
                check(&plan, run, &plan.run(run).unwrap())
                    .unwrap_or_else(|why| panic!("{why}\ncell {cell}, run {run} of\n{text}"));
            }
        }
    }
}

/// Fails with the condition's text.
macro_rules! ensure {
    ($condition:expr) => {
        if !$condition {
            return Err(format!("not {}", stringify!($condition)));
        }
    };
}
pub(crate) use ensure;

fn cells_equal_runs_alone(features: Features) {
    for text in scenarios(features) {
        let (grid, shared) = (grid(&text), Mutex::new(BTreeMap::new()));
        let keep = |played: Played, _: &mut Vec<u8>| {
            drop(shared.lock().unwrap().insert((played.cell, played.run), played.result.clone()))
        };
        Sweep::new(&grid).unwrap().run_with_rows(&keep, &mut std::io::sink(), |_, _| {}).unwrap();
        let shared = shared.into_inner().unwrap();
        for cell in 0..grid.cells() {
            let plan = plan(&grid, cell).unwrap();
            for run in 0..3 {
                assert_eq!(shared[&(cell, run)], plan.run(run).unwrap(), "cell {cell}, run {run} of\n{text}");
            }
        }
    }
}

#[test]
fn every_cell_of_a_sweep_equals_that_configuration_alone() {
    cells_equal_runs_alone(Features::Gate);
}

#[test]
fn so_it_does_with_providers_and_platforms() {
    cells_equal_runs_alone(Features::All);
}

#[test]
fn a_summary_row_equals_that_of_its_settings_pinned() {
    for text in scenarios(Features::All).take(40) {
        let grid = grid(&text);
        let cell = grid.cells() * 2 / 3;
        let settings = grid.axes().iter().zip(position_of(grid.axes(), cell));
        let set =
            settings.map(|(axis, index)| format!("{}={}", axis.key, axis.values[index].label)).collect();
        let alone = try_grid(&text, &Overrides { set, ..Overrides::default() }).unwrap();
        let rows = |grid| Sweep::new(grid).unwrap().run().unwrap().rows;
        assert_eq!(rows(&alone), [rows(&grid).remove(cell)], "{text}");
    }
}

#[test]
fn any_set_of_cells_can_be_played_together() {
    for text in scenarios(Features::Gate).take(60) {
        let grid = grid(&text);
        let sweep = Sweep::new(&grid).unwrap();
        let (all, some) = (
            sweep.run().unwrap().rows,
            (0..grid.cells()).rev().filter(|cell| cell % 7 < 2).collect::<Vec<_>>(),
        );
        for (cell, tally) in some.iter().zip(sweep.tally(&some, 0..3).unwrap()) {
            assert_eq!(tally.summarise(), all[*cell], "{text}");
        }
    }
}

#[test]
fn threads_change_no_byte() {
    for text in scenarios(Features::All).take(20) {
        let grid = grid(&text.replace("runs = 3", "runs = 11"));
        let play = |jobs| {
            let (sweep, mut bytes) = (Sweep::new(&grid).unwrap().with_jobs(jobs).unwrap(), Vec::new());
            let format = RunRows::new(&sweep);
            let streamed = sweep
                .run_with_rows(&|played, out| format.write(played, out), &mut bytes, |_, _| {})
                .unwrap()
                .rows;
            assert_eq!(streamed, sweep.run().unwrap().rows, "{text}");
            (streamed, bytes)
        };
        assert!(play(1) == play(3), "{text}");
    }
}

fn adds_up(plan: &Plan, _: u64, result: &RunResult) -> Result<(), String> {
    let (totals, scenario) = (result.totals, plan.scenario());
    let (limits, platform) = (scenario.caps.limits, &scenario.platform);
    ensure!(
        result.planned()
            == result.finished()
                + u64::from(totals.losses.failed + totals.losses.refused + totals.losses.stopped)
    );
    ensure!(
        result.phases.iter().map(|phase| phase.spent).sum::<Usd>() + platform.running_cost(result.duration)
            == result.spent
    );
    ensure!(totals.wasted <= result.spent);
    ensure!(result.refusals() >= totals.losses.refused.into());
    ensure!(i64::from(totals.peak) <= limits.max_concurrent.min(platform.max_threads));
    ensure!(result.started as i64 <= limits.max_workers.min(platform.max_agents));
    ensure!(result.duration <= platform.lifetime);
    Ok(())
}

#[test]
fn workers_and_money_add_up_and_no_cap_on_concurrency_or_starts_is_passed() {
    for_runs(Features::Gate, adds_up);
    for_runs(Features::All, adds_up);
}

#[test]
fn reserve_never_passes_a_cap_while_usage_stays_within_the_need() {
    for_runs(Features::WithinNeed, |plan, _, result| {
        let limits = plan.scenario().caps.limits;
        ensure!(result.spent <= limits.max_usd);
        ensure!(result.totals.billed.tokens <= limits.max_tokens);
        Ok(())
    });
}

/// A watched run is always played request by request, so this also holds the engine's two builds together.
#[test]
fn a_separate_checker_replays_the_log_to_the_same_result() {
    let check = |plan: &Plan, run, result: &RunResult| {
        let mut log = Vec::new();
        ensure!(plan.trace(run, |event| log.push(event)).unwrap() == *result);
        replay::check(plan.scenario(), &log, result)
    };
    for_runs(Features::Gate, check);
    for_runs(Features::All, check);
}
