//! A search from start to end: the winner and what lies around it, or else the nearest miss.

use super::candidate::Unmet;
use super::ranking::{Gap, Ranking};
use super::search::Search;
use crate::decide::require::{Judged, Status};
use crate::scenario::position_of;
use crate::sweep::SweepError;

const RUNNERS_UP: usize = 4;
/// So many choices are played in full to find the nearest miss.
const NEAR_MISSES: usize = 8;

/// The best configuration that meets every requirement.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Its confirmation, on fresh runs. With guesses, that at the values where it is hardest pressed.
    pub best: Judged,
    /// The runs from 0 on that it took to pass in the search, and so that a check of it needs.
    pub runs_to_pass: u64,
    /// One for each setting that has several values.
    pub ranges: Vec<SafeRange>,
    /// The cells of the next few that qualified in the search, best first, each with how far it is behind.
    pub runners_up: Vec<(usize, Gap)>,
    /// The cell of the best that would have won, but could not be shown to meet the requirements or to miss them.
    pub too_close: Option<(usize, Unmet)>,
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
    pub ends: Vec<(usize, Unmet)>,
}

/// A choice, and its runs against the requirements.
pub type Outcome = (usize, Judged);

/// The best choice that passes its confirmation. If there is none, the one that is nearest to helping.
pub fn best(search: &mut Search, ranking: &mut Ranking) -> Result<Outcome, SweepError> {
    let mut misses = Vec::new();
    while let Some(leader) = ranking.leader(search)? {
        let judged = search.confirm(leader)?;
        if judged.status() == Status::Met {
            return Ok((leader, judged));
        }
        misses.push((leader, judged));
        // The next budgets would meet the same fresh runs, so each further miss calls for a longer step.
        let alike = misses.iter().filter(|miss| search.group(miss.0) == search.group(leader)).count();
        ranking.pass_over(search, leader, (1 << alike.saturating_sub(3).min(16)) - 1);
    }

    // The closest are played in full, since one that was dropped by bad luck can still win.
    let mut closest: Vec<usize> = (0..search.choices.count()).collect();
    closest.retain(|&choice| misses.iter().all(|miss| miss.0 != choice));
    closest.sort_by(|&a, &b| search.distance(a).total_cmp(&search.distance(b)));
    closest.truncate(NEAR_MISSES);
    for (&choice, mut judged) in closest.iter().zip(search.replay(&closest)?) {
        if judged.status() == Status::Met {
            judged = search.confirm(choice)?;
        }
        if judged.status() == Status::Met {
            return Ok((choice, judged));
        }
        misses.push((choice, judged));
    }
    let distance = |(_, row): &Outcome| (search.requirements.distance(&row.summary), row.status());
    let nearest = misses.into_iter().reduce(|a, b| if distance(&b) < distance(&a) { b } else { a });
    Ok(nearest.expect("a grid has at least one cell"))
}

/// Works out what lies around the winner.
pub fn surround(
    search: &mut Search,
    ranking: &Ranking,
    (winner, best): Outcome,
) -> Result<Answer, SweepError> {
    let (axes, choices) = (search.sweep.grid().axes(), search.choices);
    let (patience, runs_to_pass) = (search.patience_beside(winner), search.full_runs(winner));
    // Other choices are named at the winner's values of the guesses.
    let guessed = best.cell - choices.first_cell(winner);
    let cell = |choice| choices.first_cell(choice) + guessed;

    let is_setting = |axis: &usize| axes[*axis].values.len() > 1 && !choices.guesses.contains(axis);
    let ranges = (0..axes.len()).filter(is_setting).map(|axis| safe_range(search, winner, axis, patience));
    let ranges = ranges.collect::<Result<_, _>>()?;

    let (ahead, mut behind) = ranking.around(winner);
    let mut runners_up = Vec::new();
    while runners_up.len() < RUNNERS_UP
        && let Some(at) = search.first(behind, true, patience)?
    {
        runners_up.push((cell(behind[at]), ranking.gap(search, behind[at], winner)));
        behind = &behind[at + 1..];
    }

    let is_better = |&&choice: &&usize| {
        let gap = ranking.gap(search, choice, winner);
        !gap.is_tie && gap.difference.is_none_or(|difference| search.goal.cost(difference) < 0.0)
    };
    let was_played = |&&choice: &&usize| search.runs(choice) > 0;
    let too_close =
        ahead.iter().filter(was_played).filter(is_better).map(|&choice| (cell(choice), search.unmet(choice)));
    let too_close = too_close.into_iter().find(|(_, unmet)| unmet.status == Status::Undecided);
    Ok(Answer { runs_to_pass, best, ranges, runners_up, too_close })
}

fn safe_range(
    search: &mut Search,
    winner: usize,
    axis: usize,
    patience: u64,
) -> Result<SafeRange, SweepError> {
    let (axes, choices) = (search.sweep.grid().axes(), search.choices);
    let choice = |value: usize| choices.along(axes, winner, axis, value);
    let mut values: Vec<usize> = (0..axes[axis].values.len()).collect();
    let numbers: Option<Vec<f64>> = axes[axis].values.iter().map(|value| value.number).collect();
    let (safe, ends) = if let Some(numbers) = &numbers {
        values.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        let own = position_of(axes, choices.first_cell(winner))[axis];
        let here = values.iter().position(|&value| value == own).expect("the winner is on its axis");
        let upwards: Vec<usize> = values.iter().copied().map(choice).collect();
        let downwards: Vec<usize> = upwards[..here].iter().rev().copied().collect();
        let below = search.first(&downwards, false, patience)?.map(|steps| here - 1 - steps);
        let above = search.first(&upwards[here..], false, patience)?.map(|steps| here + steps);
        let safe = values[below.map_or(0, |at| at + 1)..above.unwrap_or(values.len())].to_vec();
        (safe, below.into_iter().chain(above).map(|at| values[at]).collect())
    } else {
        let (mut safe, mut ends) = (Vec::new(), Vec::new());
        for value in values {
            let qualifies = search.first(&[choice(value)], true, patience)?.is_some();
            if qualifies { &mut safe } else { &mut ends }.push(value);
        }
        (safe, ends)
    };
    let ends = ends.into_iter().map(|value| (value, search.unmet(choice(value)))).collect();
    Ok(SafeRange { axis, is_ordered: numbers.is_some(), safe, ends })
}
