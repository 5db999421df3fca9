//! `fansim estimate`

use super::host::Host;
use super::input::PriceList;
use super::outcome::Done;
use super::solve::solved;
use crate::catalog::Preset;
use crate::decide::estimate::Job;
use crate::report::decision::Decision;
use crate::scenario::scalar::{Duration, Scalar, Whole};
use crate::scenario::{ScenarioError, limit};
use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Price a job with no scenario file, and find the cap and the concurrency to set
///
/// Assumes a spread and a drift measured on real usage. Exits 1 if no limits let the job finish.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fansim estimate --workers 300 --model gpt-5-mini --input 6000 --output 600"
)]
pub struct Options {
    /// How many workers
    #[arg(long, value_name = "N", value_parser = whole::<1, { limit::WORKERS }>)]
    workers: u64,
    /// Their model: any that `fansim prices` lists
    #[arg(long, value_name = "NAME")]
    model: String,
    /// Tokens in a worker's prompt, on average; with --turns, in its first
    #[arg(long, value_name = "TOKENS", value_parser = whole::<0, { limit::TOKENS }>)]
    input: u64,
    /// Tokens in each response, on average
    #[arg(long, value_name = "TOKENS", value_parser = whole::<0, { limit::TOKENS }>)]
    output: u64,
    /// Requests of a worker, on average; each prompt repeats the one before
    #[arg(long, value_name = "N", default_value = "1", value_parser = whole::<1, MOST_TURNS>)]
    turns: u64,
    /// Tokens that a tool adds after each response, on average
    #[arg(long, value_name = "TOKENS", default_value = "0", requires = "turns", value_parser = whole::<0, { limit::TOKENS }>)]
    tool_tokens: u64,
    /// End with a worker that reads every answer, on this model [default: --model]
    #[arg(long, value_name = "MODEL")]
    merge: Option<Option<String>>,
    /// Find the least concurrency that finishes within this time, such as 10m
    #[arg(long, value_name = "TIME", value_parser = |text: &str| Duration::parse(text).map(|_| text.to_owned()))]
    deadline: Option<String>,
    /// Your rate-limit tier at the model's vendor, such as build
    #[arg(long, value_name = "NAME")]
    tier: Option<String>,
    /// The system that will run it, such as claude-code, pydantic-ai or litellm; the limits come in its own keys
    #[arg(long, value_name = "NAME", value_parser = preset)]
    preset: Option<Preset>,
    /// Write the scenario to this .toml file, or as scenario.toml in this folder; never over an existing one
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Go on with runs that would take hours or gigabytes
    #[arg(long)]
    allow_long: bool,
    /// Print the result as JSON, as `solve` does
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    prices: PriceList,
}

/// With a higher mean, the spread would take some agent past the simulator's limit.
const MOST_TURNS: u64 = limit::TURNS / 20;

fn whole<const MIN: u64, const MAX: u64>(text: &str) -> Result<u64, String> {
    Whole::<MIN, MAX>::parse(text).map(|number| number.0)
}

fn preset(name: &str) -> Result<Preset, serde::de::value::Error> {
    Preset::deserialize(serde::de::value::StrDeserializer::new(name))
}

pub fn main(options: &Options, host: Host) -> Result<Done> {
    let is_file = |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    let out = options
        .out
        .as_deref()
        .map(|path| if is_file(path) { path.to_owned() } else { path.join("scenario.toml") });
    if let Some(path) = out.as_ref().filter(|path| host.files.real_path(path).is_ok()) {
        bail!("{} already exists; name another with --out", path.display());
    }
    let job = Job {
        workers: options.workers,
        model: options.model.clone(),
        input: options.input,
        output: options.output,
        turns: options.turns,
        tool_tokens: options.tool_tokens,
        merge: options.merge.clone().map(|model| model.unwrap_or(options.model.clone())),
        deadline: options.deadline.clone(),
        tier: options.tier.clone(),
        preset: options.preset,
        allow_long: options.allow_long,
        catalog: options.prices.catalog(host.files)?,
    };
    // The rest of the message points into a file that the user never saw.
    let first_line =
        |error: ScenarioError| anyhow!("{}", error.to_string().lines().next().unwrap_or_default());
    let (grid, question) = job.problem().map_err(first_line)?;
    let solution = solved(&grid, &question, host.console)?;
    if let Some(path) = &out {
        host.console.go_on()?;
        host.files
            .create(path, &job.scenario(&solution))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let decision = Decision { question: &question, solution: &solution };
    let json = || {
        let mut object = decision.json()?;
        // There is no file to check but the one that was written, which has the limits in it.
        object["check_command"] = ().into();
        object["files"] = out.iter().map(|path| path.display().to_string()).collect();
        Ok(object)
    };
    let text = || {
        let next = match &out {
            Some(path) => format!(
                "Wrote {}: edit it, then run `fansim solve` or `fansim sensitivity` on it.",
                path.display()
            ),
            None => "To change any of that, write the scenario with --out job.toml.".to_owned(),
        };
        Ok(format!("{}{next}\n", decision.estimate()?))
    };
    host.console.tell(text, json)?;
    Ok(Done::judged(solution.answer.is_ok()))
}
