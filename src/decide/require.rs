//! Requirements on the columns of `summary.csv`, and whether a configuration's runs meet them.
//!
//! ```
//! use fansim::scenario::{Grid, Overrides, Source};
//! use fansim::sweep::Sweep;
//! use fansim::decide::require::{Requirements, Verdict};
//!
//! let text = r#"
//!     runs = 100
//!     require = ["spent_usd_p95 <= $1", "complete_prob >= 99%"]
//!
//!     [[phases]]
//!     name = "read"
//!     workers = 100
//!     model = "claude-haiku-5-5"
//!     estimate = { input = 6000, output = 600 }
//!     usage = { lognormal = { mean = 1, sigma = 0.4 } }
//! "#;
//! let grid = Grid::parse(Source { name: "job.toml".into(), text: text.into() }, &Overrides::default())?;
//! let rows = Requirements::read(&grid, &[])?.judge(&Sweep::new(&grid)?)?;
//! assert_eq!(rows[0].findings[0].verdict, Verdict::Met);
//! // 100 complete runs out of 100 do not show 99%.
//! assert_eq!(rows[0].findings[1].verdict, Verdict::Undecided);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod evidence;
mod interval;
mod requirement;
mod trial;

pub use evidence::{Basis, Finding, Verdict};
pub use requirement::Requirement;

pub(super) use evidence::Evidence;
pub(super) use interval::Scatter;
pub(super) use trial::Trial;

use crate::scenario::{Grid, ScenarioError};
use crate::sweep::{Column, Summary, Sweep, SweepError, plan};
use std::collections::BTreeSet;
use std::ops::Range;

/// All that is asked of a grid's configurations.
#[derive(Clone, Debug)]
pub struct Requirements {
    list: Vec<Requirement>,
    /// The families in which two runs can differ.
    with_chance: BTreeSet<usize>,
}

/// One configuration's runs, held against the requirements.
#[derive(Clone, Debug)]
pub struct Judged {
    /// The cell's number in the grid.
    pub cell: usize,
    /// What its runs come to.
    pub summary: Summary,
    /// One for each requirement, in order.
    pub findings: Vec<Finding>,
}

impl Judged {
    /// The worst of its verdicts.
    pub fn verdict(&self) -> Verdict {
        self.findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Met)
    }
}

impl Requirements {
    /// The scenario's `require`, then these, as for `--require`. One that bounds the same column from the
    /// same side as one of the scenario's takes its place.
    pub fn read(grid: &Grid, flags: &[String]) -> Result<Self, ScenarioError> {
        let mut with_chance = BTreeSet::new();
        for family in grid.families() {
            if plan(grid, family)?.has_chance() {
                with_chance.insert(family);
            }
        }
        let scenario = grid.scenario(0)?;
        let phases: Vec<String> = scenario.phases.iter().map(|phase| phase.name.clone()).collect();
        let columns = Column::all(&phases);
        let provable = |requirement: Requirement| match requirement.why_unprovable() {
            Some(why) if !with_chance.is_empty() => Err(why),
            _ => Ok(requirement),
        };
        let flagged = |text: &String| {
            let error = |why: String| grid.error_in_flag(&format!("--require {text}"), &why);
            Requirement::parse(text, &columns).and_then(provable).map_err(error)
        };
        let flagged = flags.iter().map(flagged).collect::<Result<Vec<_>, _>>()?;
        let mut list = Vec::new();
        for (index, text) in scenario.require.iter().enumerate() {
            let error = |why: String| grid.error_at(&format!("require.{index}"), &why);
            let own = Requirement::parse(text, &columns).map_err(error)?;
            if !flagged.iter().any(|flag| flag.replaces(&own)) {
                list.push(provable(own).map_err(error)?);
            }
        }
        list.extend(flagged);
        Ok(Self { list, with_chance })
    }

    /// Each of them, in the order of a configuration's findings.
    pub fn list(&self) -> &[Requirement] {
        &self.list
    }

    /// Whether two runs of any configuration can differ.
    pub fn has_chance(&self) -> bool {
        !self.with_chance.is_empty()
    }

    /// The fewest runs in which all could be shown to be met, if every run went well.
    pub fn fewest_runs(&self) -> u64 {
        self.list.iter().map(Requirement::fewest_runs).max().filter(|_| self.has_chance()).unwrap_or(1)
    }

    /// Plays the scenario's `runs` of every cell, and judges each. The rows are in grid order.
    pub fn judge(&self, sweep: &Sweep) -> Result<Vec<Judged>, SweepError> {
        let mut rows = Vec::new();
        let cells = (0..sweep.grid().cells()).collect();
        self.play(sweep, cells, 0..sweep.runs(), None, |trial| rows.push(self.judged(&trial)))?;
        rows.sort_by_key(|row| row.cell);
        Ok(rows)
    }

    /// Plays these runs of these cells in bounded memory. `compared` is a column on which trials will be
    /// held against each other.
    pub(super) fn play(
        &self,
        sweep: &Sweep,
        cells: Vec<usize>,
        runs: Range<u64>,
        compared: Option<&Column>,
        mut each: impl FnMut(Trial),
    ) -> Result<(), SweepError> {
        let means = self.list.iter().filter(|requirement| requirement.is_on_mean());
        let columns: Vec<&Column> = means.map(|requirement| &requirement.column).chain(compared).collect();
        let is_exact = |cell| !self.with_chance.contains(&sweep.grid().family(cell));
        for cells in sweep.batches(cells, runs.end - runs.start) {
            Trial::play(sweep, &cells, runs.clone(), &columns, is_exact)?.into_iter().for_each(&mut each);
        }
        Ok(())
    }

    pub(super) fn judged(&self, trial: &Trial) -> Judged {
        let findings = self.list.iter().map(|requirement| Finding::of(requirement, trial)).collect();
        Judged { cell: trial.cell, summary: trial.summary.clone(), findings }
    }
}
