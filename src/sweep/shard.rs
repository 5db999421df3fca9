//! A sweep in parts, for several machines, and the parts joined again.
//!
//! Every shard plays its own range of the runs of each batch, so cells share as much work as ever.
//!
//! A shard's body is, for each batch: each cell's rows, if any are kept, as frames that end with an empty
//! one; and then for each cell a frame of its sums and a frame of its samples. A frame is its length in
//! eight bytes and then its content.

mod seal;

pub use seal::{Sealed, Stamp, hash, open};

use super::tally::{Sample, Sums};
use super::{Results, RowFormat, Summary, Sweep, SweepError, Tally};
use crate::units::{Nanos, Usd};
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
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
    fn runs(self, batch: usize, runs: u64) -> Range<u64> {
        let (part, of) =
            ((u64::from(self.number) - 1 + batch as u64) % u64::from(self.of), u64::from(self.of));
        runs * part / of..runs * (part + 1) / of
    }
}

fn write_frame(out: &mut dyn Write, content: &[u8]) -> io::Result<()> {
    out.write_all(&(content.len() as u64).to_le_bytes())?;
    out.write_all(content)
}

/// Copies a frame's content, and returns its length.
fn copy_frame(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<u64> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    io::copy(&mut from.take(u64::from_le_bytes(length)), to)
}

impl Tally {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_frame(out, &serde_json::to_vec(&self.sums)?)?;
        let samples: Vec<_> = self
            .samples
            .iter()
            .map(|sample| [sample.spent.0, sample.duration.0].map(i64::to_le_bytes))
            .collect();
        write_frame(out, samples.as_flattened().as_flattened())
    }

    /// Reads a shard's runs into their place.
    fn read(&mut self, from: &mut dyn Read, runs: Range<u64>) -> io::Result<()> {
        let (mut sums, mut samples) = (Vec::new(), Vec::new());
        copy_frame(from, &mut sums)?;
        if copy_frame(from, &mut samples)? != 16 * (runs.end - runs.start) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a shard has the wrong number of runs"));
        }
        self.sums.add(&serde_json::from_slice::<Sums>(&sums)?);
        let numbers = samples.as_chunks::<8>().0.as_chunks::<2>().0;
        for (sample, &[spent, duration]) in self.samples[runs.start as usize..].iter_mut().zip(numbers) {
            *sample = Sample {
                spent: Usd(i64::from_le_bytes(spent)),
                duration: Nanos(i64::from_le_bytes(duration)),
            };
        }
        Ok(())
    }
}

impl Sweep<'_> {
    /// Plays one shard's runs and writes its body. With a `format`, each run's row goes in too.
    pub fn play_shard(
        &self,
        shard: Shard,
        format: Option<RowFormat>,
        out: &mut dyn Write,
    ) -> Result<(), SweepError> {
        for (number, cells) in self.all_batches(format.is_some()).iter().enumerate() {
            let keep_rows = &mut |rows: Option<&[u8]>| write_frame(out, rows.unwrap_or_default());
            let tallies = self.play(cells, shard.runs(number, self.runs()), format, keep_rows)?;
            tallies.iter().try_for_each(|tally| tally.write(out))?;
        }
        Ok(())
    }

    /// The results from the bodies of all the shards, in their order. If they have rows, those go to `rows`.
    pub fn join_shards(
        &self,
        bodies: &mut [impl Read],
        mut rows: Option<&mut dyn Write>,
    ) -> Result<Results, SweepError> {
        let (of, mut summaries) = (bodies.len() as u32, vec![Summary::default(); self.grid.cells()]);
        for (number, cells) in self.all_batches(rows.is_some()).iter().enumerate() {
            let mut parts: Vec<_> = (1..)
                .zip(&mut *bodies)
                .map(|(i, body)| (Shard { number: i, of }.runs(number, self.runs()), body))
                .collect();
            parts.sort_by_key(|(runs, _)| runs.start);
            if let Some(rows) = &mut rows {
                for _ in cells {
                    for (_, body) in &mut parts {
                        while copy_frame(body, rows)? > 0 {}
                    }
                }
            }
            let mut tallies = super::Batch::new(self.grid, cells)?.tallies(self.runs());
            for (runs, body) in parts {
                tallies.iter_mut().try_for_each(|tally| tally.read(body, runs.clone()))?;
            }
            self.summarise(cells, tallies, &mut summaries);
        }
        Ok(self.results(summaries))
    }
}
