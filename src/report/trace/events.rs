//! `events.csv`: a row for each thing that happened.

use super::job::Trace;
use crate::engine::{Event, What};
use crate::report::csv::{inert, write_figure};
use crate::report::story::source::again;
use crate::report::story::{Period, Source, reasons};
use crate::scenario::Scenario;
use crate::sweep::Figure::{self, Count, Time, Usd};
use crate::units::Usage;
use csv::{ByteRecord, WriterBuilder};
use std::borrow::Cow;
use std::io::{self, Write};

const HEADER: &str = "time_s,event,phase,worker,attempt,slot,model,workers,cause,reason,fallback,usd,tokens,\
    turn,prompt_tokens,cache_read_tokens,cache_write_tokens,output_tokens,billed_usd,recorded_usd,held_usd,\
    job,parent,depth,tenant,budget\n";

/// The fields that depend on the kind of event.
#[derive(Default)]
struct Details {
    event: &'static str,
    workers: Option<u32>,
    cause: &'static str,
    reason: Cow<'static, str>,
    fallback: Option<usize>,
    usage: Option<Usage>,
    fee: Option<crate::units::Usd>,
    /// The turn, and the request's tokens.
    request: Option<[i64; 5]>,
    budget: Option<usize>,
}

impl Details {
    fn of(what: What) -> Self {
        let plain = |event| Self { event, workers: Some(1), ..Self::default() };
        let because = |event, reason: reasons::Reason| Self {
            cause: reason.cause,
            reason: reason.words.into(),
            ..plain(event)
        };
        match what {
            What::Joined(workers) => Self { workers: Some(workers), ..plain("joined") },
            What::Waits { obstacle, .. } => because("waits", reasons::of_obstacle(obstacle)),
            What::Refused { refusal, workers, fallback } => Self {
                workers: Some(workers),
                reason: refusal.to_string().into(),
                fallback,
                usage: Some(refusal.need),
                ..because("refused", reasons::of_obstacle(refusal.obstacle))
            },
            What::Started(need) => Self { usage: Some(need), ..plain("started") },
            What::Delayed(delay) => because("delayed", reasons::of_delay(delay)),
            What::Sent { turn, prompt, output, truncated, compacts, fee } => {
                let (cause, reason) = match (truncated, compacts) {
                    (true, _) => ("truncated", "max_output cuts the response"),
                    (false, true) => ("compaction", "it sums up the history"),
                    (false, false) => ("", ""),
                };
                Self {
                    cause,
                    reason: reason.into(),
                    fee: Some(fee).filter(|fee| fee.0 > 0),
                    request: Some([turn.into(), prompt.total().0, prompt.read.0, prompt.written.0, output.0]),
                    ..plain("sent")
                }
            }
            What::Billed(bill) => Self { usage: Some(bill), ..plain("billed") },
            What::Ended(fate) => because("ended", reasons::of_fate(fate)),
            What::Dropped { workers, stop } => {
                Self { workers: Some(workers), ..because("dropped", reasons::of_stop(stop)) }
            }
            What::Cancelled(workers) => Self { workers: Some(workers), ..plain("cancelled") },
            What::Spawned(workers) => Self { workers: Some(workers), ..plain("spawned") },
            What::Resumed => plain("resumed"),
            What::BudgetRefused { refusal, budget } => Self {
                budget: Some(budget),
                cause: "budget",
                reason: refusal.to_string().into(),
                usage: Some(refusal.need),
                ..plain("refused")
            },
            What::BreakerOpened => Self { workers: None, ..plain("breaker") },
            What::JobStarted => Self { workers: None, ..plain("job_started") },
            What::JobEnded => Self { workers: None, ..plain("job_ended") },
            What::Passed(_) | What::Recorded | What::BudgetsHeld(_) | What::BudgetsSettled { .. } => {
                Self::default()
            }
            What::Halted(stop) => Self { workers: None, ..because("halted", reasons::of_stop(stop)) },
        }
    }
}

/// A row in the making, and the names that it draws on.
struct Row<'a> {
    scenario: &'a Scenario,
    phases: Vec<Cow<'a, str>>,
    models: Vec<Cow<'a, str>>,
    record: ByteRecord,
    digits: Vec<u8>,
}

impl<'a> Row<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            phases: scenario.phases.iter().map(|phase| inert(&phase.name)).collect(),
            models: scenario.models.iter().map(|model| inert(&model.name)).collect(),
            record: ByteRecord::new(),
            digits: Vec::new(),
        }
    }

    fn number(&mut self, figure: impl Into<Option<Figure>>) {
        self.digits.clear();
        if let Some(figure) = figure.into() {
            write_figure(&mut self.digits, figure);
        }
        self.record.push_field(&self.digits);
    }

    fn model(&mut self, index: Option<usize>) {
        self.record.push_field(index.map_or(b"", |index| self.models[index].as_bytes()));
    }

    fn fill(&mut self, event: Event, details: Details) -> &ByteRecord {
        let who = details.workers.map(|_| event.who);
        self.record.clear();
        self.number(Time(event.at));
        self.record.push_field(details.event.as_bytes());
        self.record.push_field(who.map_or(b"", |who| self.phases[who.phase].as_bytes()));
        self.number(who.map(|who| Count(who.worker.into())));
        self.number(who.map(|who| Count(who.attempt.into())));
        self.number(event.who.slot.map(|slot| Count(slot as u64)));
        self.model(who.map(|who| who.model));
        self.number(details.workers.map(|workers| Count(workers.into())));
        self.record.push_field(details.cause.as_bytes());
        self.record.push_field(details.reason.as_bytes());
        self.model(details.fallback);
        self.number(details.usage.map(|usage| usage.usd).or(details.fee).map(Usd));
        self.number(details.usage.map(|usage| Count(usage.tokens.0 as u64)));
        for index in 0..5 {
            self.number(details.request.map(|request| Count(request[index] as u64)));
        }
        for amount in [event.money.billed, event.money.recorded, event.money.held] {
            self.number(Usd(amount));
        }
        self.number(Count(event.who.job.into()));
        self.number(event.who.parent.map(|slot| Count(slot as u64)));
        self.number(who.map(|who| Count(who.depth.into())));
        let tenant = self.scenario.traffic.as_ref().map(|traffic| traffic.tenants.name(event.who.tenant));
        for name in [tenant.as_deref(), details.budget.map(|budget| &self.scenario.budgets[budget].name[..])]
        {
            self.record.push_field(inert(name.unwrap_or_default()).as_bytes());
        }
        &self.record
    }
}

/// Streams one job's `events.csv`.
pub fn write_job_events(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    write(trace.scenario(), out, |each| trace.replay(each))
}

/// Streams the `events.csv` of all of a run's jobs.
pub fn write_period_events(period: &Period, source: &Source, out: &mut dyn Write) -> io::Result<()> {
    write(period.scenario, out, |each| again(source, Some(each), &mut |_| {}))
}

fn write(
    scenario: &Scenario,
    out: &mut dyn Write,
    replay: impl FnOnce(&mut dyn FnMut(Event)),
) -> io::Result<()> {
    out.write_all(HEADER.as_bytes())?;
    let mut writer = WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let (mut row, mut written) = (Row::new(scenario), Ok(()));
    replay(&mut |event| {
        if written.is_ok() && reasons::has_row(event.what, scenario.traffic.is_some()) {
            written = writer.write_byte_record(row.fill(event, Details::of(event.what)));
        }
    });
    written?;
    writer.flush()
}
