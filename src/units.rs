//! Exact money, tokens and time.
//!
//! Each is a signed 64-bit count of its smallest step. Each has a `MAX` low enough that the sum of
//! two legal amounts cannot overflow, so a run adds first and checks afterwards.

mod format;

pub use format::{grouped, percent, write_decimal};

use serde::{Deserialize, Serialize};
use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident, $max_doc:literal, $max:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl $name {
            /// Nothing.
            pub const ZERO: Self = Self(0);
            #[doc = $max_doc]
            pub const MAX: Self = Self($max);
            /// Stands for "no limit". It is above `MAX`.
            pub const UNLIMITED: Self = Self(i64::MAX / 2);

            /// `None` for [`Self::UNLIMITED`].
            pub fn limited(self) -> Option<Self> {
                (self != Self::UNLIMITED).then_some(self)
            }

            /// This amount, if it is no more than `MAX`.
            pub fn checked(steps: i128) -> Option<Self> {
                (steps <= Self::MAX.0.into()).then_some(Self(steps as i64))
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }

        impl std::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
                amounts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

unit!(
    /// Money, in pico-dollars (10⁻¹² USD): a token at any published rate costs a whole number of them.
    Usd,
    "The most that one run may spend: $4,000,000.",
    4_000_000 * Usd::DOLLAR.0
);
unit!(
    /// A number of tokens.
    Tokens,
    "The most that one run may use: 10¹⁵ tokens.",
    1_000_000_000_000_000
);
unit!(
    /// Virtual time, or a span of it, in nanoseconds.
    Nanos,
    "The longest run: 100 years.",
    36_525 * 24 * Nanos::HOUR.0
);

impl Usd {
    /// Decimal places in a dollar.
    pub const PLACES: u32 = 12;
    /// One dollar.
    pub const DOLLAR: Self = Self(10_i64.pow(Self::PLACES));

    /// So many cents.
    pub const fn cents(cents: i64) -> Self {
        Self(cents * (Self::DOLLAR.0 / 100))
    }

    /// In dollars, for statistics and charts.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / Self::DOLLAR.0 as f64
    }
}

impl Nanos {
    /// Decimal places in a second.
    pub const PLACES: u32 = 9;
    /// One second.
    pub const SECOND: Self = Self(10_i64.pow(Self::PLACES));
    /// One minute.
    pub const MINUTE: Self = Self::seconds(60);
    /// One hour.
    pub const HOUR: Self = Self::seconds(3600);

    /// So many seconds.
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * Self::SECOND.0)
    }

    /// So many milliseconds.
    pub const fn millis(millis: i64) -> Self {
        Self(millis * 1_000_000)
    }

    /// In seconds, for statistics and charts.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / Self::SECOND.0 as f64
    }

    /// The first multiple of `step` at or after this time.
    #[inline]
    pub fn round_up_to(self, step: Self) -> Self {
        Self((self.0 + step.0 - 1) / step.0 * step.0)
    }
}

/// A price, in pico-dollars a token: USD per million tokens, to six places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate(pub i64);

impl Rate {
    /// Decimal places in a price per million tokens.
    pub const PLACES: u32 = 6;
}

impl Mul<Tokens> for Rate {
    type Output = Usd;
    #[inline]
    fn mul(self, tokens: Tokens) -> Usd {
        Usd(self.0 * tokens.0)
    }
}

/// Dollars and tokens together: what a worker needs, holds or used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// The cost.
    pub usd: Usd,
    /// Prompt and output tokens.
    pub tokens: Tokens,
}

impl Usage {
    /// Nothing.
    pub const ZERO: Self = Self { usd: Usd::ZERO, tokens: Tokens::ZERO };

    /// The most that one run may use.
    pub(crate) const MAX: Self = Self { usd: Usd::MAX, tokens: Tokens::MAX };

    /// This times a fraction, rounded up; `None` if that is more than one run may use.
    pub fn scaled(self, numerator: i128, denominator: i128) -> Option<Self> {
        let scale = |steps: i64| (i128::from(steps) * numerator + denominator - 1) / denominator;
        Some(Self { usd: Usd::checked(scale(self.usd.0))?, tokens: Tokens::checked(scale(self.tokens.0))? })
    }

    /// The lesser of the two in dollars, and in tokens.
    #[inline(always)]
    pub(crate) fn least(self, other: Self) -> Self {
        Self { usd: self.usd.min(other.usd), tokens: self.tokens.min(other.tokens) }
    }

    /// The greater of the two in each.
    #[inline(always)]
    pub(crate) fn most(self, other: Self) -> Self {
        Self { usd: self.usd.max(other.usd), tokens: self.tokens.max(other.tokens) }
    }

    /// Whether it is no more than this in either.
    #[inline(always)]
    pub(crate) fn is_within(self, most: Self) -> bool {
        self.usd.0 <= most.usd.0 && self.tokens.0 <= most.tokens.0
    }

    /// Whether either is below zero.
    #[inline(always)]
    pub(crate) fn is_negative(self) -> bool {
        self.usd.0 | self.tokens.0 < 0
    }

    /// Whether it is less than this in both.
    #[inline(always)]
    pub(crate) fn is_below(self, bound: Self) -> bool {
        self.usd.0 < bound.usd.0 && self.tokens.0 < bound.tokens.0
    }

    /// With so many more dollars, levelling off beyond what any run accepts.
    #[inline(always)]
    pub(crate) fn plus(self, usd: Usd) -> Self {
        Self { usd: (self.usd + usd).min(Usd::UNLIMITED), ..self }
    }

    /// Whether this is more than one run may use.
    #[inline]
    pub fn is_too_large(self) -> bool {
        !self.is_within(Self::MAX)
    }
}

impl Add for Usage {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { usd: self.usd + other.usd, tokens: self.tokens + other.tokens }
    }
}

impl Sub for Usage {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { usd: self.usd - other.usd, tokens: self.tokens - other.tokens }
    }
}

impl AddAssign for Usage {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Usage {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
