//! Every choice's standing against the requirements, and the runs that settle it.
//!
//! Each look at a growing sample is one more chance to be fooled. So a look before the last asks for a wider
//! interval than 95%, and a winner must pass a second time, on other runs.

use super::candidate::{Candidate, Look, Standing, Unmet};
use super::goal::Goal;
use super::question::Question;
use crate::decide::choices::Choices;
use crate::decide::require::{FIRST_FRESH_RUN, Judged, Observed, Requirement, Requirements, Score, Status};
use crate::scenario::{Cap, Caps, limit};
use crate::sweep::{Sweep, SweepError};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The jobs that a choice gets first, in at least two runs.
const FIRST_LOOK: u64 = 32;
/// Simulating this many requests takes about a second, which a search's close calls are worth.
const CHEAP_REQUESTS: u64 = 20_000_000;
/// A cell's runs keep every job's bill and time, at 16 bytes each.
const MOST_JOBS: u64 = 10_000_000;
/// The most choices that get their next runs at once.
const LARGEST_ROUND: usize = 1024;
/// One more budget on a run that is played anyway costs less than simulating this many requests.
const REQUESTS_A_BUDGET: u64 = 32;

/// A family and a concurrency. Its choices differ only in budgets, so they share a run until one binds.
pub type Group = (usize, i64);

