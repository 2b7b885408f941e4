//! Builds the documentation of every crate.

use anyhow::Result;

use crate::workspace::{cargo, output};

pub fn run() -> Result<()> {
    let arguments =
        ["doc", "--workspace", "--no-deps", "--exclude", "xtask", "--exclude", "benches"];
    output(cargo(&arguments).env("RUSTDOCFLAGS", "-D warnings")).map(drop)
}
