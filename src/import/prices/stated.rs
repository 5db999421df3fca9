//! What the costs in a log say of its models' prices.

use super::price::{Excess, Price, Source};
use crate::catalog::Rates;
use crate::import::logs::{Log, ModelId, Output, Record};
use crate::units::{Rate, Usd};

/// The usual proportions of a model's rates, which a bill alone does not show.
const PROPORTIONS: Rates =
    Rates { input: Rate(100), output: Rate(400), cache_write: Rate(125), cache_read: Rate(10) };

/// The cost that a record states, if its counts can be held against that.
fn stated(record: &Record) -> Option<Usd> {
    record.stated.filter(|&cost| cost > Usd::ZERO && record.output == Output::Measured)
}

/// Rates that add up to the stated costs of a model, if most of its records have one.
pub fn price(log: &Log, model: ModelId) -> Option<Price> {
    if log.model(model).name.ends_with(":free") {
        return Some(Price::flat(Rates::default(), true, Source::Stated));
    }
    let unit = Price::flat(PROPORTIONS, true, Source::Stated);
    let (mut cost, mut units, mut majority) = (0.0, 0.0, 0_i64);
    for record in log.records().filter(|record| record.model == Some(model)) {
        majority += if stated(&record).is_some() { 1 } else { -1 };
        if let Some(stated) = stated(&record) {
            let tokens = unit.tokens(&record);
            cost += (stated - (unit.listed(&record) - tokens)).0.max(0) as f64;
            units += tokens.0 as f64;
        }
    }
    let scaled = |rate: Rate| Rate((rate.0 as f64 * cost / units).ceil().min(Usd::DOLLAR.0 as f64) as i64);
    let Rates { input, output, cache_write, cache_read } = PROPORTIONS;
    let [input, output, cache_write, cache_read] = [input, output, cache_write, cache_read].map(scaled);
    (majority >= 0 && units > 0.0)
        .then(|| Price::flat(Rates { input, output, cache_write, cache_read }, true, Source::Stated))
}

/// For each model, what the logs state beyond its price, if that is more than rounding explains.
pub fn excesses(log: &Log, prices: &[Price]) -> Vec<Excess> {
    #[derive(Clone, Default)]
    struct Sums {
        records: f64,
        listed: f64,
        stated: f64,
        /// The sum over the records that state more than their price.
        above: f64,
        /// Whether some cost is not in whole cents.
        is_precise: bool,
    }
    let mut all = vec![Sums::default(); prices.len()];
    for record in log.records() {
        if let Some((ModelId(model), stated)) = record.model.zip(stated(&record)) {
            let (sums, listed) =
                (&mut all[usize::from(model)], prices[usize::from(model)].listed(&record).as_f64());
            sums.records += 1.0;
            sums.listed += listed;
            sums.stated += stated.as_f64();
            sums.above += (stated.as_f64() - listed).max(0.0);
            sums.is_precise |= stated.0 % Usd::cents(1).0 != 0;
        }
    }
    let excess = |Sums { records, listed, stated, above, is_precise }| {
        let (excess, rounding) = (stated - listed, if is_precise { 1e-4 * listed } else { 0.005 * records });
        let ratio = if listed > 0.0 { excess / listed } else { 0.0 };
        if excess > rounding { Excess { share: (excess / above).min(1.0), ratio } } else { Excess::default() }
    };
    all.into_iter().map(excess).collect()
}
