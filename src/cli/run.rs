//! `fansim run`

use super::input::{Shared, read_grid};
use super::terminal::{progress_bar, say, say_json};
use crate::report::story::Story;
use crate::report::{assumed, json, words};
use crate::scenario::{Overrides, describe};
use crate::sweep::{SweepError, plan};
use anyhow::Result;
use std::path::PathBuf;
use std::process::ExitCode;

/// Tell one run of each variant in words, then its spread over many runs
///
/// The scenario's [sweep] is ignored.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fansim run scenario.toml --set max_usd=0.30")]
pub struct Args {
    /// The scenario file
    scenario: PathBuf,
    #[command(flatten)]
    shared: Shared,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let grid = read_grid(&args.scenario, &Overrides { ignore_sweep: true, ..args.shared.overrides() })?;
    let sweep = args.shared.sweep(&grid)?;
    let bar = progress_bar(grid.cells() as u64 * sweep.runs());
    let results = sweep.with_progress(&|runs| bar.inc(runs)).run()?;
    drop(bar);

    let columns = &results.columns;
    let (mut text, mut objects) = (format!("{}\n", results.name), Vec::new());
    for (cell, row) in results.rows.iter().enumerate() {
        let plan = plan(&grid, cell)?;
        let story = Story::of(&plan, 0).map_err(|limit| SweepError::too_large(&grid, cell, 0, limit))?;
        let mut object = json::summary(grid.axes(), cell, columns, row);
        object.insert("first_run".into(), json::run(plan.scenario(), 0, &story.result).into());
        objects.push(object);

        let (settings, seed) = (describe(grid.axes(), cell), plan.scenario().seed);
        let heading = match (settings.is_empty(), plan.has_chance()) {
            (true, true) => format!("Run 0 of seed {seed}"),
            (false, true) => format!("{settings} (run 0 of seed {seed})"),
            (true, false) => "Every run is the same".to_owned(),
            (false, false) => format!("{settings} (every run is the same)"),
        };
        text += &format!("\n{heading}\n{story}");
        if plan.has_chance() && row.runs > 1 {
            text += &format!(
                "\n  Over {}\n{}",
                words::count(row.runs, "run"),
                words::labelled("    ", &words::spread(row, true))
            );
        }
    }
    if !grid.assumed().is_empty() {
        text += &format!("\n{}", assumed::briefly(&grid.assumed()));
    }
    if args.shared.json {
        say_json(&serde_json::json!({ "name": results.name, "rows": objects, "assumed": grid.assumed() }))
    } else {
        say(&text)
    }?;
    Ok(ExitCode::SUCCESS)
}
