//! The axes of a grid, and where a cell lies on them.

/// One dimension of a sweep.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Axis {
    /// The key as it was typed: `maxUsd`, `read.model`, or `variant`.
    pub key: String,
    /// The one full name of what it sets: `limits.max_usd`, `phases.read.model`, or `variant`.
    pub setting: String,
    /// Its values, in the order written.
    pub values: Vec<AxisValue>,
}

/// One value of an axis.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct AxisValue {
    /// As it is shown: `0.10`, `inf`, `30s`, `haiku-class`.
    pub label: String,
    /// Where it lies on a number line, if it does. `inf` is infinite, and a duration is in seconds.
    pub number: Option<f64>,
}

/// The number of the cell at this position along each axis. The last axis moves fastest.
pub fn cell_at(axes: &[Axis], position: &[usize]) -> usize {
    axes.iter().zip(position).fold(0, |cell, (axis, index)| cell * axis.values.len() + index)
}

/// A cell's position along each axis.
pub fn position_of(axes: &[Axis], mut cell: usize) -> Vec<usize> {
    let mut position = vec![0; axes.len()];
    for (index, axis) in position.iter_mut().zip(axes).rev() {
        *index = cell % axis.values.len();
        cell /= axis.values.len();
    }
    position
}

/// A cell's settings in words: `big readers, max_usd = 0.30`. Empty if the grid has no axes.
pub fn describe(axes: &[Axis], cell: usize) -> String {
    let setting = |(axis, index): (&Axis, usize)| match &axis.values[index].label {
        label if axis.setting == "variant" => label.clone(),
        label => format!("{} = {label}", axis.key),
    };
    axes.iter().zip(position_of(axes, cell)).map(setting).collect::<Vec<_>>().join(", ")
}
