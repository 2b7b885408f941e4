//! The Gauss-Newton matrix, with a row for each entry of the gain, and its factors.

use dense::{Matrix, dot};

/// Shares of the diagonal added in turn until a matrix factors. The curvature is singular where no
/// noise reaches a state.
const DAMPINGS: [f64; 4] = [1e-13, 1e-9, 1e-5, 1.0];

/// A positive semidefinite matrix.
#[derive(Clone)]
pub enum Curvature {
    Whole(Matrix),
    /// `inputs ⊗ states`, which for a large gain is far cheaper to form and to factor.
    Kronecker {
        inputs: Matrix,
        states: Matrix,
    },
}

impl Curvature {
    pub fn whole(self) -> Matrix {
        match self {
            Self::Whole(matrix) => matrix,
            Self::Kronecker { ref inputs, ref states } => {
                self.among(&Vec::from_iter(0..inputs.rows() * states.rows()))
            }
        }
    }

    fn among(&self, entries: &[usize]) -> Matrix {
        let size = entries.len();
        match self {
            Self::Whole(matrix) => {
                Matrix::from_fn(size, size, |i, j| matrix[(entries[i], entries[j])])
            }
            Self::Kronecker { inputs, states } => {
                let places =
                    Vec::from_iter(entries.iter().map(|k| (k / states.rows(), k % states.rows())));
                Matrix::from_fn(size, size, |i, j| {
                    inputs[(places[i].0, places[j].0)] * states[(places[i].1, places[j].1)]
                })
            }
        }
    }

    pub fn is_finite(&self) -> bool {
        match self {
            Self::Whole(matrix) => matrix.is_finite(),
            Self::Kronecker { inputs, states } => inputs.is_finite() && states.is_finite(),
        }
    }

    /// The quadratic form at a change of the gain.
    pub fn along(&self, step: &Matrix) -> f64 {
        match self {
            Self::Whole(matrix) => dot(step.as_slice(), &matrix.apply(step.as_slice())),
            Self::Kronecker { inputs, states } => {
                dot(step.as_slice(), (&(inputs * step) * states).as_slice())
            }
        }
    }

    /// `L`, with `L Lᵀ` the curvature among these entries of the gain.
    pub fn root(&self, entries: &[usize]) -> Option<Matrix> {
        root(&self.among(entries))
    }

    /// Replaces `values`, one for each of these `entries`, by the inverse curvature times them.
    pub fn solve(&self, entries: &[usize], values: &mut [f64]) -> Option<()> {
        match self {
            Self::Kronecker { inputs, states }
                if entries.len() == inputs.rows() * states.rows() =>
            {
                let (inputs, states) = (root(inputs)?, root(states)?);
                values.chunks_exact_mut(states.rows()).for_each(|row| substitute(&states, row));
                for j in 0..states.rows() {
                    let mut column =
                        Vec::from_iter(values[j..].iter().step_by(states.rows()).copied());
                    substitute(&inputs, &mut column);
                    values[j..]
                        .iter_mut()
                        .step_by(states.rows())
                        .zip(column)
                        .for_each(|(to, from)| *to = from);
                }
            }
            _ => substitute(&self.root(entries)?, values),
        }
        Some(())
    }
}

fn root(matrix: &Matrix) -> Option<Matrix> {
    let floor = matrix.trace() * f64::EPSILON + f64::MIN_POSITIVE;
    DAMPINGS.iter().find_map(|damping| {
        let mut damped = matrix.clone();
        (0..damped.rows()).for_each(|i| damped[(i, i)] += damping * (damped[(i, i)] + floor));
        damped.cholesky()
    })
}

/// `values ← (L Lᵀ)⁻¹ values`.
fn substitute(root: &Matrix, values: &mut [f64]) {
    for (i, row) in root.iter_rows().enumerate() {
        values[i] = (values[i] - dot(&row[..i], &values[..i])) / row[i];
    }
    for (i, row) in root.iter_rows().enumerate().rev() {
        let value = values[i] / row[i];
        values[i] = value;
        values[..i].iter_mut().zip(row).for_each(|(rest, entry)| *rest -= value * entry);
    }
}
