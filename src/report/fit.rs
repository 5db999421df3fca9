//! What `fit` read, dropped, priced and assumed.

mod bill;

use super::words::{count, labelled};
use crate::forecast::fit::Traffic;
use crate::import::logs::{FanOut, Log, LogError, Reading, ServiceTier, Totals};
use crate::import::prices::{Prices, Source};
use crate::units::{grouped, percent};
use bill::{Bill, Sum};
use serde_json::{Value, json};

/// How many skipped files, models or runs are listed in words.
const MOST_LISTED: usize = 8;

/// An account of some logs, taken before any placeholder is filled in.
pub struct Account {
    lines: Vec<(&'static str, String)>,
    json: Value,
    /// The price of the logs as they are.
    own: Sum,
    /// A phrase for each model whose stated cost is far from its price.
    pub disagreements: Vec<String>,
}

impl Account {
    /// `prices` is `None` if some model has no price.
    pub fn of(reading: &Reading, skipped: &[LogError], prices: Option<&Prices>) -> Self {
        let (mut all, mut by_model) = (Bill::default(), vec![Bill::default(); reading.log.models.len()]);
        for record in reading.log.records() {
            record.model.map_or(&mut all, |model| &mut by_model[usize::from(model.0)]).add(&record, prices);
        }
        by_model.iter().for_each(|bill| all.include(bill));
        let runs = reading.runs.iter().map(|run| Bill::of(&run.threads, prices)).collect();
        let sums = Sums { reading, skipped, prices, all, by_model, runs };
        Self { lines: sums.lines(), json: sums.json(), own: all.own, disagreements: sums.disagreements() }
    }

    /// Adds what the log costs as it is fitted: with stand-ins for what it lacks, and never less than it states.
    pub fn add_fitted(&mut self, log: &Log, prices: &Prices) {
        let mut cost = Sum::default();
        log.records().for_each(|record| cost.add(prices.cost(&record)));
        if cost.to_string() != self.own.to_string() {
            self.lines.push(("", format!("{cost} as fitted, with what is assumed below")));
        }
        self.json["fitted_usd"] = cost.dollars().into();
    }

    /// Adds the jobs that the log was found to hold.
    pub fn add_traffic(&mut self, traffic: &Traffic) {
        let Traffic { jobs, tenants, span, .. } = *traffic;
        self.lines.push((
            "Traffic",
            format!("{} of {}, arriving over {span}", count(jobs, "job"), count(tenants as u64, "tenant")),
        ));
        self.json["traffic"] = json!({ "jobs": jobs, "tenants": tenants, "span_s": span.as_f64() });
    }

    /// Adds lines under a label, and a list under the same name in JSON.
    pub fn add(&mut self, label: &'static str, sentences: &[String]) {
        self.lines.extend(section(label, sentences.iter().cloned()));
        self.json[label.to_lowercase()] = sentences.into();
    }

    /// For a person.
    pub fn words(&self) -> String {
        labelled("", &self.lines)
    }

