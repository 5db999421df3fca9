//! The file system.

use crate::api::Files;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The real files.
pub struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(path)?))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn create(&self, path: &Path, text: &str) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::create_new(path)?;
        file.write_all(text.as_bytes())
            .and_then(|()| file.sync_all())
            .inspect_err(|_| drop(fs::remove_file(path)))
    }

    fn prepare_to_replace(&self, path: &Path) -> io::Result<PathBuf> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        if fs::metadata(path).is_ok_and(|old| !old.is_file() || old.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a plain file"));
        }
        fs::create_dir_all(folder(&target))?;
        draft(&target)?;
        Ok(target)
    }

    fn replace(&self, path: &Path, text: &dyn Fn() -> io::Result<String>) -> io::Result<()> {
        // Writers take turns at the folder, as the file is replaced. Not every file system can lock one.
        let _turn = File::open(folder(path)).and_then(|folder| folder.lock().map(|()| folder));
        let (text, mut draft) = (text()?, draft(path)?);
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A new file beside the target, with the permissions that any new file gets.
fn draft(target: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".fansim-draft-").make_in(folder(target), |path| File::create_new(path))
}
