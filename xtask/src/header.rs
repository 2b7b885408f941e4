//! Generates the C header from the source of `safety-filter-c`.

use anyhow::{Result, anyhow, ensure};

use crate::workspace::{path, read, write};

const HEADER: &str = "crates/safety-filter-c/include/safeloop_filter.h";

pub fn run(check: bool) -> Result<()> {
    let folder = path("crates/safety-filter-c");
    let config =
        cbindgen::Config::from_file(folder.join("cbindgen.toml")).map_err(|e| anyhow!(e))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut bytes = Vec::new();
    builder.generate()?.write(&mut bytes);
    let text = String::from_utf8(bytes)?;
    if !check {
        return write(HEADER, &text);
    }
    ensure!(read(HEADER)?.lines().eq(text.lines()), "{HEADER} is stale: run `cargo xtask header`");
    Ok(())
}
