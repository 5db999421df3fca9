//! From logged workers to a scenario.
//!
//! The result is text, as a user would keep it, and is checked by reading it back as any scenario is.

mod drift;
mod latency;
mod names;
mod notes;
mod rows;
mod text;
mod traffic;

pub use latency::Latency;
pub use traffic::{ARRIVALS_FILE, Traffic, TrafficError};

use crate::import::logs::{Kind, Log, Record, Worker};
use crate::import::prices::Prices;
use crate::scenario::{Grid, Overrides, ScenarioError, Source, limit};
use crate::units::{Tokens, grouped};

/// The name of the scenario's file.
pub const SCENARIO_FILE: &str = "scenario.toml";

/// What the user says of the job.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// What reports call it.
    pub name: String,
    /// Its workers, shared among the phases as the log's are. Default: as many as were logged.
    pub workers: Option<u64>,
    /// Whether the logged workers were picked from all over it, and so are not just its first.
    pub random_pilot: bool,
    /// Many jobs instead, as the log has them.
    pub traffic: Option<Traffic>,
    /// What was taken for granted on the way from the files to the log, weightiest first.
    pub assumed: Vec<String>,
}

/// A scenario that was fitted to a log.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The files to save side by side: [`SCENARIO_FILE`], `workers.csv` and, for later phases,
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

/// Why a log gives no scenario.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ForecastError {
    /// There is nothing to fit.
    #[error("the logs hold no worker")]
    Empty,
    /// It lacks usage, as this says, so a forecast would be too low.
    #[error("{0}")]
    Incomplete(String),
    /// The log has this many phases, which is more than a scenario may.
    #[error("the logs fall into {} phases, but a scenario has at most {}; use another --phase-by", grouped(*.0), limit::PHASES)]
    Phases(usize),
    /// The job has fewer workers than its phases, of which there are this many.
    #[error("--workers must be at least {0}: one for each phase")]
    TooFewWorkers(usize),
    /// The scenario would pass one of fansim's limits.
    #[error("the logs do not fit in a scenario: {0}")]
    Scenario(#[from] ScenarioError),
}

/// One phase of the log, and what was fitted to it.
struct Phase<'a> {
    name: String,
    file: String,
    logged: Vec<Worker<'a>>,
    /// Each logged worker's cost in dollars.
    costs: Vec<f64>,
    /// The job's workers.
    workers: u64,
    drift: Option<f64>,
    random_pilot: bool,
    holds: Holds,
}

/// What some records have among them.
#[derive(Default)]
struct Holds {
    /// Positions in the log's models, in order.
    models: Vec<usize>,
    turns: bool,
    totals: bool,
    costs: bool,
    cached: bool,
    hour_writes: bool,
    fees: bool,
    times: bool,
    gaps: bool,
}

/// All that the files are written from.
struct Fit<'a> {
    log: &'a Log,
    prices: &'a Prices,
    phases: Vec<Phase<'a>>,
    /// These three have an entry for each of the log's models.
    model_names: Vec<String>,
    latencies: Vec<Option<Latency>>,
    longest_prompts: Vec<Tokens>,
    /// Whether the samples have room for the requests that totals add up.
    keeps_requests: bool,
}

impl Forecast {
    /// Fits a scenario to a log whose models have these prices.
    pub fn of(log: &Log, prices: &Prices, job: &Job) -> Result<Self, ForecastError> {
        let fit = Fit::of(log, prices, job)?;
        let (measured, assumed) =
            (notes::measured(&fit), [job.assumed.clone(), notes::assumed(&fit)].concat());
        let scenario =
            Source { name: SCENARIO_FILE.into(), text: text::scenario(&fit, job, &measured, &assumed) };
        let samples =
            fit.phases.iter().map(|phase| Source { name: phase.file.clone(), text: rows::csv(&fit, phase) });
        let arrivals = job
            .traffic
            .iter()
            .map(|traffic| Source { name: ARRIVALS_FILE.into(), text: traffic.arrivals.clone() });
        let files: Vec<Source> = std::iter::once(scenario).chain(samples).chain(arrivals).collect();
        let grid = read_back(&files, &Overrides::default())?;
        Ok(Self { files, grid, latencies: fit.latencies, measured, assumed })
    }

    /// The scenario with these settings laid over it.
    pub fn grid_with(&self, overrides: &Overrides) -> Result<Grid, ScenarioError> {
        read_back(&self.files, overrides)
    }
}

fn read_back(files: &[Source], overrides: &Overrides) -> Result<Grid, ScenarioError> {
    let mut open = |path: &str| match files.iter().find(|file| file.name == path) {
        Some(file) if file.text.len() as u64 > limit::SAMPLES_BYTES => {
            Err(format!("{path} would pass the limit of {} MiB", limit::SAMPLES_BYTES >> 20))
        }
        file => file.cloned().ok_or_else(|| format!("the forecast has no {path}")),
    };
    Grid::parse_with(files[0].clone(), overrides, &mut open)
}

