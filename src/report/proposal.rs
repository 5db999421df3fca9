//! A planner's proposal and its forecast, in words and as JSON.

use super::decision::{left_undone, verdict_lines, verdicts_json};
use super::json::{self, Object};
use super::words::{count, harmless, labelled, spread};
use crate::forecast::proposal::{FanOut, Forecast, Sizing};
use crate::import::planner::{Proposal, is_invisible};
use crate::scenario::{Scenario, Work};
use crate::sweep::{Column, Figure};
use crate::units::{Tokens, grouped, percent};
use serde_json::json;
use std::collections::BTreeSet;

/// All that `fansim plan` tells.
pub struct Report<'a> {
    /// The plan.
    pub proposal: &'a Proposal,
    /// Its scenario.
    pub fan_out: &'a FanOut,
    /// Its runs.
    pub forecast: &'a Forecast,
    /// The file that the model, usage and limits came from, unless they are the defaults.
    pub source: Option<String>,
}

/// A planner's text in full, with nothing hidden, and behind a bar so that it cannot pass for the report.
fn quoted(text: &str) -> String {
    let visible = |c: char| if is_invisible(c) { c.escape_default().collect() } else { String::from(c) };
    let line = |line: &str| {
        let line = harmless(line);
        let line = if line.contains(is_invisible) { line.chars().map(visible).collect() } else { line };
        format!("  |{}{line}\n", if line.is_empty() { "" } else { " " })
    };
    text.lines().map(line).collect()
}

fn counted(tokens: Tokens) -> String {
    count(tokens.0 as u64, "token")
}

