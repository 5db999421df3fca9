//! What is wrong with a scenario, and where it was typed.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A scenario's text, and the name that messages give it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// Usually the file's path.
    pub name: String,
    /// The TOML, or the same keys in JSON.
    pub text: String,
}

/// Bad input. It displays as a message that points at the file, line and key, or at the flag.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ScenarioError(String);

impl ScenarioError {
    pub(crate) fn new(message: String) -> Self {
        Self(message)
    }
}

/// Where something was typed.
#[derive(Clone, Debug)]
pub enum Origin {
    File(Range<usize>),
    /// A command-line flag, with its value.
    Flag(String),
}

impl Source {
    pub(super) fn error(&self, origin: &Origin, message: &str) -> ScenarioError {
        let title = Level::ERROR.no_name().primary_title(message);
        let group = match origin {
            Origin::File(span) => title.element(
                Snippet::source(&self.text)
                    .path(&self.name)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            Origin::Flag(flag) => title.element(Level::NOTE.no_name().message(format!("in {flag}"))),
        };
        ScenarioError(Renderer::plain().render(&[group]))
    }
}
