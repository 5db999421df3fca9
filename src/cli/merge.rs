//! `fansim merge`

use super::shard::{EXTENSION, Job};
use super::sweep::{open_folder, publish};
use super::terminal::Terminal;
use crate::api::host::Console;
use crate::api::sweep::surface_io;
use crate::decide::paired::Kept;
use crate::report::csv::RunRows;
use crate::sweep::{Sweep, shard};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The most missing shards that a message lists.
const MOST_LISTED: usize = 20;

/// Join the shards of a sweep into the results that the whole sweep would have written
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  fansim sweep scenario.toml --shard 1/2 --out a\n  fansim sweep scenario.toml --shard 2/2 --out b\n  fansim merge a b --out output/whole"
)]
pub struct Args {
    /// The folders that the shards were written to, or the shards' files
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write CSV only, even if the shards were not made with --no-charts
    #[arg(long)]
    no_charts: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let (mut job, mut bodies) = open_all(&args.shards)?;
    job.outputs.no_charts |= args.no_charts;
    let grid = job.grid()?;
    let sweep = Sweep::new(&grid)?;
    let console: &dyn Console = &Terminal::new(args.json);
    console.warn_of(&sweep);
    let mut folder = open_folder(&job.outputs, &args.out)?;
    let results = if job.outputs.per_run {
        folder.stream("runs.csv", |out| {
            out.write_all(RunRows::new(&sweep).header())?;
            sweep.join_shards(&mut bodies, Some(out)).map_err(surface_io)
        })?
    } else {
        sweep.join_shards(&mut bodies, None)?
    };
    publish(&sweep, (results, Kept::default()), &job.outputs, folder, console)?;
    Ok(ExitCode::SUCCESS)
}

/// The rest of a shard's file. It is opened for each read, since a process may keep only so many open.
struct Body {
    path: PathBuf,
    offset: u64,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        file.read(buffer).inspect(|&read| self.offset += read as u64)
    }
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == EXTENSION));
    files.sort();
    ensure!(!files.is_empty(), "{} has no shard; `fansim sweep --shard I/N` writes them", path.display());
    Ok(files)
}

/// The job of a whole set of shards that belong together, and their bodies in order.
fn open_all(paths: &[PathBuf]) -> Result<(Job, Vec<BufReader<Body>>)> {
    let mut first: Option<(PathBuf, shard::Stamp, Job)> = None;
    let mut bodies: BTreeMap<u32, (PathBuf, BufReader<Body>)> = BTreeMap::new();
    for path in paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>>>()?.concat() {
        let opened = File::open(&path).map(BufReader::new).and_then(|mut file| {
            let heading = shard::open::<Job>(&mut file)?;
            let body = Body { path: path.clone(), offset: file.stream_position()? };
            Ok((heading, BufReader::with_capacity(1 << 16, body)))
        });
        let ((stamp, job), body) = opened.with_context(|| format!("cannot use {}", path.display()))?;
        if let Some((other, theirs, their_job)) = &first {
            let differences = [
                (stamp.shard.of != theirs.shard.of, "number of shards"),
                (stamp.scenario != theirs.scenario, "scenario, or the flags that change it"),
                (stamp.samples != theirs.samples, "samples"),
                (job.outputs != their_job.outputs, "--per-run, --no-charts, --x or --y"),
            ];
            if let Some((_, what)) = differences.iter().find(|(differs, _)| *differs) {
                bail!(
                    "{} and {} are mismatched: they differ in their {what}",
                    other.display(),
                    path.display()
                );
            }
        }
        if let Some((other, _)) = bodies.insert(stamp.shard.number, (path.clone(), body)) {
            bail!("shard {} is repeated: {} and {}", stamp.shard, other.display(), path.display());
        }
        // The first shard's job is the one kept, so the order of the arguments changes nothing.
        if first.is_none() || stamp.shard.number == 1 {
            first = Some((path, stamp, job));
        }
    }
    let (_, stamp, job) = first.context("there is no shard")?;
    let missing: Vec<u32> = (1..=stamp.shard.of).filter(|number| !bodies.contains_key(number)).collect();
    if !missing.is_empty() {
        let listed: Vec<String> =
            missing.iter().take(MOST_LISTED).map(|number| format!("{number}/{}", stamp.shard.of)).collect();
        let more = if missing.len() > MOST_LISTED { ", …" } else { "" };
        bail!("missing {} of the {} shards: {}{more}", missing.len(), stamp.shard.of, listed.join(", "));
    }
    Ok((job, bodies.into_values().map(|(_, body)| body).collect()))
}
