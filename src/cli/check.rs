//! `fansim check`

mod baseline_file;

use super::input::{Shared, read_grid};
use super::terminal::{complain, progress_bar, say, say_json};
use crate::decide::check::{Baseline, CheckError, Checked};
use crate::decide::require::{Requirements, Status};
use crate::report::decision::checked_json;
use crate::report::words;
use crate::scenario::Overrides;
use crate::sweep::Sweep;
use crate::units::grouped;
use anyhow::{Context, Result, bail};
use baseline_file::BaselineFile;
use std::path::PathBuf;
use std::process::ExitCode;

/// A requirement or a baseline failed.
pub const FAILED: u8 = 1;

/// The `--require` flag, for any command that judges configurations.
#[derive(clap::Args)]
pub struct Require {
    /// Require this of a summary.csv column, such as "complete_prob >= 0.99" or "duration_s_p95 <= 3h"
    #[arg(long, value_name = "COMPARISON")]
    pub require: Vec<String>,
}

/// Fail if a requirement is missed or a stored result has moved: a regression test for CI
///
/// Plays the scenario's runs of every configuration, with its fixed seed. Exits 1 on a failure.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  fansim check scenario.toml --no-sweep --require \"complete_prob >= 0.99\"\n  \
                        fansim check a.toml b.toml --baseline baseline.json --update"
)]
pub struct Args {
    /// The scenario files
    #[arg(required = true)]
    scenarios: Vec<PathBuf>,
    #[command(flatten)]
    require: Require,
    /// Compare every number exactly with the results stored in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Store these results in the baseline
    #[arg(long, requires = "baseline")]
    update: bool,
    /// Ignore [sweep], and check the limits that the scenario itself sets
    #[arg(long)]
    no_sweep: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn status(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::from(FAILED) }
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let overrides = Overrides { ignore_sweep: args.no_sweep, ..args.shared.overrides() };
    let grids = args.scenarios.iter().map(|path| read_grid(path, &overrides)).collect::<Result<Vec<_>>>()?;
    let mut jobs = Vec::new();
    for grid in &grids {
        let (requirements, file) = (Requirements::read(grid, &args.require.require)?, &grid.source().name);
        if requirements.list().is_empty() && args.baseline.is_none() {
            bail!("{}. Give --require or --baseline", CheckError::Nothing(file.clone()));
        }
        if args.baseline.is_some() && grid.cells() > Baseline::MOST_CONFIGURATIONS {
            let [cells, most] = [grid.cells(), Baseline::MOST_CONFIGURATIONS].map(grouped);
            bail!("{file} has {cells} configurations, and a baseline takes {most}. Give --no-sweep or --set");
        }
        let sweep = Sweep::new(grid)?.with_jobs(args.shared.jobs.into())?;
        for warning in sweep.warnings() {
            complain("warning", &format!("{file}: {}", words::warning(warning, grid.axes())));
        }
        jobs.push((sweep, requirements));
    }
    let mut baseline =
        args.baseline.as_deref().map(|path| BaselineFile::open(path, args.update)).transpose()?;

    let bar = progress_bar(jobs.iter().map(|(sweep, _)| sweep.grid().cells() as u64 * sweep.runs()).sum());
    let progress = |runs| bar.inc(runs);
    let played = jobs.into_iter().map(|(sweep, asked)| {
        let file = &sweep.grid().source().name;
        Checked::of(&sweep.with_progress(&progress), asked).with_context(|| format!("cannot check {file}"))
    });
    let mut all = played.collect::<Result<Vec<_>, _>>()?;
    bar.finish_and_clear();

    let gone = baseline.as_mut().map(|file| file.compare(&args.scenarios, &mut all)).unwrap_or_default();
    let has_moved = !gone.is_empty() || all.iter().flat_map(|one| &one.changes).any(|changes| changes.fail());
    let mut text = String::new();
    if let Some(file) = baseline.as_ref().filter(|_| args.update) {
        file.save()?;
        all.iter_mut().flat_map(|one| &mut one.changes).for_each(|changes| changes.are_accepted = true);
        text = format!("Wrote {}\n", file.path.display());
    } else if has_moved {
        text = "If the changes are intended, store them with --update.\n".to_owned();
    }
    let misses_in_sweep = |one: &Checked| {
        one.axes.iter().any(|axis| axis.setting != "variant" && axis.values.len() > 1)
            && one.rows.iter().any(|row| row.status() == Status::Missed)
    };
    if !args.no_sweep && args.shared.vary.is_empty() && all.iter().any(misses_in_sweep) {
        text += "\nEvery configuration of [sweep] was checked, and a sweep usually has some that fail. Give --no-sweep\n\
                 to check the scenario's own limits, or run `fansim solve` to choose among these.\n";
    }
    let passed = all.iter().all(Checked::passed) && (args.update || !has_moved);
    if args.shared.json {
        let scenarios: Vec<_> = all.iter().map(checked_json).collect();
        say_json(&serde_json::json!({ "passed": passed, "scenarios": scenarios, "gone": gone }))?;
    } else {
        let word = if args.update { "dropped" } else { "FAILED" };
        let gone =
            gone.iter().map(|file| format!("{word} {file}: it is in the baseline, but the file is gone\n"));
        say(&all.iter().map(Checked::to_string).chain(gone).chain([text]).collect::<String>())?;
    }
    Ok(status(passed))
}
