//! A configuration's settings, ready to paste.

use crate::budget::UNLIMITED;
use crate::report::csv::write_figure;
use crate::report::json;
use crate::scenario::{Axis, AxisValue, Caps, position_of};
use crate::sweep::Figure;
use serde_json::Value;

/// The gate's four caps: each one's key, its name in JSON, and its value if it has one.
fn gate(caps: &Caps) -> [(&'static str, &'static str, Option<Figure>); 4] {
    let count = |cap: i64| (cap != UNLIMITED).then_some(Figure::Count(cap as u64));
    let limits = &caps.limits;
    [
        ("max_concurrent", "maxConcurrent", count(limits.max_concurrent)),
        ("max_workers", "maxWorkers", count(limits.max_workers)),
        ("max_usd", "maxUsd", limits.max_usd.limited().map(Figure::Usd)),
        ("max_tokens", "maxTokens", limits.max_tokens.limited().map(|tokens| Figure::Count(tokens.0 as u64))),
    ]
}

/// `{maxConcurrent, maxWorkers, maxUsd, maxTokens}`. JSON has no infinity, so no limit is `null`.
pub fn as_json(caps: &Caps) -> Value {
    gate(caps).into_iter().map(|(_, name, cap)| (name, cap.map_or(Value::Null, json::figure))).collect()
}

/// `[limits]`, then as comments the settings that belong in other tables.
pub fn as_toml(caps: &Caps, axes: &[Axis], cell: usize) -> String {
    let (mut table, mut elsewhere) = ("[limits]\n".to_owned(), String::new());
    for (key, _, cap) in gate(caps) {
        let mut value = Vec::new();
        match cap {
            Some(cap) => write_figure(&mut value, cap),
            None => value.extend(b"inf"),
        }
        table += &format!("{key} = {}\n", String::from_utf8_lossy(&value));
    }
    for (axis, index) in axes.iter().zip(position_of(axes, cell)) {
        let value = toml_value(&axis.values[index]);
        let mut remark = |text: String| elsewhere += &format!("# {}\n", text.replace('\n', " "));
        match axis.setting.split_once('.') {
            Some(("limits", key)) if gate(caps).iter().any(|cap| cap.0 == key) => {}
            Some(("limits", key)) => table += &format!("{key} = {value}\n"),
            Some(("platform", key)) => remark(format!("in [platform]: {key} = {value}")),
            Some((tables, rest)) => {
                let (name, key) = rest.split_once('.').unwrap_or(("", rest));
                remark(format!("in the {} {name}: {key} = {value}", tables.trim_end_matches('s')));
            }
            None if axis.setting == "variant" => remark(format!("with the settings of the variant {value}")),
            None => remark(format!("at the top: {} = {value}", axis.setting)),
        }
    }
    table + &elsewhere
}

fn toml_value(value: &AxisValue) -> String {
    match value.label.parse() {
        Ok(toml::Value::Datetime(_) | toml::Value::String(_)) | Err(_) => {
            toml::Value::String(value.label.clone()).to_string()
        }
        Ok(_) => value.label.clone(),
    }
}
