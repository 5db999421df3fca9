//! Distributions as they are written: a plain value, or a table that names a family.

use super::scalar::{
    Dollars, Duration, Factor, Noise, Number, OrInf, Ratio, Scalar, ScalarVisitor, Share, Sigma, TokenAmount,
    Weight, nearest_f64,
};
use crate::random::{Distribution, Shape, Weights};
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error, MapAccess, Visitor};
use std::fmt;
use std::marker::PhantomData;

/// The keys that name a family.
pub const FAMILIES: &[&str] = &["uniform", "lognormal", "exponential", "pareto", "choice", "cycle"];
const KEYS: &[&str] = &[
    "uniform",
    "lognormal",
    "exponential",
    "pareto",
    "choice",
    "cycle",
    "weights",
    "max",
    "input",
    "output",
];
/// The standard normal's 95th percentile.
const Z_P95: f64 = 1.644_853_626_951_472_2;

/// A kind of value that can be drawn.
pub trait Drawn: Scalar + DeserializeOwned + Copy {
    fn value(self) -> f64;
}

macro_rules! drawn_as_decimal {
    ($([$($generics:tt)*] $kind:ty),* $(,)?) => {$(
        impl<$($generics)*> Drawn for $kind {
            fn value(self) -> f64 {
                nearest_f64(self.0)
            }
        }
    )*};
}

drawn_as_decimal!(
    [const MAX: u64] Number<MAX>,
    [] TokenAmount,
    [const MAX: u64] Ratio<MAX>,
    [] Share,
    [] Weight,
    [] Noise,
);

impl Drawn for Dollars {
    fn value(self) -> f64 {
        self.0.0 as f64
    }
}

impl Drawn for Duration {
    fn value(self) -> f64 {
        self.0.0 as f64
    }
}

/// A distribution over values of the kind `K`.
#[derive(Debug)]
pub struct Dist<K>(pub Distribution, PhantomData<K>);

/// A distribution that is 0 if it is left out.
pub fn or_zero<K>(dist: Option<Dist<K>>) -> Distribution {
    dist.map_or(Distribution::constant(0.0), |dist| dist.0)
}

/// One distribution for a worker's prompt and output together, or one for each.
#[derive(Debug)]
pub struct UsageDist {
    pub input: Distribution,
    pub output: Option<Distribution>,
}

impl<'de, K: Drawn> Deserialize<'de> for Dist<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = deserializer.deserialize_any(DistVisitor::<K> { may_split: false, kind: PhantomData })?;
        Ok(Self(read.input, PhantomData))
    }
}

impl<'de> Deserialize<'de> for UsageDist {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DistVisitor::<Factor> { may_split: true, kind: PhantomData })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with mean and sigma, or median and p95")]
struct LogNormal<K> {
    mean: Option<K>,
    sigma: Option<Sigma>,
    median: Option<K>,
    p95: Option<K>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with mean")]
struct Exponential<K> {
    mean: K,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with min and alpha")]
struct Pareto<K> {
    min: K,
    alpha: Factor,
}

fn lognormal<K: Drawn>(given: LogNormal<K>) -> Result<Shape, &'static str> {
    let [mean, median, p95] = [given.mean, given.median, given.p95].map(|value| value.map(K::value));
    let (median, sigma) = match (mean, given.sigma.map(Sigma::value), median, p95) {
        // Nearly all of such a mean lies in draws that no simulation meets.
        (Some(_), Some(5.0..), None, None) => {
            return Err(
                "takes a sigma in log space, where 0.3 is a spread of about 30%. One of 5 or more goes with `median`, not `mean`",
            );
        }
        (Some(mean), Some(sigma), None, None) => (mean * libm::exp(-sigma * sigma / 2.0), sigma),
        (None, Some(sigma), Some(median), None) => (median, sigma),
        (None, None, Some(median), Some(p95)) if median > 0.0 && p95 >= median => {
            (median, libm::log(p95 / median) / Z_P95)
        }
        (None, None, Some(_), Some(_)) => return Err("needs a median above 0 and a p95 at least as large"),
        _ => return Err("takes mean and sigma, or median and p95"),
    };
    Ok(if median == 0.0 { Shape::Constant(0.0) } else { Shape::LogNormal { median, sigma } })
}

/// Reads the parameters of a family. The inner error says why they make no distribution.
fn family<'de, K: Drawn, A: MapAccess<'de>>(
    name: &str,
    map: &mut A,
) -> Result<Result<Shape, &'static str>, A::Error> {
    Ok(match name {
        "lognormal" => lognormal::<K>(map.next_value()?),
        "exponential" => match map.next_value::<Exponential<K>>()?.mean.value() {
            0.0 => Ok(Shape::Constant(0.0)),
            mean => Ok(Shape::Exponential { mean }),
        },
        "pareto" => {
            let given: Pareto<K> = map.next_value()?;
            let (min, alpha) = (given.min.value(), given.alpha.value());
            (min > 0.0 && alpha > 0.0)
                .then_some(Shape::Pareto { min, alpha })
                .ok_or("needs min and alpha above 0")
        }
        _ => {
            let values: Vec<f64> = map.next_value::<Vec<K>>()?.into_iter().map(K::value).collect();
            match (name, &values[..]) {
                ("uniform", &[low, high]) if low <= high => Ok(Shape::Uniform { low, high }),
                ("uniform", _) => Err("takes [low, high], the lower first"),
                (_, []) => Err("needs at least one value"),
                _ => Ok(Shape::Cycle(values)),
            }
        }
    })
}

