//! The commands as calls: what the `fansim` command and the packages for other languages have in common.
//!
//! A request is JSON. Its `inputs` are scenarios, and its `options` are the command's flags, with `_` for `-`.
//! Files are reached only through [`Files`].
//!
//! | Input | Is |
//! |---|---|
//! | `{ "path": "job.toml" }` | A file |
//! | `{ "keys": { "phases": [] } }` | A scenario's keys, whose files are found from the working folder |
//! | A string | A scenario's text if it has a line break or ends in a bracket, and else a path |

pub(crate) mod check;
pub(crate) mod conclusion;
mod error;
pub(crate) mod estimate;
pub(crate) mod host;
pub(crate) mod input;
pub(crate) mod outcome;
pub(crate) mod replay;
pub(crate) mod request;
pub(crate) mod run;
pub(crate) mod solve;
pub(crate) mod sweep;
pub(crate) mod swept;

pub use crate::sweep::Watch;
pub use error::Error;
pub use host::Files;
pub use outcome::Outcome;
pub use swept::Swept;

use crate::scenario::Grid;
use request::Call;

/// Answers `run`, `sweep`, `solve`, `check` or `estimate`. A sweep's files stay in memory.
pub fn call(command: &str, request: &str, files: &dyn Files, watch: &dyn Watch) -> Result<Outcome, Error> {
    let call = Call::new(request, files, watch)?;
    match command {
        "run" => call.answer(run::main),
        "sweep" => call.answer(sweep::main),
        "solve" => call.answer(solve::main),
        "check" => call.answer(check::main),
        "estimate" => call.answer(estimate::main),
        _ => Err(anyhow::anyhow!("there is no command `{command}`").into()),
    }
}

/// The grid that `run` would play for this request: its scenario with its options laid over it, and no `[sweep]`.
pub fn grid(request: &str, files: &dyn Files) -> Result<Grid, Error> {
    let call = Call::new(request, files, &|_| {})?;
    Ok(call.options::<run::Options>()?.grid(call.host())?)
}
