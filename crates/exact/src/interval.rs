//! Interval arithmetic.
//!
//! IEEE 754 rounds `+ - * /` and the square root to the nearest float, under overflow and underflow
//! too. So the true result lies between the two neighbours of the computed one.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A closed, non-empty interval of real numbers. An infinite end means "no bound"; no end is NaN.
///
/// Each operation returns an interval that holds its result for every choice of operands. One that
/// has no meaning returns [`Interval::WHOLE`], from which nothing can be proved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    lower: f64,
    upper: f64,
}

impl Interval {
    /// The whole real line.
    pub const WHOLE: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    /// The numbers from `lower` to `upper`, or the whole line if there are none or an end is NaN.
    #[inline]
    pub fn new(lower: f64, upper: f64) -> Self {
        let valid = lower <= upper && lower < f64::INFINITY && upper > f64::NEG_INFINITY;
        if valid { Self { lower, upper } } else { Self::WHOLE }
    }

    /// The lower end.
    #[inline]
    pub fn lower(self) -> f64 {
        self.lower
    }

    /// The upper end.
    #[inline]
    pub fn upper(self) -> f64 {
        self.upper
    }

    /// A finite member near the middle.
    #[inline]
    pub fn midpoint(self) -> f64 {
        let middle = self.lower.midpoint(self.upper);
        if middle.is_finite() { middle } else { 0.0 }.clamp(self.lower, self.upper)
    }

    /// An upper bound on the distance of any member from [`Self::midpoint`].
    #[inline]
    pub fn radius(self) -> f64 {
        (self - self.midpoint()).magnitude()
    }

    /// The largest absolute value of a member.
    #[inline]
    pub fn magnitude(self) -> f64 {
        self.lower.abs().max(self.upper.abs())
    }

    /// The square roots of the members that are not negative, or the whole line if all are.
    #[inline]
    pub fn sqrt(self) -> Self {
        Self::new(self.lower.max(0.0).sqrt().next_down().max(0.0), self.upper.sqrt().next_up())
    }

    /// Holds every number that rounds to a float from `lower` to `upper`.
    #[inline]
    fn outward(lower: f64, upper: f64) -> Self {
        Self::new(lower.next_down(), upper.next_up())
    }

    /// The range of an operation that takes its extremes at the ends of its operands.
    #[inline]
    fn corners(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (operation(self.lower, other.lower), operation(self.lower, other.upper));
        let (c, d) = (operation(self.upper, other.lower), operation(self.upper, other.upper));
        // `min` and `max` would skip a NaN.
        if a.is_nan() || b.is_nan() || c.is_nan() || d.is_nan() {
            return Self::WHOLE;
        }
        Self::outward(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
    }
}

impl From<f64> for Interval {
    /// That number alone, or the whole line if it is not finite.
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, value)
    }
}

impl Neg for Interval {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self { lower: -self.upper, upper: -self.lower }
    }
}

impl<T: Into<Interval>> Add<T> for Interval {
    type Output = Self;
    #[inline]
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::outward(self.lower + other.lower, self.upper + other.upper)
    }
}

impl<T: Into<Interval>> Sub<T> for Interval {
    type Output = Self;
    #[inline]
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self::outward(self.lower - other.upper, self.upper - other.lower)
    }
}

impl<T: Into<Interval>> Mul<T> for Interval {
    type Output = Self;
    #[inline]
    fn mul(self, other: T) -> Self {
        self.corners(other.into(), f64::mul)
    }
}

impl<T: Into<Interval>> Div<T> for Interval {
    type Output = Self;
    /// The whole line if the divisor holds 0.
    #[inline]
    fn div(self, other: T) -> Self {
        let other = other.into();
        let holds_zero = other.lower <= 0.0 && other.upper >= 0.0;
        if holds_zero { Self::WHOLE } else { self.corners(other, f64::div) }
    }
}

impl Sum for Interval {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or(Self::from(0.0))
    }
}

/// Holds the inner product of `a` and `b`. The whole line if their lengths differ, an entry is not
/// finite, or the sum overflows.
///
/// With `u = 2⁻⁵³`, the floating sum of `n` products is within `nu / (1 - nu) · Σ|aᵢbᵢ|` of the
/// truth, plus less than `2⁻¹⁰⁷⁴` for each product that underflows. The bound used is about twice
/// that, which covers its own rounding for any `n` that fits in memory.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> Interval {
    if a.len() != b.len() {
        return Interval::WHOLE;
    }
    let (mut sum, mut size) = (0.0, 0.0);
    for (x, y) in a.iter().zip(b) {
        let product = x * y;
        sum += product;
        size += product.abs();
    }
    let error = (a.len() + 1) as f64 * f64::EPSILON * size + f64::MIN_POSITIVE;
    Interval::outward(sum - error, sum + error)
}