pub struct Search<'a> {
    pub sweep: &'a Sweep<'a>,
    pub requirements: &'a Requirements,
    pub choices: &'a Choices,
    pub goal: &'a Goal,
    /// The runs that a choice needs before it can pass.
    pub least_runs: u64,
    pub max_runs: u64,
    /// The runs that a close call gets even if little hangs on it.
    pub cheap_runs: u64,
    /// The runs that one gets if much hangs on it, but there is an answer without it.
    pub close_runs: u64,
    /// The runs that a close call gets however unlikely it is to pass.
    sure_runs: u64,
    /// Whether the fewest runs of every choice would already be more than is cheap.
    pub is_costly: bool,
    pub runs_played: u64,
    candidates: Vec<Candidate>,
    groups: BTreeMap<Group, Vec<usize>>,
    /// So many more of a group's choices can share its runs for less than those runs cost.
    most_sharing: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        sweep: &'a Sweep<'a>,
        requirements: &'a Requirements,
        choices: &'a Choices,
        goal: &'a Goal,
        question: &Question,
    ) -> Self {
        let max_runs = question.max_runs.clamp(1, limit::RUNS);
        let one_is_enough =
            !requirements.has_chance() && !requirements.list().iter().any(Requirement::needs_all_runs);
        let least_runs = if one_is_enough { 1 } else { sweep.runs().min(max_runs) };
        let max_runs =
            max_runs.min((MOST_JOBS / sweep.jobs_a_run()).max(least_runs).max(requirements.fewest_runs()));
        // Runs that cannot show a requirement to be met would all be wasted.
        let max_runs = if requirements.fewest_runs() > max_runs { least_runs } else { max_runs };
        let mut search = Self {
            sweep,
            requirements,
            choices,
            goal,
            least_runs,
            max_runs,
            cheap_runs: 0,
            close_runs: 0,
            sure_runs: 0,
            is_costly: false,
            runs_played: 0,
            candidates: vec![Candidate::default(); choices.count()],
            groups: BTreeMap::new(),
            most_sharing: (sweep.requests_a_run() / sweep.jobs_a_run() / REQUESTS_A_BUDGET) as usize,
        };
        for choice in 0..choices.count() {
            search.groups.entry(search.group(choice)).or_default().push(choice);
        }
        let groups = search.groups.len() as u64;
        let affordable = CHEAP_REQUESTS / sweep.requests_a_run().saturating_mul(groups).max(1);
        let cheap = affordable.max(4 * least_runs.max(requirements.fewest_runs().min(max_runs)));
        search.is_costly = affordable < least_runs && least_runs > 1;
        let close = if search.is_costly { 2 * cheap } else { (max_runs / groups).max(2 * cheap) };
        search.close_runs = question.close_runs.map_or(close, |runs| runs.max(least_runs)).min(max_runs);
        search.cheap_runs = cheap.min(search.close_runs);
        search.sure_runs = (affordable / 4).min(search.cheap_runs);
        search
    }

    /// The caps that a choice's axes set.
    pub fn caps(&self, choice: usize) -> Caps {
        self.sweep.grid().caps(self.choices.first_cell(choice), Caps::NONE)
    }

    pub fn group(&self, choice: usize) -> Group {
        (self.sweep.grid().family(self.choices.first_cell(choice)), self.caps(choice).get(Cap::Concurrent))
    }

    /// These choices, which have had the same runs, and the open ones beside them that can share their next
    /// runs almost for nothing. A runner-up or the edge of a safe range would otherwise need them played again.
    fn with_neighbours(&self, choices: Vec<usize>) -> Vec<usize> {
        let runs = choices.first().map(|&choice| self.runs(choice));
        let is_level = |&other: &usize| {
            Some(self.runs(other)) == runs && self.candidates[other].standing == Standing::Open
        };
        let centres: BTreeMap<Group, usize> = choices.iter().map(|&one| (self.group(one), one)).collect();
        let mut all = BTreeSet::from_iter(choices);
        for (group, centre) in centres {
            let (members, reach) = (&self.groups[&group], self.most_sharing);
            let at = members.partition_point(|&member| member < centre);
            let near = &members[at.saturating_sub(reach)..members.len().min(at + reach + 1)];
            all.extend(near.iter().copied().filter(is_level));
        }
        all.into_iter().collect()
    }

    pub fn is_out(&self, choice: usize) -> bool {
        self.candidates[choice].standing == Standing::Out
    }

    pub fn has_passed(&self, choice: usize) -> bool {
        self.candidates[choice].standing == Standing::Passed
    }

    pub fn runs(&self, choice: usize) -> u64 {
        self.candidates[choice].runs
    }

    /// If the goal is a column, its value after each look.
    pub fn scores(&self, choice: usize) -> &[Score] {
        &self.candidates[choice].scores
    }

    /// How far a choice that has been played is from being of any help.
    pub fn distance(&self, choice: usize) -> f64 {
        self.candidates[choice].distance
    }

    /// For a choice that has been played and does not qualify, the requirement that it is furthest from.
    pub fn unmet(&self, choice: usize) -> Unmet {
        self.candidates[choice].unmet
    }

    /// The runs that a choice has had, and no fewer than a sweep would give it.
    pub fn full_runs(&self, choice: usize) -> u64 {
        self.runs(choice).max(self.sweep.runs()).min(self.max_runs)
    }

    /// How many runs to give a choice that only describes the winner's surroundings.
    pub fn patience_beside(&self, winner: usize) -> u64 {
        self.runs(winner).max(self.cheap_runs.min(self.least_runs * if self.is_costly { 1 } else { 4 }))
    }

    /// The runs to have at the look after one at `runs`.
    pub fn next_look(&self, runs: u64) -> u64 {
        let early = (4 * runs).max((FIRST_LOOK / self.sweep.jobs_a_run()).max(2));
        match runs {
            0 if self.requirements.list().iter().any(Requirement::needs_all_runs) => self.least_runs,
            _ if 2 * early <= self.least_runs => early,
            _ if runs < self.least_runs => self.least_runs,
            _ => (2 * runs).min(self.max_runs),
        }
    }

    /// Takes each of these choices to its next look. One that then has `patience` runs gets no more.
    pub fn advance(
        &mut self,
        choices: impl IntoIterator<Item = usize>,
        patience: u64,
    ) -> Result<(), SweepError> {
        let mut by_runs: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        choices.into_iter().for_each(|choice| by_runs.entry(self.runs(choice)).or_default().push(choice));
        // From the most runs down, so that no choice is taken along twice.
        for (had, choices) in by_runs.into_iter().rev() {
            let (choices, runs) = (self.with_neighbours(choices), self.next_look(had));
            let look = Look { runs, least_runs: self.least_runs, patience, max_runs: self.max_runs };
            let places = |&choice: &usize| {
                (self.choices.cells(choice).enumerate()).map(move |(case, cell)| (cell, (choice, case)))
            };
            let places: BTreeMap<usize, (usize, usize)> = choices.iter().flat_map(places).collect();
            let (requirements, column, cases) =
                (self.requirements, self.goal.column(), places.len() / choices.len());
            self.runs_played += places.len() as u64 * (runs - had);
            requirements.play(
                self.sweep,
                places.keys().copied().collect(),
                had..runs,
                column,
                |observed| {
                    let (choice, case) = places[&observed.cell];
                    let candidate = &mut self.candidates[choice];
                    if candidate.take(case, cases, &observed, requirements, column) {
                        candidate.conclude(look, requirements);
                    }
                },
            )?;
        }
        Ok(())
    }

    /// Whether a choice qualifies, if that is known or so many runs in all would hardly pass it.
    fn qualifies(&self, choice: usize, patience: u64) -> Option<bool> {
        let candidate = &self.candidates[choice];
        let is_early = candidate.runs < self.least_runs.max(self.sure_runs.min(patience));
        match candidate.standing {
            Standing::Open if is_early || candidate.has_hope(patience, self.requirements) => None,
            standing => Some(standing == Standing::Passed),
        }
    }

    /// Takes a choice out as too close to one that has failed.
    pub fn pass_over(&mut self, choice: usize, failed: usize) {
        let unmet = Unmet::of(std::iter::empty(), self.unmet(failed).requirement, Status::Undecided);
        let candidate = &mut self.candidates[choice];
        (candidate.standing, candidate.unmet) = (Standing::Out, unmet);
    }

    /// The place of the first of these choices that qualifies or, if `wanted` is false, that does not.
    ///
    /// A group's choices share their work, but groups behind the one sought are played for nothing. So a round
    /// takes whole groups: one at first, and then more.
    pub fn first(
        &mut self,
        choices: &[usize],
        wanted: bool,
        patience: u64,
    ) -> Result<Option<usize>, SweepError> {
        let (mut at, mut round, mut size) = (0, Vec::new(), 1);
        while let Some(&choice) = choices.get(at) {
            match self.qualifies(choice, patience) {
                Some(qualifies) if qualifies == wanted => return Ok(Some(at)),
                Some(_) => at += 1,
                None => {
                    let unsettled = |choices: &[usize], most: usize| -> Vec<usize> {
                        let outcomes =
                            choices.iter().map(|&choice| (choice, self.qualifies(choice, patience)));
                        let ahead = outcomes.take_while(|&(_, outcome)| outcome != Some(wanted));
                        ahead
                            .filter(|(_, outcome)| outcome.is_none())
                            .map(|(choice, _)| choice)
                            .take(most)
                            .collect()
                    };
                    round = unsettled(&round, usize::MAX);
                    if round.is_empty() {
                        let mut groups = BTreeSet::new();
                        let has_room = |&choice: &usize| {
                            groups.insert(self.group(choice));
                            groups.len() <= size
                        };
                        round = unsettled(&choices[at..], LARGEST_ROUND)
                            .into_iter()
                            .take_while(has_room)
                            .collect();
                        size = LARGEST_ROUND.min(4 * size);
                    }
                    let fewest = round.iter().map(|&choice| self.runs(choice)).min();
                    let laggards: Vec<usize> =
                        round.iter().copied().filter(|&choice| Some(self.runs(choice)) == fewest).collect();
                    self.advance(laggards, patience)?;
                }
            }
        }
        Ok(None)
    }

    /// Adds these runs of some choices' cells to `so_far`.
    fn play(
        &mut self,
        choices: &[usize],
        runs: Range<u64>,
        so_far: &mut BTreeMap<usize, Observed>,
    ) -> Result<(), SweepError> {
        let cells: Vec<usize> = choices.iter().flat_map(|&choice| self.choices.cells(choice)).collect();
        self.runs_played += cells.len() as u64 * (runs.end - runs.start);
        self.requirements.play(self.sweep, cells, runs, None, |observed| {
            so_far.entry(observed.cell).and_modify(|whole| whole.append(&observed)).or_insert(observed);
        })
    }

    /// Judges the cell of a choice that is hardest pressed.
    fn judge(&self, choice: usize, played: &BTreeMap<usize, Observed>) -> Judged {
        let strain = |row: &Judged| (row.status(), self.requirements.strain(&row.summary));
        let rows = self.choices.cells(choice).map(|cell| self.requirements.judged(&played[&cell]));
        rows.reduce(|a, b| if strain(&b) > strain(&a) { b } else { a }).expect("a choice has a cell")
    }

    /// Judges a choice on runs that had no part in choosing it. If it fails, it is out.
    pub fn confirm(&mut self, choice: usize) -> Result<Judged, SweepError> {
        let (mut so_far, mut played, mut runs) = (BTreeMap::new(), 0, self.full_runs(choice));
        let most = (4 * runs.max(self.close_runs)).min(self.max_runs);
        loop {
            self.play(&[choice], FIRST_FRESH_RUN + played..FIRST_FRESH_RUN + runs, &mut so_far)?;
            let judged = self.judge(choice, &so_far);
            let status = judged.status();
            if status == Status::Undecided && runs < most {
                (played, runs) = (runs, self.next_look(runs));
                continue;
            }
            let requirement = judged.findings.iter().take_while(|one| one.status != status).count();
            let candidate = &mut self.candidates[choice];
            candidate.standing = if status == Status::Met { Standing::Passed } else { Standing::Out };
            let statuses = judged.findings.iter().map(|one| one.status).enumerate();
            candidate.unmet = Unmet::of(statuses, requirement, status);
            return Ok(judged);
        }
    }

    /// Judges some choices on the same runs, from the first: as many as any of them has had.
    pub fn replay(&mut self, choices: &[usize]) -> Result<Vec<Judged>, SweepError> {
        let (runs, mut played) =
            (choices.iter().map(|&choice| self.full_runs(choice)).max(), BTreeMap::new());
        self.play(choices, 0..runs.unwrap_or(0), &mut played)?;
        Ok(choices.iter().map(|&choice| self.judge(choice, &played)).collect())
    }
}
