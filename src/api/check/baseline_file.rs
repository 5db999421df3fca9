//! A baseline on disk.
//!
//! It knows scenarios by their way from its own folder, so it does not matter where `check` is run from.

use crate::api::Files;
use crate::api::input::read_text;
use crate::decide::check::{Baseline, Changes, Checked};
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

const MOST_BYTES: u64 = 256 << 20;

pub struct BaselineFile<'a> {
    files: &'a dyn Files,
    pub path: PathBuf,
    /// The path with its links followed.
    target: PathBuf,
    /// As it was when it was opened.
    baseline: Baseline,
    /// The results that an update stores.
    checked: Baseline,
}

impl<'a> BaselineFile<'a> {
    /// Reads it, and for an update makes sure that it can be written. Any other kind of file is left alone.
    pub fn open(path: &Path, update: bool, files: &'a dyn Files) -> Result<Self> {
        let (shown, verb) = (path.display(), if update { "update" } else { "read" });
        let baseline = match read(path, update, files).with_context(|| format!("cannot {verb} {shown}"))? {
            None if !update => bail!("there is no baseline {shown}. Write it with --update"),
            found => found.unwrap_or_default(),
        };
        let target = match update {
            true => files.prepare_to_replace(path).with_context(|| format!("cannot update {shown}"))?,
            false => files.real_path(path).unwrap_or(path.to_owned()),
        };
        Ok(Self { files, path: path.to_owned(), target, baseline, checked: Baseline::default() })
    }

    fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// With `/` on every system.
    fn way_to(&self, scenario: &Path) -> String {
        let [from, to] =
            [self.folder(), scenario].map(|path| self.files.real_path(path).unwrap_or(path.to_owned()));
        let shared = from.components().zip(to.components()).take_while(|(from, to)| from == to).count();
        let up = from.components().skip(shared).map(|_| "..".into());
        up.chain(to.iter().skip(shared).map(|step| step.to_string_lossy())).collect::<Vec<_>>().join("/")
    }

    /// Gives each scenario its changes, and takes in its results. Stored scenarios that were not checked are
    /// kept, unless their files are gone; those are returned.
    pub fn compare(&mut self, paths: &[PathBuf], all: &mut [Checked]) -> Vec<String> {
        let files: Vec<String> = paths.iter().map(|path| self.way_to(path)).collect();
        let (old, mut compared) = (&self.baseline, BTreeSet::new());
        for (file, checked) in files.iter().zip(all) {
            let only_one = old.scenarios.first().filter(|_| old.scenarios.len() == 1 && files.len() == 1);
            let is_unclaimed = |stored: &str| files.iter().all(|file| file != stored);
            let (was, now) =
                (old.find(file, &checked.name, is_unclaimed).or(only_one), checked.to_store(file));
            compared.extend(was.map(|stored| stored.file.clone()));
            checked.changes = Some(Changes::between(was, &now));
            self.checked.store(now);
        }
        let others = old.scenarios.iter().map(|stored| &stored.file);
        others.filter(|file| !compared.contains(*file) && !self.has_scenario(file)).cloned().collect()
    }

    fn has_scenario(&self, file: &str) -> bool {
        self.files.real_path(&self.folder().join(file)).is_ok()
    }

    /// Replaces the file as a whole, or not at all. What others have stored since it was opened is kept.
    pub fn save(&self) -> Result<()> {
        let text = || -> Result<String> {
            let mut baseline = read(&self.target, true, self.files)?.unwrap_or_default();
            baseline.scenarios.retain(|stored| self.has_scenario(&stored.file));
            self.checked.scenarios.iter().cloned().for_each(|stored| baseline.store(stored));
            let text = baseline.to_text();
            if text.len() as u64 > MOST_BYTES {
                bail!("it would pass the limit of {} MiB", MOST_BYTES >> 20);
            }
            Ok(text)
        };
        let replaced = self.files.replace(&self.target, &|| text().map_err(io::Error::other));
        replaced.with_context(|| format!("cannot update {}", self.path.display()))
    }
}

/// `None` if the file is missing or, for an update, empty.
fn read(path: &Path, update: bool, files: &dyn Files) -> Result<Option<Baseline>> {
    let text = match files.open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => read_text(opened?, MOST_BYTES)?,
    };
    match text.trim() {
        "" if update => Ok(None),
        text => Ok(Some(Baseline::parse(text)?)),
    }
}
