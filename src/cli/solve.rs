//! `fansim solve`

use super::check::{Require, status};
use super::input::{Shared, read_grid};
use super::terminal::{complain, say, say_json, spinner};
use crate::decide::solve::{Aim, Question, Solution, solve};
use crate::report::decision::Decision;
use crate::report::words;
use crate::scenario::{Grid, limit};
use anyhow::Result;
use std::path::PathBuf;
use std::process::ExitCode;

/// Find the best settings that meet the requirements
///
/// Searches the scenario's axes and --vary; with none, finds max_usd, and max_concurrent if time is required.
/// With no requirement, takes 99% complete and at most 1% overshoot. Exits 1 if no configuration qualifies.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  fansim solve scenario.toml\n  fansim solve scenario.toml --minimize max_usd \
                        --vary read.usage=+-30% --require \"complete_prob >= 0.99\""
)]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    /// The axis, cap or summary.csv column to make least [default: spent_usd_mean; with no axis, max_usd]
    #[arg(long, value_name = "KEY")]
    minimize: Option<String>,
    /// The axis or summary.csv column to make greatest instead
    #[arg(long, value_name = "KEY", conflicts_with = "minimize")]
    maximize: Option<String>,
    #[command(flatten)]
    require: Require,
    /// Give up on a configuration that is still undecided after this many runs
    #[arg(long, value_name = "N", default_value_t = Question::default().max_runs, value_parser = clap::value_parser!(u64).range(1..=limit::RUNS))]
    max_runs: u64,
    #[command(flatten)]
    shared: Shared,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let grid = read_grid(&args.scenario, &args.shared.overrides())?;
    let key = args.maximize.clone().or(args.minimize.clone());
    let question = Question {
        aim: key.map(|key| Aim { key, maximize: args.maximize.is_some() }),
        require: args.require.require.clone(),
        max_runs: args.max_runs,
        jobs: args.shared.jobs.into(),
    };
    let solution = solved(&grid, &question)?;
    let decision = Decision { question: &question, solution: &solution };
    if args.shared.json { say_json(&decision.json()?) } else { say(&decision.text()?) }?;
    Ok(status(solution.answer.is_ok()))
}

/// Searches behind a spinner, and prints the warnings.
pub fn solved(grid: &Grid, question: &Question) -> Result<Solution> {
    let bar = spinner();
    let solution = solve(grid, question, &|runs| bar.inc(runs))?;
    drop(bar);
    for warning in &solution.warnings {
        complain("warning", &words::warning(warning, solution.grid.axes()));
    }
    Ok(solution)
}
