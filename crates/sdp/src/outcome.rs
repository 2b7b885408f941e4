//! What solving gives.

use dense::Matrix;

use crate::Affine;

/// How a well-formed program ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Feasible and optimal, to the tolerance.
    Solved(Solution),
    /// The solver found a certificate, to the tolerance, that no point meets the constraints.
    Infeasible,
    /// The solver found a direction along which the objective falls without end.
    Unbounded,
    /// The solver stopped without deciding. This is no evidence of infeasibility.
    Unknown {
        /// Its last iterate, if finite. Often useful, but check it.
        last: Option<Solution>,
    },
}

impl Outcome {
    /// The solution, or else the last iterate, for callers who check the answer themselves.
    pub fn candidate(self) -> Option<Solution> {
        match self {
            Self::Solved(solution) => Some(solution),
            Self::Unknown { last } => last,
            Self::Infeasible | Self::Unbounded => None,
        }
    }
}

/// A value for each variable.
#[derive(Clone, Debug)]
pub struct Solution {
    pub(crate) point: Vec<f64>,
    /// The objective at this point.
    pub objective: f64,
    /// The interior-point iterations that it took.
    pub iterations: u32,
}

impl Solution {
    /// The value of a variable or an expression of the program that was solved.
    pub fn value(&self, expression: &Affine) -> Matrix {
        expression.at(&self.point)
    }

    /// The value of a 1 by 1 expression; NaN for any other shape.
    pub fn scalar(&self, expression: &Affine) -> f64 {
        if expression.shape == (1, 1) { self.value(expression)[(0, 0)] } else { f64::NAN }
    }
}

/// Why a program cannot be given to the solver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Two shapes do not fit.
    #[error("the shapes {left:?} and {right:?} do not fit in {operation}")]
    Shapes {
        /// What was being built.
        operation: &'static str,
        /// The shape of the expression.
        left: (usize, usize),
        /// That of the other operand, or the shape that was needed.
        right: (usize, usize),
    },
    /// A symmetric block matrix was not given by its lower triangle.
    #[error(
        "row {row} of a symmetric block matrix has {blocks} blocks: give those up to the diagonal"
    )]
    NotTriangular {
        /// The row of blocks.
        row: usize,
        /// Its length.
        blocks: usize,
    },
    /// A matrix that must be positive semidefinite differs from its transpose.
    #[error("the matrix of constraint {0} is not symmetric")]
    NotSymmetric(usize),
    /// A coefficient is infinite or NaN.
    #[error("a coefficient is not finite")]
    NotFinite,
    /// An expression uses a variable that this program does not have.
    #[error("a variable belongs to another program")]
    ForeignVariable,
    /// Clarabel refused the program or the settings.
    #[error("the solver refused the program: {0}")]
    Refused(String),
}