impl<'a> Fit<'a> {
    fn of(log: &'a Log, prices: &'a Prices, job: &Job) -> Result<Self, ForecastError> {
        let totals = log.totals();
        if totals.placeholders + totals.unmetered > 0 {
            return Err(ForecastError::Incomplete(log.lacks().join(". Also, ")));
        }
        let mut groups = vec![Vec::new(); log.phases.len()];
        log.workers().for_each(|worker| groups[worker.phase].push(worker));
        let (labels, groups): (Vec<_>, Vec<_>) =
            log.phases.iter().cloned().zip(groups).filter(|(_, workers)| !workers.is_empty()).unzip();
        match groups.len() {
            0 => return Err(ForecastError::Empty),
            phases if phases > limit::PHASES => return Err(ForecastError::Phases(phases)),
            phases if job.workers.is_some_and(|workers| workers < phases as u64) => {
                return Err(ForecastError::TooFewWorkers(phases));
            }
            _ => {}
        }
        let logged: Vec<u64> = groups.iter().map(|workers| workers.len() as u64).collect();
        let sizes = job.workers.map_or(logged.clone(), |workers| share_out(workers, &logged));
        let phase = |(index, (name, logged)): (usize, (String, Vec<Worker<'a>>))| {
            let cost = |worker: &Worker| worker.records().map(|record| prices.cost(&record).as_f64()).sum();
            let costs: Vec<f64> = logged.iter().map(cost).collect();
            let file = if index == 0 { "workers.csv".into() } else { format!("workers-{}.csv", index + 1) };
            let (drift, holds) =
                (drift::of(&logged, &costs).filter(|_| !job.random_pilot), Holds::of(&logged, prices));
            Phase {
                name,
                file,
                logged,
                costs,
                workers: sizes[index],
                drift,
                random_pilot: job.random_pilot,
                holds,
            }
        };
        let mut longest_prompts = vec![Tokens::ZERO; log.models.len()];
        for record in log.records() {
            if let Some(model) = model_of(&record) {
                longest_prompts[model] = longest_prompts[model].max(record.prompt_length());
            }
        }
        Ok(Self {
            log,
            prices,
            phases: names::distinct(labels, "work").into_iter().zip(groups).enumerate().map(phase).collect(),
            model_names: names::distinct(log.models.iter().map(|model| model.label()), "model"),
            latencies: Latency::of_each_model(log),
            longest_prompts,
            keeps_requests: totals.requests + totals.requests_in_totals <= limit::SAMPLED_REQUESTS as u64 / 4,
        })
    }

    /// The positions of the models that some worker uses.
    fn models(&self) -> impl Iterator<Item = usize> {
        let is_used = |model: &usize| self.phases.iter().any(|phase| phase.holds.models.contains(model));
        (0..self.log.models.len()).filter(is_used)
    }

    /// Whether the samples can have as many requests as a worker's totals add up.
    fn keeps_requests_of(&self, worker: &Worker) -> bool {
        let in_totals: u64 = worker.records().map(|record| u64::from(record.extras.requests)).sum();
        in_totals == 0 || self.keeps_requests && in_totals + worker.records().len() as u64 <= limit::TURNS
    }

    /// The speed that times a record, if one does.
    fn latency(&self, record: &Record) -> Option<Latency> {
        self.latencies[model_of(record).filter(|_| record.kind == Kind::Request)?]
    }
}

fn model_of(record: &Record) -> Option<usize> {
    record.model.map(|model| model.0.into())
}

/// Parts of `total` in proportion to `weights`, each at least 1.
fn share_out(total: u64, weights: &[u64]) -> Vec<u64> {
    let (mut left, mut weight_left) =
        (u128::from(total), weights.iter().map(|&weight| u128::from(weight)).sum::<u128>());
    let share = |(index, &weight): (usize, &u64)| {
        let later = (weights.len() - 1 - index) as u128;
        let part = ((left * u128::from(weight) + weight_left / 2) / weight_left).clamp(1, left - later);
        (left, weight_left) = (left - part, weight_left - u128::from(weight));
        part as u64
    };
    weights.iter().enumerate().map(share).collect()
}

impl Holds {
    fn of(workers: &[Worker], prices: &Prices) -> Self {
        let mut holds = Self::default();
        for (turn, record) in workers.iter().flat_map(|worker| worker.records().enumerate()) {
            if let Some(model) = model_of(&record)
                && let Err(place) = holds.models.binary_search(&model)
            {
                holds.models.insert(place, model);
            }
            holds.turns |= turn > 0;
            holds.totals |= record.kind == Kind::Total;
            holds.costs |= record.kind == Kind::CostOnly;
            holds.cached |= record.counts.prompt() > record.counts.input;
            holds.hour_writes |= record.counts.cache_write_long > Tokens::ZERO;
            holds.fees |= prices.fee(&record).0 > 0;
            holds.times |= record.duration.is_some();
            holds.gaps |= turn > 0
                && (record.kind == Kind::Request && record.start.is_some() || record.extras.gap.is_some());
        }
        holds
    }

    /// Whether no one model can price it all.
    fn is_as_logged(&self) -> bool {
        self.costs || self.models.len() > 1
    }

    /// Whether its workers repeat their prompts, with no sign of a cache.
    fn could_cache(&self) -> bool {
        self.turns && !self.cached && !self.totals && !self.models.is_empty()
    }

    /// Whether nothing says how long a worker takes, or could.
    fn is_timeless(&self) -> bool {
        self.models.is_empty() && !self.times && !self.turns
    }
}

/// A positive amount to this many significant digits.
fn significant(amount: f64, digits: usize) -> f64 {
    format!("{amount:.*e}", digits - 1).parse().expect("it is a float's own text")
}
