//! The rest of a job that is under way.
//!
//! Those of its workers that have finished are the short ones. So each run first draws an end for every running
//! worker, and then takes all that have started as the pilot for those that have not.

mod censored;
mod progress;
mod rest;

pub use progress::Progress;

use super::whole::Slots;
use crate::import::logs::Log;
use crate::import::prices::Prices;
use crate::random::{BLOCK, Luck, Quantity, mean_one_lognormal, standard_normal};
use crate::scenario::{Resampled, Samples};
use crate::sweep::{Proportion, Spread, Summary};
use crate::units::{Nanos, Usd, grouped};
use crate::workload::{Population, round_time};
use censored::{Beyond, Censored};
use progress::Started;
use rest::{Loss, Rest, Stint};

const TIME_BEYOND: Beyond = Beyond { heaviest_tail: 1.1, lightest_share: 0.2 };
/// A worker that has run long may only have been idle, unless costs follow times.
const COST_BEYOND: Beyond = Beyond { heaviest_tail: 0.55, lightest_share: 0.2 };
const TIMED_COST_BEYOND: Beyond = Beyond { heaviest_tail: 0.8, lightest_share: 0.45 };
/// The correlation of their logarithms from which they begin to.
const FOLLOWS_FROM: f64 = 0.85;
/// The sigma of a factor on what running workers have yet to spend, as they may not be like those that finished.
const RUNNING_SIGMA: f32 = 0.3;

/// What the user says of the job.
#[derive(Clone, Debug)]
pub struct Question {
    /// All its workers: finished, running and yet to start.
    pub workers: u64,
    /// How many it runs at once. Default: as the log shows.
    pub max_concurrent: Option<u64>,
    /// A cap on its whole bill.
    pub max_usd: Option<Usd>,
    /// Whether its workers start in random order.
    pub random_pilot: bool,
    /// How many ends to draw for it.
    pub runs: u64,
    /// The root of their luck.
    pub seed: u64,
}

/// How a job will end.
#[derive(Clone, Debug)]
pub struct Outlook {
    /// How far it has come.
    pub progress: Progress,
    /// The whole job. Its bill and time are those of finishing it; the rest is what its cap would do.
    pub summary: Summary,
    /// The time from the log's last moment to the job's end, if the log has times.
    pub time_left: Option<Spread<Nanos>>,
}

/// Why a log gives no forecast of its job.
#[derive(Clone, Debug, thiserror::Error)]
pub enum UnderwayError {
    /// The job is smaller than its log.
    #[error("the logs have {} workers, but --workers gives the whole job only {}", grouped(*.logged), grouped(*.workers))]
    TooFewWorkers {
        /// Those in the log.
        logged: u64,
        /// Those of the job.
        workers: u64,
    },
    /// Nothing shows where a worker ends.
    #[error("no worker has finished, so nothing shows what one costs in the end; try again when some have")]
    NoneFinished,
    /// The log has several kinds of worker.
    #[error("a forecast is of one kind of worker; pick a phase with --where instead of --phase-by")]
    Phases,
    /// A run passed the limit of a bill.
    #[error("the job could cost more than the limit of {}", Usd::MAX.rounded(0))]
    TooLarge,
}

