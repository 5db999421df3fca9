//! `fansim schema`

use super::terminal::say_json;
use anyhow::Result;
use std::process::ExitCode;

/// Print the JSON Schema of scenario files, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fansim schema > fansim.schema.json")]
pub struct Args {}

pub fn main() -> Result<ExitCode> {
    say_json(&crate::scenario::json_schema())?;
    Ok(ExitCode::SUCCESS)
}
