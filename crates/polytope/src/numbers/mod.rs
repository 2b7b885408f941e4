//! Vectors that are known roughly at once, and exactly on demand.
//!
//! A set in `d` dimensions is held as a cone in `d + 1`. The point `x` is the vector `(1, x)`, the
//! ray `r` is `(0, r)`, and the halfspace `g · x ≤ h` is `(h, -g)`. A halfspace holds a point when
//! their inner product is not negative, and a positive factor changes no vector's meaning.

mod decimal;
mod estimate;
mod formula;
mod frame;
mod inverse;
mod output;
mod rows;
mod table;

pub(crate) use estimate::{Estimate, Scalar};
pub(crate) use formula::Formula;
pub(crate) use frame::Frame;
pub(crate) use inverse::Inverse;
pub(crate) use rows::{Rows, dot, exponent, largest, padded, power_of_two, unrolled};
pub(crate) use table::{Exact, Table, reduced, rounded};
