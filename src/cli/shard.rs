//! A shard's file, as `sweep --shard` writes it and `merge` reads it.

use super::folder::Folder;
use super::sweep::{Outputs, surface_io};
use super::terminal::{progress_bar, say, say_json};
use crate::report::csv::RunRows;
use crate::scenario::{Grid, Overrides, ScenarioError, Source};
use crate::sweep::shard::{Envelope, Shard, Stamp, hash};
use crate::sweep::{Played, RowFormat, Sweep};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

pub const EXTENSION: &str = "fansim";

/// All that it takes to set up a sweep again, on another machine.
#[derive(Serialize, Deserialize)]
pub struct Job {
    scenario: Source,
    /// By their paths in the scenario.
    samples: BTreeMap<String, Source>,
    pub overrides: Overrides,
    pub outputs: Outputs,
}

impl Job {
    pub fn grid(&self) -> Result<Grid, ScenarioError> {
        let mut open =
            |path: &str| self.samples.get(path).cloned().ok_or_else(|| format!("the shard lacks {path}"));
        Grid::parse_with(self.scenario.clone(), &self.overrides, &mut open)
    }

    /// The scenario's path is left out, since it may differ from machine to machine.
    fn stamp(&self, shard: Shard) -> Result<Stamp> {
        Ok(Stamp {
            fansim: env!("CARGO_PKG_VERSION").to_owned(),
            shard,
            scenario: hash([&self.scenario.text[..], &serde_json::to_string(&self.overrides)?]),
            samples: hash(self.samples.values().map(|file| &file.text[..])),
        })
    }
}

/// Plays one shard, and writes it to a file of its own in `out`.
pub fn play(
    sweep: Sweep,
    shard: Shard,
    overrides: Overrides,
    outputs: Outputs,
    out: &Path,
    as_json: bool,
) -> Result<()> {
    let grid = sweep.grid();
    let samples = grid.linked_files().map(|(path, source)| (path.to_owned(), source.clone())).collect();
    let job = Job { scenario: grid.source().clone(), samples, overrides, outputs };
    let name = format!("shard-{}-of-{}", shard.number, shard.of);
    let mut folder = Folder::open(out, &name)?;

    let bar = progress_bar((grid.cells() as u64 * sweep.runs()).div_ceil(shard.of.into()));
    let progress = |runs| bar.inc(runs);
    let sweep = sweep.with_progress(&progress);
    let rows = RunRows::new(&sweep);
    let format: RowFormat = &|played: Played, text: &mut Vec<u8>| rows.write(played, text);
    folder.stream(&format!("{name}.{EXTENSION}"), |file| {
        let mut envelope = Envelope::begin(file, &job.stamp(shard)?, &job)?;
        sweep.play_shard(shard, job.outputs.per_run.then_some(format), &mut envelope).map_err(surface_io)?;
        Ok(envelope.finish()?)
    })?;
    bar.finish_and_clear();

    let file = folder.commit()?.remove(0).display().to_string();
    if as_json {
        say_json(&serde_json::json!({ "shard": shard.to_string(), "files": [file] }))
    } else {
        say(&format!("Wrote shard {shard} to {file}\n"))
    }
}
