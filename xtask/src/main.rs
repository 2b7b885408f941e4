//! Benchmarks, figures and checks of the workspace.

fn main() {}
