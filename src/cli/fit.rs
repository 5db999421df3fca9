//! `fansim fit`

use super::folder::Folder;
use super::logs::{Logs, refuse_running};
use crate::api::host::{Console, Host};
use crate::api::outcome::Done;
use crate::forecast::fit::{ARRIVALS_FILE, Forecast, Job, SCENARIO_FILE, Traffic};
use crate::import::logs::{MissingPages, Reading};
use crate::import::prices::Prices;
use crate::report::fit::Account;
use crate::report::words::count;
use crate::scenario::limit;
use crate::units::grouped;
use anyhow::{Context, Result, bail};
use std::fs;
use std::path::{Path, PathBuf};

/// More would only make the samples slow to write and to open.
const MOST_FITTED_RECORDS: usize = 2_000_000;

/// What an earlier fit's scenario is renamed to when there is none to replace it.
const OUTDATED_FILE: &str = "scenario.toml.outdated";

/// Make a scenario from real usage logs
///
/// Reads CSV and JSON Lines of any shape, the vendors' responses, batch results and exports, Claude Code transcripts,
/// `claude -p` results, Codex rollouts, Managed Agents thread lists, LiteLLM spend logs and OpenTelemetry traces.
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
    /// Forecast many jobs, which arrive as the logged ones did; --column job=NAME and tenant=NAME tell them apart
    #[arg(long, conflicts_with = "workers")]
    traffic: bool,
    /// Replace the files of an earlier fit
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    logs: Logs,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

pub fn main(args: &Args, Host { console, .. }: Host) -> Result<Done> {
    args.refuse_to_replace(&[])?;
    let (mut reading, skipped) = args.logs.read_with_jobs(args.traffic, console)?;
    let prices = args.logs.prices(&reading, console);
    let mut account = Account::of(&reading, &skipped, prices.as_ref().ok());
    account.disagreements.iter().for_each(|warning| console.warn(warning));

    // The totals are worth having even where the user must say more before there can be a scenario.
    let faults = [args.logs.complete(&mut reading), refuse_running(&reading), args.refuse_pages(&reading)];
    let reasons =
        prices.as_ref().err().into_iter().chain(faults.iter().filter_map(|fault| fault.as_ref().err()));
    let reason = reasons.map(ToString::to_string).collect::<Vec<_>>().join(". Also, ");
    let prices = match prices {
        Ok(prices) if reason.is_empty() => prices,
        _ if console.wants_json() => {
            console.warn(&format!("no scenario was written: {reason}"));
            console.go_on()?;
            args.retire_scenario(&reading.names, console)?;
            let words = account.words();
            console.tell(|| Ok(words), || Ok(account.json(Err(&reason))))?;
            return Ok(Done::PASSED);
        }
        _ => {
            console.say(&account.words())?;
            bail!("no scenario was written: {reason}");
        }
    };
    account.add_fitted(&reading.log, &prices);
    reading.assumed.splice(0..0, account.disagreements.clone());
    let traffic = args.traffic.then(|| Traffic::of(&mut reading.log, &reading.jobs)).transpose()?;
    if let Some(traffic) = &traffic {
        account.add_traffic(traffic);
    }
    let forecast = args.forecast(&reading, &prices, traffic)?;
    account.add("Measured", &forecast.measured);
    account.add("Assumed", &forecast.assumed);

    let mut folder = Folder::open(&args.out, "fit")?;
    args.refuse_to_replace(&reading.names)?;
    for file in &forecast.files {
        folder.write(&file.name, file.text.as_bytes())?;
    }
    console.go_on()?;
    let files: Vec<String> = folder.commit()?.iter().map(|path| path.display().to_string()).collect();
    account.add("Wrote", &files);
    let words = account.words();
    console.tell(|| Ok(words), || Ok(account.json(Ok(&files[0]))))?;
    Ok(Done::PASSED)
}

