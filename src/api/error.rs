//! Why a call failed.

use crate::report::words::harmless;

/// What the command prints after `error: `.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(harmless(&format!("{error:#}")))
    }
}
