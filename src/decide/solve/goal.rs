//! What a search minimizes or maximizes.

use crate::scenario::{Grid, cell_at, unknown};
use crate::sweep::{Column, Sweep};

/// A goal as it is typed.
#[derive(Clone, Debug)]
pub struct Aim {
    /// An axis, a column, or a cap whose range is to be found.
    pub key: String,
    /// Whether more is better.
    pub maximize: bool,
}

impl Aim {
    /// As little of this as can be.
    pub fn least(key: &str) -> Self {
        Self { key: key.to_owned(), maximize: false }
    }
}

/// What configurations are ranked by.
#[derive(Clone, Debug)]
pub enum Measure {
    /// Their value on this axis of the grid.
    Axis(usize),
    /// A column of `summary.csv`.
    Column(Column),
}

/// What makes one configuration better than another.
#[derive(Clone, Debug)]
pub struct Goal {
    /// The axis's key, or the column's heading.
    pub name: String,
    /// What that is.
    pub measure: Measure,
    /// Whether more is better.
    pub maximize: bool,
    /// For an axis, where each value lies on a number line.
    pub(super) order: Vec<f64>,
}

impl Goal {
    /// Finds the axis or the column that a key names. An error says what is wrong.
    pub(super) fn new(sweep: &Sweep, &Aim { ref key, maximize }: &Aim) -> Result<Self, String> {
        let (key, axes, columns) = (key.trim(), sweep.grid().axes(), sweep.columns());
        let setting = sweep.grid().setting(key);
        let axis = axes.iter().position(|axis| axis.key == key || Some(&axis.setting) == setting.as_ref());
        let (name, measure) = match (axis, columns.iter().find(|column| column.name == key)) {
            (Some(axis), _) => (axes[axis].key.clone(), Measure::Axis(axis)),
            (None, Some(column)) => (column.name.clone(), Measure::Column(column.clone())),
            (None, None) if setting.is_some() => {
                return Err(format!("`{key}` is not swept. Give its range with --vary {key}=FROM..TO:STEP"));
            }
            (None, None) => {
                let known =
                    axes.iter().map(|axis| &axis.key).chain(columns.iter().map(|column| &column.name));
                return Err(unknown("axis or column", key, known.map(String::as_str)));
            }
        };
        let order = axis.map(|axis| order(sweep.grid(), axis)).transpose()?.unwrap_or_default();
        Ok(Self { name, measure, maximize, order })
    }

    /// Which of the grid's axes it is, if it is one.
    pub(super) fn axis(&self) -> Option<usize> {
        if let Measure::Axis(axis) = self.measure { Some(axis) } else { None }
    }

    pub(super) fn column(&self) -> Option<&Column> {
        if let Measure::Column(column) = &self.measure { Some(column) } else { None }
    }

    /// A value or a difference, signed so that less is better.
    pub(super) fn cost(&self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }
}

/// An axis's values as numbers. A tier's is the requests that it allows.
fn order(grid: &Grid, axis: usize) -> Result<Vec<f64>, String> {
    let own = &grid.axes()[axis];
    let requests = |index: usize| {
        let name = own.setting.strip_prefix("models.")?.strip_suffix(".tier")?;
        let position: Vec<usize> =
            (0..grid.axes().len()).map(|other| if other == axis { index } else { 0 }).collect();
        let scenario = grid.scenario(cell_at(grid.axes(), &position)).ok()?;
        scenario.models.iter().find(|model| model.name == name)?.quotas.per_minute[0]
            .map(|requests| requests as f64)
    };
    let numbers = own.values.iter().enumerate().map(|(index, value)| {
        let error = || format!("`{}` has no order: `{}` is not a number", own.key, value.label);
        value.number.or_else(|| requests(index)).ok_or_else(error)
    });
    numbers.collect()
}
