//! Which axes of a sweep each chart shows.

use super::dimension::{Dimension, Role};
use super::error::ChartError;
use crate::scenario::Axis;

/// The two axes of one chart, by their index in the sweep. A chart of curves has one for a few values of `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    pub x: Option<usize>,
    pub y: Option<usize>,
}

impl Plane {
    /// The axes that it holds fixed, of a sweep with this many.
    pub fn held(self, axes: usize) -> impl Iterator<Item = usize> {
        (0..axes).filter(move |&axis| ![self.x, self.y].contains(&Some(axis)))
    }
}

/// The axes that the charts of one sweep show. The rest are held fixed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub(super) map: Plane,
    pub(super) deadlock: Plane,
    pub(super) cost: Plane,
    pub(super) duration: Plane,
    settings: Vec<String>,
}

const BEST_FOR_X: [Role; 6] =
    [Role::DollarCap, Role::OtherCap, Role::Number, Role::Concurrency, Role::Text, Role::Variant];
const BEST_FOR_Y: [Role; 6] =
    [Role::Concurrency, Role::Variant, Role::Text, Role::Number, Role::OtherCap, Role::DollarCap];

impl View {
    /// Chooses the heatmaps' axes, and from them the curves'.
    ///
    /// `x` and `y` name an axis by its key as typed, by its full setting, or by the end of that
    /// setting. Left out, they prefer a dollar cap and concurrency.
    pub fn choose(axes: &[Axis], x: Option<&str>, y: Option<&str>) -> Result<Self, ChartError> {
        let asked_x = x.map(|name| find(axes, "--x", name)).transpose()?;
        let asked_y = y.map(|name| find(axes, "--y", name)).transpose()?;
        if let Some(axis) = asked_x.filter(|_| asked_x == asked_y) {
            return Err(ChartError::SameAxis(axes[axis].key.clone()));
        }
        let varies: Vec<bool> = axes.iter().map(|axis| Dimension::of(axis).steps.len() > 1).collect();
        let role = |axis: usize| Role::of(&axes[axis]);
        let best = |roles: &[Role], taken: Option<usize>| {
            let free = || (0..axes.len()).filter(|&axis| varies[axis] && Some(axis) != taken);
            roles.iter().find_map(|&wanted| free().find(|&axis| role(axis) == wanted))
        };

        let x = asked_x.or_else(|| best(&BEST_FOR_X, asked_y));
        let y = asked_y.or_else(|| best(&BEST_FOR_Y, x));
        let map = if x.is_some() { Plane { x, y } } else { Plane { x: y, y: None } };

        // Variants exist to be compared, so they get the curves unless `--y` asks for something else.
        let curves_along = |x: Option<usize>| {
            let variants = best(&[Role::Variant], x).filter(|_| asked_y.is_none());
            Plane { x, y: variants.or(if x == map.y { map.x } else { map.y }) }
        };
        let dollar_cap = [map.x, map.y].into_iter().flatten().find(|&axis| role(axis) == Role::DollarCap);
        let cost = curves_along(dollar_cap.or(map.x));
        let mut duration = curves_along(best(&[Role::Concurrency], None).or(map.x));
        // A curve for a tight cap would look fast only because its runs do less.
        duration.y = duration.y.filter(|&axis| !role(axis).is_cap());

        // Whether parents fill the slots turns on the tree's depth, and seldom on a cap.
        let depth = (0..axes.len()).find(|&axis| varies[axis] && axes[axis].setting == "limits.max_depth");
        let deadlock = match depth {
            Some(depth) if asked_x.is_none() && map.y.is_some_and(|y| y != depth) => {
                Plane { x: Some(depth), ..map }
            }
            _ => map,
        };

        Ok(Self {
            map,
            deadlock,
            cost,
            duration,
            settings: axes.iter().map(|axis| axis.setting.clone()).collect(),
        })
    }

    pub(super) fn fits(&self, axes: &[Axis]) -> bool {
        self.settings.iter().eq(axes.iter().map(|axis| &axis.setting))
    }
}

fn find(axes: &[Axis], flag: &'static str, name: &str) -> Result<usize, ChartError> {
    if let Some(exact) = axes.iter().position(|axis| axis.key == name || axis.setting == name) {
        return Ok(exact);
    }
    // `maxUsd` and `max_usd` are one key.
    let plain = |key: &str| format!(".{}", key.replace('_', "").to_lowercase());
    let ending = plain(name);
    let found: Vec<usize> =
        (0..axes.len()).filter(|&axis| plain(&axes[axis].setting).ends_with(&ending)).collect();
    let name = name.to_owned();
    match found[..] {
        [axis] => Ok(axis),
        [] => Err(ChartError::UnknownAxis {
            flag,
            name,
            valid: axes.iter().map(|axis| axis.key.clone()).collect(),
        }),
        _ => {
            let matches = found.iter().map(|&axis| axes[axis].key.clone()).collect();
            Err(ChartError::AmbiguousAxis { flag, name, matches })
        }
    }
}
