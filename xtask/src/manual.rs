//! The pages that hold Rust, which `cargo test` runs as doctests.

#![cfg(doctest)]
#![allow(rustdoc::invalid_codeblock_attributes, reason = "`file=NAME` is for another test")]

#[doc = include_str!("../../docs/embedding.md")]
mod embedding {}

#[doc = include_str!("../../docs/explicit.md")]
mod explicit {}

#[doc = include_str!("../../docs/learning.md")]
mod learning {}

#[doc = include_str!("../../docs/robust-lqr.md")]
mod robust_lqr {}

#[doc = include_str!("../../docs/simulation.md")]
mod simulation {}

#[doc = include_str!("../../docs/identification.md")]
mod identification {}

#[doc = include_str!("../../docs/solvers.md")]
mod solvers {}

#[doc = include_str!("../../docs/polytope.md")]
mod polytope {}
