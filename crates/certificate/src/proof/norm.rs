//! Proved bounds on the 2-norm of a matrix.

use dense::Matrix;
use exact::Interval;

use super::enclosure::Enclosure;

/// The share of `bound²` that is kept out of the Cholesky factor, to outweigh its rounding.
const RESERVE: f64 = 1e-10;

/// Whether `|M| <= bound`.
///
/// It is if, for any `C`, no row of `M Mᵀ + C Cᵀ` has sizes that add up to more than `bound²`. A
/// floating Cholesky factorization suggests the `C` that makes this nearly diagonal; `work` is `[M C]`.
pub fn norm_is_at_most(matrix: &Matrix, bound: f64, work: &mut Matrix) -> bool {
    let (size, length) = matrix.shape();
    if work.shape() != (size, length + size) {
        *work = Matrix::zeros(size, length + size);
    }
    work.as_mut_slice().fill(0.0);
    work.set_block(0, 0, matrix);
    for i in 0..size {
        for j in 0..=i {
            let rest = f64::from(i == j) * bound * bound * (1.0 - RESERVE)
                - dense::dot(work.row(i), work.row(j));
            work[(i, length + j)] = if i == j { rest.sqrt() } else { rest / work[(j, length + j)] };
        }
    }
    let square = Interval::from(bound) * bound;
    bound > 0.0
        && (0..size).all(|i| {
            let taken =
                (0..size).map(|j| Interval::from(exact::dot(work.row(i), work.row(j)).magnitude()));
            taken.sum::<Interval>().upper() <= square.lower()
        })
}

/// An upper bound on the 2-norm.
pub fn norm(matrix: &Matrix) -> Interval {
    let bound = matrix.spectral_norm() * (1.0 + 10.0 * RESERVE);
    let proved = norm_is_at_most(matrix, bound, &mut Matrix::default());
    if proved { Interval::new(0.0, bound) } else { frobenius(matrix) }
}

/// An upper bound on the Frobenius norm, and so on the 2-norm.
pub fn frobenius(matrix: &Matrix) -> Interval {
    Interval::new(0.0, exact::dot(matrix.as_slice(), matrix.as_slice()).sqrt().upper())
}

/// An upper bound on the 2-norm of every matrix in a narrow enclosure.
pub fn norm_of(enclosure: &Enclosure) -> Interval {
    norm(&enclosure.midpoint()) + frobenius(&enclosure.radius())
}
