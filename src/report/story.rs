//! One run, told in words.

use super::trace::reasons;
use super::words::{count, held_back, labelled, lost_to_429};
use crate::budget::Refusal;
use crate::engine::{Event, Fate, Outcome, Plan, RunResult, Stop, TooLarge, What};
use crate::scenario::{Scenario, Width};
use crate::units::{Tokens, Usd, grouped, percent};
use std::collections::BTreeMap;
use std::fmt;

/// What a phase's events come to. Models go by their index in the scenario.
#[derive(Default)]
struct Chapter {
    /// For each model and fallback: the first refusal, and how many there were.
    refusals: BTreeMap<(Option<usize>, usize), (Refusal, u64)>,
    /// The first refusal of a request in the middle of an attempt, and how many there were.
    midway: Option<(Refusal, u64)>,
    starts: BTreeMap<usize, u64>,
    /// Attempts that gave no result, by how they ended.
    losses: BTreeMap<&'static str, u64>,
    dropped: u64,
    retries: u64,
}

impl Chapter {
    fn hear(&mut self, event: Event) {
        match event.what {
            What::Refused { refusal, .. } if event.who.slot.is_some() => {
                self.midway.get_or_insert((refusal, 0)).1 += 1
            }
            What::Refused { refusal, workers, fallback } => {
                self.refusals.entry((fallback, event.who.model)).or_insert((refusal, 0)).1 +=
                    u64::from(workers);
            }
            What::Started(_) => {
                *self.starts.entry(event.who.model).or_default() += 1;
                self.retries += u64::from(event.who.attempt > 0);
            }
            What::Ended(fate) if fate != Fate::Finished => {
                *self.losses.entry(reasons::of_fate(fate).words).or_default() += 1
            }
            What::Dropped { workers, .. } | What::Cancelled(workers) => self.dropped += u64::from(workers),
            _ => {}
        }
    }
}

/// A run's phases, refusals, plan B and bill. It displays as indented lines.
pub struct Story<'a> {
    scenario: &'a Scenario,
    chapters: Vec<Chapter>,
    /// The run's numbers.
    pub result: RunResult,
    /// How many events it has.
    pub events: u64,
}

impl<'a> Story<'a> {
    /// Plays a run and keeps what there is to tell.
    pub fn of(plan: &'a Plan, run: u64) -> Result<Self, TooLarge> {
        let scenario = plan.scenario();
        let mut chapters: Vec<Chapter> = scenario.phases.iter().map(|_| Chapter::default()).collect();
        let mut events = 0;
        let result = plan.trace(run, |event| {
            events += 1;
            chapters[event.who.phase].hear(event);
        })?;
        Ok(Self { scenario, chapters, result, events })
    }

    fn model(&self, index: usize) -> &str {
        &self.scenario.models[index].name
    }

    fn phase(&self, index: usize) -> Vec<String> {
        let (chapter, result, chain) =
            (&self.chapters[index], self.result.phases[index], &self.scenario.phases[index].models);
        let is_mixed = self.scenario.phases[index].logged_models.iter().any(|&model| model != chain[0]);
        let asked =
            |model| if is_mixed && model == chain[0] { "the logged models" } else { self.model(model) };
        let mut refusals: Vec<_> = chapter.refusals.iter().collect();
        refusals.sort_by_key(|((_, model), _)| chain.iter().position(|other| other == model));
        let mut lines = Vec::new();
        for (&(fallback, model), &(refusal, times)) in refusals {
            let (how_many, first) =
                if times == 1 { (String::new(), "") } else { (format!("{} ", grouped(times)), "first: ") };
            lines.push(format!("{how_many}refused on {} ({first}{refusal})", asked(model)));
            lines.extend(fallback.map(|fallback| format!("plan B: retried on {}", self.model(fallback))));
        }
        lines.extend(
            chapter
                .midway
                .map(|(refusal, times)| format!("{} refused midway ({refusal})", count(times, "request"))),
        );
        lines.extend(
            chapter.losses.iter().map(|(how, &attempts)| format!("{} {how}", count(attempts, "attempt"))),
        );
        lines.extend(
            (chapter.dropped > 0)
                .then(|| format!("{} stopped in the queue", count(chapter.dropped, "worker"))),
        );
        let on = match &chapter.starts.iter().collect::<Vec<_>>()[..] {
            [] => String::new(),
            [(model, _)] => format!(" on {}", asked(**model)),
            several => {
                let parts = several
                    .iter()
                    .map(|&(&model, &starts)| format!("{} on {}", count(starts, "start"), asked(model)));
                format!(" ({})", parts.collect::<Vec<_>>().join(", "))
            }
        };
        lines.push(format!(
            "{} of {} finished{on}, for {}",
            grouped(result.finished),
            grouped(result.planned),
            result.spent
        ));
        lines
    }

