//! `sweep`: playing a grid.

use super::conclusion::Conclusion;
use super::host::{Console, Host};
use super::input::{Shared, read_grid};
use super::outcome::Done;
use super::swept::{Outputs, Swept};
use crate::decide::paired::Kept;
use crate::decide::require::Requirements;
use crate::report::csv::RunRows;
use crate::scenario::Grid;
use crate::sweep::{Results, Sweep, SweepError};
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The scenario file
    pub scenario: PathBuf,
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    pub shared: Shared,
}

impl Options {
    pub fn grid(&self, host: Host) -> Result<Grid> {
        read_grid(&self.scenario, &self.shared.overrides(host.files)?, host)
    }

    /// Finds all that can be wrong before the runs, and not after them.
    pub fn sweep<'a>(&self, grid: &'a Grid, console: &'a dyn Console) -> Result<Sweep<'a>> {
        #[cfg(feature = "charts")]
        self.outputs.view(grid)?;
        let sweep = self.shared.sweep(grid, console)?;
        Requirements::or_defaults(grid, &[])?;
        Ok(sweep)
    }
}

/// Sweeps, and writes no file.
pub fn main(options: &Options, host: Host) -> Result<Done> {
    let grid = options.grid(host)?;
    let sweep = options.sweep(&grid, host.console)?;
    let mut runs_csv = options.outputs.per_run.then(Vec::new);
    let (results, kept) = play(&sweep, runs_csv.as_mut().map(|out| out as _), host.console)?;
    let conclusion = Conclusion::of(&sweep, results, Some(&kept))?;
    conclusion.tell(&sweep, &[], host.console)?;
    drop(sweep);
    Ok(Swept { grid, conclusion, outputs: options.outputs.clone(), runs_csv }.into())
}

/// Plays every run, streaming `runs.csv` if there is a place for it.
pub fn play(
    sweep: &Sweep,
    runs_csv: Option<&mut dyn Write>,
    console: &dyn Console,
) -> Result<(Results, Kept)> {
    console.begin(Some(sweep.grid().cells() as u64 * sweep.runs()));
    let mut kept = Kept::default();
    let results = match runs_csv {
        Some(out) => {
            let rows = RunRows::new(sweep);
            out.write_all(rows.header())?;
            sweep.run_with_rows(&|played, text| rows.write(played, text), out, |cell, tally| {
                kept.offer(sweep, cell, tally)
            })
        }
        None => sweep.run_watched(|cell, tally| kept.offer(sweep, cell, tally)),
    };
    console.end();
    Ok((results.map_err(surface_io)?, kept))
}

/// Takes an I/O error out of its wrapping, so that whoever gave the file knows it for one.
pub fn surface_io(error: SweepError) -> anyhow::Error {
    match error {
        SweepError::Io(error) => error.into(),
        other => other.into(),
    }
}
