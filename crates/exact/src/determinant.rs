//! The exact sign of a determinant.

use std::cmp::Ordering;

use crate::integer::{self, IBig};

/// The largest size whose floating-point attempt needs no allocation.
const SMALL: usize = 8;

/// How the determinant of a `size` by `size` matrix compares with zero, exactly.
///
/// Costs one floating LU factorization, unless the matrix is singular to working precision: then it
/// is done again in integers. `None` if an entry is not finite, or there are not `size²` of them.
pub fn determinant_sign(row_major: &[f64], size: usize) -> Option<Ordering> {
    if size.checked_mul(size) != Some(row_major.len()) || !row_major.iter().all(|v| v.is_finite()) {
        return None;
    }
    let filtered = if size <= SMALL {
        let mut factors = [0.0; SMALL * SMALL];
        factors[..size * size].copy_from_slice(row_major);
        floating_sign(&mut factors[..size * size], &mut [0.0; SMALL][..size])
    } else {
        floating_sign(&mut row_major.to_vec(), &mut vec![0.0; size])
    };
    Some(filtered.unwrap_or_else(|| {
        let rows = row_major.chunks(size).map(integer::scaled).collect();
        integer::determinant(rows).cmp(&IBig::ZERO)
    }))
}

/// The sign by Gaussian elimination in place, if rounding provably did not change it.
fn floating_sign(a: &mut [f64], scratch: &mut [f64]) -> Option<Ordering> {
    let n = scratch.len();
    let mut negative = false;
    for k in 0..n {
        let best = (k..n).max_by(|&i, &j| a[i * n + k].abs().total_cmp(&a[j * n + k].abs()))?;
        if best != k {
            (0..n).for_each(|j| a.swap(k * n + j, best * n + j));
        }
        let (above, below) = a.split_at_mut((k + 1) * n);
        let pivot = &above[k * n..];
        negative ^= (best != k) ^ (pivot[k] < 0.0);
        for row in below.chunks_exact_mut(n) {
            let factor = row[k] / pivot[k];
            row[k] = factor;
            row[k + 1..].iter_mut().zip(&pivot[k + 1..]).for_each(|(x, p)| *x -= factor * p);
        }
    }
    sign_is_safe(a, scratch).then_some(if negative { Ordering::Less } else { Ordering::Greater })
}

/// The computed factors satisfy `LU = PA + E` with `|E| ≤ nu / (1 - nu) · |L||U|`, `u = 2⁻⁵³`. If
/// `‖U⁻¹L⁻¹E‖∞ < 1`, no matrix between `LU` and `PA` is singular, so their determinants have one
/// sign. Substitution with absolute values bounds that norm. It only adds positive terms, so asking
/// for 1/2 covers its rounding. A zero pivot or an overflow gives an infinity or a NaN, and `false`.
fn sign_is_safe(lu: &[f64], bound: &mut [f64]) -> bool {
    let n = bound.len();
    let weighted =
        |row: &[f64], by: &[f64]| row.iter().zip(by).map(|(x, y)| x.abs() * y).sum::<f64>();
    let row = |i: usize| &lu[i * n..(i + 1) * n];
    for (i, entry) in bound.iter_mut().enumerate() {
        *entry = row(i)[i..].iter().map(|x| x.abs()).sum();
    }
    // An underflow errs by less than 2⁻¹⁰⁷⁴, and is then multiplied by at most one entry of U.
    let underflow = f64::MIN_POSITIVE * (1.0 + bound.iter().sum::<f64>());
    for i in (0..n).rev() {
        bound[i] =
            (bound[i] + weighted(&row(i)[..i], bound)) * (n as f64 * f64::EPSILON) + underflow;
    }
    for i in 0..n {
        bound[i] += weighted(&row(i)[..i], bound);
    }
    for i in (0..n).rev() {
        bound[i] = (bound[i] + weighted(&row(i)[i + 1..], &bound[i + 1..])) / row(i)[i].abs();
    }
    bound.iter().all(|&b| b < 0.5)
}