    /// For a program, with the scenario's path or the reason why there is none.
    pub fn json(mut self, scenario: Result<&str, &str>) -> Value {
        self.json["scenario"] = scenario.ok().into();
        self.json["reason"] = scenario.err().into();
        self.json
    }
}

fn section(
    label: &'static str,
    lines: impl Iterator<Item = String>,
) -> impl Iterator<Item = (&'static str, String)> {
    lines.enumerate().map(move |(at, line)| (if at == 0 { label } else { "" }, line))
}

fn first_few(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = lines.len().saturating_sub(MOST_LISTED);
    lines.take(MOST_LISTED).chain((more > 0).then(|| format!("and {} more, listed by --json", grouped(more))))
}

/// `3 requests and 2 totals`.
fn records(totals: &Totals) -> String {
    let kinds = [(totals.requests, "request"), (totals.totals, "total"), (totals.costs, "cost")];
    let kinds = kinds.iter().filter(|(number, _)| *number > 0).map(|&(number, noun)| count(number, noun));
    kinds.collect::<Vec<_>>().join(" and ")
}

fn source(source: &Source) -> String {
    match source {
        Source::Given => "your rates".into(),
        Source::Stated => "rates worked out from its stated costs".into(),
        Source::Listed(source) => format!("rates {source}"),
    }
}

/// A line for each depth whose agents started any.
fn fan_out_lines(fan_out: &FanOut) -> impl Iterator<Item = String> {
    let level = |(depth, agents): (usize, &Vec<u64>)| {
        let parents = &agents[agents.partition_point(|&children| children == 0)..];
        let (fewest, most, all) = (parents.first()?, parents.last()?, parents.iter().sum::<u64>());
        let each = if fewest == most {
            format!("{} each", grouped(*most))
        } else {
            format!(
                "{} to {} each, {:.1} on average",
                grouped(*fewest),
                grouped(*most),
                all as f64 / parents.len() as f64
            )
        };
        let who = count(agents.len() as u64, if depth == 0 { "session" } else { "subagent" });
        Some(format!(
            "depth {depth}: {} of {who} started {}, {each}",
            grouped(parents.len()),
            count(all, "subagent")
        ))
    };
    let deepest = format!("the deepest subagent is at depth {}", fan_out.children.len() - 1);
    fan_out.children.iter().enumerate().filter_map(level).chain([deepest])
}

fn fan_out_json(fan_out: &FanOut) -> Value {
    let level = |(depth, agents): (usize, &Vec<u64>)| json!({ "depth": depth, "agents": agents.len(), "children": agents });
    let levels: Vec<Value> = fan_out.children.iter().enumerate().map(level).collect();
    json!({ "depth": levels.len() - 1, "levels": levels })
}

struct Sums<'a> {
    reading: &'a Reading,
    skipped: &'a [LogError],
    prices: Option<&'a Prices>,
    all: Bill,
    by_model: Vec<Bill>,
    runs: Vec<Bill>,
}

