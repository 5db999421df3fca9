//! Choices in the order of the goal, compared on the same luck.

use super::search::Search;
use crate::decide::require::Score;
use crate::decide::thrift::{BUDGETS, Thrift};
use crate::scenario::{Cap, position_of};
use crate::sweep::{Figure, SweepError};

/// A rival gets more runs while it may be better than the leader by this much of the leader's value.
const WORTH_HAVING: f64 = 0.005;
/// The same for a probability or a rate, as a plain difference.
const SHARE_WORTH_HAVING: f64 = 0.001;
/// A costly close call is pursued only for an axis or a budget that is better by this much.
const WORTH_SETTLING: f64 = 0.025;
/// The most rivals that get more runs at once.
const RIVALS: usize = 32;
/// Differences on the same luck show in this many runs, so all choices are first ranked on them.
const RANKING_RUNS: u64 = 128;

/// How a configuration compares with the winner on the goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// Whether the two are equal, or the 95% interval of their difference holds zero.
    pub is_tie: bool,
    /// If the goal is a column, the configuration's value less the winner's, on the same runs.
    pub difference: Option<f64>,
}

fn worth_having(value: Figure) -> f64 {
    if let Figure::Share(_) = value { SHARE_WORTH_HAVING } else { WORTH_HAVING * value.as_f64() }
}

/// Two choices' scores on the most runs that both have had.
fn paired<'a>(search: &'a Search, one: usize, other: usize) -> Option<(&'a Score, &'a Score)> {
    search.scores(one).iter().zip(search.scores(other)).next_back()
}

pub struct Ranking {
    /// Choices, best first.
    order: Vec<usize>,
    /// What each choice was first ranked by.
    values: Vec<f64>,
    thrift: Vec<Thrift>,
}

impl Ranking {
    /// Drops the hopeless, and ranks the rest.
    pub fn screen(search: &mut Search) -> Result<Self, SweepError> {
        let (axes, goal) = (search.sweep.grid().axes(), search.goal);
        let mut order: Vec<usize> = (0..search.choices.count()).collect();
        // An axis ranks choices unplayed, so only those near the top need any runs.
        let enough = if goal.axis().is_some() { 0 } else { RANKING_RUNS.min(search.least_runs) };
        while order.first().is_some_and(|&choice| search.runs(choice) < enough) {
            search.advance(order.iter().copied(), search.max_runs)?;
            order.retain(|&choice| !search.is_out(choice));
        }
        let value = |choice| match goal.axis() {
            Some(axis) => goal.order.get(position_of(axes, search.choices.first_cell(choice))[axis]).copied(),
            None => search.scores(choice).last().map(|score| score.value.as_f64()),
        };
        let values: Vec<f64> =
            (0..search.choices.count()).map(|one| value(one).unwrap_or_default()).collect();
        let thrift = Thrift::of_each(search.sweep.grid(), search.choices)?;
        order.sort_by_key(|&choice| thrift[choice]);
        order.sort_by(|&a, &b| goal.cost(values[a]).total_cmp(&goal.cost(values[b])));
        Ok(Self { order, values, thrift })
    }

    /// Whether a choice that is ranked ahead of another would gain enough on it to be worth costly runs.
    fn matters(&self, search: &Search, choice: usize, holder: usize) -> bool {
        let enough = match search.scores(holder).first() {
            Some(score) => worth_having(score.value),
            None => WORTH_SETTLING * self.values[holder].min(f64::MAX),
        };
        let [own, held] = [choice, holder].map(|choice| search.caps(choice));
        let is_tighter = |&cap: &Cap| (own.get(cap) as f64) < (1.0 - WORTH_SETTLING) * held.get(cap) as f64;
        (self.values[choice] - self.values[holder]).abs() > enough
            || self.thrift[choice].quota < self.thrift[holder].quota
            || BUDGETS.iter().any(is_tighter)
    }

    /// The first to pass of the choices `ahead` of any `holder`, or else that one. Their runs grow from `patience`
    /// to `most`. Once one has passed, only those that matter beside it get more, and only as a close call does.
    fn settle(
        &self,
        search: &mut Search,
        mut ahead: Vec<usize>,
        mut holder: Option<usize>,
        (mut patience, most): (u64, u64),
    ) -> Result<Option<usize>, SweepError> {
        loop {
            let is_open = |&choice: &usize| {
                !search.is_out(choice) && holder.is_none_or(|holder| self.matters(search, choice, holder))
            };
            let open: Vec<usize> = ahead.iter().copied().filter(is_open).collect();
            search.first(&open, true, patience)?;
            // One that was only taken along may have passed too.
            if let Some(at) = ahead.iter().position(|&choice| search.has_passed(choice)) {
                holder = Some(ahead[at]);
                ahead.truncate(at);
            }
            if open.is_empty() || patience >= holder.map_or(most, |_| most.min(search.close_runs)) {
                return Ok(holder);
            }
            patience = search.next_look(patience);
        }
    }

