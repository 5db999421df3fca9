//! The flags that commands share, and reading the files that they name.

use super::host::{Console, Files, Host};
use crate::catalog::Catalog;
use crate::scenario::{Grid, Overrides, Source, limit};
use crate::sweep::Sweep;
use anyhow::{Context, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What is laid over a scenario file, and how it is played.
#[derive(clap::Args)]
pub struct Shared {
    /// Set any key, such as max_usd=0.5 or read.model=claude-haiku-5-5; a swept key is pinned
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Sweep a key over a list (4,8,inf) or a range (0.1..0.6:0.05, 1..128:x2)
    #[arg(long, value_name = "KEY=AXIS")]
    pub vary: Vec<String>,
    /// Keep only this variant
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    /// Use this seed instead of the scenario's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Make this many runs of each configuration
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=limit::RUNS))]
    pub runs: Option<u64>,
    /// Spread runs over this many threads; the results are the same
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: u16,
    /// Go on with runs that would take hours or gigabytes
    #[arg(long)]
    pub allow_long: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub prices: PriceList,
}

/// The flag for a newer list of models.
#[derive(clap::Args)]
pub struct PriceList {
    /// Take models from this list, in the JSON of genai-prices, ahead of the shipped ones
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
}

impl PriceList {
    pub fn catalog(&self, files: &dyn Files) -> Result<Catalog> {
        let Some(path) = &self.prices else { return Ok(Catalog::default()) };
        let list = read_source(path, limit::PRICES_BYTES, files);
        let catalog =
            list.and_then(|list| Catalog::with_list(list.name, list.text).map_err(|why| anyhow!(why)));
        catalog.with_context(|| format!("--prices {}", path.display()))
    }
}

impl Shared {
    pub fn overrides(&self, files: &dyn Files) -> Result<Overrides> {
        let numbers = [("seed", self.seed), ("runs", self.runs)];
        let numbers = numbers.into_iter().filter_map(|(key, number)| Some(format!("{key}={}", number?)));
        let long = self.allow_long.then(|| "allow_long=true".to_owned());
        Ok(Overrides {
            set: self.set.iter().cloned().chain(numbers).chain(long).collect(),
            vary: self.vary.clone(),
            variant: self.variant.clone(),
            ignore_sweep: false,
            prices: self.prices.catalog(files)?,
        })
    }

    /// Checks every cell of a grid, and tells the console its warnings and, later, its progress.
    pub fn sweep<'a>(&self, grid: &'a Grid, console: &'a dyn Console) -> Result<Sweep<'a>> {
        let sweep = Sweep::new(grid)?.with_jobs(self.jobs.into())?.with_progress(console);
        console.warn_of(&sweep);
        Ok(sweep)
    }
}

/// Text as UTF-8, whatever byte-order mark it was saved with.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// All of a text of at most `most_bytes`.
pub fn read_text(bytes: impl Read, most_bytes: u64) -> Result<String> {
    let mut text = Vec::new();
    decoded(bytes).take(most_bytes + 1).read_to_end(&mut text)?;
    if text.len() as u64 > most_bytes {
        bail!("it is larger than the limit of {} MiB", most_bytes >> 20);
    }
    String::from_utf8(text).or_else(|error| {
        let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        bail!("line {line} is not UTF-8; save the file as UTF-8")
    })
}

/// Reads the scenario at a path, or for `-` the one on standard input, whose files are found from here.
pub fn read_grid(path: &Path, overrides: &Overrides, host: Host) -> Result<Grid> {
    if path == "-" {
        let text = read_text(host.console.standard_input(), limit::FILE_BYTES)
            .context("cannot read standard input")?;
        return parse_grid(Source { name: "-".to_owned(), text }, Path::new(""), overrides, host.files);
    }
    parse_grid(
        read_source(path, limit::FILE_BYTES, host.files)?,
        path.parent().unwrap_or(path),
        overrides,
        host.files,
    )
}

/// Parses a scenario whose samples and arrivals are found from this folder.
pub fn parse_grid(source: Source, folder: &Path, overrides: &Overrides, files: &dyn Files) -> Result<Grid> {
    let mut open = |path: &str| {
        read_source(&folder.join(path), limit::SAMPLES_BYTES, files).map_err(|error| format!("{error:#}"))
    };
    Ok(Grid::parse_with(source, overrides, &mut open)?)
}

fn read_source(path: &Path, most_bytes: u64, files: &dyn Files) -> Result<Source> {
    let text = files.open(path).map_err(Into::into).and_then(|file| read_text(file, most_bytes));
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Source { name: path.display().to_string(), text })
}
