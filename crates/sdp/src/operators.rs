//! `+`, `-` and `*` on expressions, owned or borrowed.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Sub};

use dense::Matrix;

use crate::affine::{Affine, Term};

fn sum(mut left: Affine, right: Affine) -> Affine {
    left.terms.extend(right.terms);
    left.fault = left.fault.or(right.fault);
    let fits = left.shape == right.shape;
    left.requiring(fits, "a sum", right.shape)
}

fn scaled(mut expression: Affine, factor: f64) -> Affine {
    expression.terms.iter_mut().for_each(|term| term.weight *= factor);
    expression
}

/// `left * right`. Merging first keeps a chain of products from multiplying its duplicates.
fn premultiplied(left: &Matrix, right: Affine) -> Affine {
    let (fits, shape) = (left.columns() == right.shape.0, (left.rows(), right.shape.1));
    right.requiring(fits, "a product", left.shape()).merged().mapped(shape, |t| {
        (0..shape.0).map(move |row| Term { row, weight: left[(row, t.row)] * t.weight, ..t })
    })
}

fn postmultiplied(left: Affine, right: &Matrix) -> Affine {
    let (fits, shape) = (left.shape.1 == right.rows(), (left.shape.0, right.columns()));
    left.requiring(fits, "a product", right.shape()).merged().mapped(shape, |t| {
        (0..shape.1).map(move |column| Term {
            column,
            weight: t.weight * right[(t.column, column)],
            ..t
        })
    })
}

macro_rules! operators {
    ($($expression:ty),+) => {$(
        impl<Other: Into<Affine>> Add<Other> for $expression {
            type Output = Affine;

            fn add(self, other: Other) -> Affine {
                sum(self.into(), other.into())
            }
        }

        impl<Other: Into<Affine>> Sub<Other> for $expression {
            type Output = Affine;

            fn sub(self, other: Other) -> Affine {
                sum(self.into(), scaled(other.into(), -1.0))
            }
        }

        impl Neg for $expression {
            type Output = Affine;

            fn neg(self) -> Affine {
                scaled(self.into(), -1.0)
            }
        }

        impl Mul<f64> for $expression {
            type Output = Affine;

            fn mul(self, factor: f64) -> Affine {
                scaled(self.into(), factor)
            }
        }

        impl Mul<&Matrix> for $expression {
            type Output = Affine;

            fn mul(self, right: &Matrix) -> Affine {
                postmultiplied(self.into(), right)
            }
        }

        impl Mul<$expression> for &Matrix {
            type Output = Affine;

            fn mul(self, right: $expression) -> Affine {
                premultiplied(self, right.into())
            }
        }
    )+};
}

operators!(Affine, &Affine);

/// The sum of no expressions is the number zero.
impl Sum for Affine {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(sum).unwrap_or_else(|| Self::zeros(1, 1))
    }
}
