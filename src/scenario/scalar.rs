//! Single values as people type them: `0.30` or `"$0.30"`, `30` or `30.0`, `"250ms"`, `inf`.

use super::limit;
use crate::budget::UNLIMITED;
use crate::units::{Nanos, Rate, Tokens, Usd, grouped};
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use std::fmt;
use std::marker::PhantomData;

/// A kind of value. Numbers reach it as their decimal text, so nothing depends on how they were quoted.
pub trait Scalar: Sized {
    /// What to type, to follow "expected".
    const EXPECTED: &'static str;

    fn parse(text: &str) -> Result<Self, String>;
}

/// Reads a number or a string as the scalar `T`.
pub struct ScalarVisitor<T>(pub PhantomData<T>);

impl<T: Scalar> Visitor<'_> for ScalarVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::parse(text.trim()).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        // The shortest text that gives this float is the decimal that was typed. One that is in doubt as it was
        // typed comes as text instead.
        self.visit_str(&beyond_doubt(number.to_string()))
    }
}

macro_rules! deserialize_as_scalar {
    ($([$($generics:tt)*] $kind:ty),* $(,)?) => {$(
        impl<'de, $($generics)*> Deserialize<'de> for $kind {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(ScalarVisitor(PhantomData))
            }
        }
    )*};
}

deserialize_as_scalar!(
    [const MIN: u64, const MAX: u64] Whole<MIN, MAX>,
    [const MAX: u64] Number<MAX>,
    [T: Scalar] OrInf<T>,
    [] Dollars,
    [] Price,
    [] Duration,
    [] Share,
    [] Weight,
    [] Noise,
    [] TokenAmount,
    [const MAX: u64] Ratio<MAX>,
);

pub fn is_infinite(text: &str) -> bool {
    ["inf", "+inf", "infinity"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A decimal, perhaps with an exponent, `_` between digits, or commas between thousands.
pub fn decimal(text: &str) -> Option<Decimal> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut groups = whole.split(',');
    let first = groups.next()?;
    let by_thousands =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|g| g.len() == 3);
    if fraction.contains(',') || whole.contains(',') && !by_thousands {
        return None;
    }
    let plain = text.replace([',', '_'], "");
    plain.parse().or_else(|_| Decimal::from_scientific(&plain)).ok()
}

