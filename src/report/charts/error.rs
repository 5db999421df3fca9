//! What can go wrong with charts.

/// Why charts could not be chosen or drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChartError {
    /// `--x` or `--y` names nothing that is swept.
    #[error("{flag} `{name}` is not an axis of this sweep; {}", choices(.valid))]
    UnknownAxis {
        /// `--x` or `--y`.
        flag: &'static str,
        /// What was asked for.
        name: String,
        /// The keys of the sweep's axes.
        valid: Vec<String>,
    },
    /// `--x` or `--y` fits more than one axis.
    #[error("{flag} `{name}` fits more than one axis; {}", choices(.matches))]
    AmbiguousAxis {
        /// `--x` or `--y`.
        flag: &'static str,
        /// What was asked for.
        name: String,
        /// The keys of the axes that it fits.
        matches: Vec<String>,
    },
    /// `--x` and `--y` name one axis, which has this key.
    #[error("--x and --y both name `{0}`; choose two different axes")]
    SameAxis(String),
    /// The rows do not fill the grid, or the view was chosen for another grid.
    #[error("the results do not fill the grid that the charts were chosen for")]
    WrongGrid,
    /// The renderer failed, for this reason.
    #[error("cannot render a chart as PNG: {0}")]
    Png(String),
}

fn choices(keys: &[String]) -> String {
    match keys {
        [] => "nothing is swept".to_owned(),
        _ => format!("choose from `{}`", keys.join("`, `")),
    }
}
