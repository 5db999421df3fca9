//! `fansim sweep`

use super::folder::Folder;
use super::input::{Shared, read_grid};
use super::terminal::{progress_bar, say, say_json};
use anyhow::Result;
use fansim::report::charts::{self, View};
use fansim::report::csv::{RunRows, write_summary};
use fansim::report::findings::{findings, headline};
use fansim::report::{json, words};
use fansim::sweep::{Column, Results, SweepError};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Simulate every configuration of a grid, and write CSV and charts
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
    /// Also write runs.csv, with a row for each run
    #[arg(long)]
    per_run: bool,
    /// Write CSV only
    #[arg(long)]
    no_charts: bool,
    /// The axis along the bottom of the charts [default: a dollar cap]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The axis for the charts' rows and curves [default: concurrency]
    #[arg(long, value_name = "KEY")]
    y: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let grid = read_grid(&args.scenario, &args.shared.overrides())?;
    let view = View::choose(grid.axes(), args.x.as_deref(), args.y.as_deref())?;
    let sweep = args.shared.sweep(&grid)?;
    let mut folder =
        Folder::open(&args.out.clone().unwrap_or_else(|| default_folder(&args.scenario)), "sweep")?;

    let bar = progress_bar(grid.cells() as u64 * sweep.runs());
    let progress = |runs| bar.inc(runs);
    let sweep = sweep.with_progress(&progress);
    let results = if args.per_run {
        let rows = RunRows::new(grid.axes(), &sweep.phases());
        folder.stream("runs.csv", |out| {
            out.write_all(rows.header())?;
            sweep.run_with_rows(&|played, text| rows.write(played, text), out).map_err(|error| match error {
                SweepError::Io(error) => error.into(),
                other => other.into(),
            })
        })?
    } else {
        sweep.run()?
    };
    bar.finish_and_clear();

    folder.stream("summary.csv", |out| Ok(write_summary(&results, out)?))?;
    if !args.no_charts {
        for chart in charts::draw(&results, &view)? {
            folder.write(&format!("{}.svg", chart.name), chart.svg.as_bytes())?;
            folder.write(&format!("{}.png", chart.name), &chart.png()?)?;
        }
    }
    tell(&results, &folder.commit()?, args.shared.json)?;
    Ok(ExitCode::SUCCESS)
}

/// `output/STEM`. A stem such as `..` must not lead out of `output`.
pub fn default_folder(scenario: &Path) -> PathBuf {
    let stem = scenario.file_stem().filter(|&stem| stem != ".." && stem != ".");
    Path::new("output").join(stem.unwrap_or("scenario".as_ref()))
}

fn tell(results: &Results, files: &[PathBuf], as_json: bool) -> Result<()> {
    let files: Vec<String> = files.iter().map(|path| path.display().to_string()).collect();
    if as_json {
        let columns = Column::all(&results.phases);
        let rows: Vec<_> = results
            .rows
            .iter()
            .enumerate()
            .map(|(cell, row)| json::summary(&results.axes, cell, &columns, row))
            .collect();
        return say_json(&serde_json::json!({ "name": results.name, "files": files, "rows": rows }));
    }
    let listed: String = files
        .iter()
        .filter(|file| !file.ends_with(".png"))
        .map(|file| format!("  {file}{}\n", if file.ends_with(".svg") { " and .png" } else { "" }))
        .collect();
    say(&format!("{}\n\n{}\nWrote\n{listed}", headline(results), words::labelled("  ", &findings(results))))
}
