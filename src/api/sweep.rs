//! `sweep`: playing a grid, and telling what was found.

use super::host::{Console, Host};
use super::input::{Shared, read_grid};
use super::outcome::{Done, Error};
use crate::decide::paired::{Comparison, Kept};
use crate::decide::recommend::Recommendation;
use crate::decide::require::Requirements;
use crate::report::csv::{RunRows, write_summary};
use crate::report::decision::Advice;
use crate::report::findings::Findings;
use crate::report::json::{self, Object};
#[cfg(feature = "charts")]
use crate::report::{charts::View, html::Report};
use crate::scenario::Grid;
use crate::sweep::{Results, Sweep, SweepError};
use anyhow::Result;
use serde::{Deserialize, Serialize};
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

/// Which files a sweep makes.
#[derive(clap::Args, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// Also write runs.csv, with a row for each run
    #[arg(long)]
    pub per_run: bool,
    /// Write CSV only: no charts and no report
    #[cfg(feature = "charts")]
    #[arg(long)]
    pub no_charts: bool,
    /// The axis along the bottom of the charts [default: a dollar cap]
    #[cfg(feature = "charts")]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The axis for the charts' rows and curves [default: concurrency]
    #[cfg(feature = "charts")]
    #[arg(long, value_name = "KEY")]
    y: Option<String>,
}

#[cfg(feature = "charts")]
impl Outputs {
    /// What the charts show, if there are to be any. A bad `--x` or `--y` is an error in any case.
    pub fn view(&self, grid: &Grid) -> Result<Option<View>> {
        let view = View::choose(grid.axes(), self.x.as_deref(), self.y.as_deref())?;
        Ok((!self.no_charts).then_some(view))
    }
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
    Ok(Swept { grid, conclusion, outputs: options.outputs.clone(), runs_csv }.done())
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

/// A sweep's results, however they were come by, and what follows from them.
pub struct Conclusion {
    pub results: Results,
    recommendation: Recommendation,
    comparison: Option<Comparison>,
}

impl Conclusion {
    /// Only words and charts compare variants, and they need `kept`. `Kept::default()` gives the same bytes.
    pub fn of(sweep: &Sweep, results: Results, kept: Option<&Kept>) -> Result<Self> {
        let recommendation = Recommendation::of(sweep, &results)?;
        let comparison = match kept {
            Some(kept) => Comparison::of(sweep, kept, &results, recommendation.focus())?,
            None => None,
        };
        Ok(Self { results, recommendation, comparison })
    }

    pub fn findings<'a>(&'a self, sweep: &'a Sweep) -> Result<Findings<'a>> {
        let Self { results, recommendation, comparison } = self;
        Ok(Findings::of(sweep, sweep.grid().overrides(), results, recommendation, comparison.as_ref())?)
    }

    /// Tells what was found, and which files were written.
    pub fn tell(&self, sweep: &Sweep, files: &[String], console: &dyn Console) -> Result<()> {
        if console.wants_text() {
            console.say(&(self.findings(sweep)?.text() + &listed(files)))?;
        }
        if console.wants_json() {
            let advice =
                Advice { recommendation: &self.recommendation, sweep, overrides: sweep.grid().overrides() };
            say_rows(&self.results, &advice.json()?, files, console)?;
        }
        Ok(())
    }
}

/// The recommendation and the rows as JSON, a line each, without holding them all.
fn say_rows(results: &Results, advice: &Object, files: &[String], console: &dyn Console) -> Result<()> {
    let columns = &results.columns;
    let (name, files) = (serde_json::to_string(&results.name)?, serde_json::to_string(files)?);
    let mut text = format!("{{\n  \"name\": {name},\n  \"files\": {files},\n");
    for (key, value) in advice {
        text += &format!("  \"{key}\": {value},\n");
    }
    text += "  \"rows\": [";
    for (cell, row) in results.rows.iter().enumerate() {
        text += if cell == 0 { "\n    " } else { ",\n    " };
        text += &serde_json::to_string(&json::summary(&results.axes, cell, columns, row))?;
        if text.len() > 1 << 16 {
            console.say_json(&std::mem::take(&mut text))?;
        }
    }
    console.say_json(&(text + "\n  ]\n}\n"))
}

fn listed(files: &[String]) -> String {
    let line = |file: &String| format!("  {file}{}\n", if file.ends_with(".svg") { " and .png" } else { "" });
    let lines: String = files.iter().filter(|file| !file.ends_with(".png")).map(line).collect();
    if files.is_empty() { lines } else { format!("\nWrote\n{lines}") }
}

/// A finished sweep. Its files are made when they are asked for.
pub struct Swept {
    pub(crate) grid: Grid,
    pub(crate) conclusion: Conclusion,
    pub(crate) outputs: Outputs,
    pub(crate) runs_csv: Option<Vec<u8>>,
}

impl Swept {
    pub(crate) fn done(self) -> Done {
        Done { passed: true, swept: Some(self) }
    }

    /// The text of `summary.csv`.
    pub fn summary_csv(&self) -> Result<String, Error> {
        let mut bytes = Vec::new();
        write_summary(&self.conclusion.results, &mut bytes).map_err(anyhow::Error::from)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The text of `runs.csv`, if it was asked for and not written to a folder.
    pub fn runs_csv(&self) -> Option<&str> {
        str::from_utf8(self.runs_csv.as_ref()?).ok()
    }

    /// The names and texts of the SVG charts and of `report.html`.
    #[cfg(feature = "charts")]
    pub fn drawings(&self) -> Result<Vec<(String, String)>, Error> {
        let draw = || -> Result<_> {
            let Some(view) = self.outputs.view(&self.grid)? else { return Ok(Vec::new()) };
            let sweep = Sweep::new(&self.grid)?;
            let Report { charts, page } = Report::of(&self.conclusion.findings(&sweep)?, &view)?;
            let charts = charts.into_iter().map(|chart| (format!("{}.svg", chart.name), chart.svg));
            Ok(charts.chain([("report.html".to_owned(), page)]).collect())
        };
        Ok(draw()?)
    }
}
