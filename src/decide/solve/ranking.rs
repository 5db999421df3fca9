//! Configurations in the order of the goal, compared on the same luck.

use super::field::Field;
use super::{Goal, Measure};
use crate::decide::require::{Scatter, Trial};
use crate::scenario::{Cap, Caps, position_of};
use crate::sweep::{Column, Figure, SweepError, Z_95};

/// A rival gets more runs while it may be better than the leader by this much of the leader's value.
const WORTH_HAVING: f64 = 0.005;
/// The same for a probability or a rate, as a plain difference.
const SHARE_WORTH_HAVING: f64 = 0.001;
/// A costly close call is pursued only for an axis or a budget that is better by this much.
const WORTH_SETTLING: f64 = 0.025;
/// The most rivals that get more runs.
const RIVALS: usize = 32;
/// Among equals, the tightest of these wins, in this order.
const TIE_BREAK: [Cap; 5] = [Cap::Usd, Cap::SessionUsd, Cap::Tokens, Cap::Workers, Cap::Concurrent];

/// How a configuration compares with the winner on the goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// Whether the two are equal, or the 95% interval of their difference holds zero.
    pub is_tie: bool,
    /// If the goal is a column, the configuration's value less the winner's, on the same runs.
    pub difference: Option<f64>,
}

/// A column over the first so many runs.
struct Score {
    runs: u64,
    value: Figure,
    blocks: Vec<f32>,
}

impl Score {
    fn of(trial: &Trial, column: &Column) -> Self {
        let blocks = trial.blocks(column).map(|(_, value)| value as f32).collect();
        Self { runs: trial.summary.runs, value: column.of(&trial.summary), blocks }
    }

    /// This less another on the same runs, and half the width of that difference's 95% interval.
    fn less(&self, other: &Self) -> (f64, f64) {
        let differences = self.blocks.iter().zip(&other.blocks).map(|(own, other)| (1, (own - other).into()));
        (self.value.as_f64() - other.value.as_f64(), Scatter::of(differences).margin(Z_95).unwrap_or(0.0))
    }
}

fn worth_having(value: Figure) -> f64 {
    if let Figure::Share(_) = value { SHARE_WORTH_HAVING } else { WORTH_HAVING * value.as_f64() }
}

pub struct Ranking<'a> {
    goal: &'a Goal,
    /// Cells, best first.
    order: Vec<usize>,
    /// What each cell was first ranked by.
    values: Vec<f64>,
    /// If the goal is a column, each cell's scores over more and more runs.
    scores: Vec<Vec<Score>>,
}

impl<'a> Ranking<'a> {
    /// Drops the hopeless, and ranks the rest.
    pub fn screen(field: &mut Field, goal: &'a Goal) -> Result<Self, SweepError> {
        let grid = field.sweep.grid();
        let (mut order, mut values): (Vec<usize>, _) = ((0..grid.cells()).collect(), vec![0.0; grid.cells()]);
        let mut scores: Vec<Vec<Score>> = order.iter().map(|_| Vec::new()).collect();
        match &goal.measure {
            // An axis ranks cells unplayed, so only those near the top need any runs.
            &Measure::Axis(axis) => {
                let number = |cell| grid.axes()[axis].values[position_of(grid.axes(), cell)[axis]].number;
                order.iter().for_each(|&cell| values[cell] = number(cell).unwrap_or_default());
            }
            Measure::Column(column) => {
                while order.first().is_some_and(|&cell| field.next_look(field.runs(cell)) < field.least_runs)
                {
                    field.advance(order.clone(), field.max_runs, None, |_| {})?;
                    order.retain(|&cell| !field.is_out(cell));
                }
                field.advance(order.clone(), field.max_runs, Some(column), |trial| {
                    values[trial.cell] = column.of(&trial.summary).as_f64();
                    scores[trial.cell].push(Score::of(trial, column));
                })?;
            }
        }
        order.sort_by_cached_key(|&cell| {
            let caps = grid.caps(cell, Caps::NONE);
            TIE_BREAK.map(|cap| caps.get(cap))
        });
        order.sort_by(|&a, &b| goal.cost(values[a]).total_cmp(&goal.cost(values[b])));
        Ok(Self { goal, order, values, scores })
    }

