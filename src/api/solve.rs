//! `fansim solve`

use super::check::Require;
use super::host::{Console, Host};
use super::input::{Shared, read_grid};
use super::outcome::Done;
use crate::decide::solve::{Aim, Question, Solution, solve};
use crate::report::decision::Decision;
use crate::report::words;
use crate::scenario::{Grid, limit};
use anyhow::Result;
use std::path::PathBuf;

/// Find the best settings that meet the requirements
///
/// Searches the scenario's axes and --vary; with none, finds max_usd, and max_concurrent if time is required.
/// With no requirement, takes 99% complete and at most 1% overshoot. Exits 1 if no configuration qualifies.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  fansim solve scenario.toml\n  fansim solve scenario.toml --minimize max_usd \
                        --vary read.usage=+-30% --require \"complete_prob >= 0.99\""
)]
pub struct Options {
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
    pub shared: Shared,
}

pub fn main(options: &Options, host: Host) -> Result<Done> {
    let grid = read_grid(&options.scenario, &options.shared.overrides(host.files)?, host)?;
    let key = options.maximize.clone().or(options.minimize.clone());
    let question = Question {
        aim: key.map(|key| Aim { key, maximize: options.maximize.is_some() }),
        require: options.require.require.clone(),
        max_runs: options.max_runs,
        close_runs: None,
        jobs: options.shared.jobs.into(),
    };
    let solution = solved(&grid, &question, host.console)?;
    let decision = Decision { question: &question, solution: &solution };
    host.console.tell(|| Ok(decision.text()?), || Ok(decision.json()?))?;
    Ok(Done::judged(solution.answer.is_ok()))
}

/// Searches, and tells the console the warnings.
pub fn solved(grid: &Grid, question: &Question, console: &dyn Console) -> Result<Solution> {
    console.begin(None);
    let solution = solve(grid, question, console)?;
    console.end();
    for warning in &solution.warnings {
        console.warn(&words::warning(warning, solution.grid.axes()));
    }
    Ok(solution)
}
