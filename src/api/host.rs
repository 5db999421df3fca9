//! What a command needs of the place where it runs.

use crate::report::words;
use crate::sweep::{Sweep, SweepError, Watch};
use anyhow::Result;
use serde_json::Value;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The files that commands read, and the single ones that they write.
pub trait Files {
    /// A file's bytes.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    /// The whole path of something that exists, with its links followed.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// Writes a file where there is none, making its folder.
    fn create(&self, path: &Path, text: &str) -> io::Result<()>;

    /// Makes sure that [`Self::replace`] can write here, whether or not there is a file, and gives the whole path.
    fn prepare_to_replace(&self, path: &Path) -> io::Result<PathBuf>;

    /// Replaces a file as a whole or not at all. `text` may read the old one.
    fn replace(&self, path: &Path, text: &dyn Fn() -> io::Result<String>) -> io::Result<()>;
}

/// Whoever a command answers to.
pub trait Console: Watch {
    /// The scenario whose path is `-`.
    fn standard_input(&self) -> Box<dyn Read>;

    fn wants_text(&self) -> bool;

    fn wants_json(&self) -> bool;

    fn say(&self, text: &str) -> Result<()>;

    /// Takes JSON, or the next part of it.
    fn say_json(&self, json: &str) -> Result<()>;

    fn warn(&self, text: &str);

    /// Runs are about to be played: so many, if that is known.
    fn begin(&self, _runs: Option<u64>) {}

    /// They have been played.
    fn end(&self) {}
}

impl dyn Console + '_ {
    /// Gives the answer in each form that is wanted.
    pub fn tell(
        &self,
        text: impl FnOnce() -> Result<String>,
        json: impl FnOnce() -> Result<Value>,
    ) -> Result<()> {
        if self.wants_text() {
            self.say(&text()?)?;
        }
        if self.wants_json() {
            self.say_json(&format!("{:#}\n", json()?))?;
        }
        Ok(())
    }

    /// Fails if the command has been called off. It is asked before any file is replaced.
    pub fn go_on(&self) -> Result<(), SweepError> {
        if self.played(0).is_break() { Err(SweepError::Cancelled) } else { Ok(()) }
    }

    pub fn warn_of(&self, sweep: &Sweep) {
        for warning in sweep.warnings() {
            self.warn(&words::warning(warning, sweep.grid().axes()));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub files: &'a dyn Files,
    pub console: &'a dyn Console,
}
