//! A finished sweep.

use super::columns::Column;
use super::metrics::Summary;
use crate::scenario::Axis;
use serde::Serialize;

/// Every configuration's summary, and the grid that they lie on.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The scenario's name.
    pub name: String,
    /// The phases' names.
    pub phases: Vec<String>,
    /// The grid's axes. Variants, if any, are the first.
    pub axes: Vec<Axis>,
    /// The columns of `summary.csv`, after those of the axes.
    #[serde(skip)]
    pub columns: Vec<Column>,
    /// One for each configuration, in grid order: the last axis moves fastest.
    pub rows: Vec<Summary>,
}
