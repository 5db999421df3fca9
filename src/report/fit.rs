//! What `fit` read, dropped, priced and assumed.

use super::words::{count, labelled};
use crate::import::logs::{Format, Kind, Log, LogError, Output, Reading, Record, Totals};
use crate::import::prices::{Prices, Source};
use crate::units::{Usd, grouped, percent};
use serde_json::{Value, json};

/// How many skipped files, models or runs are listed in words.
const MOST_LISTED: usize = 8;

/// A sum of pico-dollars over a log, which may be more than one run can spend.
#[derive(Clone, Copy, Default)]
struct Sum(i128);

impl Sum {
    fn add(&mut self, usd: Usd) {
        self.0 += i128::from(usd.0);
    }

    fn dollars(self) -> f64 {
        self.0 as f64 / Usd::DOLLAR.0 as f64
    }
}

impl std::fmt::Display for Sum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Usd::checked(self.0) {
            Some(usd) if usd < Usd::DOLLAR => f.pad(&usd.rounded(if usd < Usd::cents(1) { 6 } else { 4 })),
            Some(usd) => f.pad(&usd.rounded(2)),
            None => write!(f, "${}", grouped(self.0 / i128::from(Usd::DOLLAR.0))),
        }
    }
}

/// What some records cost.
#[derive(Clone, Copy, Default)]
struct Bill {
    totals: Totals,
    own: Sum,
    /// The records with tokens that also state a cost: how many, that cost, and ours for them.
    stating: u64,
    stated: Sum,
    own_of_stating: Sum,
    /// The cost of the records that are only a cost.
    costs_only: Sum,
    long_prompts: u64,
}

impl Bill {
    fn add(&mut self, record: &Record, prices: Option<&Prices>) {
        let own = prices.map_or(Usd::ZERO, |prices| prices.cost(record));
        self.totals.add(record);
        self.own.add(own);
        match record.stated {
            Some(stated) if record.kind == Kind::CostOnly => self.costs_only.add(stated),
            Some(stated) => {
                self.stating += 1;
                self.stated.add(stated);
                self.own_of_stating.add(own);
            }
            None => {}
        }
        if let Some(price) = prices.zip(record.model).map(|(prices, model)| prices.get(model)) {
            self.long_prompts += u64::from(*price.tier(record) != price.usual);
        }
    }

    fn of(records: &[Record], prices: Option<&Prices>) -> Self {
        let mut bill = Self::default();
        records.iter().for_each(|record| bill.add(record, prices));
        bill
    }
}

/// Why no forecast can be made while a log has placeholders, if it has.
pub fn needs_output(log: &Log) -> Option<String> {
    let (mut placeholders, mut measured, mut output) = (0_u64, 0, 0);
    for record in log.records() {
        match record.output {
            Output::Placeholder => placeholders += 1,
            Output::Measured if record.kind == Kind::Request => {
                (measured, output) = (measured + 1, output + record.counts.output.0)
            }
            _ => {}
        }
    }
    // A few true counts are those of last requests, which are far longer than the rest.
    let hint = (measured as u64 >= placeholders.max(1)).then(|| {
        format!(
            " (the {} with a true count: {} on average)",
            count(measured as u64, "request"),
            grouped(output / measured)
        )
    });
    (placeholders > 0).then(|| {
        format!(
            "the output count of {} is missing, or a placeholder logged before the response ended, so a forecast would be \
             too low; give the mean output of such a request with --output-tokens N{}",
            count(placeholders, "request"),
            hint.unwrap_or_default()
        )
    })
}

/// An account of some logs, taken before any placeholder is filled in.
pub struct Account {
    lines: Vec<(&'static str, String)>,
    json: Value,
    /// Says so if the logs state a cost that is far from their price.
    pub disagreement: Option<String>,
}

impl Account {
    /// `prices` is `None` if some model has no price.
    pub fn of(reading: &Reading, skipped: &[LogError], prices: Option<&Prices>) -> Self {
        let (mut all, mut by_model) = (Bill::default(), vec![Bill::default(); reading.log.models.len()]);
        for record in reading.log.records() {
            all.add(&record, prices);
            record.model.inspect(|model| by_model[usize::from(model.0)].add(&record, prices));
        }
        let runs = reading.runs.iter().map(|run| Bill::of(&run.threads, prices)).collect();
        let sums = Sums { reading, skipped, prices, all, by_model, runs };
        Self { lines: sums.lines(), json: sums.json(), disagreement: sums.disagreement() }
    }

    /// Adds what the log costs now that its placeholders are filled in, if it had any.
    pub fn add_assumed_output(&mut self, log: &Log, prices: &Prices) {
        if log.records().any(|record| record.output == Output::Assumed) {
            let mut cost = Sum::default();
            log.records().for_each(|record| cost.add(prices.cost(&record)));
            self.lines.push(("", format!("{cost} with the output that you gave for placeholders")));
            self.json["fitted_usd"] = cost.dollars().into();
        }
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
        Source::Listed(source) => format!("rates {source}"),
    }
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
        if self.reading.requests_in_totals > 0 {
            lines.push((
                "",
                format!("the totals add up {}", count(self.reading.requests_in_totals, "request")),
            ));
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
        let Bill { totals, own, stating, stated, own_of_stating, costs_only, long_prompts } = self.all;
        let with_tokens = totals.requests + totals.totals;
        let mut lines = Vec::new();
        if self.prices.is_some() && with_tokens > 0 {
            let at_least = if totals.placeholders > 0 { "at least " } else { "" };
            let beside = match stating {
                0 => "the logs state no cost for them".into(),
                _ if stating == with_tokens => format!("the logs state {stated}"),
                _ => format!(
                    "the logs state {stated} for {}, priced here at {own_of_stating}",
                    count(stating, "record")
                ),
            };
            lines.push(format!("{at_least}{} from the tokens; {beside}", Sum(own.0 - costs_only.0)));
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

    fn disagreement(&self) -> Option<String> {
        let Bill { stating, stated, own_of_stating: own, .. } = self.all;
        // A thread's cost is rounded to cents.
        let is_rounded = self.reading.files.contains_key(&Format::Threads);
        let rounding = if is_rounded { 0.005 * stating as f64 } else { 0.0 };
        let gap = (own.dollars() - stated.dollars()).abs();
        (self.prices.is_some() && stated.0 > 0 && gap > 0.05 * stated.dollars() + rounding).then(|| {
            format!(
                "the logs state {stated} for tokens that cost {own} at these rates, {} {}; the forecast uses the \
                 rates, and --price sets others",
                percent(gap / stated.dollars()),
                if own.0 < stated.0 { "less" } else { "more" }
            )
        })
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
                "batch": model.batch,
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
            "requests": logged.requests + self.reading.requests_in_totals,
            "totals": logged.totals,
            "costs": logged.costs,
            "input_tokens": logged.counts.input,
            "output_tokens": logged.counts.output,
            "cache_write_tokens": logged.counts.cache_write(),
            "cache_read_tokens": logged.counts.cache_read,
            "placeholders": self.all.totals.placeholders,
            "priced_usd": own(&self.all),
            "fitted_usd": own(&self.all),
            "stated_usd": stated(&self.all),
            "read": files.collect::<Vec<_>>(),
            "dropped": dropped.collect::<Vec<_>>(),
            "skipped": skipped.collect::<Vec<_>>(),
            "models": models.collect::<Vec<_>>(),
            "workflow_runs": runs.collect::<Vec<_>>(),
            "notes": self.reading.notes,
            "warnings": self.reading.warnings.iter().cloned().chain(self.disagreement()).collect::<Vec<_>>(),
        })
    }
}
