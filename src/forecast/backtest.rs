//! How well a log predicts itself: fit on some of its workers, simulate a job, and compare with others.
//!
//! A trial hands [`Forecast::of`] its pilot and nothing else, and plays the resulting scenario in the engine.

mod design;
mod play;
mod score;
mod split;

pub use design::{Design, Subject};
pub use score::{Errors, Outcome, Score};
pub use split::Split;

use super::fit::{Forecast, ForecastError, Job, Latency};
use super::whole::{self, Slots};
use crate::import::logs::{Log, Worker};
use crate::import::prices::Prices;
use crate::scenario::{Cap, Overrides};
use crate::sweep::SweepError;
use crate::units::{Nanos, Usd, grouped};
#[cfg(feature = "threads")]
use rayon::prelude::*;

/// The concurrencies at which a duration is tested by default, besides all workers at once.
const USUAL_CONCURRENCIES: [usize; 2] = [8, 64];

/// One forecast, and what came of it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its position in [`Backtest::subjects`].
    pub subject: usize,
    /// How its workers were chosen.
    pub split: Split,
    /// Its number among its subject's trials of that split.
    pub number: usize,
    /// The held-out workers' bill.
    pub bill: Outcome<Usd>,
    /// Their duration at each of [`Backtest::concurrencies`].
    pub durations: Vec<Outcome<Nanos>>,
    /// For each held-out worker with timed requests: their time by the fitted speed ÷ their real time − 1.
    pub time_errors: Vec<f32>,
}

/// Why a log cannot be tested.
#[derive(Debug, thiserror::Error)]
pub enum BacktestError {
    /// No phase is large enough.
    #[error(
        "a pilot of {} and a job of {} need {} workers, but the most in any phase is {}; lower --pilot or --workers, or log more",
        grouped(*.pilot), grouped(*.workers), grouped(.pilot + .workers), grouped(*.logged)
    )]
    TooFew {
        /// The pilot that the largest phase would have.
        pilot: usize,
        /// And its job.
        workers: usize,
        /// Its workers.
        logged: usize,
    },
    /// A pilot gave no scenario.
    #[error(transparent)]
    Forecast(#[from] ForecastError),
    /// A scenario could not be played.
    #[error(transparent)]
    Sweep(#[from] SweepError),
}

/// The trials of one log, ready to play.
pub struct Backtest<'a> {
    log: &'a Log,
    prices: &'a Prices,
    design: Design,
    subjects: Vec<Subject>,
}

impl<'a> Backtest<'a> {
    /// Tests each phase by itself, and leaves out those that are too small.
    pub fn new(log: &'a Log, prices: &'a Prices, mut design: Design) -> Result<Self, BacktestError> {
        let mut phases = vec![Vec::new(); log.phases.len()];
        log.workers().enumerate().for_each(|(position, worker)| phases[worker.phase].push(position));
        let logged = phases.iter().map(Vec::len).max().unwrap_or(0);
        let subject = |(phase, positions): (usize, Vec<usize>)| {
            let (pilot, workers) = design.sizes(positions.len());
            (pilot + workers <= positions.len()).then_some(Subject { phase, pilot, workers, positions })
        };
        let subjects: Vec<Subject> = phases.into_iter().enumerate().filter_map(subject).collect();
        if subjects.is_empty() {
            let (pilot, workers) = design.sizes(logged);
            return Err(BacktestError::TooFew { pilot, workers, logged });
        }
        if log.workers().any(|worker| whole::time(worker).is_none()) {
            design.concurrencies.clear();
        } else if design.concurrencies.is_empty() {
            let all = subjects.iter().map(|subject| subject.workers).max().unwrap_or(1);
            design.concurrencies =
                USUAL_CONCURRENCIES.into_iter().filter(|&few| few < all).chain([all]).collect();
        }
        Ok(Self { log, prices, design, subjects })
    }

    /// Those at which it tests the duration: none unless every worker has a time.
    pub fn concurrencies(&self) -> &[usize] {
        &self.design.concurrencies
    }

    /// The log that it tests.
    pub fn log(&self) -> &Log {
        self.log
    }