    fn bill(&self) -> String {
        let (result, caps) = (&self.result, &self.scenario.caps);
        let mut text = match (caps.intended().limited(), caps.overshoot(result.spent)) {
            (None, _) => result.spent.to_string(),
            (Some(intended), Usd::ZERO) => {
                format!("{} against {intended} intended: within budget", result.spent)
            }
            (Some(intended), over) => format!("{} against {intended} intended: over by {over}", result.spent),
        };
        let running = result.spent - result.totals.billed.usd;
        for (amount, what) in [(running, "is running time"), (result.totals.wasted, "gave no result")] {
            if amount > Usd::ZERO {
                text += &format!("; {amount} {what}");
            }
        }
        if result.recorded.to_string() != result.totals.billed.usd.to_string() {
            text += &format!("; the gate recorded {}", result.recorded);
        }
        text
    }

    fn requests(&self) -> Option<String> {
        let totals = &self.result.totals;
        let mut parts = vec![format!("{} billed", grouped(totals.requests))];
        parts
            .extend((totals.rate_limited > 0).then(|| format!("{} got a 429", grouped(totals.rate_limited))));
        parts.extend(
            (totals.truncated > 0).then(|| format!("{} cut at max_output", grouped(totals.truncated))),
        );
        if totals.cache_read + totals.cache_write > Tokens::ZERO {
            parts.push(format!(
                "{} tokens read from the cache and {} written",
                totals.cache_read, totals.cache_write
            ));
        }
        (parts.len() > 1 || totals.requests != self.result.started).then(|| parts.join(", "))
    }

    /// What came of the run, and why it ended if the platform ended it.
    pub fn outcome(&self) -> String {
        let (result, phases) = (&self.result, &self.scenario.phases);
        let ending = match result.outcome() {
            Outcome::Complete if result.duration > self.scenario.caps.deadline => {
                format!("complete, but {} after the deadline", result.duration - self.scenario.caps.deadline)
            }
            Outcome::Complete => "complete".to_owned(),
            Outcome::Partial => format!("partial: {} of the job reached the end", percent(result.coverage())),
            Outcome::Empty => "empty: nothing finished".to_owned(),
            Outcome::Unmerged => {
                let broken = result
                    .phases
                    .iter()
                    .position(|phase| phase.finished == 0 && phase.planned > 0)
                    .unwrap_or(1);
                let role = if matches!(phases[broken].width, Width::PerResult(_)) {
                    "the phase"
                } else {
                    "the merge"
                };
                let how =
                    if self.chapters[broken].starts.is_empty() { "was skipped" } else { "gave no result" };
                let findings = result.phases[..broken]
                    .iter()
                    .map(|phase| phase.finished)
                    .rfind(|&finished| finished > 0)
                    .unwrap_or(0);
                let verb = if findings == 1 { "is" } else { "are" };
                format!(
                    "unmerged: {role} {how} ({}), and {} {verb} returned",
                    phases[broken].name,
                    count(findings, "raw finding")
                )
            }
        };
        let platform = &self.scenario.platform;
        match result.totals.stop {
            Stop::Done => ending,
            Stop::BudgetReached => {
                format!("{ending}; the session budget of {} was reached", self.scenario.caps.session_usd)
            }
            Stop::MaxAgents => {
                format!("{ending}; the platform ended the run at {} agents", grouped(platform.max_agents))
            }
            stop @ (Stop::Breaker | Stop::Deadlock) => format!("{ending}; {}", reasons::of_stop(stop).words),
            Stop::Lifetime => format!("{ending}; the platform ended the run after {}", platform.lifetime),
        }
    }
}

impl fmt::Display for Story<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (result, totals, mut lines) = (&self.result, &self.result.totals, Vec::new());
        for (index, phase) in self.scenario.phases.iter().enumerate() {
            let labels = std::iter::once(&phase.name[..]).chain(std::iter::repeat(""));
            lines.extend(labels.zip(self.phase(index)));
        }
        let retries: u64 = self.chapters.iter().map(|chapter| chapter.retries).sum();
        let again =
            if retries > 0 { format!(" and retried {}", count(retries, "time")) } else { String::new() };
        let (started, refusals) =
            (count(result.started - retries, "worker"), count(result.refusals(), "refusal"));
        lines.push((
            "in all",
            format!(
                "{started} started{again}, peak {}, {} tokens, {}",
                grouped(totals.peak),
                totals.billed.tokens,
                result.duration
            ),
        ));
        let [refused, failed, stopped] =
            [totals.losses.refused, totals.losses.failed, totals.losses.stopped].map(grouped);
        lines.push(("", format!("{refusals}; {refused} never started, {failed} failed, {stopped} stopped")));
        lines.extend(self.requests().map(|text| ("requests", text)));
        lines.extend(
            held_back(totals.waited, result.duration).map(|causes| ("held back", format!("by {causes}"))),
        );
        lines.extend(
            (totals.losses.lost_to_429 > 0)
                .then(|| ("429s", lost_to_429(&count(totals.losses.lost_to_429.into(), "worker")))),
        );
        let (used, allowed) = (totals.billed.tokens, self.scenario.caps.limits.max_tokens);
        if used > allowed {
            lines.push(("tokens", format!("{used} against {allowed} allowed: over by {}", used - allowed)));
        }
        lines.push(("bill", self.bill()));
        lines.push(("outcome", self.outcome()));
        f.write_str(&labelled("  ", &lines))
    }
}
