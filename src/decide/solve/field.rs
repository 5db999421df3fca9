//! Every configuration's standing against the requirements, and the runs that settle it.
//!
//! Each look at a growing sample is one more chance to be fooled. So a look before the last asks for a wider
//! interval than 95%, and a winner must pass a second time, on other runs.

use super::{FIRST_FRESH_RUN, Obstacle};
use crate::decide::require::{Evidence, Judged, Requirement, Requirements, Trial, Verdict};
use crate::scenario::{Cap, Caps};
use crate::sweep::{Column, Figure, Sweep, SweepError, Z_95, plan};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const FIRST_LOOK: u64 = 32;
/// The 99% interval passes a configuration before its last look.
const Z_EARLY: f64 = 2.576;
/// The 99.9% interval drops one at the first look. It narrows as the runs left become too few to save it.
const Z_DROP: [f64; 2] = [3.3, 0.7];
/// A few runs can miss the rare ones that move a mean, so they drop only what misses it by this much.
const CLEAR_MISS: f64 = 0.1;
/// Simulating this many workers takes about a second, which any close call is worth.
const CHEAP_WORKERS: u64 = 20_000_000;
/// The most configurations that are raced at once.
const LARGEST_HEAT: usize = 1024;
/// One more budget on a run that is played anyway costs less than simulating this many workers.
const WORKERS_A_RIDER: u64 = 64;

#[derive(Clone, Copy, Default, PartialEq)]
enum Standing {
    #[default]
    Open,
    Passed,
    Dropped,
    Unconfirmed(Obstacle),
}

#[derive(Clone, Default)]
struct Entrant {
    standing: Standing,
    runs: u64,
    coverage: f64,
    evidence: Vec<Evidence>,
}

pub struct Field<'a> {
    pub sweep: &'a Sweep<'a>,
    pub requirements: &'a Requirements,
    /// The runs that a configuration needs before it can pass.
    pub least_runs: u64,
    pub max_runs: u64,
    /// The runs that a close call gets even if little hangs on it.
    pub cheap_runs: u64,
    pub runs_played: u64,
    entrants: Vec<Entrant>,
    /// The cells that were open after their full runs, by what they share a run with.
    close_calls: BTreeMap<Kin, BTreeSet<usize>>,
    most_riders: usize,
}

/// A family and a concurrency. Such cells differ only in budgets, so they share a run until one binds.
type Kin = (usize, i64);

/// How far values are from meeting the requirements. Of equal misses, that which does more of the job is nearer.
pub fn distance(requirements: &Requirements, values: impl Iterator<Item = Figure>, coverage: f64) -> f64 {
    let shortfalls = requirements.list().iter().zip(values).map(|(one, value)| one.shortfall(value));
    shortfalls.sum::<f64>() + (1.0 - coverage) * 1e-6
}

impl<'a> Field<'a> {
    pub fn new(
        sweep: &'a Sweep<'a>,
        requirements: &'a Requirements,
        max_runs: u64,
    ) -> Result<Self, SweepError> {
        let one_is_enough =
            !requirements.has_chance() && !requirements.list().iter().any(Requirement::needs_all_runs);
        let least_runs = if one_is_enough { 1 } else { sweep.runs().min(max_runs) };
        // Runs that cannot show a requirement to be met would all be wasted.
        let max_runs = if requirements.fewest_runs() > max_runs { least_runs } else { max_runs };
        let entrants = vec![Entrant::default(); sweep.grid().cells()];
        let workers_of = |cell| {
            let plan = plan(sweep.grid(), cell)?;
            Ok::<u64, SweepError>((0..sweep.phases().len()).map(|phase| plan.outline(phase).workers).sum())
        };
        // An axis of widths has its largest at one end.
        let workers = workers_of(0)?.max(workers_of(entrants.len() - 1)?);
        let cheap_runs = (CHEAP_WORKERS / workers.max(1))
            .max(4 * least_runs.max(requirements.fewest_runs().min(max_runs)));
        let cheap_runs = cheap_runs.min(max_runs);
        Ok(Self {
            sweep,
            requirements,
            least_runs,
            max_runs,
            cheap_runs,
            runs_played: 0,
            entrants,
            close_calls: BTreeMap::new(),
            most_riders: (workers / WORKERS_A_RIDER) as usize,
        })
    }

    fn kin(&self, cell: usize) -> Kin {
        let grid = self.sweep.grid();
        (grid.family(cell), grid.caps(cell, Caps::NONE).get(Cap::Concurrent))
    }

