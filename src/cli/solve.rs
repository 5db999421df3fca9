//! `fansim solve`

use super::check::{Require, status};
use super::input::{Shared, read_grid};
use super::terminal::{say, say_json, spinner};
use crate::decide::require::Requirements;
use crate::decide::solve::{Goal, solve};
use crate::report::decision::Decision;
use crate::scenario::limit;
use anyhow::{Result, bail};
use std::path::PathBuf;
use std::process::ExitCode;

/// Find the best settings that meet the requirements
///
/// Searches the scenario's axes and --vary, adds runs where the answer is close, and confirms the winner on
/// fresh runs. Exits 1 if no configuration qualifies.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fansim solve scenario.toml --minimize max_usd \
                        --vary max_usd=0.3..0.6:0.01 --require \"complete_prob >= 0.99\"")]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// The axis or summary.csv column to make least
    #[arg(long, value_name = "KEY", default_value = "spent_usd_mean")]
    minimize: String,
    /// The axis or summary.csv column to make greatest instead
    #[arg(long, value_name = "KEY", conflicts_with = "minimize")]
    maximize: Option<String>,
    #[command(flatten)]
    require: Require,
    /// Give up on a configuration that is still undecided after this many runs
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1..=limit::RUNS))]
    max_runs: u64,
    #[command(flatten)]
    shared: Shared,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let overrides = args.shared.overrides();
    let grid = read_grid(&args.scenario, &overrides)?;
    let requirements = Requirements::read(&grid, &args.require.require)?;
    let sweep = args.shared.sweep(&grid)?;
    let key = args.maximize.as_ref().unwrap_or(&args.minimize);
    let goal = Goal::new(&sweep, key, args.maximize.is_some()).map_err(anyhow::Error::msg)?;
    if requirements.list().is_empty() {
        bail!(
            "nothing is required, so a cap that refuses all the work would do. Say what must hold, as in \
             --require \"complete_prob >= 0.99\", or with `require` in the scenario"
        );
    }

    let bar = spinner();
    let progress = |runs| bar.inc(runs);
    let sweep = sweep.with_progress(&progress);
    let solution = solve(&sweep, &requirements, &goal, args.max_runs)?;
    bar.finish_and_clear();

    let decision = Decision {
        sweep: &sweep,
        requirements: &requirements,
        goal: &goal,
        max_runs: args.max_runs,
        solution: &solution,
        overrides: &overrides,
        require: &args.require.require,
    };
    if args.shared.json { say_json(&decision.json()?) } else { say(&decision.text()?) }?;
    Ok(status(solution.answer.is_ok()))
}