/// Whether a number such as `6.000` is thousands where a point parts those.
pub fn could_be_thousands(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once('.').is_some_and(|(first, rest)| {
        let is_group = |group: &str| group.len() == 3 && is_digits(group);
        (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split('.').all(is_group)
    })
}

/// A decimal's text, with a fourth place if three could be a group of thousands.
fn beyond_doubt(text: String) -> String {
    if could_be_thousands(&text) { text + "0" } else { text }
}

/// The text of a number of things, unless its point may part thousands.
fn counted(text: &str, may_be_fraction: bool) -> Result<&str, String> {
    if could_be_thousands(text) {
        let (thousands, decimal) = (text.replace('.', "_"), text.trim_end_matches('0').trim_end_matches('.'));
        let is_possible = decimal.matches('.').count() <= usize::from(may_be_fraction);
        let other = if is_possible {
            format!(", or else {}", beyond_doubt(decimal.to_owned()))
        } else {
            String::new()
        };
        return Err(format!("`{text}` is ambiguous: write {thousands} if the point parts thousands{other}"));
    }
    Ok(text)
}

/// A decimal from zero to `max`.
fn up_to<T: Scalar>(text: &str, max: u64) -> Result<Decimal, String> {
    let too_large = || format!("must be at most {}", grouped(max));
    match decimal(text) {
        Some(number) if number < Decimal::ZERO => Err(format!("must not be negative, but is {text}")),
        Some(number) if number > max.into() => Err(too_large()),
        Some(number) => Ok(number),
        None if text.parse::<f64>().is_ok_and(|number| number > max as f64) => Err(too_large()),
        None if text.contains(',') => Err(format!("`{text}` is ambiguous: write decimals with a point")),
        None => Err(format!("expected {}, found `{text}`", T::EXPECTED)),
    }
}

/// The number in steps of 10^-`places`, to the nearest.
fn steps(number: Decimal, places: u32) -> i64 {
    let mut scaled = number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    scaled.rescale(places);
    scaled.mantissa() as i64
}

fn without_dollar(text: &str) -> &str {
    text.strip_prefix('$').unwrap_or(text).trim_start()
}

/// A count.
#[derive(Clone, Copy, Debug)]
pub struct Whole<const MIN: u64, const MAX: u64>(pub u64);

pub type TokenCount = Whole<0, { limit::TOKENS }>;
pub type Retries = Whole<0, { limit::RETRIES }>;
pub type PerMinute = OrInf<Whole<1, { limit::TOKENS }>>;
/// A cap on a count.
pub type CountCap<const MIN: u64> = OrInf<Whole<MIN, { Tokens::MAX.0 as u64 }>>;

impl<const MIN: u64, const MAX: u64> Scalar for Whole<MIN, MAX> {
    const EXPECTED: &'static str = "a whole number";

    fn parse(text: &str) -> Result<Self, String> {
        let number = up_to::<Self>(counted(text, false)?, MAX)?;
        match number.to_u64().filter(|_| number.is_integer()) {
            Some(whole) if whole >= MIN => Ok(Self(whole)),
            Some(whole) => Err(format!("must be at least {MIN}, but is {whole}")),
            None => Err(format!("must be a whole number, but is {text}")),
        }
    }
}

/// An exact decimal from zero to `MAX`.
#[derive(Clone, Copy, Debug)]
pub struct Number<const MAX: u64>(pub Decimal);

pub type Factor = Number<{ limit::TOKENS }>;
pub type Sigma = Number<{ limit::SIGMA }>;

impl<const MAX: u64> Scalar for Number<MAX> {
    const EXPECTED: &'static str = "a number";

    fn parse(text: &str) -> Result<Self, String> {
        up_to::<Self>(text, MAX).map(Self)
    }
}

/// A number or a percentage, from zero to `max`.
fn number_or_percent<T: Scalar>(text: &str, max: u64) -> Result<Decimal, String> {
    match text.strip_suffix('%') {
        Some(percent) => Ok(up_to::<T>(percent.trim_end(), 100 * max)? / Decimal::ONE_HUNDRED),
        None => up_to::<T>(text, max),
    }
}

/// A number of tokens in a distribution, which need not be whole.
#[derive(Clone, Copy, Debug)]
pub struct TokenAmount(pub Decimal);

impl Scalar for TokenAmount {
    const EXPECTED: &'static str = "a number";

    fn parse(text: &str) -> Result<Self, String> {
        up_to::<Self>(counted(text, true)?, limit::TOKENS).map(Self)
    }
}

/// So many for each of something else. Fractions are usual here, so only a point before three zeros is in doubt.
#[derive(Clone, Copy, Debug)]
pub struct Ratio<const MAX: u64>(pub Decimal);

impl<const MAX: u64> Scalar for Ratio<MAX> {
    const EXPECTED: &'static str = "a number";

    fn parse(text: &str) -> Result<Self, String> {
        up_to::<Self>(if text.ends_with(".000") { counted(text, true)? } else { text }, MAX).map(Self)
    }
}

/// How likely or how busy one thing is beside others.
#[derive(Clone, Copy, Debug)]
pub struct Weight(pub Decimal);

impl Scalar for Weight {
    const EXPECTED: &'static str = "a weight: a number or a percentage";

    fn parse(text: &str) -> Result<Self, String> {
        number_or_percent::<Self>(text, limit::TOKENS).map(Self)
    }
}

/// The sigma of a lognormal factor with mean 1.
#[derive(Clone, Copy, Debug)]
pub struct Noise(pub Decimal);

impl Scalar for Noise {
    const EXPECTED: &'static str = "a sigma such as 0.2 or \"20%\"";

    fn parse(text: &str) -> Result<Self, String> {
        // From here on, half of the factors are below a hundredth: a percentage is far likelier to be meant.
        const DOUBTFUL: u64 = 3;
        match decimal(text) {
            Some(number) if (DOUBTFUL.into()..=Decimal::ONE_HUNDRED).contains(&number) => Err(format!(
                "`{text}` is ambiguous: write \"{text}%\" for a spread of {text}%. A sigma of {DOUBTFUL} or more, in log \
                 space, is written as a percentage too: \"{DOUBTFUL}00%\""
            )),
            _ => number_or_percent::<Self>(text, limit::SIGMA).map(Self),
        }
    }
}

/// The nearest float. `Decimal::to_f64` is not always that.
pub fn nearest_f64(number: Decimal) -> f64 {
    number.to_string().parse().expect("a decimal's text is a float's")
}

/// A number from 0 to 1, or a percentage.
#[derive(Clone, Copy, Debug)]
pub struct Share(pub Decimal);

impl Scalar for Share {
    const EXPECTED: &'static str = "a share from 0 to 1";

    fn parse(text: &str) -> Result<Self, String> {
        number_or_percent::<Self>(text, 1).map(Self)
    }
}

/// An amount of money.
#[derive(Clone, Copy, Debug)]
pub struct Dollars(pub Usd);

impl Scalar for Dollars {
    const EXPECTED: &'static str = "an amount in dollars";

    fn parse(text: &str) -> Result<Self, String> {
        let dollars = up_to::<Self>(without_dollar(text), (Usd::MAX.0 / Usd::DOLLAR.0) as u64)?;
        Ok(Self(Usd(steps(dollars, Usd::PLACES))))
    }
}

/// USD per million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Price(pub Rate);

impl Scalar for Price {
    const EXPECTED: &'static str = "a price in USD per million tokens";

    fn parse(text: &str) -> Result<Self, String> {
        // The last digits of a computed float, as in 0.30000000000000004, are noise.
        let price = up_to::<Self>(without_dollar(text), 1_000_000)?.round_dp(12).normalize();
        if price.scale() > Rate::PLACES {
            return Err(format!(
                "is in USD per million tokens, to at most six decimal places, but is {text}"
            ));
        }
        Ok(Self(Rate(steps(price, Rate::PLACES))))
    }
}

/// A span of time.
#[derive(Clone, Copy, Debug)]
pub struct Duration(pub Nanos);

impl Scalar for Duration {
    const EXPECTED: &'static str = "a duration such as \"250ms\", \"30s\" or \"1h 30m\"";

    fn parse(text: &str) -> Result<Self, String> {
        match decimal(text) {
            Some(number) if number.is_zero() => return Ok(Self(Nanos::ZERO)),
            Some(number) if number.is_sign_positive() => {
                return Err(format!("needs a unit, as in \"{text}s\""));
            }
            _ => {}
        }
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
            return Err(format!("`{text}` is ambiguous: write `m` for minutes or `months`"));
        }
        let span = humantime::parse_duration(&text.to_lowercase())
            .map_err(|_| format!("expected {}, found `{text}`", Self::EXPECTED))?;
        let nanos = Nanos::checked(span.as_nanos() as i128);
        nanos.map(Self).ok_or_else(|| "must be at most 100 years".to_owned())
    }
}

