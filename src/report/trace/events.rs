//! `events.csv`: a row for each thing that happened.

use super::{Trace, reasons};
use crate::engine::{Event, What};
use crate::report::csv::{inert, write_figure};
use crate::scenario::Scenario;
use crate::sweep::Figure::{self, Count, Time, Usd};
use crate::units::Usage;
use csv::{ByteRecord, WriterBuilder};
use std::borrow::Cow;
use std::io::{self, Write};

const HEADER: &str = "time_s,event,phase,worker,attempt,slot,model,workers,cause,reason,fallback,usd,tokens,\
    turn,prompt_tokens,cache_read_tokens,cache_write_tokens,output_tokens,billed_usd,recorded_usd,held_usd\n";

/// The fields that depend on the kind of event.
#[derive(Default)]
struct Details {
    event: &'static str,
    workers: Option<u32>,
    cause: &'static str,
    reason: Cow<'static, str>,
    fallback: Option<usize>,
    usage: Option<Usage>,
    /// The turn, and the request's tokens.
    request: Option<[i64; 5]>,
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
            What::Sent { turn, prompt, output, truncated, .. } => {
                let whole = prompt.uncached + prompt.read + prompt.written;
                let (cause, reason) =
                    if truncated { ("truncated", "max_output cuts the response") } else { ("", "") };
                Self {
                    cause,
                    reason: reason.into(),
                    request: Some([turn.into(), whole.0, prompt.read.0, prompt.written.0, output.0]),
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
            What::BudgetRefused { refusal, .. } => Self {
                cause: "budget",
                reason: refusal.to_string().into(),
                usage: Some(refusal.need),
                ..plain("refused")
            },
            What::BreakerOpened => Self { workers: None, ..plain("breaker") },
            What::JobStarted
            | What::JobEnded
            | What::Passed(_)
            | What::BudgetsHeld(_)
            | What::BudgetsSettled { .. } => Self::default(),
            What::Halted(stop) => Self { workers: None, ..because("halted", reasons::of_stop(stop)) },
        }
    }
}

/// A row in the making, and the names that it draws on.
struct Row<'a> {
    phases: Vec<Cow<'a, str>>,
    models: Vec<Cow<'a, str>>,
    record: ByteRecord,
    digits: Vec<u8>,
}

impl<'a> Row<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        Self {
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
        self.number(details.usage.map(|usage| Usd(usage.usd)));
        self.number(details.usage.map(|usage| Count(usage.tokens.0 as u64)));
        for index in 0..5 {
            self.number(details.request.map(|request| Count(request[index] as u64)));
        }
        for amount in [event.money.billed, event.money.recorded, event.money.held] {
            self.number(Usd(amount));
        }
        &self.record
    }
}

pub fn write(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(HEADER.as_bytes())?;
    let mut writer = WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let mut row = Row::new(trace.scenario());
    trace.try_replay(|event| Ok(writer.write_byte_record(row.fill(event, Details::of(event.what)))?))?;
    writer.flush()
}
