//! The files that a scenario names, each read once for all its configurations.

use super::arrivals::{self, Schedule};
use super::error::Source;
use super::samples::{OpenSamples, Samples, Shelf};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Gives what the file at a path holds, or says why it cannot.
pub trait Files {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String>;
    fn arrivals(&mut self, path: &str) -> Result<Schedule, String>;
}

/// The files that have been read.
#[derive(Clone, Debug, Default)]
pub struct Linked {
    samples: Shelf,
    arrivals: BTreeMap<String, (Arc<Source>, Schedule)>,
}

impl Linked {
    /// Each one's path and text.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &Source)> {
        let samples = self.samples.0.iter().map(|(path, file)| (path.as_str(), &*file.source));
        samples.chain(self.arrivals.iter().map(|(path, (source, _))| (path.as_str(), &**source)))
    }
}

impl Files for &Linked {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String> {
        Ok(self.samples.0[path].samples.clone())
    }

    fn arrivals(&mut self, path: &str) -> Result<Schedule, String> {
        Ok(self.arrivals[path].1.clone())
    }
}

/// Reads the files that have not been read yet.
pub struct Opening<'a> {
    pub linked: Linked,
    pub open: OpenSamples<'a>,
}

impl Files for Opening<'_> {
    fn samples(&mut self, path: &str) -> Result<Arc<Samples>, String> {
        self.linked.samples.get_or_open(path, self.open)
    }

    fn arrivals(&mut self, path: &str) -> Result<Schedule, String> {
        if !self.linked.arrivals.contains_key(path) {
            let source = (self.open)(path)?;
            let schedule =
                arrivals::from_csv(&source.text).map_err(|why| format!("{}: {why}", source.name))?;
            self.linked.arrivals.insert(path.to_owned(), (source.into(), schedule));
        }
        (&self.linked).arrivals(path)
    }
}
