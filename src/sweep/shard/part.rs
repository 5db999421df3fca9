//! Which part of a sweep a shard is.

use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::{fmt, str::FromStr};

/// The most shards of one sweep.
pub const MOST_SHARDS: u32 = 1000;

/// One of the parts of a sweep: `I/N`, with I from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part.
    pub number: u32,
    /// Of how many.
    pub of: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(number, of): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        };
        let shard = text
            .split_once('/')
            .and_then(read)
            .filter(|shard| (1..=shard.of).contains(&shard.number) && shard.of <= MOST_SHARDS);
        shard.ok_or_else(|| format!("expected I/N, with I from 1 to N and N at most {MOST_SHARDS}"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    /// Its runs of a batch. Shards take turns at the first range, which evens out the work if runs are few.
    pub(super) fn runs(self, batch: usize, runs: u64) -> Range<u64> {
        let (part, of) =
            ((u64::from(self.number) - 1 + batch as u64) % u64::from(self.of), u64::from(self.of));
        runs * part / of..runs * (part + 1) / of
    }
}
