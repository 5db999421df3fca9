//! The best settings that meet the requirements.
//!
//! 1. Every configuration gets a few runs, and the hopeless are dropped. The rest are ranked by the goal.
//! 2. From the top of the ranking, each gets more runs until it passes or fails.
//! 3. Any that might yet beat the first to pass is compared with it on more of the same luck.
//! 4. The leader must pass again on runs that the search never saw, or the next takes its place.

mod field;
mod goal;
mod ranking;

pub use goal::{Goal, Measure};
pub use ranking::Gap;

use super::require::{Judged, Requirements, Verdict};
use crate::scenario::{Grid, ScenarioError, cell_at, limit, position_of};
use crate::sweep::{Sweep, SweepError};
use field::Field;
use ranking::Ranking;

/// The first run of a confirmation. No search or sweep gets this far.
pub const FIRST_FRESH_RUN: u64 = limit::RUNS;
const RUNNERS_UP: usize = 4;
/// So many configurations are played in full to find the nearest miss.
const NEAR_MISSES: usize = 8;

/// What a search found.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The best configuration; or, if none qualifies, the one that came nearest.
    pub answer: Result<Answer, Judged>,
    /// The runs that were played, over all configurations.
    pub runs_played: u64,
    /// Whether the configurations differ in their models, whose answers the simulation cannot compare.
    pub compares_models: bool,
}

/// The best configuration that meets every requirement.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Its confirmation, on the runs from [`FIRST_FRESH_RUN`] on.
    pub best: Judged,
    /// The runs from 0 on that it took to pass in the search, and so that a check of it needs.
    pub runs_to_pass: u64,
    /// One for each axis that has several values.
    pub ranges: Vec<SafeRange>,
    /// The next few that qualified in the search, best first, each with how far it is behind.
    pub runners_up: Vec<(usize, Gap)>,
    /// The best that would have won, but could not be shown to meet the requirements or to miss them.
    pub too_close: Option<(usize, Obstacle)>,
}

/// What one axis can be set to while the others stay as in the answer.
#[derive(Clone, Debug)]
pub struct SafeRange {
    /// Which of the grid's axes.
    pub axis: usize,
    /// Whether its values are numbers. Then `safe` is an unbroken stretch of them, lowest first.
    pub is_ordered: bool,
    /// The values that qualify, by their place on the axis.
    pub safe: Vec<usize>,
    /// The values that end the stretch; on an axis of names, all that do not qualify.
    pub ends: Vec<(usize, Obstacle)>,
}

/// Why a configuration does not qualify.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacle {
    /// Which of the requirements.
    pub requirement: usize,
    /// Missed, or undecided.
    pub verdict: Verdict,
}

/// Searches a grid. No configuration gets more than `max_runs` in the search, or in its confirmation.
pub fn solve(
    sweep: &Sweep,
    requirements: &Requirements,
    goal: &Goal,
    max_runs: u64,
) -> Result<Solution, SweepError> {
    let mut field = Field::new(sweep, requirements, max_runs.clamp(1, limit::RUNS))?;
    let mut ranking = Ranking::screen(&mut field, goal)?;
    let mut near_misses = Vec::new();
    let best = loop {
        let Some(leader) = ranking.leader(&mut field)? else {
            break nearest_miss(&mut field, near_misses)?;
        };
        match field.confirm(leader)? {
            Ok(best) => break Ok(best),
            Err(miss) => near_misses.push(miss),
        }
    };
    let answer = match best {
        Ok(best) => Ok(surround(best, &mut field, &ranking)?),
        Err(miss) => Err(miss),
    };
    Ok(Solution { answer, runs_played: field.runs_played, compares_models: compares_models(sweep.grid())? })
}

