//! Many runs of many configurations.
//!
//! Cells are played in batches small enough to keep every run's bill and time in memory. Within a batch
//! each run's draws are made once, and cells that differ only in caps share a simulation until the caps
//! first disagree. Results are the same bytes however the work is divided.

pub mod shard;

pub(crate) mod batch;
mod columns;
mod fork;
mod results;
mod summary;
mod tally;
mod warnings;

pub use columns::{Column, Figure, write_figure};
pub use results::Results;
pub use summary::{Proportion, Spread, Summary, Z_95};
pub use tally::{Sample, Tally};
pub use warnings::Warning;

use crate::engine::{Plan, RunResult, TooLarge};
use crate::scenario::{Cap, Caps, Grid, Scenario, ScenarioError, describe};
use crate::units::Usd;
use batch::Batch;
use std::io::{self, Write};
use std::ops::Range;
use warnings::Warnings;

/// The most cells in a batch: their sums stay in the processor's cache.
pub(crate) const BATCH_CELLS: u64 = 1024;
/// The most runs of cells in a batch, at 16 bytes each.
pub(crate) const BATCH_RUNS: u64 = 8 << 20;
/// The same where each run's row waits in memory until those before it are written.
pub(crate) const BATCH_ROWS: u64 = 256 << 10;

/// Why a sweep did not finish.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Bad input.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A run passed one of the simulator's limits.
    #[error("run {run}{configuration} is too large: {limit}")]
    TooLarge {
        /// Its number.
        run: u64,
        /// Its configuration, as words to follow the number.
        configuration: String,
        /// The limit.
        limit: TooLarge,
    },
    /// Rows could not be written, or threads could not be started.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// One run of one cell.
#[derive(Clone, Copy, Debug)]
pub struct Played<'a> {
    /// The cell's number in the grid.
    pub cell: usize,
    /// The run's number.
    pub run: u64,
    /// The cell's caps.
    pub caps: &'a Caps,
    /// What happened.
    pub result: &'a RunResult,
}

/// Appends a run's row to a buffer.
pub type RowFormat<'a> = &'a (dyn Fn(Played, &mut Vec<u8>) + Sync);
/// Takes rows, in order, and `None` at the end of each cell's.
type RowSink<'a> = &'a mut dyn FnMut(Option<&[u8]>) -> io::Result<()>;
/// Is told, from any thread, of so many more runs of cells having been played.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

/// A grid that has been checked and can be played.
///
/// ```
/// use fansim::scenario::{Grid, Overrides, Source};
/// use fansim::sweep::Sweep;
///
/// let text = r#"
///     [[phases]]
///     name = "read"
///     workers = 100
///     model = "claude-haiku-5-5"
///     estimate = { input = 6000, output = 600 }
///     usage = { lognormal = { mean = 1, sigma = 0.4 } }
///
///     [sweep]
///     max_usd = [0.05, 0.50]
/// "#;
/// let grid = Grid::parse(Source { name: "job.toml".into(), text: text.into() }, &Overrides::default())?;
/// let results = Sweep::new(&grid)?.run()?;
/// assert_eq!(results.rows[0].complete.value(), 0.0);
/// assert_eq!(results.rows[1].complete.value(), 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Sweep<'a> {
    grid: &'a Grid,
    /// The first cell's, for what all cells have in common.
    pub(crate) first: Scenario,
    warnings: Vec<Warning>,
    threads: Option<rayon::ThreadPool>,
    progress: Progress<'a>,
    prepaid: Usd,
}

/// One cell of a grid, ready to run.
pub fn plan(grid: &Grid, cell: usize) -> Result<Plan, ScenarioError> {
    Plan::new(grid.scenario(cell)?).map_err(|error| grid.error_at(&error.key, &error.message))
}

fn in_chunks(cells: &[usize], most: u64) -> Vec<Vec<usize>> {
    cells.chunks(most.clamp(1, BATCH_CELLS) as usize).map(<[usize]>::to_vec).collect()
}

impl SweepError {
    /// The error for a run of a cell that passed a limit.
    pub fn too_large(grid: &Grid, cell: usize, run: u64, limit: TooLarge) -> Self {
        let settings = describe(grid.axes(), cell);
        Self::TooLarge {
            run,
            configuration: if settings.is_empty() { settings } else { format!(" of {settings}") },
            limit,
        }
    }
}

impl<'a> Sweep<'a> {
    /// Checks that every cell can be run. The sweep uses the calling thread only.
    pub fn new(grid: &'a Grid) -> Result<Self, ScenarioError> {
        let mut cells: Vec<usize> = (0..grid.cells()).collect();
        cells.sort_by_cached_key(|&cell| grid.family(cell));
        let mut warnings = Warnings::default();
        for family in cells.chunks(cells.len() / grid.families().count()) {
            let plan = plan(grid, family[0])?;
            let caps: Vec<_> =
                family.iter().map(|&cell| (cell, grid.caps(cell, plan.scenario().caps))).collect();
            warnings.check(&plan, &caps);
        }
        Ok(Self {
            grid,
            first: grid.scenario(0)?,
            warnings: warnings.finish(grid),
            threads: None,
            progress: &|_| {},
            prepaid: Usd::ZERO,
        })
    }

