//! Floats as integers of any size, and elimination without fractions.

pub use dashu_int::IBig;
use dashu_int::UBig;
use dashu_int::ops::{BitTest, Gcd, SquareRoot, UnsignedAbs};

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

/// The inner product.
pub fn dot(a: &[IBig], b: &[IBig]) -> IBig {
    let terms = a.iter().zip(b).filter(|(x, y)| !x.is_zero() && !y.is_zero());
    terms.fold(IBig::ZERO, |sum, (x, y)| sum + x * y)
}

/// The Euclidean length, rounded down.
pub fn length(vector: &[IBig]) -> IBig {
    dot(vector, vector).sqrt().into()
}

/// Divides `vector` by the greatest common divisor of its entries.
pub fn reduce(vector: &mut [IBig]) {
    let mut divisor = UBig::ZERO;
    for entry in vector.iter().filter(|entry| !entry.is_zero()) {
        divisor = divisor.gcd(entry.unsigned_abs());
        if divisor.is_one() {
            return;
        }
    }
    let divisor = IBig::from(divisor);
    vector.iter_mut().filter(|entry| !entry.is_zero()).for_each(|entry| *entry /= &divisor);
}

/// The number of binary digits of `|value|`.
pub fn bits(value: &IBig) -> usize {
    i64::try_from(value).map_or_else(|_| value.bit_len(), |small| small.unsigned_abs().bit_len())
}

/// `value · 2^exponent`, within `f64::EPSILON` of its size unless it overflows or underflows.
pub fn to_float(value: &IBig, exponent: i64) -> f64 {
    let dropped = bits(value).saturating_sub(62);
    let leading = i64::try_from(value >> dropped).unwrap_or_default() as f64;
    // Three factors, since the whole power of two may be out of range when the result is not.
    let exponent = (exponent + dropped as i64).clamp(-3000, 3000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    leading * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2)
}

/// `vector = (pivot · vector - factor · other) / previous`: a step of Bareiss's elimination. Each
/// entry on the way is a minor of the rows so far, so the division is exact.
fn eliminate(vector: &mut [IBig], other: &[IBig], [pivot, factor, previous]: [&IBig; 3]) {
    if factor.is_zero() && pivot == previous {
        return;
    }
    for (entry, other) in vector.iter_mut().zip(other) {
        if !(other.is_zero() || factor.is_zero()) {
            *entry = (&*entry * pivot - other * factor) / previous;
        } else if !entry.is_zero() {
            *entry = &*entry * pivot / previous;
        }
    }
}

/// The inverse of a square matrix whose rows are replaced one at a time, or the null space of rows
/// that are added one at a time. It starts from the identity matrix.
#[derive(Clone, Debug)]
pub struct Elimination {
    size: usize,
    /// Column `j` of the inverse, times `scale`.
    columns: Vec<Vec<IBig>>,
    /// The columns that [`Self::constrain`] has not used up.
    free: Vec<usize>,
    /// The absolute value of the determinant.
    scale: IBig,
}

impl Elimination {
    /// The identity matrix of this size.
    pub fn new(size: usize) -> Self {
        let unit = |j| (0..size).map(|i| IBig::from(u8::from(i == j))).collect();
        let columns = (0..size).map(unit).collect();
        Self { size, columns, free: (0..size).collect(), scale: IBig::ONE }
    }

    /// A positive multiple of a column of the inverse. Empty once [`Self::constrain`] has used it.
    pub fn column(&self, index: usize) -> &[IBig] {
        &self.columns[index]
    }

    /// The number of binary digits of the determinant, which the entries have too, more or less.
    pub fn bits(&self) -> usize {
        bits(&self.scale)
    }

    /// The columns that span the null space of the rows given to [`Self::constrain`].
    pub fn free(&self) -> &[usize] {
        &self.free
    }

    /// Puts `row` in the first of `places` where the matrix stays regular, and returns that place.
    pub fn replace(&mut self, row: &[IBig], places: &[usize]) -> Option<usize> {
        let products = places.iter().map(|&j| (j, dot(row, &self.columns[j])));
        let (place, mut pivot) = products.into_iter().find(|(_, product)| !product.is_zero())?;
        let mut kept = std::mem::take(&mut self.columns[place]);
        if pivot < IBig::ZERO {
            pivot = -pivot;
            kept.iter_mut().for_each(|entry| *entry = -std::mem::take(entry));
        }
        for column in self.columns.iter_mut().filter(|column| column.len() == self.size) {
            let factor = dot(row, column);
            eliminate(column, &kept, [&pivot, &factor, &self.scale]);
        }
        self.columns[place] = kept;
        self.scale = pivot;
        Some(place)
    }

    /// Narrows the null space by `row`. False if the row depends on the earlier ones.
    pub fn constrain(&mut self, row: &[IBig]) -> bool {
        let mut free = std::mem::take(&mut self.free);
        let used = self.replace(row, &free);
        if let Some(used) = used {
            free.retain(|&j| j != used);
            self.columns[used].clear();
        }
        self.free = free;
        used.is_some()
    }
}

/// The determinant of a square matrix.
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
            let factor = std::mem::take(&mut row[k]);
            eliminate(&mut row[k + 1..], &pivot[k + 1..], [&pivot[k], &factor, &previous]);
        }
        previous = pivot[k].clone();
    }
    if negate { -previous } else { previous }
}
