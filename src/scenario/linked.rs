//! The files that a scenario names, each read once for all its configurations.

use super::arrivals::{self, Schedule};
use super::error::Source;
use super::samples::Samples;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Gives the text of the file at a path as a scenario has it, or says why it cannot. The path is relative to
/// the scenario's own folder, unless absolute.
pub type OpenFile<'a> = &'a mut dyn FnMut(&str) -> Result<Source, String>;

/// Gives what the file at a path holds, or says why it cannot.
pub trait Files {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String>;
    fn arrivals(&mut self, path: &str) -> Result<Schedule, String>;
}

/// By their paths: files' texts, and what they hold.
type Read<T> = BTreeMap<String, (Arc<Source>, T)>;

/// The files that have been read.
#[derive(Clone, Debug, Default)]
pub struct Linked {
    samples: Read<Arc<Samples>>,
    arrivals: Read<Schedule>,
}

impl Linked {
    /// Each one's path and text.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &Source)> {
        let samples = self.samples.iter().map(|(path, (source, _))| (path.as_str(), &**source));
        samples.chain(self.arrivals.iter().map(|(path, (source, _))| (path.as_str(), &**source)))
    }
}

impl Files for &Linked {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String> {
        Ok(self.samples[path].1.clone())
    }

    fn arrivals(&mut self, path: &str) -> Result<Schedule, String> {
        Ok(self.arrivals[path].1.clone())
    }
}

/// Reads the files that have not been read yet.
pub struct Opening<'a> {
    pub linked: Linked,
    pub open: OpenFile<'a>,
}

impl Files for Opening<'_> {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String> {
        let parse = |source: &Source| Samples::parse(source).map(Arc::new).map_err(|error| error.to_string());
        once(&mut self.linked.samples, path, self.open, parse)
    }

    fn arrivals(&mut self, path: &str) -> Result<Schedule, String> {
        let parse = |source: &Source| {
            arrivals::from_csv(&source.text).map_err(|why| format!("{}: {why}", source.name))
        };
        once(&mut self.linked.arrivals, path, self.open, parse)
    }
}

fn once<T: Clone>(
    read: &mut Read<T>,
    path: &str,
    open: OpenFile,
    parse: impl Fn(&Source) -> Result<T, String>,
) -> Result<T, String> {
    if !read.contains_key(path) {
        let source = open(path)?;
        let held = parse(&source)?;
        read.insert(path.to_owned(), (source.into(), held));
    }
    Ok(read[path].1.clone())
}
