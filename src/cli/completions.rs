//! `fansim completions`

use super::terminal::print;
use anyhow::Result;
use clap_complete::Shell;
use std::process::ExitCode;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(fansim completions bash)")]
pub struct Args {
    /// Which shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn main(args: &Args, mut command: clap::Command) -> Result<ExitCode> {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "fansim", &mut script);
    print(&script)?;
    Ok(ExitCode::SUCCESS)
}
