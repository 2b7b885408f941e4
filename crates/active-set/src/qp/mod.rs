//! Quadratic programs, as the nearest point of a polyhedron.

mod basis;
mod lanes;
mod nearest;
#[cfg(feature = "std")]
mod owned;

pub use nearest::{Nearest, Progress};
#[cfg(feature = "std")]
pub use owned::{QpError, QuadraticProgram};
