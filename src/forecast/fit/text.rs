//! The text of a fitted scenario.

use super::{Fit, Job, Latency, Phase, significant};
use crate::import::prices::Source;
use crate::scenario::{AS_LOGGED, Rates, builtin_models, prices_date};
use crate::units::{Rate, write_decimal};

/// A worker's time where a log has only costs.
pub const ASSUMED_DURATION: &str = "60s";
/// A job of more requests than this gets fewer runs, so that its sweep stays quick.
const MANY_REQUESTS: f64 = 10_000.0;

pub fn scenario(fit: &Fit, job: &Job, measured: &[String], assumed: &[String]) -> String {
    let list = |title: &str, notes: &[String]| {
        format!("# {title}:\n{}", notes.iter().map(|note| format!("# - {note}\n")).collect::<String>())
    };
    let mut text =
        format!("# Made by `fansim fit`.\n{}{}\n", list("Measured", measured), list("Assumed", assumed));
    if !job.name.is_empty() {
        text += &format!("name = {}\n", toml::Value::from(&job.name[..]));
    }
    let requests =
        for_the_job(fit, |phase| phase.logged.iter().map(|worker| worker.records().len() as f64).sum());
    text += if requests > MANY_REQUESTS { "runs = 200\n" } else { "runs = 1000\n" };
    text.extend(fit.models().map(|model| self::model(fit, model)));
    text.extend(fit.phases.iter().map(|phase| self::phase(fit, phase)));
    text + &sweep(fit)
}

/// A sum over each phase's logged workers, scaled to the job's.
fn for_the_job(fit: &Fit, sum: impl Fn(&Phase) -> f64) -> f64 {
    fit.phases.iter().map(|phase| sum(phase) * phase.workers as f64 / phase.logged.len() as f64).sum()
}

fn line(setting: &str, comment: &str) -> String {
    format!("{setting:<25} # {comment}\n")
}

fn rates(rates: Rates, caches: bool) -> Vec<String> {
    let all = [
        ("input", rates.input),
        ("output", rates.output),
        ("cache_write", rates.cache_write),
        ("cache_read", rates.cache_read),
    ];
    let setting = |&(key, rate): &(&str, Rate)| {
        let mut text = format!("{key} = ").into_bytes();
        write_decimal(&mut text, rate.0, Rate::PLACES);
        String::from_utf8(text).expect("digits are text")
    };
    all[..if caches { 4 } else { 2 }].iter().map(setting).collect()
}

fn model(fit: &Fit, model: usize) -> String {
    let (name, price) = (&fit.model_names[model], &fit.prices.0[model]);
    let source = match &price.source {
        Source::Given => "as you gave them".to_owned(),
        Source::BuiltIn => format!("as published on {}", prices_date()),
        Source::Listed(_) => format!("from genai-prices, for {}", prices_date()),
    };
    let mut text = format!("\n# USD per million tokens, {source}.\n[models.\"{name}\"]\n");
    text.extend(rates(price.usual.rates, price.caches).into_iter().map(|setting| setting + "\n"));
    // What a table leaves out comes from the built-in model of its name, which a later release may change.
    let is_built_in = builtin_models().iter().any(|known| known.name == *name);
    match &price.long {
        Some((above, long)) => {
            text += &format!(
                "long_prompt = {{ above = {}, {} }}\n",
                above.0,
                rates(long.rates, price.caches).join(", ")
            );
        }
        None if is_built_in => text += "long_prompt = { above = inf }\n",
        None => {}
    }
    match price.context.filter(|&context| fit.longest_prompts[model] <= context) {
        Some(context) => text += &format!("context = {}\n", context.0),
        None if is_built_in => text += "context = inf\n",
        None => {}
    }
    let Latency { first_token, tokens_per_second, sigma, .. } =
        fit.latencies[model].unwrap_or(Latency::ASSUMED);
    let how = if fit.latencies[model].is_some() { "fitted" } else { "assumed, for rows with no time" };
    text += &line(&format!("first_token = \"{}ms\"", first_token.0 / 1_000_000), how);
    text += &line(&format!("tokens_per_second = {tokens_per_second}"), how);
    if sigma > 0.0 {
        text += &line(&format!("latency_sigma = {sigma}"), how);
    }
    text
}

fn phase(fit: &Fit, phase: &Phase) -> String {
    let holds = &phase.holds;
    let mut text = format!("\n[[phases]]\nname = \"{}\"\n", phase.name);
    text +=
        &line(&format!("workers = {}", phase.workers), &format!("drawn from {} logged", phase.logged.len()));
    text += &format!("samples = \"{}\"\n", phase.file);
    let (model, comment) = match holds.models[..] {
        _ if holds.costs => (AS_LOGGED, "costs cannot be repriced"),
        [only] => (&fit.model_names[only][..], "name another to reprice the work"),
        _ => (AS_LOGGED, "each row's own; name one to reprice all the work"),
    };
    text += &line(&format!("model = \"{model}\""), comment);
    if let Some(drift) = phase.drift {
        text += &line(&format!("drift = {drift}"), "fitted");
    }
    if holds.could_cache() {
        text += &line("cache = false", "as logged; true shows what caching would save");
    }
    if holds.is_timeless() {
        text += &line(&format!("duration = \"{ASSUMED_DURATION}\""), "assumed");
    }
    text
}

/// Concurrency up to the widest phase, and budgets from half the expected bill to twice it.
fn sweep(fit: &Fit) -> String {
    let widest =
        fit.phases.iter().map(|phase| phase.workers).max().unwrap_or(1).clamp(2, 256).next_power_of_two();
    let mut text = format!(
        "\n# Caps to try with `fansim sweep`. `fansim run` plays the job with none.\n[sweep]\nmax_concurrent = \"{}..{widest}:x2\"\n",
        (widest / 16).max(1)
    );
    let bill = for_the_job(fit, |phase| phase.costs.iter().sum()).clamp(1e-8, 1e6);
    let step = significant(bill / 8.0, 1);
    let steps = |share: f64| significant((share * bill / step).ceil() * step, 6);
    text += &format!("max_usd = \"{}..{}:{step}\"\n", steps(0.5), steps(2.0));
    text
}
