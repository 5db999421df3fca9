//! What is around a shard's body: a first line that says what it is, and a checksum at the end.

use super::part::Shard;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom, Write};

const CHECKSUM_BYTES: u64 = 32;

/// What a shard says of itself on its first line, in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The version of fansim that wrote it.
    pub fansim: String,
    /// Which shard it is.
    pub shard: Shard,
    /// The [`hash`] of the scenario and of the flags that change it.
    pub scenario: String,
    /// The [`hash`] of its samples.
    pub samples: String,
}

/// The SHA-256 of a list of texts, in hexadecimal.
pub fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let add =
        |sum: Sha256, text: &str| sum.chain_update((text.len() as u64).to_le_bytes()).chain_update(text);
    texts.into_iter().fold(Sha256::new(), add).finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A shard's file being written.
pub struct Envelope<W> {
    out: W,
    sum: Sha256,
}

impl<W: Write> Envelope<W> {
    /// Writes the stamp, and on a second line the `job`: all that it takes to set up the sweep again.
    pub fn begin(out: W, stamp: &Stamp, job: &impl Serialize) -> io::Result<Self> {
        let mut envelope = Self { out, sum: Sha256::new() };
        writeln!(envelope, "{}\n{}", serde_json::to_string(stamp)?, serde_json::to_string(job)?)?;
        Ok(envelope)
    }

    /// Writes the checksum.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.sum.finalize())
    }
}

impl<W: Write> Write for Envelope<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.sum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Checks that a shard's file is whole and of this version, and reads up to its body.
pub fn open<J: DeserializeOwned>(file: &mut (impl BufRead + Seek)) -> io::Result<(Stamp, J)> {
    let invalid = |why: String| io::Error::new(ErrorKind::InvalidData, why);
    let length = file.seek(SeekFrom::End(0))?.saturating_sub(CHECKSUM_BYTES);
    file.rewind()?;
    let (mut summed, mut stated) = (Envelope { out: io::sink(), sum: Sha256::new() }, Vec::new());
    io::copy(&mut file.take(length), &mut summed)?;
    file.read_to_end(&mut stated)?;
    if stated != summed.sum.finalize()[..] {
        return Err(invalid("it is cut off or damaged; run that shard again".to_owned()));
    }
    file.rewind()?;
    let mut line = || file.lines().next().unwrap_or(Ok(String::new()));
    let stamp: Stamp = serde_json::from_str(&line()?)?;
    if stamp.fansim != env!("CARGO_PKG_VERSION") {
        return Err(invalid(format!(
            "it was written by fansim {}, and this is {}",
            stamp.fansim,
            env!("CARGO_PKG_VERSION")
        )));
    }
    Ok((stamp, serde_json::from_str(&line()?)?))
}
