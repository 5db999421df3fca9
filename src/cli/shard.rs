//! A shard's file, as `sweep --shard` writes it and `merge` reads it.

use super::folder::Folder;
use crate::api::host::Console;
use crate::api::sweep::surface_io;
use crate::api::swept::Outputs;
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
    overrides: Overrides,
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
pub fn play(sweep: &Sweep, shard: Shard, outputs: Outputs, out: &Path, console: &dyn Console) -> Result<()> {
    let grid = sweep.grid();
    let samples = grid.linked_files().map(|(path, source)| (path.to_owned(), source.clone())).collect();
    let job = Job { scenario: grid.source().clone(), samples, overrides: grid.overrides().clone(), outputs };
    let name = format!("shard-{}-of-{}", shard.number, shard.of);
    let mut folder = Folder::open(out, &name)?;

    console.begin(Some((grid.cells() as u64 * sweep.runs()).div_ceil(shard.of.into())));
    let rows = RunRows::new(sweep);
    let format: RowFormat = &|played: Played, text: &mut Vec<u8>| rows.write(played, text);
    folder.stream(&format!("{name}.{EXTENSION}"), |file| {
        let mut envelope = Envelope::begin(file, &job.stamp(shard)?, &job)?;
        sweep.play_shard(shard, job.outputs.per_run.then_some(format), &mut envelope).map_err(surface_io)?;
        Ok(envelope.finish()?)
    })?;
    console.end();

    let file = folder.commit()?.remove(0).display().to_string();
    console.tell(
        || Ok(format!("Wrote shard {shard} to {file}\n")),
        || Ok(serde_json::json!({ "shard": shard.to_string(), "files": [file] })),
    )
}
