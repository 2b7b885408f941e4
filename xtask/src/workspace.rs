//! What the tasks share: the checkout's files, and running programs in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A path inside the checkout.
pub fn path(relative: &str) -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).join(relative)
}

pub fn read(relative: &str) -> Result<String> {
    fs::read_to_string(path(relative)).with_context(|| format!("cannot read {relative}"))
}

/// Writes a file of the checkout, such as `docs/figures/NAME.svg`, and says so.
pub fn write(relative: &str, text: &str) -> Result<()> {
    let file = path(relative);
    fs::create_dir_all(file.parent().context("a file has a folder")?)?;
    fs::write(&file, text).with_context(|| format!("cannot write {relative}"))?;
    println!("wrote {relative}");
    Ok(())
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->` in a page.
pub fn replace_section(page: &str, name: &str, text: &str) -> Result<()> {
    let (old, start, end) = (read(page)?, format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let parts = old.split_once(&start).zip(old.split_once(&end));
    let ((before, _), (_, after)) =
        parts.with_context(|| format!("{page} lacks {start} or {end}"))?;
    write(page, &format!("{before}{start}\n\n{text}\n{end}{after}"))
}

/// Cargo, at the top of the checkout.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.args(arguments).current_dir(path(""));
    command
}

/// Runs a program to its end, and returns its stdout. Its stderr goes to ours.
pub fn output(command: &mut Command) -> Result<String> {
    let ended = command.stderr(Stdio::inherit()).output();
    let ended = ended.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
    Ok(String::from_utf8(ended.stdout)?)
}

/// Cargo's description of each member of the workspace.
pub fn members() -> Result<Vec<serde_json::Value>> {
    let text = output(&mut cargo(&["metadata", "--no-deps", "--format-version", "1"]))?;
    let mut metadata: serde_json::Value = serde_json::from_str(&text)?;
    Ok(serde_json::from_value(metadata["packages"].take())?)
}
