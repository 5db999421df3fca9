//! The prices that a user gives.

use crate::catalog::Rates;
use crate::units::Rate;
use rust_decimal::Decimal;
use std::str::FromStr;

/// A user's price for a model: `MODEL=INPUT,OUTPUT[,CACHE_WRITE,CACHE_READ]` in USD per million tokens, or
/// `MODEL=KNOWN_MODEL`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenPrice {
    /// The model, as the log names it.
    pub model: String,
    pub(super) price: Given,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Given {
    Rates { rates: Rates, caches: bool },
    SameAs(String),
}

impl FromStr for GivenPrice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "write MODEL=INPUT,OUTPUT or MODEL=INPUT,OUTPUT,CACHE_WRITE,CACHE_READ in USD per \
                            million tokens, or MODEL=KNOWN_MODEL";
        let (model, price) = text.rsplit_once('=').ok_or(FORM)?;
        let price = price.trim();
        let price = if price.starts_with(char::is_alphabetic) {
            Given::SameAs(price.to_owned())
        } else {
            let rates: Vec<Rate> = price.split(',').map(rate).collect::<Option<_>>().ok_or(FORM)?;
            let (input, output, cache_write, cache_read) = match rates[..] {
                [input, output] => (input, output, input, input),
                [input, output, cache_write, cache_read] => (input, output, cache_write, cache_read),
                _ => return Err(FORM.into()),
            };
            Given::Rates { rates: Rates { input, output, cache_write, cache_read }, caches: rates.len() == 4 }
        };
        Ok(Self { model: model.trim().to_owned(), price })
    }
}

fn rate(text: &str) -> Option<Rate> {
    const DEAREST: i64 = 1_000_000;
    let mut rate = Decimal::from_str_exact(text.trim().trim_start_matches('$')).ok()?.normalize();
    let fits = rate.scale() <= Rate::PLACES && (Decimal::ZERO..=DEAREST.into()).contains(&rate);
    rate.rescale(Rate::PLACES);
    fits.then(|| Rate(rate.mantissa() as i64))
}