    /// These cells, which have had the same runs, and the close calls that can share their next ones almost
    /// for nothing. A runner-up or the edge of a safe range would otherwise need those runs played again.
    fn with_riders(&self, cells: Vec<usize>) -> Vec<usize> {
        let runs = cells.first().map(|&cell| self.runs(cell));
        let kins: BTreeSet<Kin> = cells.iter().map(|&cell| self.kin(cell)).collect();
        let calls = kins.iter().filter_map(|kin| self.close_calls.get(kin));
        let riders = calls.filter(|calls| calls.len() <= self.most_riders).flatten().copied();
        let riders = riders
            .filter(|&cell| Some(self.runs(cell)) == runs && self.entrants[cell].standing == Standing::Open);
        riders.chain(cells).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn is_out(&self, cell: usize) -> bool {
        !matches!(self.entrants[cell].standing, Standing::Open | Standing::Passed)
    }

    pub fn runs(&self, cell: usize) -> u64 {
        self.entrants[cell].runs
    }

    /// The runs that a cell has had, and no fewer than a sweep would give it.
    pub fn full_runs(&self, cell: usize) -> u64 {
        self.runs(cell).max(self.sweep.runs()).min(self.max_runs)
    }

    /// How many runs to give a configuration that only describes the winner's surroundings.
    pub fn patience_beside(&self, winner: usize) -> u64 {
        self.runs(winner).max(4 * self.least_runs).min(self.max_runs)
    }

    /// The runs to have at the look after one at `runs`.
    pub fn next_look(&self, runs: u64) -> u64 {
        let early = (4 * runs).max(FIRST_LOOK);
        match runs {
            0 if self.requirements.list().iter().any(Requirement::needs_all_runs) => self.least_runs,
            _ if 4 * early <= self.least_runs => early,
            _ if runs < self.least_runs => self.least_runs,
            _ => (2 * runs).min(self.max_runs),
        }
    }

    /// Plays runs that leave the standings as they are.
    pub fn play(
        &mut self,
        cells: Vec<usize>,
        runs: Range<u64>,
        compared: Option<&Column>,
        each: impl FnMut(Trial),
    ) -> Result<(), SweepError> {
        self.runs_played += cells.len() as u64 * (runs.end - runs.start);
        self.requirements.play(self.sweep, cells, runs, compared, each)
    }

    /// Takes cells that have had the same runs to their next look. `each` is shown the new runs.
    pub fn advance(
        &mut self,
        cells: Vec<usize>,
        patience: u64,
        compared: Option<&Column>,
        mut each: impl FnMut(&Trial),
    ) -> Result<(), SweepError> {
        let Some(had) = cells.first().map(|&cell| self.runs(cell)) else { return Ok(()) };
        let (runs, list) = (self.next_look(had), self.requirements.list());
        // The early looks are short, and starting over after them gives `each` one whole trial to rank by.
        let from = if had < self.least_runs { 0 } else { had };
        let is_early = runs < self.least_runs;
        let z_pass = if runs >= patience { Z_95 } else { Z_EARLY };
        let z_drop = Z_DROP[0] + (Z_DROP[1] - Z_DROP[0]) * (runs as f64 / self.max_runs as f64).sqrt();
        let is_last = runs == self.max_runs;
        let mut entrants = std::mem::take(&mut self.entrants);
        let played = self.play(cells.clone(), from..runs, compared, |trial| {
            each(&trial);
            let entrant = &mut entrants[trial.cell];
            let new = list.iter().map(|requirement| Evidence::of(requirement, &trial));
            if from == 0 {
                entrant.evidence = new.collect();
            } else {
                entrant
                    .evidence
                    .iter_mut()
                    .zip(new)
                    .zip(list)
                    .for_each(|((old, new), one)| old.add(&new, one));
            }
            (entrant.runs, entrant.coverage) = (runs, trial.summary.coverage_mean);
            let all = || list.iter().zip(&entrant.evidence);
            let passes =
                !is_early && all().all(|(one, evidence)| evidence.verdict(one, z_pass) == Verdict::Met);
            let is_hopeless = all().any(|(one, evidence)| {
                let is_doubtful = is_early && one.is_on_mean() && one.shortfall(evidence.value) < CLEAR_MISS;
                !is_doubtful && evidence.verdict(one, z_drop) == Verdict::Missed
            });
            if passes {
                entrant.standing = Standing::Passed;
            } else if is_hopeless || is_last {
                entrant.standing = Standing::Dropped;
            }
        });
        self.entrants = entrants;
        for cell in cells.into_iter().filter(|_| !is_early) {
            let calls = self.close_calls.entry(self.kin(cell)).or_default();
            if self.entrants[cell].standing == Standing::Open {
                calls.insert(cell)
            } else {
                calls.remove(&cell)
            };
        }
        played
    }

    /// Whether a cell qualifies, if that is known or it has had all the runs that it will get.
    fn qualifies(&self, cell: usize, patience: u64) -> Option<bool> {
        let entrant = &self.entrants[cell];
        (entrant.standing != Standing::Open || entrant.runs >= patience)
            .then_some(entrant.standing == Standing::Passed)
    }

    /// The place of the first of these cells that qualifies or, if `wanted` is false, that does not.
    ///
    /// Cells that race together share work, but those behind the one sought race for nothing. So heats
    /// start small and grow.
    pub fn first(
        &mut self,
        cells: &[usize],
        wanted: bool,
        patience: u64,
    ) -> Result<Option<usize>, SweepError> {
        let (mut at, mut heat, mut size) = (0, Vec::new(), 1);
        while let Some(&cell) = cells.get(at) {
            match self.qualifies(cell, patience) {
                Some(qualifies) if qualifies == wanted => return Ok(Some(at)),
                Some(_) => at += 1,
                None => {
                    let racing = |cells: &[usize], most: usize| -> Vec<usize> {
                        let outcomes = cells.iter().map(|&cell| (cell, self.qualifies(cell, patience)));
                        let ahead = outcomes.take_while(|&(_, outcome)| outcome != Some(wanted));
                        ahead
                            .filter(|(_, outcome)| outcome.is_none())
                            .map(|(cell, _)| cell)
                            .take(most)
                            .collect()
                    };
                    heat = racing(&heat, usize::MAX);
                    if heat.is_empty() {
                        (heat, size) = (racing(&cells[at..], size), LARGEST_HEAT.min(4 * size));
                    }
                    let fewest = heat.iter().map(|&cell| self.runs(cell)).min();
                    let laggards = heat.iter().copied().filter(|&cell| Some(self.runs(cell)) == fewest);
                    self.advance(self.with_riders(laggards.collect()), patience, None, |_| {})?;
                }
            }
        }
        Ok(None)
    }

    /// Judges a cell on runs that had no part in choosing it. If it fails, it is out.
    pub fn confirm(&mut self, cell: usize) -> Result<Result<Judged, Judged>, SweepError> {
        let (mut whole, mut played) = (None::<Trial>, 0);
        let mut runs = self.full_runs(cell);
        loop {
            let fresh = FIRST_FRESH_RUN + played..FIRST_FRESH_RUN + runs;
            self.play(vec![cell], fresh, None, |trial| match &mut whole {
                Some(whole) => whole.append(trial),
                None => whole = Some(trial),
            })?;
            let judged = self.requirements.judged(whole.as_ref().expect("it has just been played"));
            match judged.verdict() {
                Verdict::Met => {
                    self.entrants[cell].standing = Standing::Passed;
                    return Ok(Ok(judged));
                }
                Verdict::Undecided if runs < self.max_runs => (played, runs) = (runs, self.next_look(runs)),
                verdict => {
                    let requirement = judged.findings.iter().take_while(|one| one.verdict != verdict).count();
                    self.entrants[cell].standing = Standing::Unconfirmed(Obstacle { requirement, verdict });
                    return Ok(Err(judged));
                }
            }
        }
    }

    /// Judges cells on their full runs.
    pub fn replay(&mut self, cells: &[usize]) -> Result<Vec<Judged>, SweepError> {
        let mut by_runs: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for &cell in cells {
            by_runs.entry(self.full_runs(cell)).or_default().push(cell);
        }
        let (requirements, mut rows) = (self.requirements, Vec::new());
        for (runs, cells) in by_runs {
            self.play(cells, 0..runs, None, |trial| rows.push(requirements.judged(&trial)))?;
        }
        Ok(rows)
    }

    pub fn distance(&self, cell: usize) -> f64 {
        let entrant = &self.entrants[cell];
        distance(self.requirements, entrant.evidence.iter().map(|evidence| evidence.value), entrant.coverage)
    }

    /// For a cell that has been played and does not qualify, the requirement that it is furthest from.
    pub fn obstacle(&self, cell: usize) -> Obstacle {
        let entrant = &self.entrants[cell];
        if let Standing::Unconfirmed(obstacle) = entrant.standing {
            return obstacle;
        }
        let gravity = |(one, evidence): (&Requirement, &Evidence)| {
            let [usual, strict] = [Z_95, Z_EARLY].map(|z| evidence.verdict(one, z));
            (usual, strict != Verdict::Met, one.shortfall(evidence.value).to_bits())
        };
        let gravities = self.requirements.list().iter().zip(&entrant.evidence).map(gravity).enumerate();
        let (requirement, (verdict, ..)) =
            gravities.rev().max_by_key(|&(_, gravity)| gravity).expect("only a requirement can be failed");
        Obstacle { requirement, verdict: verdict.max(Verdict::Undecided) }
    }
}
