//! `fansim fit`

use super::logs::Logs;
use super::terminal::{complain, say, say_json};
use anyhow::{Result, anyhow};
use fansim::report::fit::Account;
use std::path::PathBuf;
use std::process::ExitCode;

/// Make a scenario from real usage logs
#[derive(clap::Args)]
pub struct Args {
    /// The folder for scenario.toml and workers.csv
    #[arg(long, value_name = "DIR", default_value = "output/fit")]
    out: PathBuf,
    #[command(flatten)]
    logs: Logs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let (mut reading, skipped) = args.logs.read()?;
    let prices = args.logs.prices(&reading);
    let account = Account::of(&reading, &skipped, prices.as_ref().ok());
    account.disagreement.iter().for_each(|warning| complain("warning", warning));
    let reason =
        prices.and(args.logs.complete(&mut reading)).err().unwrap_or(anyhow!("forecasts are not built yet"));
    if args.json {
        say_json(&account.json(Err(&reason.to_string())))?;
        return Ok(ExitCode::SUCCESS);
    }
    say(&account.words())?;
    Err(reason)
}
