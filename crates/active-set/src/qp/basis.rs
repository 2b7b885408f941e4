//! The thin QR factorization of the active normals, kept up to date as they come and go.

use crate::kernel::{axpy_inline as axpy, dot_inline as dot};

/// `N = Q R`, where the columns of `N` are the `count` active normals.
pub(super) struct Basis<'a> {
    pub size: usize,
    pub count: usize,
    /// Column `j` of `Q` starts at `j * size`.
    pub q: &'a mut [f64],
    /// Column `j` of `R` starts at `j * size`.
    pub r: &'a mut [f64],
}

impl Basis<'_> {
    /// Takes from `rest` its part in the span of `Q`, whose coordinates go to `along`.
    ///
    /// Two passes of Gram-Schmidt leave `rest` orthogonal to working precision.
    #[inline(always)]
    pub fn split(&self, rest: &mut [f64], along: &mut [f64]) {
        along.fill(0.0);
        for _ in 0..2 {
            for (column, along) in self.q.chunks_exact(self.size).zip(&mut along[..self.count]) {
                let part = dot(column, rest);
                axpy(-part, column, rest);
                *along += part;
            }
        }
    }

    /// Adds the normal that [`Self::split`] took apart; `length` is that of `rest`.
    #[inline(always)]
    pub fn push(&mut self, rest: &[f64], along: &[f64], length: f64) {
        let (start, scale) = (self.count * self.size, length.recip());
        self.q[start..][..self.size].iter_mut().zip(rest).for_each(|(q, rest)| *q = rest * scale);
        self.r[start..][..self.count].copy_from_slice(&along[..self.count]);
        self.r[start + self.count] = length;
        self.count += 1;
    }

    /// Removes the normal in this place, and restores the triangle by Givens rotations.
    #[inline(always)]
    pub fn remove(&mut self, place: usize) {
        let size = self.size;
        self.r.copy_within((place + 1) * size..self.count * size, place * size);
        self.count -= 1;
        for j in place..self.count {
            let (top, bottom) = (self.r[j * size + j], self.r[j * size + j + 1]);
            let length = libm::sqrt(top * top + bottom * bottom);
            let (cos, sin) = (top / length, bottom / length);
            let turn = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
            for column in self.r[j * size..self.count * size].chunks_exact_mut(size) {
                (column[j], column[j + 1]) = turn(column[j], column[j + 1]);
            }
            let (first, second) = self.q[j * size..][..2 * size].split_at_mut(size);
            first.iter_mut().zip(second).for_each(|(a, b)| (*a, *b) = turn(*a, *b));
        }
    }

    /// `values ← R⁻¹ values`.
    #[inline(always)]
    pub fn solve(&self, values: &mut [f64]) {
        for j in (0..self.count).rev() {
            let column = &self.r[j * self.size..][..=j];
            values[j] /= column[j];
            axpy(-values[j], &column[..j], &mut values[..j]);
        }
    }

    /// `values ← R⁻ᵀ values`.
    #[inline(always)]
    pub fn solve_transposed(&self, values: &mut [f64]) {
        for j in 0..self.count {
            let column = &self.r[j * self.size..][..=j];
            values[j] = (values[j] - dot(&column[..j], &values[..j])) / column[j];
        }
    }

    /// `point ← point - Q weights`.
    #[inline(always)]
    pub fn subtract(&self, weights: &[f64], point: &mut [f64]) {
        for (column, weight) in self.q.chunks_exact(self.size).zip(&weights[..self.count]) {
            axpy(-weight, column, point);
        }
    }
}