impl Report<'_> {
    fn share_done(&self) -> String {
        percent(self.forecast.together.summary.coverage_mean)
    }

    /// What a person should know before launching.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<String> = (self.proposal.dependences().into_iter())
            .map(|found| {
                format!(
                    "task {} seems to depend on another agent's output, which it will never see: {:?}",
                    found.task, found.sentence
                )
            })
            .collect();
        warnings.extend(self.forecast.warnings.iter().map(|warning| warning.text.clone()));
        if self.fan_out.sizing == Sizing::Unpriced {
            warnings.push("the samples have costs without tokens, so the size of the tasks and context does not change their price".to_owned());
        }
        if self.forecast.is_partial() {
            warnings.push(format!(
                "only {} of the tasks finish, so the bill is for part of the job",
                self.share_done()
            ));
        }
        warnings
    }

    /// The plan, what is assumed of it, the forecast and the verdicts.
    pub fn text(&self) -> String {
        let Forecast { scenario, requirements, .. } = self.forecast;
        let basis = match requirements.has_chance() {
            true => format!("Over {} of seed {}", count(scenario.runs, "run"), scenario.seed),
            false => "Every run is the same".to_owned(),
        };
        let mut text = format!(
            "{}\nAssuming {}\n{}\n{basis}\n{}",
            self.plan(),
            self.source
                .as_deref()
                .unwrap_or("the defaults for `claude -p` (change them with --scenario or --set)"),
            labelled("  ", &self.assumptions()),
            labelled("  ", &self.outcome()),
        );
        if !requirements.list().is_empty() {
            text += &format!("\n{}", self.verdict());
        }
        text
    }

    fn verdict(&self) -> String {
        let (requirements, row) = (&self.forecast.requirements, self.forecast.deciding());
        let mut text =
            if self.forecast.fits() { "The plan fits" } else { "The plan does not fit" }.to_owned();
        if self.forecast.uncut.as_ref().is_some_and(|uncut| std::ptr::eq(uncut, row)) {
            text += ", judged without the timeout, which is only assumed";
        }
        if row.summary.coverage_mean < 1.0 {
            text += &format!(": only {} of the tasks finish", percent(row.summary.coverage_mean));
        }
        text += &format!("\n{}", verdict_lines("  ", requirements, row));
        text.extend(left_undone(requirements, row).map(|remark| format!("{remark}\n")));
        text
    }

    fn plan(&self) -> String {
        let tasks = self.proposal.tasks();
        let mut text = format!("A plan for {}\n", count(tasks.len() as u64, "agent"));
        text.extend(self.proposal.rationale.as_deref().map(quoted));
        text.push('\n');
        let mut done = 0;
        for alike in tasks.chunk_by(|a, b| a == b) {
            let (first, tokens) = (grouped(done + 1), counted(self.fan_out.task_tokens[done]));
            done += alike.len();
            text += &match alike.len() {
                1 => format!("Task {first}, about {tokens}\n"),
                _ => format!("Tasks {first} to {}, about {tokens} each\n", grouped(done)),
            };
            text += &quoted(&alike[0]);
        }
        text
    }

    /// The agents' model or, where samples are priced as logged, each of theirs.
    fn models(&self) -> String {
        let Scenario { models, phases, .. } = &self.forecast.scenario;
        let used: BTreeSet<usize> =
            phases[0].logged_models.iter().chain(&phases[0].models[..1]).copied().collect();
        used.into_iter().map(|model| &models[model].name[..]).collect::<Vec<_>>().join(", ")
    }

    fn assumptions(&self) -> Vec<(&'static str, String)> {
        let (scenario, fan_out) = (&self.forecast.scenario, self.fan_out);
        let (phase, limits) = (&scenario.phases[0], scenario.caps.limits);
        let whole = |mean: f64| grouped(mean.round() as u64);
        let usage = match &phase.work {
            Work::Request { base, .. } => {
                format!("one request, estimated at {} tokens in and {} out", base.input, base.output)
            }
            Work::Samples(work) => {
                format!("like one of {}", count(work.samples.workers() as u64, "measured worker"))
            }
            Work::Agent(agent) => format!(
                "on average {}: {} tokens in the first, {} in each answer, {} from each tool",
                count(agent.turns.mean().max(1.0).round() as u64, "request"),
                whole(agent.prompt.mean()),
                whole(agent.output.mean()),
                whole(agent.tool_tokens.mean()),
            ),
        };
        let task = match fan_out.sizing {
            Sizing::Unpriced => "(where the samples have tokens) the mean task".to_owned(),
            Sizing::Own => "its own task".to_owned(),
            Sizing::Mean(tokens) => format!("the mean task ({})", counted(tokens - fan_out.context_tokens)),
            Sizing::Largest(tokens) => {
                format!("the largest task ({})", counted(tokens - fan_out.context_tokens))
            }
        };
        let context = match fan_out.context_tokens {
            Tokens::ZERO => String::new(),
            tokens => format!(" and {} of context", counted(tokens)),
        };
        let slots = limits.max_concurrent.min(scenario.platform.max_threads);
        let platform = [
            Some(fan_out.preset.clone()),
            Some(if slots < fan_out.task_tokens.len() as i64 {
                format!("{} at once", grouped(slots))
            } else {
                "all at once".to_owned()
            }),
            phase.timeout.limited().map(|timeout| format!("timeout {timeout}")),
        ];
        let budgets = [
            phase.worker_max_usd.limited().map(|usd| format!("{usd} for each agent")),
            limits.max_usd.limited().map(|usd| format!("{usd} at the gate")),
            limits.max_tokens.limited().map(|tokens| format!("{tokens} tokens at the gate")),
            scenario.caps.session_usd.limited().map(|usd| format!("{usd} for the session")),
        ];
        let listed =
            |parts: &[Option<String>]| parts.iter().flatten().cloned().collect::<Vec<_>>().join(", ");
        vec![
            ("model", self.models()),
            ("an agent", usage),
            ("its prompt", format!("includes {task}{context}, at 3.5 bytes a token: an approximation")),
            ("platform", listed(&platform)),
            ("budget", Some(listed(&budgets)).filter(|text| !text.is_empty()).unwrap_or("none".to_owned())),
        ]
    }

    fn outcome(&self) -> Vec<(&'static str, String)> {
        let Forecast { requirements, together, one_by_one, timeouts, .. } = self.forecast;
        let mut lines = spread(&together.summary, requirements.has_chance());
        let planner = match self.fan_out.planner_cost {
            Some(cost) => format!("includes {cost} for the planner's call"),
            None => "includes no planner's call, as no cost of one was reported".to_owned(),
        };
        lines.insert(1, ("", planner));
        if *timeouts > 0 {
            let attempts = together.summary.started_mean * together.summary.runs as f64;
            let share = percent(*timeouts as f64 / attempts);
            lines.push(("timeouts", format!("{share} of attempts; they count as failed, and are billed")));
        }
        lines.extend(self.forecast.uncut.iter().map(|uncut| {
            let (spent, time) = (uncut.summary.spent, uncut.summary.duration);
            ("no timeout", format!("median {} in {}, p95 {} in {}", spent.p50, time.p50, spent.p95, time.p95))
        }));
        let (time, done) = (one_by_one.duration, one_by_one.coverage_mean);
        let mut serial = match requirements.has_chance() {
            true => format!(
                "median {}, p05–p95 {} to {}, for a median {}",
                time.p50, time.p05, time.p95, one_by_one.spent.p50
            ),
            false => format!("{}, for {}", time.mean, one_by_one.spent.mean),
        };
        if done != together.summary.coverage_mean {
            serial += &format!(", finishing {} of the tasks", percent(done));
        }
        lines.push(("one by one", serial));
        lines
    }

    /// The same as an object. The columns of `summary.csv` are at its top level, beside `n`.
    pub fn json(&self) -> Object {
        let Forecast { scenario, requirements, together, one_by_one, timeouts, .. } = self.forecast;
        let fan_out = self.fan_out;
        let columns = Column::of_scenario(scenario);
        let plan = [
            ("n", json!(self.proposal.tasks().len())),
            ("rationale", json!(self.proposal.rationale)),
            ("tasks", json!(self.proposal.tasks())),
            ("task_tokens", fan_out.task_tokens.iter().map(|tokens| tokens.0).collect()),
            ("context_tokens", json!(fan_out.context_tokens.0)),
            ("model", json!(self.models())),
            ("planner_usd", json!(fan_out.planner_cost.map(|usd| json::figure(Figure::Usd(usd))))),
        ];
        let forecast = [
            ("timeouts_mean", json!(*timeouts as f64 / scenario.runs as f64)),
            ("one_by_one", json::summary(&[], 0, &columns, one_by_one).into()),
            (
                "no_timeout",
                json!(self.forecast.uncut.as_ref().map(|uncut| json::summary(
                    &[],
                    0,
                    &columns,
                    &uncut.summary
                ))),
            ),
            ("fits", json!(self.forecast.fits())),
            ("requirements", verdicts_json(requirements, self.forecast.deciding())),
            ("uncut", json!(self.forecast.uncut.as_ref().map(|uncut| verdicts_json(requirements, uncut)))),
            ("warnings", json!(self.warnings())),
        ];
        let owned = |(key, value): (&str, _)| (key.to_owned(), value);
        let summary = json::summary(&[], 0, &columns, &together.summary);
        plan.map(owned).into_iter().chain(summary).chain(forecast.map(owned)).collect()
    }
}