impl Outlook {
    /// Forecasts the job of a log whose models have these prices, and calls `done` after each run.
    pub fn of(
        log: &Log,
        prices: &Prices,
        question: &Question,
        done: impl Fn(),
    ) -> Result<Self, UnderwayError> {
        let logged = log.workers().len() as u64;
        if logged > question.workers {
            return Err(UnderwayError::TooFewWorkers { logged, workers: question.workers });
        } else if log.workers().all(|worker| worker.running) {
            return Err(UnderwayError::NoneFinished);
        } else if log.phases.len() > 1 {
            return Err(UnderwayError::Phases);
        }
        let (progress, started) = Progress::of(log, prices, question.workers, question.max_concurrent);
        let mut job = Job::new(&progress, started, question);
        let money_left = question.max_usd.map(|cap| (cap - progress.spent).as_f64());
        let mut ends = Vec::new();
        for run in 0..question.runs {
            let rest = job.draw_rest(Luck { seed: question.seed, run, phase: 0 });
            let more = (rest.cost() * Usd::DOLLAR.0 as f64).round() as i128;
            let bill =
                Usd::checked(more.saturating_add(progress.spent.0.into())).ok_or(UnderwayError::TooLarge)?;
            let is_over = question.max_usd.is_some_and(|cap| bill > cap);
            let loss = money_left.filter(|_| is_over).map(|money| rest.cut_off(money));
            ends.push(End { bill, time_left: rest.time(), loss });
            done();
        }
        let time_left = Spread::of_all(ends.iter().map(|end| end.time_left.0).collect()).map(Nanos);
        let summary = summarise(&ends, &progress, question, time_left);
        Ok(Self { time_left: progress.elapsed.map(|_| time_left), progress, summary })
    }
}

/// How one run ends.
struct End {
    bill: Usd,
    time_left: Nanos,
    /// What the cap does, if the run reaches it.
    loss: Option<Loss>,
}

fn summarise(ends: &[End], progress: &Progress, question: &Question, time_left: Spread<Nanos>) -> Summary {
    let (runs, workers) = (question.runs, question.workers as f64);
    let losses = || ends.iter().filter_map(|end| end.loss);
    let mean = |of: fn(Loss) -> f64| losses().map(of).fold(0.0, |sum, more| sum + more) / runs as f64;
    let (stopped, unstarted) = (mean(|loss| loss.stopped as f64), mean(|loss| loss.unstarted as f64));
    let over = Proportion::of(losses().count() as u64, runs);
    let complete = Proportion::of(runs - over.hits, runs);
    let spent = Spread::of_all(ends.iter().map(|end| end.bill.0).collect()).map(Usd);
    let excess = |end: &End| question.max_usd.map_or(0, |cap| (end.bill - cap).0.max(0));
    let tokens_at = |bill: Usd| match progress.spent {
        Usd::ZERO => progress.tokens.0 as f64,
        so_far => (progress.tokens.0 as f64 * bill.as_f64() / so_far.as_f64()).round(),
    };
    Summary {
        runs,
        intended: question.max_usd,
        spent,
        duration: time_left.map(|left| left + progress.elapsed.unwrap_or_default()),
        overshoot: Spread::of_all(ends.iter().map(excess).collect()).map(Usd),
        overshot: over,
        halted: over,
        complete,
        on_time: complete,
        refusal_rate: unstarted / workers,
        stopped_rate: stopped / workers,
        coverage_mean: 1.0 - (stopped + unstarted) / workers,
        wasted_mean: Usd((mean(|loss| loss.wasted) * Usd::DOLLAR.0 as f64).round() as i64),
        tokens_mean: tokens_at(spent.mean),
        tokens_max: tokens_at(spent.max) as u64,
        deadlock: Proportion::of(0, runs),
        started_mean: workers - unstarted,
        peak_max: progress.max_concurrent,
        phase_spent_mean: vec![spent.mean],
        ..Summary::default()
    }
}

fn cost_beyond(started: &[Started], has_times: bool) -> Beyond {
    let known = started.iter().filter(|worker| has_times && worker.cost > 0.0 && worker.seconds > 0.0);
    let logs: Vec<[f64; 2]> = known.map(|worker| [worker.cost, worker.seconds].map(libm::log)).collect();
    let means = [0, 1].map(|of| logs.iter().map(|both| both[of]).sum::<f64>() / logs.len() as f64);
    let product =
        |a: usize, b: usize| logs.iter().map(|both| (both[a] - means[a]) * (both[b] - means[b])).sum::<f64>();
    let correlation = product(0, 1) / (product(0, 0) * product(1, 1)).sqrt().max(1e-9);
    let follows = ((correlation - FOLLOWS_FROM) / (1.0 - FOLLOWS_FROM)).clamp(0.0, 1.0);
    let between =
        |of: fn(Beyond) -> f64| of(COST_BEYOND) + follows * (of(TIMED_COST_BEYOND) - of(COST_BEYOND));
    Beyond {
        heaviest_tail: between(|beyond| beyond.heaviest_tail),
        lightest_share: between(|beyond| beyond.lightest_share),
    }
}

