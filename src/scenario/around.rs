//! The axis `±30%`: a key's own value, and that much less and more.

use super::file::ScenarioFile;
use super::path::Path;
use super::range::{self, Point};
use super::read::read;
use super::scalar::{Scalar, Share, nearest_f64};
use super::setting::put;
use rust_decimal::{Decimal, RoundingStrategy};
use toml::{Table, Value};

/// Keys inside a value that give its form or its place, not its size.
const UNSCALED: &[&str] = &["sigma", "alpha", "weights", "above", "phase"];

/// The share in `±30%` or `+-30%`, or `None` if the text is not meant as such an axis.
pub fn share(text: &str) -> Option<Result<Decimal, String>> {
    let rest = ["±", "+-", "+/-"].iter().find_map(|sign| text.trim().strip_prefix(sign))?.trim();
    let share = Share::parse(rest).ok().filter(|share| rest.ends_with('%') && !share.0.is_zero());
    Some(
        share
            .map(|share| share.0)
            .ok_or_else(|| format!("takes a percentage up to 100%, as in ±30%, not `{rest}`")),
    )
}

/// Which numbers a key takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Whole,
    UpToOne,
    Any,
}

impl Numbers {
    /// Asks the key's own reader, so that no list of keys can go stale.
    pub fn at(file: &Table, path: &Path) -> Self {
        let mut file = Value::Table(file.clone());
        put(&mut file, path, &1.5.into());
        let Value::Table(file) = file else { unreachable!("keys lie below the top") };
        match read::<ScenarioFile>(file).err().filter(|fault| fault.path.0.starts_with(&path.0)) {
            Some(fault) if fault.message.contains("whole number") => Self::Whole,
            Some(fault) if fault.message.ends_with("at most 1") => Self::UpToOne,
            None if path.0 == ["traffic", "tenants"] => Self::Whole,
            _ => Self::Any,
        }
    }
}

/// The axis around the value that `file` has at a path.
pub fn points(file: &Table, path: &Path, value: &Value, share: Decimal) -> Result<Vec<Point>, String> {
    let factors = [Decimal::ONE - share, Decimal::ONE, Decimal::ONE + share];
    let mut values = factors.map(|factor| scaled(file, path, value, factor, None)).to_vec();
    values.dedup();
    match values.len() {
        1 => Err(format!("moves nothing, as the value is {value}: list the values instead")),
        _ => Ok(values.into_iter().map(range::point).collect()),
    }
}

/// A number, a duration or all the sizes in a table, times a factor. `numbers` is what the key takes, if known.
fn scaled(file: &Table, path: &Path, value: &Value, factor: Decimal, numbers: Option<Numbers>) -> Value {
    let text = match value {
        Value::Table(table) => {
            let entry = |(key, value): (&String, &Value)| match UNSCALED.contains(&key.as_str()) {
                true => (key.clone(), value.clone()),
                false => (key.clone(), scaled(file, &path.join(key), value, factor, None)),
            };
            return Value::Table(table.iter().map(entry).collect());
        }
        Value::Array(items) => {
            let numbers = Some(Numbers::at(file, &path.join("0")));
            let item = |(index, item): (usize, _)| {
                scaled(file, &path.join(&index.to_string()), item, factor, numbers)
            };
            return Value::Array(items.iter().enumerate().map(item).collect());
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let product =
        range::bound(&text).and_then(|(number, is_time)| Some((number.checked_mul(factor)?, is_time)));
    let number = match product {
        None => return value.clone(),
        Some((seconds, true)) => return range::duration_text(seconds).into(),
        Some((number, false)) => match numbers.unwrap_or_else(|| Numbers::at(file, path)) {
            Numbers::Whole => number.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero),
            Numbers::UpToOne => number.min(Decimal::ONE),
            // A price has six places.
            Numbers::Any if path.0[0] == "models" => number.round_dp(6),
            Numbers::Any => number,
        },
    };
    match i64::try_from(number) {
        Ok(whole) if number.is_integer() => whole.into(),
        _ => nearest_f64(number).into(),
    }
}
