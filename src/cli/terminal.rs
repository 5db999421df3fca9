//! Results to standard output; warnings and progress to standard error.

use super::disk::Disk;
use crate::api::host::{Console, Host};
use crate::report::words::{self, harmless};
use crate::sweep::Watch;
use crate::units::grouped;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Prints text for a person. It may hold users' names, so nothing in it can steer the terminal.
pub fn say(text: &str) -> Result<()> {
    print(harmless(text).as_bytes())
}

pub fn say_json(value: &serde_json::Value) -> Result<()> {
    say_json_text(&format!("{value:#}\n"))
}

/// Prints JSON, or a part of it.
fn say_json_text(json: &str) -> Result<()> {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        // serde_json escapes only the controls that JSON forbids.
        if words::steers(c) { text += &format!("\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    print(text.as_bytes())
}

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints an error or a warning.
pub fn complain(kind: &str, text: &str) {
    // There is nowhere left to report a failure to write this.
    let _ = writeln!(io::stderr(), "{kind}: {}", harmless(text));
}

/// The terminal's own bar counts in so many steps a run, to show progress within a long one.
const STEPS_A_RUN: u64 = 10_000;
const KNOWN_END: &str = "{wide_bar} {done} of {all} runs, {eta} left";
/// For work whose end is known only as far as its present step.
const OPEN_END: &str = "{spinner} {done} runs in {elapsed}, at least {eta} more";

/// A bar that counts runs. It shows only on a terminal, and clears itself when dropped.
pub fn progress_bar(runs: u64) -> ProgressBar {
    bar_of(KNOWN_END, runs, 1)
}

fn bar_of(template: &str, runs: u64, steps_a_run: u64) -> ProgressBar {
    let as_runs = |steps: fn(&ProgressState) -> u64| {
        move |state: &ProgressState, out: &mut dyn fmt::Write| {
            _ = out.write_str(&grouped(steps(state) / steps_a_run));
        }
    };
    let style = ProgressStyle::with_template(template)
        .expect("the template is valid")
        .with_key("done", as_runs(ProgressState::pos))
        .with_key("all", as_runs(|state| state.len().unwrap_or(0)));
    ProgressBar::new(runs * steps_a_run).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// The standard streams as a command's console.
#[derive(Default)]
pub struct Terminal {
    as_json: bool,
    bar: Mutex<Option<Bar>>,
}

struct Bar {
    shown: ProgressBar,
    /// Those that have been played, and the parts of those under way.
    runs: f64,
}

impl Bar {
    fn new(runs: Option<u64>) -> Self {
        Self {
            shown: bar_of(runs.map_or(OPEN_END, |_| KNOWN_END), runs.unwrap_or(0), STEPS_A_RUN),
            runs: 0.0,
        }
    }
}

impl Terminal {
    pub fn new(as_json: bool) -> Self {
        Self { as_json, ..Self::default() }
    }

    pub fn host(&self) -> Host<'_> {
        Host { files: &Disk, console: self }
    }

    fn bar(&self) -> MutexGuard<'_, Option<Bar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch for Terminal {
    fn played(&self, runs: u64) -> ControlFlow<()> {
        self.partly_played(runs as f64);
        ControlFlow::Continue(())
    }

    fn partly_played(&self, runs: f64) {
        if let Some(bar) = &mut *self.bar() {
            bar.runs += runs;
            // A step back would start the estimate afresh.
            bar.shown.set_position(bar.shown.position().max((bar.runs * STEPS_A_RUN as f64).round() as u64));
        }
    }

    fn will_play(&self, runs: u64) {
        let mut bar = self.bar();
        let bar = &bar.get_or_insert_with(|| Bar::new(None)).shown;
        bar.set_length(bar.length().unwrap_or(0).max(bar.position() + runs * STEPS_A_RUN));
    }
}

impl Console for Terminal {
    fn standard_input(&self) -> Box<dyn Read> {
        Box::new(io::stdin())
    }

    fn wants_text(&self) -> bool {
        !self.as_json
    }

    fn wants_json(&self) -> bool {
        self.as_json
    }

    fn say(&self, text: &str) -> Result<()> {
        self.end();
        say(text)
    }

    fn say_json(&self, json: &str) -> Result<()> {
        self.end();
        say_json_text(json)
    }

    fn warn(&self, text: &str) {
        complain("warning", text);
    }

    fn begin(&self, runs: Option<u64>) {
        *self.bar() = Some(Bar::new(runs));
    }

    fn end(&self) {
        *self.bar() = None;
    }
}
