//! `trace.json`, in the Trace Event format: two threads for the gate, one for each lane, and counters.
//!
//! Slices are `B` and `E` pairs rather than `X` events. Their order then says how they nest, even where
//! a request is exactly as long as its attempt, and no viewer has to add up rounded times.

use super::clock::Clock;
use super::job::Trace;
use super::layout::Layout;
use super::levels::Level;
use super::spans::{Activity, Span, Spans};
use crate::engine::{Event, Fate, Money, RunResult, Stop, What};
use crate::report::story::accounts::Accounts;
use crate::report::story::source::again;
use crate::report::story::{Period, Source, reasons};
use crate::units::{Nanos, Usd, write_decimal};
use serde_json::Value;
use std::collections::BTreeSet;
use std::io::{self, Write};

/// Viewers take thread 0 for the kernel's idle task.
const GATE: usize = 1;
const REFUSALS: usize = 2;
/// Times are in microseconds.
const TIME_PLACES: u32 = 3;
/// In a tree of no more attempts than this, each has a thread to itself.
const MAX_OWN_THREADS: u64 = 2000;
/// A period's counters are written at no more instants than this.
const COUNTER_STEPS: i64 = 5000;
const FLUSH_BYTES: usize = 1 << 16;

fn thread(slot: Option<usize>) -> usize {
    slot.map_or(REFUSALS, |slot| REFUSALS + 1 + slot)
}

/// One value among an event's arguments.
#[derive(Clone, Copy)]
enum Arg<'a> {
    Count(i64),
    Dollars(Usd),
    Real(f64),
    Text(&'a str),
}
use Arg::{Count, Dollars, Real, Text};

/// Events as text, a line each.
struct Lines(Vec<u8>);

impl Lines {
    fn begin(name: &str) -> Self {
        let (mut lines, name) = (Self(Vec::new()), Value::from(name));
        lines.push("{\"traceEvents\":[\n");
        lines.push(&format!(
            r#"{{"ph":"M","pid":1,"tid":1,"ts":0,"name":"process_name","args":{{"name":{name}}}}}"#
        ));
        lines
    }

    /// Writes out what has gathered, unless an earlier write failed.
    fn flush(&mut self, out: &mut dyn Write, written: &mut io::Result<()>) {
        if self.0.len() >= FLUSH_BYTES {
            if written.is_ok() {
                *written = out.write_all(&self.0);
            }
            self.0.clear();
        }
    }

    fn end(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.push("\n]}\n");
        out.write_all(&self.0)
    }

    fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    fn value(&mut self, value: Arg) {
        match value {
            Count(count) => self.push(itoa::Buffer::new().format(count)),
            Dollars(usd) => write_decimal(&mut self.0, usd.0, Usd::PLACES),
            Real(number) => self.push(&number.to_string()),
            Text(text) => serde_json::to_writer(&mut self.0, text).expect("memory takes any text"),
        }
    }

    /// An event of this kind, which the format calls its phase. An `E` needs no name.
    #[inline]
    fn event(&mut self, kind: &str, thread: usize, at: Nanos, name: &str, args: &[(&str, Arg)]) {
        self.push(",\n{\"ph\":\"");
        self.push(kind);
        self.push("\",\"pid\":1,\"tid\":");
        self.value(Count(thread as i64));
        self.push(",\"ts\":");
        write_decimal(&mut self.0, at.0, TIME_PLACES);
        if kind != "E" {
            self.push(",\"name\":");
            self.value(Text(name));
        }
        for (index, &(key, value)) in args.iter().enumerate() {
            self.push(if index == 0 { ",\"args\":{\"" } else { ",\"" });
            self.push(key);
            self.push("\":");
            self.value(value);
        }
        self.push(if args.is_empty() { "}" } else { "}}" });
    }

    /// A slice of no length. Perfetto would nest the `i` events of one instant, each inside the last.
    fn mark(&mut self, thread: usize, at: Nanos, name: &str, args: &[(&str, Arg)]) {
        self.event("B", thread, at, name, args);
        self.event("E", thread, at, "", &[]);
    }

    fn name_thread(&mut self, thread: usize, name: &str) {
        self.event("M", thread, Nanos::ZERO, "thread_name", &[("name", Text(name))]);
        self.event("M", thread, Nanos::ZERO, "thread_sort_index", &[("sort_index", Count(thread as i64))]);
    }

    fn money(&mut self, at: Nanos, Money { billed, recorded, held }: Money) {
        let amounts = [("billed", Dollars(billed)), ("recorded", Dollars(recorded)), ("held", Dollars(held))];
        self.event("C", GATE, at, "USD", &amounts);
    }

