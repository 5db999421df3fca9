//! Results to standard output; warnings and progress to standard error.

use super::disk::Disk;
use crate::api::host::{Console, Host};
use crate::report::words::{self, harmless};
use crate::sweep::Watch;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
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

/// A bar that counts runs. It shows only on a terminal, and clears itself when dropped.
pub fn progress_bar(runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} runs, {eta} left");
    ProgressBar::new(runs)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// As [`progress_bar`], for work whose end is known only as far as its present step.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {human_pos} runs in {elapsed}, at least {eta} more");
    progress_bar(0).with_style(style.expect("the template is valid"))
}

/// The standard streams as a command's console.
#[derive(Default)]
pub struct Terminal {
    as_json: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    pub fn new(as_json: bool) -> Self {
        Self { as_json, ..Self::default() }
    }

    pub fn host(&self) -> Host<'_> {
        Host { files: &Disk, console: self }
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch for Terminal {
    fn played(&self, runs: u64) -> ControlFlow<()> {
        self.bar().iter().for_each(|bar| bar.inc(runs));
        ControlFlow::Continue(())
    }

    fn will_play(&self, runs: u64) {
        let mut bar = self.bar();
        let bar = bar.get_or_insert_with(spinner);
        bar.set_length(bar.length().unwrap_or(0).max(bar.position() + runs));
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
        *self.bar() = Some(runs.map_or_else(spinner, progress_bar));
    }

    fn end(&self) {
        *self.bar() = None;
    }
}
