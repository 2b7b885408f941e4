//! Vectors and matrices of intervals.

use dense::Matrix;
use exact::Interval;
use problem::Bounds;

/// Holds `Σ a_i b_i`.
pub fn dot(a: &[Interval], b: &[impl Into<Interval> + Copy]) -> Interval {
    if a.len() == b.len() { a.iter().zip(b).map(|(a, b)| *a * *b).sum() } else { Interval::WHOLE }
}

/// Each number as an interval.
pub fn points(values: &[f64]) -> Vec<Interval> {
    values.iter().copied().map(Interval::from).collect()
}

/// Each side of a box as an interval.
pub fn sides(bounds: &Bounds) -> Vec<Interval> {
    bounds.lower.iter().zip(&bounds.upper).map(|(low, high)| Interval::new(*low, *high)).collect()
}

/// The box with these sides.
pub fn bounds(sides: &[Interval]) -> Bounds {
    let ends = |end: fn(Interval) -> f64| sides.iter().copied().map(end).collect();
    Bounds { lower: ends(Interval::lower), upper: ends(Interval::upper) }
}

/// The numbers no larger than `radius` in size.
pub fn ball(radius: f64) -> Interval {
    Interval::new(-radius, radius)
}

/// The least interval that holds both.
pub fn hull(a: Interval, b: Interval) -> Interval {
    Interval::new(a.lower().min(b.lower()), a.upper().max(b.upper()))
}

/// A bound on the rounding of a floating sum of `terms` products, in any order, whose sizes add up
/// to at most `size`. Twice the classical bound, as in [`exact::dot`].
pub fn rounding(terms: usize, size: Interval) -> Interval {
    ball((size * ((terms + 2) as f64 * f64::EPSILON) + f64::MIN_POSITIVE).magnitude())
}

/// A matrix of intervals.
#[derive(Clone, Debug)]
pub struct Enclosure {
    pub rows: Vec<Vec<Interval>>,
}

impl From<&Matrix> for Enclosure {
    fn from(matrix: &Matrix) -> Self {
        Self { rows: matrix.iter_rows().map(points).collect() }
    }
}

impl Enclosure {
    pub fn columns(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    /// Holds `weightsᵀ self`.
    pub fn combine<T: Into<Interval> + Copy>(&self, weights: &[T]) -> Vec<Interval> {
        if weights.len() != self.rows.len() {
            return vec![Interval::WHOLE; self.columns()];
        }
        let mut sum = vec![Interval::from(0.0); self.columns()];
        for (row, weight) in self.rows.iter().zip(weights) {
            let weight: Interval = (*weight).into();
            if weight.magnitude() != 0.0 {
                sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum = *sum + *entry * weight);
            }
        }
        sum
    }

    /// Holds `self * right`.
    pub fn times(&self, right: &Self) -> Self {
        Self { rows: self.rows.iter().map(|row| right.combine(row)).collect() }
    }

    fn each(&self, part: fn(Interval) -> f64) -> Matrix {
        Matrix::from_fn(self.rows.len(), self.columns(), |i, j| part(self.rows[i][j]))
    }

    pub fn midpoint(&self) -> Matrix {
        self.each(Interval::midpoint)
    }

    pub fn radius(&self) -> Matrix {
        self.each(Interval::radius)
    }

    pub fn magnitude(&self) -> Matrix {
        self.each(Interval::magnitude)
    }
}
