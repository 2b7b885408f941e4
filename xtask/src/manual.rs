//! The pages that hold Rust, which `cargo test` runs as doctests.

#![cfg(doctest)]

#[doc = include_str!("../../docs/embedding.md")]
mod embedding {}