/// Works out what lies around the winner.
fn surround(best: Judged, field: &mut Field, ranking: &Ranking) -> Result<Answer, SweepError> {
    let axes = field.sweep.grid().axes();
    let patience = field.patience_beside(best.cell);
    let (ahead, mut behind) = ranking.around(best.cell);
    let mut runners_up = Vec::new();
    while runners_up.len() < RUNNERS_UP
        && let Some(at) = field.first(behind, true, patience)?
    {
        runners_up.push((behind[at], ranking.gap(behind[at], best.cell)));
        behind = &behind[at + 1..];
    }

    let (position, mut ranges) = (position_of(axes, best.cell), Vec::new());
    for (number, axis) in axes.iter().enumerate().filter(|(_, axis)| axis.values.len() > 1) {
        let cell = |value: usize| {
            let mut position = position.clone();
            position[number] = value;
            cell_at(axes, &position)
        };
        let mut values: Vec<usize> = (0..axis.values.len()).collect();
        let numbers: Option<Vec<f64>> = axis.values.iter().map(|value| value.number).collect();
        let (safe, ends) = if let Some(numbers) = &numbers {
            values.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
            let cells: Vec<usize> = values.iter().copied().map(cell).collect();
            let here = cells.iter().position(|&cell| cell == best.cell).expect("the winner is on its axis");
            let downwards: Vec<usize> = cells[..here].iter().rev().copied().collect();
            let below = field.first(&downwards, false, patience)?.map(|steps| here - 1 - steps);
            let above = field.first(&cells[here..], false, patience)?.map(|steps| here + steps);
            let safe = values[below.map_or(0, |at| at + 1)..above.unwrap_or(values.len())].to_vec();
            (safe, below.into_iter().chain(above).map(|at| values[at]).collect())
        } else {
            let (mut safe, mut ends) = (Vec::new(), Vec::new());
            for value in values {
                let qualifies = field.first(&[cell(value)], true, patience)?.is_some();
                if qualifies { &mut safe } else { &mut ends }.push(value);
            }
            (safe, ends)
        };
        let ends = ends.into_iter().map(|value| (value, field.obstacle(cell(value)))).collect();
        ranges.push(SafeRange { axis: number, is_ordered: numbers.is_some(), safe, ends });
    }

    let mut better = ahead.iter().filter(|&&cell| !ranking.gap(cell, best.cell).is_tie);
    let too_close = better.find(|&&cell| field.obstacle(cell).verdict == Verdict::Undecided);
    let too_close = too_close.map(|&cell| (cell, field.obstacle(cell)));
    Ok(Answer { runs_to_pass: field.full_runs(best.cell), best, ranges, runners_up, too_close })
}

/// Plays the closest of the dropped configurations in full. One that was dropped by bad luck can still win.
fn nearest_miss(field: &mut Field, mut misses: Vec<Judged>) -> Result<Result<Judged, Judged>, SweepError> {
    let mut cells: Vec<usize> = (0..field.sweep.grid().cells()).collect();
    cells.retain(|&cell| misses.iter().all(|miss| miss.cell != cell));
    cells.sort_by(|&a, &b| field.distance(a).total_cmp(&field.distance(b)));
    cells.truncate(NEAR_MISSES);
    for replayed in field.replay(&cells)? {
        match replayed.verdict() {
            Verdict::Met => match field.confirm(replayed.cell)? {
                Ok(best) => return Ok(Ok(best)),
                Err(miss) => misses.push(miss),
            },
            _ => misses.push(replayed),
        }
    }
    let distance = |row: &Judged| {
        let values = row.findings.iter().map(|finding| finding.value);
        (row.verdict(), field::distance(field.requirements, values, row.summary.coverage_mean))
    };
    let nearer =
        |a: &Judged, b: &Judged| distance(a).partial_cmp(&distance(b)).expect("distances are numbers");
    Ok(Err(misses.into_iter().min_by(nearer).expect("a grid has at least one cell")))
}

fn compares_models(grid: &Grid) -> Result<bool, ScenarioError> {
    let models = |cell| {
        let scenario = grid.scenario(cell)?;
        let used = scenario.phases.iter().map(|phase| phase.models.iter());
        let names = used.map(|used| used.map(|&model| scenario.models[model].name.clone()).collect());
        Ok::<Vec<Vec<String>>, _>(names.collect())
    };
    let (first, mut stride) = (models(0)?, 1);
    for axis in grid.axes().iter().rev() {
        for cell in (1..axis.values.len()).map(|value| value * stride) {
            if grid.family(cell) != 0 && models(cell)? != first {
                return Ok(true);
            }
        }
        stride *= axis.values.len();
    }
    Ok(false)
}
