//! The text of a fitted scenario.

use super::digits::significant;
use super::fitted::{Fit, Phase};
use super::job::Job;
use super::latency::Latency;
use super::traffic::{ARRIVALS_FILE, Traffic};
use crate::import::prices::Source;
use crate::scenario::write::{Comments, to_text};
use crate::scenario::{AS_LOGGED, Rates};
use crate::units::Rate;
use toml::{Table, Value};

/// A worker's time where a log has only costs.
pub const ASSUMED_DURATION: &str = "60s";
/// A batch's time, which its results do not show. Anthropic says that most end within it.
pub const ASSUMED_TURNAROUND: &str = "1h";
/// A job of more requests than this gets fewer runs, so that its sweep stays quick.
const MANY_REQUESTS: f64 = 10_000.0;

/// A part of the scenario that is being written.
struct Section<'a> {
    path: [&'a str; 2],
    table: Table,
    comments: &'a mut Comments,
}

impl Section<'_> {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.table.insert(key.to_owned(), value.into());
    }

    fn explain(&mut self, key: &str, value: impl Into<Value>, comment: impl Into<String>) {
        self.set(key, value);
        self.comments.add(&[self.path[0], self.path[1], key], comment);
    }
}

pub fn scenario(fit: &Fit, job: &Job, measured: &[String], assumed: &[String]) -> String {
    let (mut file, mut comments) = (Table::new(), Comments::default());
    comments.add(&[], "Made by `fansim fit`.\nMeasured:");
    measured.iter().for_each(|note| comments.add(&[], format!("- {note}")));
    if !job.name.is_empty() {
        file.insert("name".into(), job.name.clone().into());
    }
    let requests = |phase: &Phase| {
        let records = phase.logged.iter().flat_map(|worker| worker.records());
        records.map(|record| f64::from(record.extras.requests.max(1))).sum()
    };
    // Traffic's own default goes by its number of jobs.
    if job.traffic.is_none() {
        file.insert(
            "runs".into(),
            if for_the_job(fit, job, requests) > MANY_REQUESTS { 200 } else { 1000 }.into(),
        );
    }
    file.insert("assumed".into(), assumed.to_vec().into());
    if job.traffic.is_some() {
        file.insert("traffic".into(), Table::from_iter([("arrivals".into(), ARRIVALS_FILE.into())]).into());
        comments.add(&["traffic"], "The jobs arrive as they were logged. The phases describe one.");
    }
    let models = fit.models().map(|at| (fit.model_names[at].clone(), model(fit, at, &mut comments).into()));
    file.insert("models".into(), Table::from_iter(models).into());
    let phases: Vec<Table> = (0..fit.phases.len()).map(|at| phase(fit, job, at, &mut comments)).collect();
    file.insert("phases".into(), phases.into());
    file.insert("sweep".into(), sweep(fit, job).into());
    comments.add(&["sweep"], "Caps to try with `fansim sweep`. `fansim run` plays the job with none.");
    to_text(&file, &comments)
}

/// A sum over each phase's logged workers, scaled to the job's.
fn for_the_job(fit: &Fit, job: &Job, sum: impl Fn(&Phase) -> f64) -> f64 {
    let workers = |at: usize| {
        job.traffic.as_ref().map_or(fit.phases[at].workers as f64, |traffic| traffic.mean_width(at))
    };
    fit.phases
        .iter()
        .enumerate()
        .map(|(at, phase)| sum(phase) * workers(at) / phase.logged.len() as f64)
        .sum()
}

/// The key and the value that give a phase the widths that it has in the logged jobs, or at least their mean.
fn width(traffic: &Traffic, phase: usize) -> (&'static str, Value) {
    if let Some(width) = traffic.fixed_width(phase) {
        return ("workers", (width as i64).into());
    }
    if traffic.fixed_width(phase - 1) != Some(1) {
        return (
            "workers_per_result",
            significant(traffic.mean_width(phase) / traffic.mean_width(phase - 1), 4).into(),
        );
    }
    let (widths, jobs): (Vec<_>, Vec<_>) =
        traffic.widths[phase].iter().map(|(&width, &jobs)| (width as i64, jobs as i64)).unzip();
    (
        "workers_per_result",
        Table::from_iter([("choice".into(), widths.into()), ("weights".into(), jobs.into())]).into(),
    )
}

fn rates(rates: Rates, caches: bool) -> Table {
    let all = [
        ("input", rates.input),
        ("output", rates.output),
        ("cache_write", rates.cache_write),
        ("cache_read", rates.cache_read),
    ];
    let dollars = |rate: Rate| rate.0 as f64 / 10_i64.pow(Rate::PLACES) as f64;
    all[..if caches { 4 } else { 2 }].iter().map(|&(key, rate)| (key.into(), dollars(rate).into())).collect()
}