    /// Spreads runs over this many threads.
    pub fn with_jobs(self, jobs: usize) -> io::Result<Self> {
        let pool = || rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(io::Error::other);
        Ok(Self { threads: (jobs > 1).then(pool).transpose()?, ..self })
    }

    /// Reports progress as it goes.
    pub fn with_progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    /// Adds money that was spent before the job began to each bill in the summaries. No cap sees it.
    pub fn with_prepaid(self, prepaid: Usd) -> Self {
        Self { prepaid, ..self }
    }

    /// The grid.
    pub fn grid(&self) -> &'a Grid {
        self.grid
    }

    /// What arithmetic alone shows will go wrong.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The phases' names.
    pub fn phases(&self) -> Vec<String> {
        self.first.phases.iter().map(|phase| phase.name.clone()).collect()
    }

    /// How many runs each cell has.
    pub fn runs(&self) -> u64 {
        self.first.runs
    }

    /// Plays every run of every cell.
    pub fn run(&self) -> Result<Results, SweepError> {
        self.run_watched(|_, _| {})
    }

    /// As [`Self::run`], and shows `watch` each cell's tally before it is summed up.
    pub fn run_watched(&self, mut watch: impl FnMut(usize, &Tally)) -> Result<Results, SweepError> {
        self.run_all(None, &mut |_| Ok(()), &mut watch)
    }

    /// As [`Self::run`], and streams a row for each run to `out`: in grid order, then by run.
    pub fn run_with_rows(&self, format: RowFormat, out: &mut dyn Write) -> Result<Results, SweepError> {
        self.run_all(Some(format), &mut |rows| out.write_all(rows.unwrap_or_default()), &mut |_, _| {})
    }

    /// Divides cells into batches of bounded memory, with those together that share the most work.
    pub fn batches(&self, mut cells: Vec<usize>, runs: u64) -> Vec<Vec<usize>> {
        cells.sort_by_cached_key(|&cell| {
            let caps = self.grid.caps(cell, Caps::NONE);
            (self.grid.family(cell), Cap::BINDING.map(|cap| caps.get(cap)))
        });
        in_chunks(&cells, BATCH_RUNS / runs.max(1))
    }

    /// Plays these runs of one batch of cells. The tallies are in the order of `cells`.
    pub fn tally(&self, cells: &[usize], runs: Range<u64>) -> Result<Vec<Tally>, SweepError> {
        self.play(cells, runs, None, &mut |_| Ok(()))
    }

    fn run_all(
        &self,
        format: Option<RowFormat>,
        keep_rows: RowSink,
        watch: &mut dyn FnMut(usize, &Tally),
    ) -> Result<Results, SweepError> {
        let mut summaries = vec![Summary::default(); self.grid.cells()];
        for cells in self.all_batches(format.is_some()) {
            let tallies = self.play(&cells, 0..self.runs(), format, keep_rows)?;
            cells.iter().zip(&tallies).for_each(|(&cell, tally)| watch(cell, tally));
            self.summarise(&cells, tallies, &mut summaries);
        }
        Ok(self.results(summaries))
    }

    /// The whole grid in batches. Rows are written in grid order, so with rows the batches are too.
    fn all_batches(&self, with_rows: bool) -> Vec<Vec<usize>> {
        let cells: Vec<usize> = (0..self.grid.cells()).collect();
        if with_rows { in_chunks(&cells, BATCH_ROWS / self.runs()) } else { self.batches(cells, self.runs()) }
    }

    fn play(
        &self,
        cells: &[usize],
        runs: Range<u64>,
        format: Option<RowFormat>,
        keep_rows: RowSink,
    ) -> Result<Vec<Tally>, SweepError> {
        let batch = Batch::new(self.grid, cells)?;
        let (mut tallies, mut first) = (batch.tallies(runs.end - runs.start), runs.start);
        loop {
            // With rows, only a batch of one cell takes more than one turn, so their order holds.
            let end = if format.is_some() { runs.end.min(first + BATCH_ROWS) } else { runs.end };
            let shares = batch.play(self, first..end, (first - runs.start) as usize, &mut tallies, format)?;
            for cell in 0..format.map_or(0, |_| cells.len()) {
                shares.iter().try_for_each(|rows| keep_rows(Some(&rows[cell])))?;
                if end == runs.end {
                    keep_rows(None)?;
                }
            }
            if end == runs.end {
                return Ok(tallies);
            }
            first = end;
        }
    }

    fn summarise(&self, cells: &[usize], tallies: Vec<Tally>, summaries: &mut [Summary]) {
        for (&cell, summary) in cells.iter().zip(self.map(tallies, Tally::summarise)) {
            summaries[cell] = summary;
        }
    }

    /// The results that these summaries, one for each cell in grid order, make.
    pub fn results(&self, rows: Vec<Summary>) -> Results {
        Results {
            name: self.first.name.clone(),
            phases: self.phases(),
            axes: self.grid.axes().to_vec(),
            rows,
        }
    }

    fn jobs(&self) -> usize {
        self.threads.as_ref().map_or(1, rayon::ThreadPool::current_num_threads)
    }

    /// Works through the items on the sweep's threads, keeping their order.
    pub(crate) fn map<T: Send, U: Send>(&self, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
        use rayon::prelude::*;
        match &self.threads {
            Some(threads) => threads.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
            None => items.into_iter().map(work).collect(),
        }
    }
}
