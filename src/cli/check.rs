//! `fansim check`

/// The `--require` flag, for any command that judges configurations.
#[derive(clap::Args)]
pub struct Require {
    /// Require this of a summary.csv column, such as "complete_prob >= 0.99" or "duration_s_p95 <= 3h"
    #[arg(long, value_name = "COMPARISON")]
    pub require: Vec<String>,
}

/// A requirement or a baseline failed.
#[allow(dead_code)]
pub const FAILED: u8 = 1;

/// Not built yet
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    require: Require,
}

pub fn main(_: &Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("`check` is not built yet")
}
