//! Convex polyhedra and their algebra.
