//! Fitted figures, to no more digits than they deserve.

/// A positive amount to this many significant digits.
pub fn significant(amount: f64, digits: usize) -> f64 {
    format!("{amount:.*e}", digits - 1).parse().expect("it is a float's own text")
}