/// What the runs of a job are drawn from.
struct Job {
    /// The workers that have started, with the latest run's ends for those that are running.
    ended: Vec<Started>,
    /// The running ones as they are now, with their places in `ended`.
    running: Vec<(usize, Started)>,
    costs: Censored,
    times: Censored,
    /// One such set of ends, which says how uncertain a pilot they make.
    pilot: Option<Resampled>,
    random_pilot: bool,
    unstarted: usize,
    slots: usize,
}

impl Job {
    fn new(progress: &Progress, started: Vec<Started>, question: &Question) -> Self {
        let censored = |amount: fn(&Started) -> f64, beyond| {
            Censored::new(started.iter().map(|worker| (amount(worker), worker.is_running)), beyond)
        };
        Self {
            running: started.iter().copied().enumerate().filter(|(_, worker)| worker.is_running).collect(),
            costs: censored(|worker| worker.cost, cost_beyond(&started, progress.elapsed.is_some())),
            times: censored(|worker| worker.seconds, TIME_BEYOND),
            ended: started,
            pilot: None,
            random_pilot: question.random_pilot,
            unstarted: progress.unstarted as usize,
            slots: progress.max_concurrent as usize,
        }
    }

    fn draw_rest(&mut self, luck: Luck) -> Rest {
        let words = |quantity, stream| {
            (0..).step_by(BLOCK).flat_map(move |first| luck.key(quantity, stream, first).words())
        };
        let nanos = |seconds: f64| round_time(seconds * Nanos::SECOND.0 as f64).min(Nanos::MAX);
        // A dear worker is usually a long one, so both draw the same words.
        let [costs, times] =
            [&self.costs, &self.times].map(|so_far| so_far.draw_ends(words(Quantity::Split, 0)));
        let normal = standard_normal(luck.key(Quantity::Drift, 0, 0).words()[0]);
        let factor = mean_one_lognormal(RUNNING_SIGMA, normal + RUNNING_SIGMA / 2.0);
        // Those that are running have their slots, however few there are to be.
        let mut slots = Slots::new(self.slots.max(self.running.len()));
        let mut stint = |spent, cost, seconds| {
            let (start, end) = slots.take(nanos(seconds));
            Stint { start, end, spent, cost }
        };
        let mut stints = Vec::with_capacity(self.running.len() + self.unstarted);
        for ((&(place, now), cost), seconds) in self.running.iter().zip(costs).zip(times) {
            let more = (cost - now.cost) * factor;
            self.ended[place] = Started { cost: now.cost + more, seconds, is_running: false };
            stints.push(stint(Some(now.cost), more, seconds - now.seconds));
        }

        let pilot = self.pilot.get_or_insert_with(|| {
            let as_whole =
                |worker: &Started| (Usd((worker.cost * Usd::DOLLAR.0 as f64) as i64), nanos(worker.seconds));
            let samples = Samples::of_wholes(self.ended.iter().map(as_whole)).into();
            Resampled { samples, uncertain: true, random_pilot: self.random_pilot, duration: None }
        });
        let population = Population::draw(pilot, luck);
        stints.extend(words(Quantity::Sample, 0).take(self.unstarted).map(|word| {
            let pick = population.pick(pilot, word);
            let Started { cost, seconds, .. } = self.ended[pick.worker as usize];
            stint(None, cost * population.factor(), seconds * (1.0 + f64::from(pick.slowdown)))
        }));
        Rest(stints)
    }
}
