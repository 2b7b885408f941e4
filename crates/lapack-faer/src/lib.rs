//! The LAPACK routines that Clarabel calls, in Rust.