impl Sums<'_> {
    fn lines(&self) -> Vec<(&'static str, String)> {
        let Reading { log, logged, .. } = self.reading;
        let files =
            self.reading.files.iter().map(|(format, &files)| format!("{} of {format}", count(files, "file")));
        let read = format!("{} with {}", count(self.reading.workers, "worker"), records(logged));
        let mut lines = vec![("Read", format!("{read}, from {}", files.collect::<Vec<_>>().join(", ")))];
        if logged.requests_in_totals > 0 {
            lines.push(("", format!("the totals add up {}", count(logged.requests_in_totals, "request"))));
        }
        if logged.unmetered > 0 {
            lines.push(("", format!("and {} to a model with no usage", count(logged.unmetered, "call"))));
        }
        lines.extend(self.reading.notes.iter().map(|note| ("", note.clone())));
        if logged.requests + logged.totals > 0 {
            let counts = logged.counts;
            let (write, read) = (counts.cache_write(), counts.cache_read);
            let tokens = format!(
                "{} input, {} output, {write} cache write, {read} cache read",
                counts.input, counts.output
            );
            lines.push(("Tokens", tokens));
        }
        lines.extend(section("Fan-out", self.reading.fan_out.iter().flat_map(fan_out_lines)));
        let dropped = self
            .reading
            .dropped
            .iter()
            .map(|(reason, &records)| format!("{}: {reason}", count(records, "record")));
        lines.extend(section("Dropped", dropped));
        lines.extend(section("Skipped", first_few(self.skipped.iter().map(LogError::to_string))));
        let cost = |bill: &Bill| self.prices.map(|_| format!(", {}", bill.own)).unwrap_or_default();
        let models = log.models.iter().zip(&self.by_model).enumerate().map(|(at, (model, bill))| {
            let rates = self.prices.map(|prices| format!(" at {}", source(&prices.0[at].source)));
            format!("{}: {}{}{}", model.label(), records(&bill.totals), cost(bill), rates.unwrap_or_default())
        });
        lines.extend(section("Models", first_few(models)));
        let runs = self.reading.runs.iter().zip(&self.runs);
        let runs = runs.map(|(run, bill)| {
            format!("{}: {}{}", run.id, count(run.threads.len() as u64, "thread"), cost(bill))
        });
        lines.extend(section("Runs", first_few(runs)));
        lines.extend(section("Cost", self.cost().into_iter()));
        lines
    }

    fn cost(&self) -> Vec<String> {
        let Bill { totals, own, stating, stated, own_of_stating, costs_only, long_prompts, searches, .. } =
            self.all;
        let with_tokens = totals.requests + totals.totals;
        let mut lines = Vec::new();
        if self.prices.is_some() && with_tokens > 0 {
            let at_least = if totals.placeholders + totals.unmetered > 0 { "at least " } else { "" };
            let beside = match stating {
                0 => "the logs state no cost for them".into(),
                _ if stating == with_tokens => format!("the logs state {stated}"),
                _ => format!(
                    "the logs state {stated} for {}, priced here at {own_of_stating}",
                    count(stating, "record")
                ),
            };
            let searches =
                if searches > 0 { format!(" and {} web searches", grouped(searches)) } else { String::new() };
            lines
                .push(format!("{at_least}{} from the tokens{searches}; {beside}", Sum(own.0 - costs_only.0)));
        } else if stating > 0 {
            lines.push(format!("the logs state {stated} for {}", count(stating, "record")));
        }
        if totals.costs > 0 {
            lines.push(format!(
                "{costs_only} as stated, for {} known only by cost",
                count(totals.costs, "record")
            ));
        }
        if long_prompts > 0 {
            lines.push(format!(
                "long-prompt rates apply to {}; if CSV rows are sums over requests, say --totals",
                count(long_prompts, "request")
            ));
        }
        lines
    }

    fn disagreements(&self) -> Vec<String> {
        let prices = self.prices.map_or(&[][..], |prices| &prices.0);
        let models = self.reading.log.models.iter().zip(&self.by_model).zip(prices);
        let phrases = models.filter_map(|((model, bill), price)| {
            let more = bill.disagreement()?;
            let (amounts, rates) = (format!("the logs state {} for {}", bill.stated, model.label()), bill.own_of_stating);
            Some(if more > 0.0 && (price.excess.share > 0.0 || bill.totals.placeholders > 0) {
                format!("{amounts}, where its rates give {rates}; the forecast pays the rest as `fee_usd`, on any model")
            } else {
                let side = if more > 0.0 { "more" } else { "less" };
                format!("{amounts}, {} {side} than the {rates} at its rates; the forecast keeps the rates", percent(more.abs()))
            })
        });
        phrases.collect()
    }

    fn json(&self) -> Value {
        let Reading { log, logged, .. } = self.reading;
        let own = |bill: &Bill| self.prices.map(|_| bill.own.dollars());
        let stated = |bill: &Bill| {
            (bill.stating + bill.totals.costs > 0).then(|| Sum(bill.stated.0 + bill.costs_only.0).dollars())
        };
        let models = log.models.iter().zip(&self.by_model).enumerate().map(|(at, (model, bill))| {
            json!({
                "name": model.name,
                "label": model.label(),
                "batch": model.service.tier == ServiceTier::Batch,
                "records": bill.totals.requests + bill.totals.totals,
                "priced_usd": own(bill),
                "stated_usd": stated(bill),
                "rates_from": self.prices.map(|prices| source(&prices.0[at].source)),
            })
        });
        let runs = self.reading.runs.iter().zip(&self.runs).map(|(run, bill)| {
            json!({ "id": run.id, "workers": run.threads.len(), "priced_usd": own(bill), "stated_usd": stated(bill) })
        });
        let files = self
            .reading
            .files
            .iter()
            .map(|(format, files)| json!({ "format": format.to_string(), "files": files }));
        let dropped = self
            .reading
            .dropped
            .iter()
            .map(|(reason, records)| json!({ "reason": reason.to_string(), "records": records }));
        let skipped = self.skipped.iter().map(|error| json!({ "file": error.file, "reason": error.message }));
        json!({
            "workers": self.reading.workers,
            "requests": logged.requests + logged.requests_in_totals,
            "totals": logged.totals,
            "costs": logged.costs,
            "input_tokens": logged.counts.input,
            "output_tokens": logged.counts.output,
            "cache_write_tokens": logged.counts.cache_write(),
            "cache_read_tokens": logged.counts.cache_read,
            "placeholders": self.all.totals.placeholders,
            "unmetered": self.all.totals.unmetered,
            "web_searches": self.all.searches,
            "priced_usd": own(&self.all),
            "fitted_usd": null,
            "stated_usd": stated(&self.all),
            "read": files.collect::<Vec<_>>(),
            "dropped": dropped.collect::<Vec<_>>(),
            "skipped": skipped.collect::<Vec<_>>(),
            "models": models.collect::<Vec<_>>(),
            "workflow_runs": runs.collect::<Vec<_>>(),
            "fan_out": self.reading.fan_out.as_ref().map(fan_out_json),
            "notes": self.reading.notes,
            "warnings": self.reading.warnings.iter().cloned().chain(self.disagreements()).collect::<Vec<_>>(),
        })
    }
}
