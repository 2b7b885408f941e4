//! Factorizations of matrices so small that faer would spend longer on its set-up than on them.

use crate::{Matrix, dot};

/// The most rows of such a matrix.
pub(crate) const MOST_ROWS: usize = 8;

/// Gaussian elimination with partial pivoting. A singular matrix gives numbers that are not finite.
pub(crate) fn solve(matrix: &Matrix, right: &Matrix) -> Matrix {
    let mut both = matrix.beside(right);
    let (size, width) = both.shape();
    for k in 0..size {
        let size_in = |i: &usize| both[(*i, k)].abs();
        let pivot = (k..size).max_by(|a, b| size_in(a).total_cmp(&size_in(b))).unwrap_or(k);
        (k..width).for_each(|j| both.as_mut_slice().swap(k * width + j, pivot * width + j));
        (k + 1..size).for_each(|i| eliminate(&mut both, i, k, k + 1));
    }
    for k in (0..size).rev() {
        (0..k).for_each(|i| eliminate(&mut both, i, k, size));
    }
    Matrix::from_fn(size, width - size, |i, j| both[(i, size + j)] / both[(i, i)])
}

/// Takes from row `i` the multiple of row `k` that clears its entry `k`, from column `first` on.
fn eliminate(both: &mut Matrix, i: usize, k: usize, first: usize) {
    let factor = both[(i, k)] / both[(k, k)];
    for j in first..both.columns() {
        both[(i, j)] -= factor * both[(k, j)];
    }
}

pub(crate) fn cholesky(matrix: &Matrix) -> Option<Matrix> {
    let mut factor = Matrix::zeros(matrix.rows(), matrix.rows());
    for i in 0..matrix.rows() {
        for j in 0..i {
            factor[(i, j)] = (matrix[(i, j)] - dot(factor.row(i), factor.row(j))) / factor[(j, j)];
        }
        let square = matrix[(i, i)] - dot(factor.row(i), factor.row(i));
        factor[(i, i)] = (square > 0.0).then(|| square.sqrt())?;
    }
    Some(factor)
}
