//! Small dense linear and quadratic programs, with warm starts and no heap.

#![cfg_attr(not(feature = "std"), no_std)]

pub mod kernel;
mod lp;
mod qp;

#[cfg(feature = "std")]
pub use lp::LinearProgram;
pub use lp::{LentProgram, Program, Status, program_storage};
pub use qp::{Nearest, Progress};
#[cfg(feature = "std")]
pub use qp::{QpError, QuadraticProgram};
