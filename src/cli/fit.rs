//! `fansim fit`

use super::folder::Folder;
use super::logs::Logs;
use super::terminal::{complain, say, say_json};
use crate::forecast::fit::{Forecast, Job, SCENARIO_FILE};
use crate::import::logs::Reading;
use crate::import::prices::Prices;
use crate::report::fit::Account;
use crate::report::words::count;
use crate::scenario::limit;
use crate::units::grouped;
use anyhow::{Result, bail};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// More would only make the samples slow to write and to open.
const MOST_FITTED_RECORDS: usize = 2_000_000;

/// Make a scenario from real usage logs
///
/// Reads CSV, Claude Code transcripts, `claude -p` results and streams, Managed Agents thread lists,
/// Anthropic and OpenAI batch results, LiteLLM spend logs and OpenTelemetry traces.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fansim fit pilot.csv --model claude-haiku-5-5 --workers 300 --out forecast"
)]
pub struct Args {
    /// The folder for scenario.toml and workers.csv
    #[arg(long, value_name = "DIR", default_value = "output/fit")]
    out: PathBuf,
    /// The size of the job to forecast [default: as many as were logged]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=limit::WORKERS))]
    workers: Option<u64>,
    /// The logged workers were picked from all over the job, such as every k-th item, which narrows the intervals
    #[arg(long)]
    random_pilot: bool,
    /// Replace the files of an earlier fit
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    logs: Logs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    args.refuse_to_replace(&[])?;
    let (mut reading, skipped) = args.logs.read()?;
    let prices = args.logs.prices(&reading);
    let mut account = Account::of(&reading, &skipped, prices.as_ref().ok());
    account.disagreement.iter().for_each(|warning| complain("warning", warning));

    // The totals are worth having even where the user must say more before there can be a scenario.
    let prices = match (prices, args.logs.complete(&mut reading)) {
        (Ok(prices), Ok(())) => prices,
        (prices, complete) => {
            let reasons =
                [prices.err(), complete.err()].into_iter().flatten().map(|reason| reason.to_string());
            let reason = reasons.collect::<Vec<_>>().join(". Also, ");
            if args.json {
                complain("warning", &format!("no scenario was written: {reason}"));
                return say_json(&account.json(Err(&reason))).map(|()| ExitCode::SUCCESS);
            }
            say(&account.words())?;
            bail!("no scenario was written: {reason}");
        }
    };
    account.add_assumed_output(&reading.log, &prices);
    let mut forecast = args.forecast(&reading, &prices)?;
    forecast.assumed.extend(reading.workers_per_run().filter(|_| args.workers.is_none()).map(|workers| {
        format!("the job is one workflow run of the mean size, {}", count(workers, "worker"))
    }));
    account.add("Measured", &forecast.measured);
    account.add("Assumed", &forecast.assumed);

    let mut folder = Folder::open(&args.out, "fit")?;
    args.refuse_to_replace(&reading.names)?;
    for file in &forecast.files {
        folder.write(&file.name, file.text.as_bytes())?;
    }
    let files: Vec<String> = folder.commit()?.iter().map(|path| path.display().to_string()).collect();
    account.add("Wrote", &files);
    if args.json { say_json(&account.json(Ok(&files[0]))) } else { say(&account.words()) }?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn forecast(&self, reading: &Reading, prices: &Prices) -> Result<Forecast> {
        let name = match &self.logs.logs[..] {
            [only] if only != Path::new("-") => only.file_stem(),
            _ => None,
        };
        let name = format!("Forecast from {}", name.map_or("logs".into(), |name| name.to_string_lossy()));
        let (log, logged) = (&reading.log, reading.log.workers().len() as u64);
        let usual =
            reading.workers_per_run().unwrap_or(logged).clamp(log.phases.len() as u64, limit::WORKERS);
        let job = Job { name, workers: Some(self.workers.unwrap_or(usual)), random_pilot: self.random_pilot };
        let thinned = log.thinned(MOST_FITTED_RECORDS);
        let mut forecast = Forecast::of(thinned.as_ref().unwrap_or(log), prices, &job)?;
        if let Some(kept) = thinned.map(|kept| grouped(kept.workers().len())) {
            forecast
                .assumed
                .push(format!("{kept} workers, spread evenly, stand for all {}", grouped(logged)));
        }
        if self.workers.is_none() && logged > limit::WORKERS {
            forecast.assumed.push(format!("the job has the limit of {} workers", grouped(limit::WORKERS)));
        }
        Ok(forecast)
    }

    /// Fails if a fit could replace a file without `--force`, or one of the `logs` at all.
    fn refuse_to_replace(&self, logs: &[String]) -> Result<()> {
        let entries = fs::read_dir(&self.out).into_iter().flatten().flatten();
        let mut taken: Vec<PathBuf> = entries
            .filter(|entry| is_ours(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect();
        taken.sort();
        let real: Vec<PathBuf> = taken.iter().flat_map(fs::canonicalize).collect();
        if let Some(log) = logs.iter().find(|log| fs::canonicalize(log).is_ok_and(|log| real.contains(&log)))
        {
            bail!("{log} is one of the logs, and would be replaced; choose another --out");
        }
        match taken.first() {
            Some(path) if !self.force => {
                bail!("{} exists; replace it with --force, or choose another --out", path.display())
            }
            _ => Ok(()),
        }
    }
}

/// Whether a fit writes files of this name. Some file systems ignore case.
fn is_ours(name: &str) -> bool {
    let name = name.to_lowercase();
    let number = name.strip_prefix("workers-").and_then(|rest| rest.strip_suffix(".csv"));
    name == SCENARIO_FILE
        || name == "workers.csv"
        || number.is_some_and(|number| number.parse::<u8>().is_ok())
}
