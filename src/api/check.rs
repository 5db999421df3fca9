//! `fansim check`

mod baseline_file;

use super::host::Host;
use super::input::{Shared, read_grid};
use super::outcome::Done;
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
pub struct Options {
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
    pub shared: Shared,
}

pub fn main(options: &Options, host: Host) -> Result<Done> {
    if options.baseline.is_some() && options.scenarios.iter().filter(|path| *path == "-").count() > 1 {
        bail!("a baseline tells scenarios apart by their files; save these, or give each its own baseline");
    }
    let overrides = Overrides { ignore_sweep: options.no_sweep, ..options.shared.overrides(host.files)? };
    let grids =
        options.scenarios.iter().map(|path| read_grid(path, &overrides, host)).collect::<Result<Vec<_>>>()?;
    let mut jobs = Vec::new();
    for grid in &grids {
        let (requirements, file) = (Requirements::read(grid, &options.require.require)?, &grid.source().name);
        if requirements.list().is_empty() && options.baseline.is_none() {
            bail!("{}. Give --require or --baseline", CheckError::Nothing(file.clone()));
        }
        if options.baseline.is_some() && grid.cells() > Baseline::MOST_CONFIGURATIONS {
            let [cells, most] = [grid.cells(), Baseline::MOST_CONFIGURATIONS].map(grouped);
            bail!("{file} has {cells} configurations, and a baseline takes {most}. Give --no-sweep or --set");
        }
        let sweep = Sweep::new(grid)?.with_jobs(options.shared.jobs.into())?;
        for warning in sweep.warnings() {
            host.console.warn(&format!("{file}: {}", words::warning(warning, grid.axes())));
        }
        jobs.push((sweep, requirements));
    }
    let mut baseline = options
        .baseline
        .as_deref()
        .map(|path| BaselineFile::open(path, options.update, host.files))
        .transpose()?;

    host.console.begin(Some(jobs.iter().map(|(sweep, _)| sweep.grid().cells() as u64 * sweep.runs()).sum()));
    let played = jobs.into_iter().map(|(sweep, asked)| {
        let file = &sweep.grid().source().name;
        Checked::of(&sweep.with_progress(host.console), asked).with_context(|| format!("cannot check {file}"))
    });
    let mut all = played.collect::<Result<Vec<_>, _>>()?;
    host.console.end();

    let gone = baseline.as_mut().map(|file| file.compare(&options.scenarios, &mut all)).unwrap_or_default();
    let has_moved = !gone.is_empty() || all.iter().flat_map(|one| &one.changes).any(|changes| changes.fail());
    let mut text = String::new();
    if let Some(file) = baseline.as_ref().filter(|_| options.update) {
        host.console.go_on()?;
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
    if !options.no_sweep && options.shared.vary.is_empty() && all.iter().any(misses_in_sweep) {
        text += "\nEvery configuration of [sweep] was checked, and a sweep usually has some that fail. Give --no-sweep\n\
                 to check the scenario's own limits, or run `fansim solve` to choose among these.\n";
    }
    let passed = all.iter().all(Checked::passed) && (options.update || !has_moved);
    let text = || {
        let word = if options.update { "dropped" } else { "FAILED" };
        let gone =
            gone.iter().map(|file| format!("{word} {file}: it is in the baseline, but the file is gone\n"));
        Ok(all.iter().map(Checked::to_string).chain(gone).chain([text]).collect())
    };
    let json = || {
        let scenarios: Vec<_> = all.iter().map(checked_json).collect();
        Ok(serde_json::json!({ "passed": passed, "scenarios": scenarios, "gone": gone }))
    };
    host.console.tell(text, json)?;
    Ok(Done::judged(passed))
}
