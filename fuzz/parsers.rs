//! Each parser, and what is done with what it accepts. None may panic, whatever the bytes.
//!
//! The tests run these on the inputs in `tests/fuzzed/NAME/`, which are also the fuzzer's seeds.

use fansim::internals::decide::Requirements;
use fansim::internals::forecast::{Forecast, Job, Traffic};
use fansim::internals::forecast::{Outlook, Question};
use fansim::internals::import::Prices;
use fansim::internals::import::Proposal;
use fansim::internals::import::{Options, Reader};
use fansim::internals::report::{Source as Events, Story};
use fansim::scenario::{Grid, Overrides, Source};
use fansim::sweep::{Sweep, plan};
use fansim::units::{Nanos, Usd};

/// Says whether it accepted the bytes.
pub type Parser = fn(&[u8]) -> bool;

pub const ALL: [(&str, Parser); 5] =
    [("scenario", scenario), ("axis", axis), ("requirement", requirement), ("log", log), ("reply", reply)];

const JOB: &str = "runs = 2\n[[phases]]\nname = 'p'\nworkers = 2\nmodel = 'claude-haiku-5-5'\n\
                   estimate = { input = 600, output = 60 }\nusage = { uniform = [0, 2] }";

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What follows a form feed is the samples file.
fn grid(text: &str, overrides: &Overrides) -> Option<Grid> {
    let (scenario, samples) = text.split_once('\u{c}').unwrap_or((text, ""));
    let source = |name: &str, text: &str| Source { name: name.into(), text: text.into() };
    Grid::parse_with(source("job.toml", scenario), overrides, &mut |path| Ok(source(path, samples))).ok()
}

/// Plays a run of the last cell, if that is quick.
fn play(grid: Grid) -> bool {
    let Ok(plan) = plan(&grid, grid.cells() - 1) else { return false };
    if grid.cells() < 20 && (0..plan.scenario().phases.len()).all(|phase| plan.outline(phase).workers < 200) {
        let _ = Sweep::new(&grid);
        let source: &Events = &|events, jobs| plan.run_jobs(0, events, jobs).map(drop);
        let told = |story: Option<Story>| {
            story.filter(|story| !story.to_string().is_empty()).map(|story| story.result)
        };
        assert_eq!(Story::of(plan.scenario(), source, 0).map(told).ok(), plan.run(0).map(Some).ok());
    }
    true
}

fn scenario(bytes: &[u8]) -> bool {
    grid(&text(bytes), &Overrides::default()).is_some_and(play)
}

/// A `--vary`, and a `--set` on each further line.
fn axis(bytes: &[u8]) -> bool {
    let text = text(bytes);
    let mut flags = text.lines().map(str::to_owned);
    let overrides =
        Overrides { vary: flags.next().into_iter().collect(), set: flags.collect(), ..Overrides::default() };
    grid(JOB, &overrides).is_some_and(play)
}

fn requirement(bytes: &[u8]) -> bool {
    let grid = grid(JOB, &Overrides::default()).expect("the job is valid");
    Requirements::read(&grid, &[text(bytes)]).is_ok_and(|requirements| {
        requirements.fewest_runs();
        requirements.judge(&Sweep::new(&grid).expect("the job is valid")).is_ok()
    })
}

fn log(bytes: &[u8]) -> bool {
    let mut reader =
        Reader::new(Options { model: Some("claude-haiku-5-5".into()), jobs: true, ..Options::default() });
    // A form feed parts files.
    let is_read = bytes.split(|&byte| byte == 0x0c).all(|file| reader.read("log", file).is_ok());
    let Some(mut reading) = is_read.then(|| reader.finish().ok()).flatten() else { return false };
    reading.log.impute(None);
    reading.log.clip_gaps(Nanos::HOUR);
    let traffic = Traffic::of(&mut reading.log, &reading.jobs).ok().filter(|_| bytes.len().is_multiple_of(2));
    if let Ok(prices) = Prices::of(&reading.log, &[], &Default::default()) {
        let _ = Forecast::of(&reading.log, &prices, &Job { traffic, ..Job::default() });
        let question = Question {
            workers: 40,
            max_concurrent: None,
            max_usd: Some(Usd::DOLLAR),
            random_pilot: false,
            runs: 2,
            seed: 0,
        };
        let _ = Outlook::of(&reading.log, &prices, &question, || {});
    }
    true
}

fn reply(bytes: &[u8]) -> bool {
    Proposal::find(&text(bytes)).is_ok_and(|proposal| {
        proposal.dependences();
        assert!(proposal.tasks().iter().all(|task| !task.trim().is_empty()));
        true
    })
}