    /// The phases that it tests.
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// Each trial's split, subject and number, in the order that [`Self::run`] gives them.
    pub fn schedule(&self) -> Vec<(Split, usize, usize)> {
        let pairs = Split::ALL
            .into_iter()
            .flat_map(|split| (0..self.subjects.len()).map(move |subject| (split, subject)));
        let trials = |(split, subject): (Split, usize)| {
            (0..split.trials(&self.subjects[subject], &self.design))
                .map(move |number| (split, subject, number))
        };
        pairs.flat_map(trials).collect()
    }

    /// The positions in the log of a trial's pilot and of its held-out workers, none in both.
    pub fn workers_of(&self, split: Split, subject: usize, number: usize) -> (Vec<usize>, Vec<usize>) {
        split.choose(&self.subjects[subject], &self.design, number)
    }

    /// Plays every trial, on the current rayon pool, and calls `done` after each.
    pub fn run(&self, done: impl Fn() + Sync) -> Result<Vec<Trial>, BacktestError> {
        let play =
            |(index, (split, subject, number))| self.trial(index, split, subject, number).inspect(|_| done());
        // Collected whole, so that the error is the same on any number of threads.
        #[cfg(feature = "threads")]
        let schedule = self.schedule().into_par_iter();
        #[cfg(not(feature = "threads"))]
        let schedule = self.schedule().into_iter();
        let trials: Vec<_> = schedule.enumerate().map(play).collect();
        trials.into_iter().collect()
    }

    fn trial(
        &self,
        index: usize,
        split: Split,
        subject: usize,
        number: usize,
    ) -> Result<Trial, BacktestError> {
        let (pilot, held_out) = self.workers_of(split, subject, number);
        let mut known = Log::new(self.log.models.clone(), vec![String::new()]);
        pilot.into_iter().for_each(|position| known.push(0, self.log.worker(position).records()));
        let random_pilot = split == Split::Random || self.design.random_pilot;
        let job = Job { workers: Some(held_out.len() as u64), random_pilot, ..Job::default() };
        let fitted = Forecast::of(&known, self.prices, &job)?;
        let overrides =
            Overrides { set: self.design.set.clone(), ignore_sweep: true, ..Overrides::default() };
        let grid = fitted.grid.with(&overrides).map_err(SweepError::from)?;
        let mut scenario = grid.scenario(0).map_err(SweepError::from)?;
        // Each trial has its own luck.
        (scenario.seed, scenario.runs) = (self.design.seed.rotate_left(32) ^ index as u64, self.design.runs);
        if self.design.set.iter().all(|setting| play::leaves_workers_whole(setting)) {
            play::make_workers_whole(&mut scenario, |worker| whole::cost(known.worker(worker), self.prices));
        }
        let held_out = || held_out.iter().map(|&position| self.log.worker(position));
        let duration = |&concurrency: &usize| {
            let mut slots = Slots::new(concurrency);
            let real = held_out().filter_map(whole::time).map(|time| slots.take(time).1).max();
            let mut scenario = scenario.clone();
            scenario.caps.set(Cap::Concurrent, concurrency as i64);
            Ok(Outcome { forecast: play::spreads(&grid, scenario)?.1, real: real.unwrap_or_default() })
        };
        let real = whole::total(held_out().map(|worker| whole::cost(worker, self.prices)));
        Ok(Trial {
            subject,
            split,
            number,
            durations: self.concurrencies().iter().map(duration).collect::<Result<_, SweepError>>()?,
            bill: Outcome { forecast: play::spreads(&grid, scenario)?.0, real },
            time_errors: held_out().filter_map(|worker| time_error(worker, &fitted)).collect(),
        })
    }
}

/// Requests on a model that the pilot did not time are left out of both sums.
fn time_error(worker: Worker, fitted: &Forecast) -> Option<f32> {
    let (mut predicted, mut real) = (0.0, 0.0);
    for record in worker.records() {
        if let Some((model, seconds)) = Latency::evidence(&record)
            && let Some(latency) = fitted.latencies[model]
        {
            (predicted, real) = (predicted + latency.seconds(record.counts.output), real + seconds);
        }
    }
    (real > 0.0).then(|| (predicted / real - 1.0) as f32)
}