    /// A span that `cause` has just ended, if an event did.
    fn span(&mut self, Span { from, to, who, activity }: Span, cause: Option<What>) {
        let track = if let Activity::Queue(_) = activity { GATE } else { thread(who.slot) };
        let mut begin = |name: &str, args: &[(&str, Arg)]| self.event("B", track, from, name, args);
        match (activity, cause) {
            (Activity::Attempt(fate), _) => {
                let reason = reasons::of_fate(fate);
                if fate != Fate::Finished {
                    self.mark(track, to, reason.words, &[]);
                }
                return self.event("E", track, to, "", &[("fate", Text(reason.cause))]);
            }
            (
                Activity::Request(What::Sent { turn, prompt, output, compacts, .. }),
                Some(What::Billed(bill)),
            ) => {
                let args = [
                    ("turn", Count(turn.into())),
                    ("usd", Dollars(bill.usd)),
                    ("prompt", Count(prompt.total().0)),
                    ("output", Count(output.0)),
                    ("cache_read", Count(prompt.read.0)),
                    ("cache_write", Count(prompt.written.0)),
                ];
                begin(
                    if compacts { "compaction" } else { "request" },
                    if prompt.read.0 + prompt.written.0 > 0 { &args } else { &args[..4] },
                );
            }
            (Activity::Queue(obstacle) | Activity::Held(obstacle), _) => {
                begin(&format!("waits: {}", reasons::of_obstacle(obstacle).words), &[]);
            }
            (Activity::Delayed(delay), _) => {
                begin(&format!("waits: {}", reasons::of_delay(delay).words), &[])
            }
            (Activity::Children, _) => begin("waits: for its children", &[]),
            (_, Some(What::Ended(Fate::Expired))) => begin("waits: for its batch", &[]),
            (_, Some(What::Ended(Fate::Finished | Fate::Failed))) => begin("until the next poll", &[]),
            _ => begin("between requests", &[]),
        }
        self.event("E", track, to, "", &[]);
    }

    /// What an event shows of itself, apart from the spans that it ends.
    fn moment(&mut self, Event { at, who, what, .. }: Event, trace: &Trace) {
        let (scenario, track) = (trace.scenario(), thread(who.slot));
        let phase = &scenario.phases[who.phase].name;
        let (worker, model) =
            (("worker", Count(who.worker.into())), ("model", Text(&scenario.models[who.model].name)));
        let group =
            |workers: u32| [("phase", Text(phase)), worker, ("workers", Count(workers.into())), model];
        match what {
            What::Started(need) => {
                let attempt = ("attempt", Count(who.attempt.into()));
                let (need, depth) = (("need_usd", Dollars(need.usd)), ("depth", Count(who.depth.into())));
                let args =
                    [worker, attempt, model, need, depth, ("parent_tid", Count(thread(who.parent) as i64))];
                self.event("B", track, at, phase, if who.parent.is_some() { &args } else { &args[..4] });
            }
            What::Refused { refusal, workers, fallback } => {
                let mut args = group(workers).to_vec();
                args.extend(fallback.map(|model| ("fallback", Text(&scenario.models[model].name))));
                self.mark(track, at, &format!("refused: {refusal}"), &args);
            }
            What::Dropped { workers, .. } | What::Cancelled(workers) => {
                self.mark(track, at, "stopped in the queue", &group(workers))
            }
            What::BudgetRefused { budget, refusal } => self.mark(
                track,
                at,
                &format!("refused by budget {}: {refusal}", scenario.budgets[budget].name),
                &[],
            ),
            What::BreakerOpened => self.mark(track, at, reasons::of_stop(Stop::Breaker).words, &[]),
            What::Halted(stop) => self.mark(track, at, reasons::of_stop(stop).words, &[]),
            _ => {}
        }
    }
}