    /// The best choice that passes. Costly close calls that would gain next to nothing stay open.
    fn first_to_pass(&self, search: &mut Search) -> Result<Option<usize>, SweepError> {
        let (least, cheap, most) = (search.least_runs, search.cheap_runs, search.max_runs);
        if !search.is_costly {
            return self.settle(search, self.order.clone(), None, (cheap, most));
        }
        // One group's budgets cost little more than one of them, and its best shows which others are worth playing.
        let mut rest = self.order.clone();
        while let Some(&top) = rest.iter().find(|&&choice| !search.is_out(choice)) {
            let group;
            (group, rest) = rest.into_iter().partition(|&choice| search.group(choice) == search.group(top));
            if let Some(holder) = self.settle(search, group, None, (least, cheap))? {
                let ahead = self.around(holder).0.to_vec();
                return self.settle(search, ahead, Some(holder), (least, most));
            }
        }
        self.settle(search, self.order.clone(), None, (cheap, most))
    }

    /// The best choice that passes, once no other may be better by an amount worth having.
    pub fn leader(&mut self, search: &mut Search) -> Result<Option<usize>, SweepError> {
        let goal = search.goal;
        while let Some(leader) = self.first_to_pass(search)? {
            let at = self.around(leader).0.len();
            let may_be_better = |(score, own): (&Score, &Score)| {
                let (difference, margin) = score.less(own);
                own.runs < search.close_runs && goal.cost(difference) - margin < -worth_having(own.value)
            };
            let is_rival = |&other: &usize| {
                !search.is_out(other) && paired(search, other, leader).is_some_and(may_be_better)
            };
            let mut rivals: Vec<usize> =
                self.order[at + 1..].iter().copied().filter(is_rival).take(RIVALS).collect();
            let runs = search.runs(leader);
            let Some(most) = rivals.iter().map(|&rival| search.runs(rival)).max() else {
                if self.put_lower_quotas_first(search, leader) {
                    continue;
                }
                return Ok(Some(leader));
            };

            // Of each pair, whichever has had fewer runs gets more.
            let behind = rivals.iter().copied().filter(|&rival| search.runs(rival) <= runs);
            let behind = behind.chain((most >= runs).then_some(leader));
            let behind: Vec<usize> = behind.filter(|&choice| search.runs(choice) < search.max_runs).collect();
            search.advance(behind, search.max_runs)?;
            let lead = |rival| {
                paired(search, rival, leader).map_or(0.0, |(score, own)| goal.cost(score.less(own).0))
            };
            rivals.retain(|&rival| lead(rival) < 0.0);
            rivals.sort_by(|&a, &b| lead(a).total_cmp(&lead(b)));
            self.order.retain(|choice| !rivals.contains(choice));
            self.order.splice(at..at, rivals);
        }
        Ok(None)
    }

    /// Moves ahead of the leader those that do as well as it with a lower quota, and says if there were any.
    fn put_lower_quotas_first(&mut self, search: &Search, leader: usize) -> bool {
        let is_as_good = |(score, own): (&Score, &Score)| {
            let (difference, margin) = score.less(own);
            search.goal.cost(difference) <= margin.max(worth_having(own.value))
        };
        let (ahead, behind) = self.around(leader);
        let (mut lower, rest): (Vec<usize>, Vec<usize>) = behind.iter().partition(|&&other| {
            self.thrift[other].quota < self.thrift[leader].quota
                && !search.is_out(other)
                && paired(search, other, leader).is_some_and(is_as_good)
        });
        lower.sort_by_key(|&choice| self.thrift[choice].quota);
        self.order = [ahead, &lower, &[leader], &rest].concat();
        !lower.is_empty()
    }

    /// Passes over so many of the choices behind this one that differ from it only in budgets, but not the last.
    pub fn pass_over(&self, search: &mut Search, choice: usize, count: usize) {
        let is_alike = |&other: &usize| !search.is_out(other) && search.group(other) == search.group(choice);
        let mut alike: Vec<usize> = self.around(choice).1.iter().copied().filter(is_alike).collect();
        alike.pop();
        alike.into_iter().take(count).for_each(|other| search.pass_over(other, choice));
    }

    /// The choices ahead of this one, and those behind it.
    pub fn around(&self, choice: usize) -> (&[usize], &[usize]) {
        let at = self.order.iter().position(|&other| other == choice);
        at.map_or((&[], &[]), |at| (&self.order[..at], &self.order[at + 1..]))
    }

    /// Compares a choice with the winner on the most runs that both have had.
    pub fn gap(&self, search: &Search, choice: usize, winner: usize) -> Gap {
        match paired(search, choice, winner).map(|(score, own)| score.less(own)) {
            Some((difference, margin)) => {
                Gap { is_tie: difference.abs() <= margin, difference: Some(difference) }
            }
            None => Gap { is_tie: self.values[choice] == self.values[winner], difference: None },
        }
    }
}