fn model(fit: &Fit, model: usize, comments: &mut Comments) -> Table {
    let (name, price) = (&fit.model_names[model], &fit.prices.0[model]);
    let source = match &price.source {
        Source::Given => "as you gave them".to_owned(),
        Source::Stated => "worked out from the costs in the logs".to_owned(),
        Source::Listed(source) => source.to_string(),
    };
    comments.add(&["models", name], format!("USD per million tokens, {source}."));
    let mut section =
        Section { path: ["models", name], table: rates(price.card.usual.rates, price.caches), comments };
    // What a table leaves out comes from the listed model of its name, which a later release may change.
    let above = |tokens: Value| Table::from_iter([("above".to_owned(), tokens)]);
    match &price.card.long {
        Some((tokens, long)) => {
            let keys = above(tokens.0.into()).into_iter().chain(rates(long.rates, price.caches));
            section.set("long_prompt", Table::from_iter(keys));
        }
        None => section.set("long_prompt", above(f64::INFINITY.into())),
    }
    match price.context.filter(|&context| fit.longest_prompts[model] <= context) {
        Some(context) => section.set("context", context.0),
        None => section.set("context", f64::INFINITY),
    }
    let Latency { first_token, tokens_per_second, sigma, .. } =
        fit.latencies[model].unwrap_or(Latency::ASSUMED);
    let how = if fit.latencies[model].is_some() { "fitted" } else { "assumed, for rows with no time" };
    section.explain("first_token", format!("{}ms", first_token.0 / 1_000_000), how);
    section.explain("tokens_per_second", tokens_per_second, how);
    section.explain("latency_sigma", sigma, how);
    section.table
}

fn phase(fit: &Fit, job: &Job, position: usize, comments: &mut Comments) -> Table {
    let (phase, number) = (&fit.phases[position], position.to_string());
    let holds = &phase.holds;
    let mut section = Section { path: ["phases", &number], table: Table::new(), comments };
    section.set("name", &phase.name[..]);
    let (key, width) = job
        .traffic
        .as_ref()
        .map_or(("workers", (phase.workers as i64).into()), |traffic| width(traffic, position));
    section.explain(key, width, format!("drawn from {} logged", phase.logged.len()));
    section.set("samples", &phase.file[..]);
    let (model, comment) = match holds.models[..] {
        _ if holds.costs => (AS_LOGGED, "costs cannot be repriced"),
        [only] => (&fit.model_names[only][..], "name another to reprice the work"),
        _ => (AS_LOGGED, "each row's own; name one to reprice all the work"),
    };
    section.explain("model", model, comment);
    if let Some(drift) = phase.drift {
        section.explain("drift", drift, "fitted");
    }
    if phase.random_pilot {
        section.explain("random_pilot", true, "as you said");
    }
    if phase.is_batch {
        let batch = Table::from_iter([
            ("turnaround".into(), ASSUMED_TURNAROUND.into()),
            ("discount".into(), 0.into()),
        ]);
        section.explain("batch", batch, "assumed; the model's rates have the discount already");
    }
    if holds.could_cache() {
        section.explain("cache", false, "as logged; true shows what caching would save");
    }
    if holds.is_timeless() {
        section.explain("duration", ASSUMED_DURATION, "assumed");
    }
    section.table
}

/// Concurrency up to the widest phase, and budgets from half the expected bill to twice it.
fn sweep(fit: &Fit, job: &Job) -> Table {
    let widest = match &job.traffic {
        Some(traffic) => traffic.widths.iter().filter_map(|widths| widths.keys().copied().max()).max(),
        None => fit.phases.iter().map(|phase| phase.workers).max(),
    };
    let is_one_worker = job.traffic.is_some() && widest == Some(1);
    let widest = widest.unwrap_or(1).clamp(2, 256).next_power_of_two();
    let bill = for_the_job(fit, job, |phase| phase.costs.iter().sum()).clamp(1e-8, 1e6);
    let step = significant(bill / 8.0, 1);
    let steps = |share: f64| significant((share * bill / step).ceil() * step, 6);
    let (at_once, from, to) =
        if is_one_worker { ("max_jobs", 16, 256) } else { ("max_concurrent", (widest / 16).max(1), widest) };
    Table::from_iter([
        (at_once.into(), format!("{from}..{to}:x2").into()),
        ("max_usd".into(), format!("{}..{}:{step}", steps(0.5), steps(2.0)).into()),
    ])
}
