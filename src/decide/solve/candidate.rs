//! What a search keeps of one choice between looks, so that no run is played twice.

use crate::decide::require::{Evidence, Observed, Requirement, Requirements, Score, Status};
use crate::sweep::{Column, Z_95};

/// The 99% interval passes a choice before its last look.
const Z_EARLY: f64 = 2.576;
/// The 99.9% interval drops one at the first look. It narrows as the runs left become too few to save it.
const Z_DROP: [f64; 2] = [3.3, 0.7];
/// A few runs can miss the rare ones that move a mean, so they drop only what misses it by this much.
const CLEAR_MISS: f64 = 0.1;

/// A choice is not worth more runs if, were it this many standard errors better than it looks, they would
/// still not pass it.
const HOPE: f64 = 1.5;

/// Why a configuration does not qualify.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unmet {
    /// Which of the requirements it is furthest from.
    pub requirement: usize,
    /// A bit for each of the first 64 that it misses.
    missed: u64,
    /// Missed, or undecided.
    pub status: Status,
}

impl Unmet {
    /// Of a configuration whose requirements stand so, in order.
    pub(super) fn of(
        statuses: impl Iterator<Item = (usize, Status)>,
        requirement: usize,
        status: Status,
    ) -> Self {
        let bits = statuses.filter(|&(index, status)| index < 64 && status == Status::Missed);
        Self { requirement, status, missed: bits.fold(0, |all, (index, _)| all | 1 << index) }
    }

    /// Every requirement that it misses or, if it misses none, the one that is undecided. One of them may be
    /// only a side effect of another, and the runs cannot tell which.
    pub fn requirements(self) -> impl Iterator<Item = usize> {
        let is_unmet =
            move |&index: &usize| index == self.requirement || index < 64 && self.missed >> index & 1 == 1;
        (0..64.max(self.requirement + 1)).filter(is_unmet)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Standing {
    #[default]
    Open,
    Passed,
    Out,
}

/// One look at a growing sample: its runs, among the marks that the search has set.
#[derive(Clone, Copy)]
pub struct Look {
    pub runs: u64,
    pub least_runs: u64,
    pub patience: u64,
    pub max_runs: u64,
}

/// The runs of one cell: the choice at one value of each guess.
#[derive(Clone, Default)]
struct Case {
    evidence: Vec<Evidence>,
    score: Option<Score>,
    distance: f64,
}

#[derive(Clone)]
pub struct Candidate {
    pub standing: Standing,
    pub runs: u64,
    pub distance: f64,
    pub unmet: Unmet,
    /// The goal's column after each look, averaged over the guesses.
    pub scores: Vec<Score>,
    cases: Vec<Case>,
    /// The cases that have had their runs for the look under way.
    arrived: usize,
}

impl Default for Candidate {
    fn default() -> Self {
        let (standing, unmet) =
            (Standing::Open, Unmet { requirement: 0, missed: 0, status: Status::Undecided });
        Self { standing, runs: 0, distance: 0.0, unmet, scores: Vec::new(), cases: Vec::new(), arrived: 0 }
    }
}

impl Candidate {
    /// Takes later runs of one of its cases. Returns whether all of them now have those runs.
    pub fn take(
        &mut self,
        case: usize,
        cases: usize,
        observed: &Observed,
        requirements: &Requirements,
        goal: Option<&Column>,
    ) -> bool {
        self.cases.resize_with(cases, Case::default);
        let case = &mut self.cases[case];
        for (index, requirement) in requirements.list().iter().enumerate() {
            let later = Evidence::of(requirement, observed);
            match case.evidence.get_mut(index) {
                Some(evidence) => evidence.add(&later, requirement),
                None => case.evidence.push(later),
            }
        }
        match (goal, &mut case.score) {
            (Some(column), Some(score)) => score.add(&Score::of(column, observed), column),
            (_, score) => *score = goal.map(|column| Score::of(column, observed)),
        }
        case.distance = requirements.distance(&observed.summary);
        self.arrived = (self.arrived + 1) % cases;
        self.arrived == 0
    }

    /// Whether more runs, up to `patience` in all, have a fair chance of passing it.
    pub fn has_hope(&self, patience: u64, requirements: &Requirements) -> bool {
        let share = self.runs as f64 / patience as f64;
        // The standard errors by which it must be on the right side by now.
        let z = Z_95 * share.sqrt() - HOPE * (1.0 - share).max(0.0).sqrt();
        let is_on_course = |(one, evidence): (&Requirement, &Evidence)| match evidence.status(one, z.abs()) {
            Status::Undecided => z <= 0.0 || one.is_implied,
            status => status == Status::Met,
        };
        share < 1.0
            && self.cases.iter().all(|case| requirements.list().iter().zip(&case.evidence).all(is_on_course))
    }

    /// Passes it, drops it or leaves it open.
    pub fn conclude(&mut self, look: Look, requirements: &Requirements) {
        let is_early = look.runs < look.least_runs;
        let z_pass = if look.runs >= look.patience { Z_95 } else { Z_EARLY };
        let z_drop = Z_DROP[0] + (Z_DROP[1] - Z_DROP[0]) * (look.runs as f64 / look.max_runs as f64).sqrt();
        let all =
            || self.cases.iter().flat_map(|case| requirements.list().iter().zip(&case.evidence).enumerate());
        let passes =
            !is_early && all().all(|(_, (one, evidence))| evidence.status(one, z_pass) == Status::Met);
        let is_hopeless = all().any(|(_, (one, evidence))| {
            let is_rough = is_early && (one.needs_blocks() || one.is_implied);
            let is_doubtful = is_rough && one.shortfall(evidence.score.value) < CLEAR_MISS;
            !is_doubtful && evidence.status(one, z_drop) == Status::Missed
        });
        let gravity = |(one, evidence): (&Requirement, &Evidence)| {
            let [usual, strict] = [Z_95, Z_EARLY].map(|z| evidence.status(one, z));
            (usual, strict != Status::Met, one.shortfall(evidence.score.value).to_bits())
        };
        let gravest = all().map(|(index, pair)| (gravity(pair), std::cmp::Reverse(index))).max();
        if let Some(((status, ..), index)) = gravest {
            let statuses = all().map(|(index, (one, evidence))| (index, evidence.status(one, Z_95)));
            self.unmet = Unmet::of(statuses, index.0, status.max(Status::Undecided));
        }
        self.runs = look.runs;
        self.distance = self.cases.iter().map(|case| case.distance).fold(0.0, f64::max);
        self.scores.extend(Score::mean(self.cases.iter().filter_map(|case| case.score.as_ref())));
        if passes {
            self.standing = Standing::Passed;
        } else if is_hopeless || look.runs == look.max_runs && self.standing == Standing::Open {
            (self.standing, self.cases) = (Standing::Out, Vec::new());
        }
    }
}
