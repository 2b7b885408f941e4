//! The matrix exponential.

use dense::Matrix;

use crate::{Error, balance, check_square};

/// The Padé approximant of this degree is exact to rounding for norms up to a half
/// (Golub and Van Loan, algorithm 9.3.1).
const DEGREE: u32 = 7;

/// `exp(A)`, by balancing, scaling, a Padé approximant and squaring.
///
/// # Errors
/// If `a` is not square and finite, or the answer overflows.
pub fn exponential(a: &Matrix) -> Result<Matrix, Error> {
    check_square("a", a)?;
    let overflow = Error::NotFinite("the exponential");
    let units = balance(a);
    let inverse_units: Vec<f64> = units.iter().map(|unit| unit.recip()).collect();
    let balanced = a.scaled(&inverse_units, &units);
    let norm = balanced.frobenius_norm();
    if !norm.is_finite() {
        return Err(overflow);
    }
    let squarings = (norm.log2().ceil() + 1.0).max(0.0) as i32;
    let small = &balanced * 0.5f64.powi(squarings);

    // Carrying exp(A) - I keeps the slow modes of a stiff plant, which I + tiny would round away.
    let identity = Matrix::identity(a.rows());
    let (mut term, mut even, mut odd) = (identity.clone(), identity.clone(), &identity * 0.0);
    for k in 1..=DEGREE {
        term =
            &(&term * &small) * (f64::from(DEGREE - k + 1) / f64::from(k * (2 * DEGREE - k + 1)));
        let sum = if k % 2 == 0 { &mut even } else { &mut odd };
        *sum = &*sum + &term;
    }
    let mut excess = (&even - &odd).solve(&(&odd * 2.0)).ok_or(overflow.clone())?;
    for _ in 0..squarings {
        excess = &(&excess * &excess) + &(&excess * 2.0);
    }
    Some((&excess + &identity).scaled(&units, &inverse_units))
        .filter(Matrix::is_finite)
        .ok_or(overflow)
}
