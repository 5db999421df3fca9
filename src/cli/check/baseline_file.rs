//! A baseline on disk.
//!
//! It knows scenarios by their way from its own folder, so it does not matter where `check` is run from.

use crate::cli::input::read_text;
use crate::decide::check::{Baseline, Changes, Checked};
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const MOST_BYTES: u64 = 256 << 20;

pub struct BaselineFile {
    pub path: PathBuf,
    /// The path with its links followed.
    target: PathBuf,
    /// As it was when it was opened.
    baseline: Baseline,
    /// The results that an update stores.
    checked: Baseline,
}

impl BaselineFile {
    /// Reads it, and for an update makes sure that it can be written. Any other kind of file is left alone.
    pub fn open(path: &Path, update: bool) -> Result<Self> {
        let shown = path.display();
        let verb = if update { "update" } else { "read" };
        if !update && matches!(path.try_exists(), Ok(false)) {
            bail!("there is no baseline {shown}. Write it with --update");
        }
        let baseline = read(path, update).with_context(|| format!("cannot {verb} {shown}"))?;
        let prepare = || -> Result<Self> {
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let file = Self { path: path.to_owned(), target, baseline, checked: Baseline::default() };
            if update {
                if fs::metadata(path).is_ok_and(|old| !old.is_file() || old.permissions().readonly()) {
                    bail!("it is read-only, or not a plain file");
                }
                fs::create_dir_all(file.folder())?;
                file.draft()?;
            }
            Ok(file)
        };
        prepare().with_context(|| format!("cannot {verb} {shown}"))
    }

    fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// A new file beside the target, with the permissions that any new file gets.
    fn draft(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(".fansim-baseline-")
            .make_in(self.folder(), |path| File::create_new(path))
    }

    /// With `/` on every system.
    fn way_to(&self, scenario: &Path) -> String {
        let [from, to] =
            [self.folder(), scenario].map(|path| fs::canonicalize(path).unwrap_or(path.to_owned()));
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
        self.folder().join(file).exists()
    }

    /// Replaces the file as a whole, or not at all. What others have stored since it was opened is kept.
    pub fn save(&self) -> Result<()> {
        let write = || -> Result<()> {
            // Updates take turns at the folder, as the file is replaced. Not every file system can lock one.
            let _turn = File::open(self.folder()).and_then(|folder| folder.lock().map(|()| folder));
            let mut baseline = read(&self.target, true)?;
            baseline.scenarios.retain(|stored| self.has_scenario(&stored.file));
            self.checked.scenarios.iter().cloned().for_each(|stored| baseline.store(stored));
            let (text, mut draft) = (baseline.to_text(), self.draft()?);
            if text.len() as u64 > MOST_BYTES {
                bail!("it would pass the limit of {} MiB", MOST_BYTES >> 20);
            }
            draft.write_all(text.as_bytes())?;
            if let Ok(old) = fs::metadata(&self.target) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            Ok(draft.persist(&self.target).map(drop).map_err(|failure| failure.error)?)
        };
        write().with_context(|| format!("cannot update {}", self.path.display()))
    }
}

/// For an update, a file that is missing or empty is a baseline with nothing in it.
fn read(path: &Path, update: bool) -> Result<Baseline> {
    let text = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        opened => read_text(opened?, MOST_BYTES)?,
    };
    match text.trim() {
        "" if update => Ok(Baseline::default()),
        text => Ok(Baseline::parse(text)?),
    }
}
