//! Packages the crates, and uses them from outside the checkout as a stranger would.
//!
//! All builds are unoptimised and share one folder, so that each dependency is compiled once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{self, output, path};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Crates whose front page must run with nothing else: the dependency's extra keys, and what must
/// not be among its features and dependencies.
const ALONE: [(&str, &str, &str); 2] = [
    ("safeloop-polytope", "", "clarabel"),
    ("safeloop-safety-filter", ", default-features = false", "feature \"std\""),
];

/// A folder outside the checkout, in which the unpacked crates stand in for those of crates.io.
struct Outside(tempfile::TempDir);

pub fn run() -> Result<()> {
    let outside = Outside(tempfile::tempdir()?);
    let mut packages = workspace::members()?;
    packages.retain(|package| package["publish"].is_null());
    output(outside.cargo(&["package", "--workspace", "--allow-dirty"]).current_dir(path("")))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for package in &packages {
        let folder = outside.unpack(package).with_context(|| name(package).to_owned())?;
        patches += &format!("{}.path = {}\n", name(package), Value::from(folder.to_str()));
    }
    println!(
        "{} crates are packaged, each with its metadata, licences and front page",
        packages.len()
    );

    let url = format!("file://{}", path("").display());
    outside.install("the git URL", &["--git", &url, "--locked", "safeloop"])?;
    outside.write(".cargo/config.toml", &patches)?;
    outside.install("the packaged crate", &["--path", &format!("safeloop-{VERSION}")])?;

    let libraries = packages.iter().filter_map(|package| Some((name(package), library(package)?)));
    for (package, library) in libraries {
        outside.depend_on(package, library).with_context(|| package.to_owned())?;
        println!("a fresh crate builds on {package} alone");
    }
    Ok(())
}

fn name(package: &Value) -> &str {
    package["name"].as_str().unwrap_or_default()
}

fn library(package: &Value) -> Option<&str> {
    package["targets"].as_array()?.iter().find(|target| target["kind"][0] == "lib")?["name"]
        .as_str()
}

/// The first example of a crate's front page.
fn example(folder: &Path) -> Result<String> {
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let page = source.lines().filter_map(|line| line.strip_prefix("//!")).map(str::trim_start);
    let page =
        page.map(|line| line.strip_prefix("# ").unwrap_or(line)).collect::<Vec<_>>().join("\n");
    let mut blocks = page.split("```").skip(1).step_by(2);
    Ok(blocks
        .find(|block| block.starts_with('\n'))
        .context("its front page has no example")?
        .into())
}

impl Outside {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let file = self.path(name);
        fs::create_dir_all(file.parent().context("a file has a folder")?)?;
        Ok(fs::write(file, text)?)
    }

    fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = workspace::cargo(arguments);
        command.current_dir(self.0.path()).env("CARGO_TARGET_DIR", self.path("target"));
        // A packaged crate has lost the workspace's profile. These make the two alike.
        for key in ["DEBUG", "DEBUG_ASSERTIONS", "OVERFLOW_CHECKS"] {
            command.env(format!("CARGO_PROFILE_DEV_{key}"), "false");
        }
        command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
        command
    }

    fn unpack(&self, package: &Value) -> Result<PathBuf> {
        let stem = format!("{}-{VERSION}", name(package));
        let archive = format!("target/package/{stem}.crate");
        output(Command::new("tar").args(["-xzf", &archive]).current_dir(self.0.path()))?;
        for key in ["description", "license", "rust_version", "keywords", "categories"] {
            ensure!(package[key].is_string() || package[key][0].is_string(), "it has no `{key}`");
        }
        let folder = self.path(&stem);
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(folder.join(file).is_file(), "it has no {file}");
        }
        library(package).map(|_| example(&folder)).transpose()?;
        Ok(folder)
    }

    fn install(&self, source: &str, arguments: &[&str]) -> Result<()> {
        output(
            self.cargo(&["install", "--debug", "--force", "--root", "installed"]).args(arguments),
        )?;
        let mut demo = Command::new(self.path("installed/bin/safeloop"));
        let answer: Value = serde_json::from_str(&output(demo.args(["demo", "--json"]))?)?;
        ensure!(answer["controllers"][0]["violations"] == 0, "the demo answers {answer}");
        println!("installed from {source}, the command runs the demo");
        Ok(())
    }

    fn depend_on(&self, package: &str, library: &str) -> Result<()> {
        let alone = ALONE.iter().find(|(name, ..)| *name == package);
        let keys = alone.map_or("", |(_, keys, _)| keys);
        let manifest = format!(
            "package = {{ name = 'fresh', edition = '2024' }}\n\
             dependencies.{package} = {{ version = '{VERSION}'{keys} }}\n"
        );
        self.write("fresh/Cargo.toml", &manifest)?;
        let cargo = |arguments: &[&str]| {
            output(self.cargo(arguments).arg("--quiet").current_dir(self.path("fresh")))
        };
        let Some((.., unwanted)) = alone else {
            self.write("fresh/src/main.rs", &format!("use {library} as _;\nfn main() {{}}\n"))?;
            return cargo(&["build"]).map(drop);
        };
        let example = example(&self.path(&format!("{package}-{VERSION}")))?;
        self.write("fresh/src/main.rs", &format!("fn main() {{ (|| {{{example}}})().unwrap() }}"))?;
        cargo(&["run"])?;
        ensure!(!cargo(&["tree", "--edges=features"])?.contains(unwanted), "it brings {unwanted}");
        Ok(())
    }
}
