//! `fansim sweep`

use super::folder::Folder;
use super::input::{Shared, read_grid};
use super::terminal::{progress_bar, say, say_json_text};
use crate::decide::paired::{Comparison, Kept};
use crate::decide::recommend::Recommendation;
use crate::decide::require::Requirements;
use crate::report::charts::{self, View};
use crate::report::csv::{RunRows, write_summary};
use crate::report::decision::Advice;
use crate::report::findings::Findings;
use crate::report::html::Report;
use crate::report::json::{self, Object};
use crate::scenario::{Grid, Overrides};
use crate::sweep::shard::Shard;
use crate::sweep::{Results, Sweep, SweepError};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Simulate every configuration of a grid, and write CSV, charts and report.html
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fansim sweep scenario.toml --vary max_concurrent=1..64:x2 --vary max_usd=0.1..0.6:0.05"
)]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// The folder for the results [default: output/ and the scenario's name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Do only share I of N, for `fansim merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    shared: Shared,
}

/// Which files a sweep writes.
#[derive(clap::Args, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// Also write runs.csv, with a row for each run
    #[arg(long)]
    pub per_run: bool,
    /// Write CSV only: no charts and no report
    #[arg(long)]
    pub no_charts: bool,
    /// The axis along the bottom of the charts [default: a dollar cap]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The axis for the charts' rows and curves [default: concurrency]
    #[arg(long, value_name = "KEY")]
    y: Option<String>,
}

impl Outputs {
    /// The folder for these files, once it is sure that none would replace someone else's.
    pub fn folder(&self, path: &Path) -> Result<Folder> {
        let mut names = vec!["summary.csv".to_owned()];
        names.extend(self.per_run.then(|| "runs.csv".to_owned()));
        if !self.no_charts {
            names.push("report.html".to_owned());
            names.extend(charts::names().flat_map(|name| [format!("{name}.svg"), format!("{name}.png")]));
        }
        let folder = Folder::open(path, "sweep")?;
        folder.claim(names)?;
        Ok(folder)
    }

    /// What the charts show, if there are to be any. A bad `--x` or `--y` is an error in any case.
    pub fn view(&self, grid: &Grid) -> Result<Option<View>> {
        let view = View::choose(grid.axes(), self.x.as_deref(), self.y.as_deref())?;
        Ok((!self.no_charts).then_some(view))
    }
}

/// Takes an I/O error out of its wrapping, so that [`Folder::stream`] knows it for one.
pub fn surface_io(error: SweepError) -> anyhow::Error {
    match error {
        SweepError::Io(error) => error.into(),
        other => other.into(),
    }
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let overrides = args.shared.overrides();
    let grid = read_grid(&args.scenario, &overrides)?;
    let view = args.outputs.view(&grid)?;
    let sweep = args.shared.sweep(&grid)?;
    // A bad requirement is better found before the runs than after them.
    Requirements::or_defaults(&grid, &[])?;
    let out = args.out.clone().unwrap_or_else(|| default_folder(&args.scenario));
    if let Some(shard) = args.shard {
        super::shard::play(sweep, shard, overrides, args.outputs.clone(), &out, args.shared.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut folder = args.outputs.folder(&out)?;

    let bar = progress_bar(grid.cells() as u64 * sweep.runs());
    let progress = |runs| bar.inc(runs);
    let sweep = sweep.with_progress(&progress);
    let mut kept = Kept::default();
    let results = if args.outputs.per_run {
        let rows = RunRows::new(&sweep);
        folder.stream("runs.csv", |out| {
            out.write_all(rows.header())?;
            sweep
                .run_with_rows(&|played, text| rows.write(played, text), out, |cell, tally| {
                    kept.offer(&sweep, cell, tally)
                })
                .map_err(surface_io)
        })?
    } else {
        sweep.run_watched(|cell, tally| kept.offer(&sweep, cell, tally))?
    };
    bar.finish_and_clear();

    let finished = Finished { sweep: &sweep, overrides: &overrides, results: &results, kept };
    publish(&finished, view.as_ref(), folder, args.shared.json)?;
    Ok(ExitCode::SUCCESS)
}

/// A sweep and all its results, however they were come by.
pub struct Finished<'a> {
    pub sweep: &'a Sweep<'a>,
    /// What the sweep's grid was read with.
    pub overrides: &'a Overrides,
    pub results: &'a Results,
    /// `Kept::default()` gives the same bytes.
    pub kept: Kept,
}

/// Writes the summary and, given a view, the charts and the report. Then prints what was found.
pub fn publish(finished: &Finished, view: Option<&View>, mut folder: Folder, as_json: bool) -> Result<()> {
    let Finished { sweep, overrides, results, kept } = finished;
    folder.stream("summary.csv", |out| Ok(write_summary(results, out)?))?;
    let recommendation = Recommendation::of(sweep, results)?;
    let is_told = view.is_some() || !as_json;
    let comparison =
        if is_told { Comparison::of(sweep, kept, results, recommendation.focus())? } else { None };
    let tell = || Findings::of(sweep, overrides, results, &recommendation, comparison.as_ref());
    let findings = is_told.then(tell).transpose()?;
    if let Some((view, findings)) = view.zip(findings.as_ref()) {
        let Report { charts, page } = Report::of(findings, view)?;
        for chart in &charts {
            folder.write(&format!("{}.svg", chart.name), chart.svg.as_bytes())?;
            folder.write(&format!("{}.png", chart.name), &chart.png()?)?;
        }
        folder.write("report.html", page.as_bytes())?;
    }
    let files: Vec<String> = folder.commit_claimed()?.iter().map(|path| path.display().to_string()).collect();
    match findings.filter(|_| !as_json) {
        Some(findings) => say(&format!("{}\nWrote\n{}", findings.text(), listed(&files))),
        None => {
            say_rows(results, &Advice { recommendation: &recommendation, sweep, overrides }.json()?, &files)
        }
    }
}

/// `output/STEM`. A stem such as `..` must not lead out of `output`.
pub fn default_folder(scenario: &Path) -> PathBuf {
    let stem = scenario.file_stem().filter(|&stem| stem != ".." && stem != ".");
    Path::new("output").join(stem.unwrap_or("scenario".as_ref()))
}

/// The recommendation and the rows as JSON, a line each, without holding them all.
fn say_rows(results: &Results, advice: &Object, files: &[String]) -> Result<()> {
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
            say_json_text(&std::mem::take(&mut text))?;
        }
    }
    say_json_text(&(text + "\n  ]\n}\n"))
}

fn listed(files: &[String]) -> String {
    let line = |file: &String| format!("  {file}{}\n", if file.ends_with(".svg") { " and .png" } else { "" });
    files.iter().filter(|file| !file.ends_with(".png")).map(line).collect()
}