/// A value, or `inf` for no limit.
#[derive(Clone, Copy, Debug)]
pub struct OrInf<T>(pub Option<T>);

impl<T: Scalar> Scalar for OrInf<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn parse(text: &str) -> Result<Self, String> {
        if is_infinite(text) { Ok(Self(None)) } else { T::parse(text).map(|value| Self(Some(value))) }
    }
}

/// A value that is a whole number of its unit's smallest step.
pub trait Steps: Copy {
    fn steps(self) -> i64;
}

impl<const MIN: u64, const MAX: u64> Steps for Whole<MIN, MAX> {
    fn steps(self) -> i64 {
        self.0 as i64
    }
}

impl Steps for Dollars {
    fn steps(self) -> i64 {
        self.0.0
    }
}

impl Steps for Duration {
    fn steps(self) -> i64 {
        self.0.0
    }
}

impl<T: Steps> Steps for OrInf<T> {
    fn steps(self) -> i64 {
        self.0.map_or(UNLIMITED, T::steps)
    }
}

pub fn steps_or(value: Option<impl Steps>, default: i64) -> i64 {
    value.map_or(default, Steps::steps)
}

/// A limit, which is none if it is left out.
pub fn cap(value: Option<impl Steps>) -> i64 {
    steps_or(value, UNLIMITED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_the_same_however_they_are_typed() {
        for text in ["1500.3", "$1,500.30", "$ 1_500.30", "1.5003e3"] {
            assert_eq!(Dollars::parse(text).unwrap().0, Usd::cents(150_030), "{text}");
        }
        assert_eq!(TokenCount::parse("30.0").unwrap().0, 30);
        assert_eq!(Share::parse("5%").unwrap().0, Decimal::new(5, 2));
        assert_eq!(Price::parse("0.30000000000000004").unwrap().0, Rate(300_000));
        assert_eq!(Duration::parse("1.5 min").unwrap().0, Nanos::seconds(90));
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in ["0,30", "0,300", "1.500,30", "12,34"] {
            assert!(Dollars::parse(text).unwrap_err().contains("ambiguous"), "{text}");
        }
        assert!(Duration::parse("5M").unwrap_err().contains("ambiguous"));
        assert!(Duration::parse("30").unwrap_err().contains("\"30s\""));
        assert!(Price::parse("0.0000001").unwrap_err().contains("per million tokens"));
    }
}