impl Args {
    fn forecast(&self, reading: &Reading, prices: &Prices, traffic: Option<Traffic>) -> Result<Forecast> {
        let name = match &self.logs.logs[..] {
            [only] if only != Path::new("-") => only.file_stem(),
            _ => None,
        };
        let name = format!("Forecast from {}", name.map_or("logs".into(), |name| name.to_string_lossy()));
        let (log, logged) = (&reading.log, reading.log.workers().len() as u64);
        let mut assumed = reading.assumed.clone();
        let workers =
            (!self.traffic).then(|| self.workers.unwrap_or_else(|| usual_size(reading, &mut assumed)));
        let thinned = log.thinned(MOST_FITTED_RECORDS);
        let kept = thinned.as_ref().map(|kept| grouped(kept.workers().len()));
        assumed.extend(
            kept.map(|kept| format!("{kept} workers, spread evenly, stand for all {}", grouped(logged))),
        );
        let job = Job { name, workers, traffic, assumed, random_pilot: self.random_pilot };
        Ok(Forecast::of(thinned.as_ref().unwrap_or(log), prices, &job)?)
    }

    /// Fails if the logs are a part of a list, and nothing says how large the whole job is.
    fn refuse_pages(&self, reading: &Reading) -> Result<()> {
        match reading.missing_pages {
            Some(_) if self.traffic => bail!("the logs are only some pages of their list; fetch the rest"),
            Some(MissingPages::Uncounted) if self.workers.is_none() => {
                bail!(
                    "each page of the logs says that there is another; fetch the rest, or give the job's size with --workers N"
                )
            }
            _ => Ok(()),
        }
    }

    /// A script that goes on after exit 0 must not find an earlier fit's scenario.
    fn retire_scenario(&self, logs: &[String], console: &dyn Console) -> Result<()> {
        let path = self.out.join(SCENARIO_FILE);
        if path.symlink_metadata().is_ok() {
            self.refuse_to_replace(logs)?;
            fs::rename(&path, self.out.join(OUTDATED_FILE))
                .with_context(|| format!("cannot move {}", path.display()))?;
            console.warn(&format!("the earlier {} is now {OUTDATED_FILE}", path.display()));
        }
        Ok(())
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

/// The size of the job that the logs are of.
fn usual_size(reading: &Reading, assumed: &mut Vec<String>) -> u64 {
    let logged = reading.log.workers().len() as u64;
    let size = match (reading.workers_per_run(), reading.missing_pages) {
        (Some(workers), _) => {
            assumed
                .push(format!("the job is one workflow run of the mean size, {}", count(workers, "worker")));
            workers
        }
        (None, Some(MissingPages::Counted { read, listed })) => {
            let workers = logged.saturating_mul(listed) / read;
            let pages = format!("the pages hold {} of {}", grouped(read), count(listed, "record"));
            assumed.insert(0, format!("{pages}, so the job has {}", count(workers, "worker")));
            workers
        }
        (None, _) if reading.unread_subagents > 0 => {
            let unread = grouped(reading.unread_subagents);
            assumed.insert(
                0,
                format!("subagents whose files were not read ({unread}) are workers like the rest"),
            );
            logged + reading.unread_subagents
        }
        (None, _) => logged,
    };
    if size > limit::WORKERS {
        assumed.insert(0, format!("the job has the limit of {} workers", grouped(limit::WORKERS)));
    }
    size.clamp(reading.log.phases.len() as u64, limit::WORKERS)
}

/// Whether a fit writes files of this name. Some file systems ignore case.
fn is_ours(name: &str) -> bool {
    let name = name.to_lowercase();
    let number = name.strip_prefix("workers-").and_then(|rest| rest.strip_suffix(".csv"));
    name == SCENARIO_FILE
        || name == ARRIVALS_FILE
        || name == "workers.csv"
        || number.is_some_and(|number| number.parse::<u8>().is_ok())
}