/// One of some entries, each of which may be a distribution.
fn choice(entries: Vec<Distribution>, weights: Option<Vec<Weight>>) -> Result<Shape, String> {
    let plain = |entry: &Distribution| match entry.shape {
        Shape::Constant(value) => Some(value.min(entry.max)),
        _ => None,
    };
    let weights: Vec<f64> = match (weights, entries.iter().map(plain).collect()) {
        _ if entries.is_empty() => return Err("needs at least one value".to_owned()),
        (None, Some(values)) => return Ok(Shape::Choice(values)),
        (None, None) => vec![1.0; entries.len()],
        (Some(weights), _) => weights.into_iter().map(Weight::value).collect(),
    };
    if weights.len() != entries.len() {
        return Err(format!("has {} values, but {} weights", entries.len(), weights.len()));
    }
    let (entries, weights): (Vec<_>, Vec<_>) =
        entries.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0).unzip();
    Ok(Shape::Mixture(entries, Weights::new(&weights).ok_or("needs a weight above 0")?))
}

struct DistVisitor<K> {
    may_split: bool,
    kind: PhantomData<K>,
}

fn constant<K: Drawn>(value: K) -> UsageDist {
    UsageDist { input: Distribution::constant(value.value()), output: None }
}

impl<'de, K: Drawn> Visitor<'de> for DistVisitor<K> {
    type Value = UsageDist;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, or a distribution such as {{ uniform = [low, high] }}", K::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<UsageDist, E> {
        ScalarVisitor(self.kind).visit_str(text).map(constant)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<UsageDist, E> {
        ScalarVisitor(self.kind).visit_i64(number).map(constant)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<UsageDist, E> {
        ScalarVisitor(self.kind).visit_f64(number).map(constant)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<UsageDist, A::Error> {
        let (mut shapes, mut max, mut input, mut output) = (Vec::new(), None, None, None);
        let (mut entries, mut weights) = (None, None);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "max" => max = map.next_value::<OrInf<K>>()?.0.map(K::value),
                "choice" => entries = Some(map.next_value::<Vec<Dist<K>>>()?),
                "weights" => weights = Some(map.next_value()?),
                "input" if self.may_split => input = Some(map.next_value::<Dist<K>>()?.0),
                "output" if self.may_split => output = Some(map.next_value::<Dist<K>>()?.0),
                name if FAMILIES.contains(&name) => {
                    let shape = family::<K, A>(name, &mut map)?;
                    shapes.push(shape.map_err(|why| Error::custom(format!("{name} {why}")))?);
                }
                _ => {
                    return Err(Error::unknown_field(
                        &key,
                        &KEYS[..KEYS.len() - if self.may_split { 0 } else { 2 }],
                    ));
                }
            }
        }
        if let Some(entries) = entries {
            let shape = choice(entries.into_iter().map(|entry| entry.0).collect(), weights);
            shapes.push(shape.map_err(|why| Error::custom(format!("choice {why}")))?);
        } else if weights.is_some() {
            return Err(Error::custom("`weights` go with `choice`"));
        }
        let split = input.is_some() || output.is_some();
        match shapes.pop() {
            Some(shape) if shapes.is_empty() && !split => Ok(UsageDist {
                input: Distribution { shape, max: max.unwrap_or(f64::INFINITY) },
                output: None,
            }),
            None if split && max.is_none() => {
                let or_one = |side: Option<Distribution>| side.unwrap_or(Distribution::constant(1.0));
                Ok(UsageDist { input: or_one(input), output: Some(or_one(output)) })
            }
            _ if split => {
                Err(Error::custom("takes one distribution, or one each under `input` and `output`"))
            }
            _ => Err(Error::custom(format!("takes exactly one of {}", FAMILIES.join(", ")))),
        }
    }
}