    fn score(&self, cell: usize, runs: u64) -> Option<&Score> {
        self.scores[cell].iter().find(|score| score.runs == runs)
    }

    /// The place of the best cell that passes. Costly close calls that would gain next to nothing stay open.
    fn first_to_pass(&self, field: &mut Field) -> Result<Option<usize>, SweepError> {
        let Some(at) = field.first(&self.order, true, field.cheap_runs)? else {
            return field.first(&self.order, true, field.max_runs);
        };
        let (grid, holder) = (field.sweep.grid(), self.order[at]);
        let enough = match self.scores[holder].first() {
            Some(score) => worth_having(score.value),
            None => WORTH_SETTLING * self.values[holder].min(f64::MAX),
        };
        let matters = |&place: &usize| {
            let [own, held] = [self.order[place], holder].map(|cell| grid.caps(cell, Caps::NONE));
            let is_tighter =
                |&cap: &Cap| (own.get(cap) as f64) < (1.0 - WORTH_SETTLING) * held.get(cap) as f64;
            let mut budgets = TIE_BREAK.iter().filter(|&&cap| cap != Cap::Concurrent);
            (self.values[self.order[place]] - self.values[holder]).abs() > enough || budgets.any(is_tighter)
        };
        let places: Vec<usize> = (0..at).filter(matters).collect();
        let cells: Vec<usize> = places.iter().map(|&place| self.order[place]).collect();
        Ok(Some(field.first(&cells, true, field.max_runs)?.map_or(at, |first| places[first])))
    }

    /// The best cell that passes, once no other may be better by an amount worth having.
    pub fn leader(&mut self, field: &mut Field) -> Result<Option<usize>, SweepError> {
        while let Some(at) = self.first_to_pass(field)? {
            let leader = self.order[at];
            let (Measure::Column(column), Some(own)) = (&self.goal.measure, self.scores[leader].last())
            else {
                return Ok(Some(leader));
            };
            let worth_having = worth_having(own.value);
            let may_be_better = |score: &Score| {
                let (difference, margin) = score.less(own);
                self.goal.cost(difference) - margin < -worth_having
            };
            let is_rival =
                |&cell: &usize| !field.is_out(cell) && self.score(cell, own.runs).is_some_and(may_be_better);
            let mut rivals: Vec<usize> =
                self.order[at + 1..].iter().copied().filter(is_rival).take(RIVALS).collect();
            if rivals.is_empty() || own.runs >= field.max_runs {
                return Ok(Some(leader));
            }

            let runs = field.next_look(own.runs);
            let unplayed =
                rivals.iter().copied().chain([leader]).filter(|&cell| self.score(cell, runs).is_none());
            let unplayed = unplayed.collect();
            field.play(unplayed, 0..runs, Some(column), |trial| {
                self.scores[trial.cell].push(Score::of(&trial, column));
            })?;
            let cost =
                |cell| self.score(cell, runs).map_or(0.0, |score| self.goal.cost(score.value.as_f64()));
            rivals.retain(|&cell| cost(cell) < cost(leader));
            rivals.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
            self.order.retain(|cell| !rivals.contains(cell));
            self.order.splice(at..at, rivals);
        }
        Ok(None)
    }

    /// The cells ahead of this one, and those behind it.
    pub fn around(&self, cell: usize) -> (&[usize], &[usize]) {
        let at = self.order.iter().position(|&other| other == cell);
        at.map_or((&[], &[]), |at| (&self.order[..at], &self.order[at + 1..]))
    }

    /// Compares a cell with the winner on the most runs that both have had.
    pub fn gap(&self, cell: usize, winner: usize) -> Gap {
        let paired = |score: &Score| Some(score.less(self.score(winner, score.runs)?));
        match self.scores[cell].iter().rev().find_map(paired) {
            Some((difference, margin)) => {
                Gap { is_tie: difference.abs() <= margin, difference: Some(difference) }
            }
            None => Gap { is_tie: self.values[cell] == self.values[winner], difference: None },
        }
    }
}
