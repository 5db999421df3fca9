//! From logged workers to a scenario.
//!
//! The result is text, as a user would keep it, and is checked by reading it back as any scenario is.

mod digits;
mod drift;
mod fitted;
mod job;
mod latency;
mod names;
mod notes;
mod rows;
mod text;
mod traffic;

pub use job::{ForecastError, Job};
pub use latency::Latency;
pub use traffic::{ARRIVALS_FILE, Traffic};

use crate::import::logs::Log;
use crate::import::prices::Prices;
use crate::scenario::{Grid, Overrides, ScenarioError, Source, limit};
use fitted::Fit;

/// The name of the scenario's file.
pub const SCENARIO_FILE: &str = "scenario.toml";

/// A scenario that was fitted to a log.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The files to save side by side: `SCENARIO_FILE`, `workers.csv` and, for later phases,
    /// `workers-2.csv` and so on. No name holds any of the log's text.
    pub files: Vec<Source>,
    /// The scenario, as it reads back.
    pub grid: Grid,
    /// For each of the log's models, its speed if that could be fitted.
    pub latencies: Vec<Option<Latency>>,
    /// What the scenario takes from the log, a phrase each.
    pub measured: Vec<String>,
    /// What it takes for granted, a phrase each.
    pub assumed: Vec<String>,
}

impl Forecast {
    /// Fits a scenario to a log whose models have these prices.
    pub fn of(log: &Log, prices: &Prices, job: &Job) -> Result<Self, ForecastError> {
        let fit = Fit::of(log, prices, job)?;
        let of_traffic = job.traffic.as_ref().map_or(&[][..], |traffic| &traffic.assumed);
        let (measured, assumed) =
            (notes::measured(&fit), [&job.assumed, of_traffic, &notes::assumed(&fit)].concat());
        let scenario =
            Source { name: SCENARIO_FILE.into(), text: text::scenario(&fit, job, &measured, &assumed) };
        let samples =
            fit.phases.iter().map(|phase| Source { name: phase.file.clone(), text: rows::csv(&fit, phase) });
        let arrivals = job
            .traffic
            .iter()
            .map(|traffic| Source { name: ARRIVALS_FILE.into(), text: traffic.arrivals.clone() });
        let files: Vec<Source> = std::iter::once(scenario).chain(samples).chain(arrivals).collect();
        let grid = read_back(&files)?;
        Ok(Self { files, grid, latencies: fit.latencies, measured, assumed })
    }
}

fn read_back(files: &[Source]) -> Result<Grid, ScenarioError> {
    let mut open = |path: &str| match files.iter().find(|file| file.name == path) {
        Some(file) if file.text.len() as u64 > limit::SAMPLES_BYTES => {
            Err(format!("{path} would pass the limit of {} MiB", limit::SAMPLES_BYTES >> 20))
        }
        file => file.cloned().ok_or_else(|| format!("the forecast has no {path}")),
    };
    Grid::parse_with(files[0].clone(), &Overrides::default(), &mut open)
}