/// Streams one job's `trace.json`, under this title.
pub fn write_job_perfetto(trace: &Trace, title: &str, out: &mut dyn Write) -> io::Result<()> {
    let (scenario, result, mut lines) = (trace.scenario(), trace.result(), Lines::begin(title));
    let has_own_threads = result.totals.depth > 0 && result.started <= MAX_OWN_THREADS;
    let layout = Layout::of(trace, !has_own_threads);
    lines.name_thread(GATE, "gate: waits");
    lines.name_thread(REFUSALS, "gate: refusals");
    let caps = [("max_usd", scenario.caps.limits.max_usd), ("session_usd", scenario.caps.session_usd)];
    for (name, cap) in caps.into_iter().filter(|(_, cap)| cap.limited().is_some()) {
        for at in [Nanos::ZERO, result.duration] {
            lines.event("C", GATE, at, "USD", &[(name, Dollars(cap))]);
        }
    }

    let (mut spans, mut is_named, mut written) =
        (Spans::default(), vec![false; layout.lanes as usize], Ok(()));
    let (mut now, mut money, mut shown) = (Nanos::ZERO, Money::default(), None);
    layout.replay(trace, |event| {
        if !reasons::is_told(event.what) {
            return;
        }
        // A counter has one value at each instant: the last.
        if event.at > now && shown.replace(money) != Some(money) {
            lines.money(now, money);
        }
        (now, money) = (event.at, event.money);
        let who = event.who;
        if let Some(lane) = who.slot.filter(|&lane| !std::mem::replace(&mut is_named[lane], true)) {
            let name = match has_own_threads {
                true => format!(
                    "{}{} {}",
                    "· ".repeat(who.depth as usize),
                    scenario.phases[who.phase].name,
                    who.worker
                ),
                false => format!("{} {lane}", layout.noun()),
            };
            lines.name_thread(thread(who.slot), &name);
        }
        spans.hear(&event, |span| lines.span(span, Some(event.what)));
        lines.moment(event, trace);
        lines.flush(out, &mut written);
    });
    written?;
    if let Some(span) = spans.finish() {
        lines.span(span, None);
    }
    lines.money(now, money);
    lines.end(out)
}

/// Streams the `trace.json` of a run with traffic: a slice for each job, named by its outcome, and counters.
pub fn write_period_perfetto(
    period: &Period,
    source: &Source,
    title: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (mut lines, mut written) = (Lines::begin(title), Ok(()));
    // When each lane's latest job ended. Jobs come as they end, so the lane that was freed last fits best.
    let mut lanes = BTreeSet::new();
    again(source, None, &mut |job: &RunResult| {
        let free = lanes.range(..=(job.arrived, usize::MAX)).next_back().copied();
        let lane = free.and_then(|free| lanes.take(&free)).map_or(lanes.len(), |(_, lane)| lane);
        let (track, ends) = (thread(Some(lane)), job.arrived + job.duration);
        if free.is_none() {
            lines.name_thread(track, &format!("lane {lane}"));
        }
        lanes.insert((ends, lane));
        let tenant = period.scenario.traffic.as_ref().map(|traffic| traffic.tenants.name(job.tenant));
        let name = if job.totals.stop == Stop::Deadlock { "deadlock" } else { job.outcome().name() };
        let args = [
            ("job", Count(job.job.into())),
            ("tenant", Text(&tenant.unwrap_or_default())),
            ("usd", Dollars(job.spent)),
        ];
        lines.event("B", track, job.arrived, name, &args);
        lines.event("E", track, ends, "", &[]);
        lines.flush(out, &mut written);
    });
    written?;
    period_counters(period, source, &mut lines);
    lines.end(out)
}

/// For each step of a period: the most jobs in progress, the bill so far, and each budget's fullest account.
fn period_counters(period: &Period, source: &Source, lines: &mut Lines) {
    let (budgets, step) = (&period.scenario.budgets, period.end().0 / COUNTER_STEPS + 1);
    let clock = Clock::new(Nanos(step * COUNTER_STEPS), COUNTER_STEPS as i32);
    let (mut accounts, mut jobs, mut billed) = (Accounts::new(period.scenario), 0.0, Usd::ZERO);
    let mut levels = vec![Level::new(clock); 2 + budgets.len()];
    let mut hear = |event: Event| {
        match event.what {
            What::JobStarted | What::JobEnded => {
                jobs += if event.what == What::JobStarted { 1.0 } else { -1.0 };
                levels[0].set(event.at, jobs, Nanos::UNLIMITED);
            }
            What::Billed(bill) => {
                billed += bill.usd;
                levels[1].set(event.at, billed.as_f64(), Nanos::UNLIMITED);
            }
            _ => {}
        }
        accounts.hear(&event, |index, balance| {
            let window_ends = (event.at + Nanos(1)).round_up_to(budgets[index].window);
            levels[2 + index].raise(event.at, balance.recorded.usd.as_f64(), window_ends);
        });
    };
    again(source, Some(&mut hear), &mut |_| {});
    let own = [("Jobs".to_owned(), "in progress"), ("USD".to_owned(), "billed for requests")];
    let names =
        own.into_iter().chain(budgets.iter().map(|one| (format!("Budget {}", one.name), "recorded USD")));
    for ((name, key), level) in names.zip(levels) {
        let mut shown = None;
        for (column, amount) in level.columns(period.end()).into_iter().enumerate() {
            if shown.replace(amount) != Some(amount) && clock.time(column) <= period.end() {
                lines.event("C", GATE, clock.time(column), &name, &[(key, Real(amount))]);
            }
        }
    }
}
