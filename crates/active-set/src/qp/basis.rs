//! The thin QR factorization of the active normals, kept up to date as they come and go.

use super::lanes::{LANES, Lanes, add_scaled, dot};

/// `N = Q R`, where the columns of `N` are the `count` active normals.
///
/// Every column and every vector is `width` groups of lanes long, and padded with zeros.
pub(super) struct Basis<'a> {
    pub width: usize,
    pub count: usize,
    pub q: &'a mut [Lanes],
    /// `R` above its diagonal, and zero elsewhere.
    pub r: &'a mut [Lanes],
    /// One over each entry of the diagonal.
    pub inverse: &'a mut [f64],
}

impl Basis<'_> {
    /// Takes from `rest` its part in the span of `Q`, whose coordinates go to `along`.
    ///
    /// Two passes of Gram-Schmidt leave `rest` orthogonal to working precision. They are of the
    /// classical kind, whose inner products do not wait for each other.
    #[inline(always)]
    pub fn split(&self, rest: &mut [Lanes], along: &mut [Lanes], work: &mut [Lanes]) {
        along.fill([0.0; LANES]);
        let parts = &mut work.as_flattened_mut()[..self.count];
        for _ in 0..2 {
            let columns = self.q.chunks_exact(self.width).zip(along.as_flattened_mut());
            for (part, (column, along)) in parts.iter_mut().zip(columns) {
                *part = dot(column, rest);
                *along += *part;
            }
            self.subtract(parts, rest);
        }
    }

    /// Adds the normal that [`Self::split`] took apart; `length` is that of `rest`.
    #[inline(always)]
    pub fn push(&mut self, rest: &[Lanes], along: &[Lanes], length: f64) {
        let (start, scale) = (self.count * self.width, length.recip());
        let columns = self.q[start..].iter_mut().zip(&mut self.r[start..]);
        for ((q, r), (rest, along)) in columns.zip(rest.iter().zip(along)) {
            (*q, *r) = (rest.map(|entry| entry * scale), *along);
        }
        self.inverse[self.count] = scale;
        self.count += 1;
    }

    /// Removes the normal in this place, and restores the triangle by Givens rotations.
    ///
    /// `along` holds coordinates in `Q`, and is turned with it. The coordinate that belongs to the
    /// direction which has left is taken out and returned; [`Self::departed`] is that direction.
    #[inline(always)]
    pub fn remove(&mut self, place: usize, along: &mut [f64]) -> f64 {
        let (width, size) = (self.width, self.width * LANES);
        self.r.copy_within((place + 1) * width..self.count * width, place * width);
        self.count -= 1;
        let r = self.r.as_flattened_mut();
        for j in place..self.count {
            let (top, bottom) = (r[j * size + j], self.inverse[j + 1].recip());
            let scale = libm::sqrt(top * top + bottom * bottom).recip();
            let (cos, sin) = (top * scale, bottom * scale);
            let turn = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
            (r[j * size + j], self.inverse[j]) = (0.0, scale);
            for column in r[(j + 1) * size..self.count * size].chunks_exact_mut(size) {
                (column[j], column[j + 1]) = turn(column[j], column[j + 1]);
            }
            (along[j], along[j + 1]) = turn(along[j], along[j + 1]);
            let (first, second) = self.q[j * width..][..2 * width].split_at_mut(width);
            for (a, b) in first.iter_mut().zip(second) {
                let turned: [_; LANES] = core::array::from_fn(|lane| turn(a[lane], b[lane]));
                (*a, *b) = (turned.map(|pair| pair.0), turned.map(|pair| pair.1));
            }
        }
        core::mem::take(&mut along[self.count])
    }

    /// The unit vector that the last [`Self::remove`] took out of the span.
    #[inline(always)]
    pub fn departed(&self) -> &[Lanes] {
        &self.q[self.count * self.width..][..self.width]
    }

    /// `solution = R⁻¹ values`.
    #[inline(always)]
    pub fn solve(&self, values: &[Lanes], solution: &mut [Lanes]) {
        solution.iter_mut().zip(values).for_each(|(place, value)| *place = *value);
        for j in (0..self.count).rev() {
            let entry = solution[j / LANES][j % LANES] * self.inverse[j];
            add_scaled(-entry, &self.r[j * self.width..][..j.div_ceil(LANES)], solution);
        }
        let entries = solution.as_flattened_mut().iter_mut();
        entries.zip(&self.inverse[..self.count]).for_each(|(entry, inverse)| *entry *= inverse);
    }

    /// `values ← R⁻ᵀ values`.
    #[inline(always)]
    pub fn solve_transposed(&self, values: &mut [f64]) {
        for (j, column) in self.r.chunks_exact(self.width).take(self.count).enumerate() {
            let terms = column.as_flattened().iter().zip(&values[..j]);
            values[j] =
                terms.fold(values[j], |rest, (r, value)| rest - r * value) * self.inverse[j];
        }
    }

    /// `point ← point - Q weights`.
    #[inline(always)]
    pub fn subtract(&self, weights: &[f64], point: &mut [Lanes]) {
        for (column, weight) in self.q.chunks_exact(self.width).zip(&weights[..self.count]) {
            add_scaled(-weight, column, point);
        }
    }
}
