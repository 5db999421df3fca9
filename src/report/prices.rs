//! Listed models: as a list, as a table to paste into a scenario, and as JSON.

use crate::catalog::{Listed, Rates, Source};
use crate::units::{Nanos, Rate, grouped};
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// A listed model, and a name that finds it.
pub struct Row {
    /// What a scenario would call it.
    pub name: String,
    /// What the list says.
    pub listed: Arc<Listed>,
}

impl Row {
    /// The prices that its table has, by their keys.
    fn prices(&self, rates: Rates) -> impl Iterator<Item = (&'static str, Rate)> {
        let Rates { input, output, cache_write, cache_read } = rates;
        let all =
            [("input", input), ("output", output), ("cache_write", cache_write), ("cache_read", cache_read)];
        all.into_iter().take(if self.listed.card.caches() { 4 } else { 2 })
    }
}

fn dollars(rate: Rate) -> String {
    Decimal::new(rate.0, Rate::PLACES).normalize().to_string()
}

/// One line for each model, under the list that it comes from.
pub fn listing(rows: &[Row]) -> String {
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).clamp(5, 44);
    let line = |name: &str, cells: [&str; 5]| {
        format!("{name:width$}{}\n", cells.iter().map(|cell| format!(" {cell:>11}")).collect::<String>())
    };
    let mut sources: Vec<&Source> = Vec::new();
    for row in rows {
        sources.extend((!sources.contains(&&row.listed.source)).then_some(&row.listed.source));
    }
    let mut text = String::new();
    for source in sources {
        text += &format!("USD per million tokens, {source}\n");
        text += &line("model", ["input", "output", "cache write", "cache read", "context"]);
        for row in rows.iter().filter(|row| row.listed.source == *source) {
            let mut prices = row.prices(row.listed.card.usual.rates).map(|(_, rate)| dollars(rate));
            let [input, output, write, read] =
                [(); 4].map(|()| prices.next().unwrap_or_else(|| "-".to_owned()));
            let context = row.listed.context.map_or_else(|| "-".to_owned(), |tokens| grouped(tokens.0));
            text += &line(&row.name, [&input, &output, &write, &read, &context]);
        }
        text += "\n";
    }
    text + "For one model's table, with any prices for long prompts: fansim prices MODEL\n"
}

/// A table that makes a scenario keep these prices whatever later lists say.
pub fn to_paste(row: &Row) -> String {
    let Listed { provider, id, source, card, context, cache, .. } = &*row.listed;
    let settings =
        |rates| row.prices(rates).map(|(key, rate)| format!("{key} = {}", dollars(rate))).collect::<Vec<_>>();
    let mut lines = vec![
        format!("# {provider}/{id}: USD per million tokens, {source}"),
        format!("[models.{}]", Value::from(row.name.as_str())),
    ];
    lines.extend(settings(card.usual.rates));
    if let Some((above, long)) = card.long {
        lines.push(format!("long_prompt = {{ above = {}, {} }}", above.0, settings(long.rates).join(", ")));
    }
    if card.caches() {
        lines.push(format!("cache_min = {}", cache.min.0));
        let longer = cache.longer_write_percent.map(|percent| {
            format!(
                " # for longer, leave out cache_write: it becomes {} × input",
                Decimal::new(percent, 2).normalize()
            )
        });
        lines.push(format!(
            "cache_ttl = \"{}m\"{}",
            cache.ttl.0 / Nanos::MINUTE.0,
            longer.unwrap_or_default()
        ));
    }
    lines.extend(context.map(|tokens| format!("context = {}", tokens.0)));
    lines.join("\n") + "\n"
}

/// `{ "models": [...] }`, with a scenario's keys.
pub fn json(rows: &[Row]) -> Value {
    let model = |row: &Row| {
        let Listed { provider, source, card, context, cache, .. } = &*row.listed;
        let priced = |mut object: Value, rates| {
            let prices: Map<_, _> =
                row.prices(rates).map(|(key, rate)| (key.to_owned(), json!(rate.0 as f64 / 1e6))).collect();
            object.as_object_mut().expect("it is an object").extend(prices);
            object
        };
        let facts = json!({
            "name": row.name,
            "provider": provider,
            "source": source.to_string(),
            "context": context,
            "cache_min": cache.min,
            "cache_ttl_s": cache.ttl.as_f64(),
            "long_prompt": card.long.map(|(above, long)| priced(json!({ "above": above }), long.rates)),
        });
        priced(facts, card.usual.rates)
    };
    json!({ "models": rows.iter().map(model).collect::<Value>() })
}
