//! Scenarios fitted to logs, and how they are tested against the same logs.

use crate::support::{Sandbox, csv_rows, read};
use fansim::engine::Plan;
use fansim::internals::forecast::{Backtest, Design, Errors, Score, Split, Trial};
use fansim::internals::forecast::{Forecast, Job};
use fansim::internals::import::Prices;
use fansim::internals::import::{Counts, Kind, Log, LoggedModel, ModelId, Record};
use fansim::scenario::Overrides;
use fansim::sweep::{Sweep, plan};
use fansim::units::{Nanos, Tokens, Usd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeSet;

/// Haiku has dearer long prompts.
fn empty_log() -> Log {
    let model = |name: &str| LoggedModel { name: name.into(), ..Default::default() };
    Log::new(vec![model("claude-sonnet-5-5"), model("claude-haiku-5-5")], vec![String::new()])
}

fn request(input: f64, output: f64) -> Record {
    let counts = Counts { input: Tokens(input as i64), output: Tokens(output as i64), ..Counts::default() };
    Record { model: Some(ModelId(0)), counts, ..Record::default() }
}

/// With mean 1.
fn lognormal(rng: &mut ChaCha8Rng, sigma: f64) -> f64 {
    let normal = (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
    (sigma * (normal - sigma / 2.0)).exp()
}

/// Workers of one request, whose usual size at each position is `level`.
fn log_of(workers: usize, sigma: f64, level: impl Fn(usize) -> f64) -> Log {
    let (mut log, mut rng) = (empty_log(), ChaCha8Rng::seed_from_u64(1));
    for position in 0..workers {
        log.push(0, [request(level(position) * 4000.0 * lognormal(&mut rng, sigma), 0.0)]);
    }
    log
}

fn prices(log: &Log) -> Prices {
    Prices::of(log, &[], &Default::default()).unwrap()
}

fn fit(log: &Log) -> Forecast {
    Forecast::of(log, &prices(log), &Job::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn uncapped(fitted: &Forecast) -> Plan {
    let set = vec!["work.sample_uncertainty=false".into()];
    plan(&fitted.grid.with(&Overrides { set, ignore_sweep: true, ..Overrides::default() }).unwrap(), 0)
        .unwrap()
}

fn design(pilot: usize, workers: usize, trials: usize) -> Design {
    let (pilot, workers) = (Some(pilot), Some(workers));
    Design {
        pilot,
        workers,
        concurrencies: Vec::new(),
        random_pilot: false,
        trials,
        runs: 100,
        seed: 0,
        set: Vec::new(),
    }
}

fn play(log: &Log, design: Design) -> Vec<Trial> {
    Backtest::new(log, &prices(log), design).unwrap().run(|| {}).unwrap()
}

/// How often the bill's interval held in the trials of one split.
fn held(trials: &[Trial], split: Split) -> f64 {
    let bills = trials.iter().filter(|trial| trial.split == split).map(|trial| trial.bill.map(Usd::as_f64));
    Score::of(bills).held.value()
}

/// Agents of a few timed requests each, with long-tailed gaps between them.
fn agents(workers: usize) -> Log {
    let (mut log, mut rng) = (empty_log(), ChaCha8Rng::seed_from_u64(3));
    for _ in 0..workers {
        let (turns, idle, mut now) = (rng.random_range(2..5), lognormal(&mut rng, 1.2), 0.0);
        let mut turn = || {
            let output = (400.0 * lognormal(&mut rng, 0.8)).floor();
            let (start, seconds) = (now, (2.0 + output / 50.0) * lognormal(&mut rng, 0.2));
            now += seconds + 60.0 * idle;
            let [start, duration] = [start, seconds].map(|seconds| Some(Nanos((seconds * 1e9) as i64)));
            Record { start, duration, ..request(3000.0, output) }
        };
        log.push(0, (0..turns).map(|_| turn()));
    }
    log
}

fn any_record(rng: &mut ChaCha8Rng, kinds: &[Kind], caches: bool) -> Record {
    let kind = kinds[rng.random_range(0..kinds.len())];
    let mut tokens =
        |is_used: bool| Tokens(if is_used && rng.random_bool(0.7) { rng.random_range(0..90_000) } else { 0 });
    let counts = Counts {
        input: tokens(true),
        output: tokens(true),
        cache_write_short: tokens(caches),
        cache_write_long: tokens(caches),
        cache_read: tokens(caches),
    };
    let mut time = |most: i64| rng.random_bool(0.6).then(|| Nanos::millis(rng.random_range(0..most)));
    let timed = Record { kind, start: time(9_000_000), duration: time(900_000), ..Record::default() };
    match kind {
        Kind::CostOnly => Record { stated: Some(Usd::cents(rng.random_range(0..999))), ..timed },
        _ => Record { counts, model: Some(ModelId(rng.random_range(0..2))), ..timed },
    }
}

#[test]
fn the_scenario_prices_any_log_as_the_log_is_priced() {
    let kinds: [&[Kind]; 4] =
        [&[Kind::Request], &[Kind::Total], &[Kind::CostOnly], &[Kind::Request, Kind::Total, Kind::CostOnly]];
    for seed in 0..200 {
        let (mut rng, mut log) = (ChaCha8Rng::seed_from_u64(seed), empty_log());
        let (workers, most_turns, caches) = (rng.random_range(1..6), rng.random_range(1..9), rng.random());
        for _ in 0..workers {
            let turns = rng.random_range(1..=most_turns);
            log.push(0, (0..turns).map(|_| any_record(&mut rng, kinds[seed as usize % 4], caches)));
        }
        let (fitted, prices) = (fit(&log), prices(&log));
        let total: Usd = log.records().map(|record| prices.cost(&record)).sum();
        let (plan, files) = (uncapped(&fitted), &fitted.files);
        assert_eq!(
            plan.estimate(0).usd.0,
            (total.0 + workers - 1) / workers,
            "{}{}",
            files[0].text,
            files[1].text
        );
        let result = plan.run(0).unwrap();
        assert!(result.finished() == workers as u64 && (workers > 1 || result.spent == total), "seed {seed}");
        Sweep::new(&fitted.grid).unwrap();
    }
}

#[test]
fn speed_and_its_noise_are_recovered() {
    let (mut log, mut rng) = (empty_log(), ChaCha8Rng::seed_from_u64(2));
    for _ in 0..5000 {
        let output = (400.0 * lognormal(&mut rng, 1.0)).floor();
        let nanos = (2.0 + output / 50.0) * lognormal(&mut rng, 0.3) * 1e9;
        log.push(0, [Record { duration: Some(Nanos(nanos as i64)), ..request(100.0, output) }]);
    }
    let model = fit(&log).grid.scenario(0).unwrap().models.remove(0);
    for (found, truth) in
        [(model.first_token.as_f64(), 2.0), (model.tokens_per_second, 50.0), (model.latency_sigma, 0.3)]
    {
        assert!((found / truth - 1.0).abs() < 0.05, "{found} for {truth}");
    }
    let trials = play(&log, Design { runs: 20, concurrencies: vec![1], ..design(200, 50, 20) });
    let time =
        Errors::of(trials.iter().flat_map(|trial| &trial.time_errors).map(|&error| error.into())).unwrap();
    // One request's median error is that of its noise: e^(σ²/2) − 1 signed, and about 0.67 σ either way.
    assert!((time.signed - 0.046).abs() < 0.03 && (time.absolute - 0.2).abs() < 0.03, "{time:?}");
}

#[test]
fn a_workers_own_times_and_gaps_are_kept_where_no_speed_can_be_fitted() {
    let timed = |start, duration| Record {
        start: Some(Nanos::seconds(start)),
        duration: Some(Nanos::seconds(duration)),
        ..request(100.0, 10.0)
    };
    let mut log = empty_log();
    log.push(0, [timed(1000, 7), timed(1030, 4)]);
    assert_eq!(uncapped(&fit(&log)).run(0).unwrap().duration, Nanos::seconds(34));
}

#[test]
fn drift_is_set_only_where_the_log_shows_it() {
    let drift = |log: Log| fit(&log).grid.scenario(0).unwrap().phases[0].drift;
    assert_eq!(drift(log_of(2000, 0.5, |_| 1.0)), 0.0);
    assert_eq!(drift(log_of(2000, 0.0, |_| 1.0)), 0.0);
    assert_eq!(drift(log_of(2000, 0.0, |position| 1.0 + position as f64)), 0.0, "it is sorted by size");
    let stepped = drift(log_of(2000, 0.5, |position| [0.7, 1.3][position / 500 % 2]));
    assert!((0.25..0.4).contains(&stepped), "{stepped}");
}

#[test]
fn the_logs_own_names_stay_text_and_workers_are_shared_among_phases() {
    let mut log = empty_log();
    log.phases = ["=cmd|\"\n[x]", "cmd x", ""].map(String::from).into();
    [0, 0, 0, 0, 0, 0, 1, 1, 1, 2].into_iter().for_each(|phase| log.push(phase, [request(10.0, 1.0)]));
    let job = Job { name: "a \"job\"\n".into(), workers: Some(100), ..Job::default() };
    let grid = Forecast::of(&log, &prices(&log), &job).unwrap().grid;
    assert_eq!(Sweep::new(&grid).unwrap().phases(), ["cmd-x", "cmd-x-2", "work"]);
    assert_eq!([0, 1, 2].map(|phase| plan(&grid, 0).unwrap().outline(phase).workers), [60, 30, 10]);
}

#[test]
fn no_trial_scores_a_worker_that_it_fitted() {
    let log = log_of(50, 0.5, |_| 1.0);
    let prices = prices(&log);
    let backtest = Backtest::new(&log, &prices, design(20, 25, 40)).unwrap();
    assert_eq!(backtest.schedule().len(), 40 + 6);
    for (split, subject, number) in backtest.schedule() {
        let (pilot, held_out) = backtest.workers_of(split, subject, number);
        assert_eq!(pilot.iter().chain(&held_out).collect::<BTreeSet<_>>().len(), 45);
        assert!(split == Split::Random || pilot.iter().max() < held_out.iter().min());
    }
}

#[test]
fn a_future_unlike_the_past_is_a_miss() {
    let trials = play(&log_of(60, 0.0, |position| if position < 30 { 1.0 } else { 4.0 }), design(30, 30, 1));
    let forward = trials[1].bill;
    assert!((forward.forecast.mean.as_f64() - 0.24).abs() < 0.01 && forward.real == Usd::cents(96));
    assert!(!forward.held());
}

#[test]
fn intervals_hold_on_light_and_heavy_tails_and_from_very_few_workers() {
    for (sigma, pilot, least, most) in
        [(0.3, 100, 0.83, 0.97), (1.2, 30, 0.83, 0.97), (0.9, 1, 0.8, 1.0), (0.9, 4, 0.8, 1.0)]
    {
        let held = held(&play(&log_of(20_000, sigma, |_| 1.0), design(pilot, 40, 100)), Split::Random);
        assert!((least..=most).contains(&held), "sigma {sigma}, pilot {pilot}: {held}");
    }
}

#[test]
fn first_items_are_not_taken_for_a_random_pilot() {
    let log = log_of(10_000, 0.8, |position| 1.0 + 0.11 * [1.0, -1.0, 0.0][position / 150 % 3]);
    let [first_items, random] = [false, true].map(|random_pilot| {
        held(&play(&log, Design { random_pilot, ..design(100, 100, 80) }), Split::PastToFuture)
    });
    assert!(first_items >= 0.85 && random < first_items - 0.05, "{first_items} {random}");
}

#[test]
fn durations_hold_at_any_concurrency_where_plain_resampling_is_too_sure() {
    let coverage = |set: &str| {
        let design =
            Design { concurrencies: vec![4, 90], set: vec![set.into()], runs: 60, ..design(30, 90, 40) };
        let trials = play(&agents(5000), design);
        let score =
            |place: usize| Score::of(trials.iter().map(|trial| trial.durations[place].map(Nanos::as_f64)));
        [score(0).held.value(), score(1).held.value(), held(&trials, Split::Random)]
    };
    let [usual, plain] = ["work.drift=0", "work.sample_uncertainty=false"].map(coverage);
    assert!(usual.iter().all(|&held| held >= 0.8), "{usual:?}");
    assert!(plain.iter().all(|&held| held < 0.75), "{plain:?}");
}

#[test]
fn workers_played_whole_give_the_forecast_of_their_requests() {
    // Any other setting has each request played.
    let [whole, in_full] = [vec![], vec!["work.retries=0".into()]]
        .map(|set| play(&agents(200), Design { set, ..design(50, 40, 2) }));
    for (whole, in_full) in whole.iter().zip(&in_full) {
        let (bills, times) = (
            [whole, in_full].map(|trial| trial.bill.forecast),
            [whole, in_full].map(|trial| trial.durations[0].forecast),
        );
        assert!((bills[0].p95.as_f64() / bills[1].p95.as_f64() - 1.0).abs() < 1e-3, "{bills:?}");
        assert!((times[0].mean.as_f64() / times[1].mean.as_f64() - 1.0).abs() < 0.03, "{times:?}");
    }
}

#[test]
fn the_command_reports_what_its_trials_show_on_any_number_of_threads() {
    let sandbox = Sandbox::empty();
    let rows: String =
        (0..90).map(|row| format!("{},{}\n", ["=a", "b", "b"][row % 3], 1 + row * row % 17)).collect();
    sandbox.write("log.csv", format!("kind,cost_usd\n{rows}c,1\n"));
    let command = "backtest log.csv --phase-by kind --trials 30 --runs 50";
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.ok(&format!("{command} --out one --json"))).unwrap();
    assert!(sandbox.ok(&format!("{command} --out two --jobs 3")).contains("too few workers: 1 phase"));
    assert!(sandbox.snapshot("one") == sandbox.snapshot("two"));
    let trials = csv_rows(sandbox.path("one/trials.csv"));
    let held = trials.iter().filter(|row| row["split"] == "random" && row["held"] == "true").count();
    assert_eq!(report["random"]["held"], held as f64 / 60.0);
    assert!(trials[0]["phase"] == "'=a" && read(sandbox.path("one/backtest.svg")).contains("of 60 trials"));
    let done = sandbox.fansim(&["backtest", "log.csv", "--pilot", "80", "--workers", "20"]);
    assert!(done.code == 2 && done.err.contains("need 100 workers"), "{}", done.err);
}
