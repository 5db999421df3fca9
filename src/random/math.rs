//! Random words to standard variates, in arithmetic that vectorises and is the same on every CPU.
//!
//! The platform's `exp` and `ln` are neither, so these are least-squares polynomials in single
//! precision, good to about one part in a million.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Two interleaved Horner chains, which halves the wait for each result.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [[f32; 2]; N]) -> f32 {
    let [mut even, mut odd] = coefficients[N - 1];
    for pair in coefficients[..N - 1].iter().rev() {
        even = even * (x * x) + pair[0];
        odd = odd * (x * x) + pair[1];
    }
    even + odd * x
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
fn ln(x: f32) -> f32 {
    // Split into a power of two and a factor between 1/√2 and √2.
    let exponent = (x.to_bits() as i32).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32)) - 1.0;
    let rest = [
        [-0.499_999_97, 0.333_341_96],
        [-0.250_012_73, 0.199_558_29],
        [-0.165_797_28, 0.149_802_37],
        [-0.142_584_26, 0.085_122_14],
    ];
    exponent as f32 * LN_2 + (m + m * m * polynomial(m, rest))
}

/// eˣ, levelling off at 2^±125: far beyond any amount that a run accepts.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let power = (x * LOG2_E).clamp(-125.0, 125.0);
    let whole = power + ROUNDER;
    let r = power - (whole - ROUNDER);
    let series = [[LN_2, 0.240_226_49], [0.055_503_577, 0.009_618_263], [0.001_339_07, 0.000_153_952_53]];
    f32::from_bits((1.0 + r * polynomial(r, series)).to_bits().wrapping_add(whole.to_bits() << 23))
}

/// The low 31 bits as a number in (0, 1], finest near 0, where the tails come from.
#[inline(always)]
fn tail_share(word: u32) -> f32 {
    ((word & 0x7fff_ffff) as i32 as f32 + 0.5) * (1.0 / 2_147_483_648.0)
}

/// Uniform between 0 and 1, and never either.
#[inline(always)]
pub fn unit_uniform(word: u32) -> f64 {
    (f64::from(word as i32) + 2_147_483_648.5) * (1.0 / 4_294_967_296.0)
}

/// Exponential with mean 1.
#[inline(always)]
pub fn standard_exponential(word: u32) -> f32 {
    0.0 - ln(tail_share(word))
}

/// Applies one step to a whole block. Each vector spends most of a step waiting for its own last result,
/// so short steps, which let the processor overlap the vectors, are twice as fast as one long one.
#[inline(always)]
pub fn step<const N: usize>(values: &mut [f32; N], change: impl Fn(f32, usize) -> f32) {
    for (lane, value) in values.iter_mut().enumerate() {
        *value = change(*value, lane);
    }
    // Keeps the compiler from joining the steps again, unless there are too few vectors to overlap.
    if N > 32 {
        std::hint::black_box(values);
    }
}

/// Normals with mean 0 and deviation 1, by the inverse of their distribution function, out to 6.3.
#[inline(always)]
pub fn standard_normals<const N: usize>(words: &[u32; N], values: &mut [f32; N]) {
    step(values, |_, lane| tail_share(words[lane]) * (2.0 - tail_share(words[lane])));
    step(
        values,
        #[inline(always)]
        |product, _| ln(product),
    );
    step(values, |log, _| (2.0 - log).sqrt() - 3.0);
    step(
        values,
        #[inline(always)]
        |depth, lane| normal_at(depth, words[lane]),
    );
}

/// One of [`standard_normals`].
pub fn standard_normal(word: u32) -> f32 {
    let mut normal = [0.0];
    standard_normals(&[word], &mut normal);
    normal[0]
}

/// As a function of `depth`, the quantile divided by the share between the tails is smooth throughout.
#[inline(always)]
fn normal_at(depth: f32, word: u32) -> f32 {
    let series = [
        [3.506_926_8, 1.588_744_4],
        [-0.032_404_773, -0.015_727_986],
        [0.027_426_073, -0.019_871_328],
        [0.005_890_089, 0.003_621_736_3],
        [-0.003_969_771_3, 0.000_401_975_35],
        [0.000_836_556_6, -0.000_234_841_38],
        [-6.893_935e-5, 2.588_460_9e-5],
    ];
    let size = (1.0 - tail_share(word)) * polynomial(depth, series);
    f32::from_bits(size.to_bits() | word & 0x8000_0000)
}

/// The lognormal with mean 1 at this standard normal. Exactly 1 where `sigma` is 0.
#[inline(always)]
pub fn mean_one_lognormal(sigma: f32, normal: f32) -> f64 {
    exp(sigma * (normal - 0.5 * sigma)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Words from the far tail to the centre.
    fn words() -> impl Iterator<Item = u32> {
        (0..3100).map(|step| libm::exp2(f64::from(step) / 100.0) as u32 - 1)
    }

    fn exact_tail(word: u32) -> f64 {
        (f64::from(word) + 0.5) / 2_147_483_648.0
    }

    #[test]
    fn the_normal_inverts_its_distribution_function() {
        for word in words() {
            let z = f64::from(standard_normal(word));
            let tails = |z: f64| libm::erfc(z / std::f64::consts::SQRT_2);
            assert!((tails(z + 2e-5)..tails(z - 2e-5)).contains(&exact_tail(word)), "{word} gave {z}");
            assert_eq!(standard_normal(word | 1 << 31), -standard_normal(word));
        }
        assert!(standard_normal(0) > 6.3);
    }

    #[test]
    fn the_exponential_inverts_its_distribution_function() {
        for word in words() {
            assert!((f64::from(standard_exponential(word)) + libm::log(exact_tail(word))).abs() < 3e-6);
        }
    }

    #[test]
    fn exp_is_close_and_exact_at_zero() {
        for x in (-1000..1000).map(|step| step as f32 / 100.0) {
            assert!((f64::from(exp(x)) / libm::exp(x.into()) - 1.0).abs() < 1e-6, "{x}");
        }
        assert_eq!(exp(0.0), 1.0);
        assert!(exp(1e9).is_finite() && exp(-1e9) > 0.0);
    }
}
