//! Convex polyhedra and their algebra.

mod carving;

pub use carving::{Carving, Shadow};
