//! Floats as integers of any size, and elimination without fractions.

pub use dashu_int::IBig;

/// The odd `m` and the `e` with `value = m · 2ᵉ`, for a finite value. `None` for zero.
pub fn split(value: f64) -> Option<(i64, i32)> {
    let bits = value.to_bits();
    let (field, fraction) = ((bits >> 52 & 0x7ff) as i32, (bits & ((1 << 52) - 1)) as i64);
    let (mantissa, exponent) =
        if field == 0 { (fraction, -1074) } else { (fraction | 1 << 52, field - 1075) };
    (mantissa != 0).then(|| {
        let zeros = mantissa.trailing_zeros();
        let odd = mantissa >> zeros;
        (if value < 0.0 { -odd } else { odd }, exponent + zeros as i32)
    })
}

/// The finite `values`, all multiplied by the least power of two that makes them integers.
pub fn scaled(values: &[f64]) -> Vec<IBig> {
    let least = values.iter().filter_map(|&v| split(v)).map(|(_, e)| e).min().unwrap_or(0);
    let integer =
        |(mantissa, exponent): (i64, i32)| IBig::from(mantissa) << (exponent - least) as usize;
    values.iter().map(|&v| split(v).map_or(IBig::ZERO, integer)).collect()
}

/// The determinant of a square matrix, by Bareiss's elimination: each entry on the way is a minor
/// of the matrix, so every division is exact.
pub(crate) fn determinant(mut rows: Vec<Vec<IBig>>) -> IBig {
    let (mut previous, mut negate) = (IBig::ONE, false);
    for k in 0..rows.len() {
        let Some(found) = (k..rows.len()).find(|&i| !rows[i][k].is_zero()) else {
            return IBig::ZERO;
        };
        rows.swap(k, found);
        negate ^= found != k;
        let (above, below) = rows.split_at_mut(k + 1);
        let pivot = &above[k];
        for row in below {
            for j in k + 1..row.len() {
                row[j] = (&row[j] * &pivot[k] - &row[k] * &pivot[j]) / &previous;
            }
        }
        previous = pivot[k].clone();
    }
    if negate { -previous } else { previous }
}
