//! `safeloop export`: a design as constant data for Rust or C.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::design_file::read_design;
use crate::export::{Export, Language, Memory};
use crate::files::Output;
use crate::outcome::{Answer, Failure, Outcome};

const EXAMPLES: &str = "Examples:
  safeloop export design.json --out converter.h
  safeloop export design.json --out src/converter.rs

The design is proved again first. The filter that reads these tables is the code of `safeloop filter`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The design file.
    design: PathBuf,
    /// The file to write. Its name also starts each name in a C header.
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// The language, where the file's name does not end in .h, .hpp or .rs.
    #[arg(long)]
    language: Option<Language>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let path = &arguments.out;
    let extension = path.extension().map(|extension| extension.to_ascii_lowercase());
    let language = match (arguments.language, extension.as_ref().and_then(|e| e.to_str())) {
        (Some(language), _) => language,
        (None, Some("h" | "hpp")) => Language::C,
        (None, Some("rs")) => Language::Rust,
        _ => return Err(Failure::in_file(path, "end the name in .h or .rs, or give --language")),
    };
    if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("safeloop_filter.h")) {
        return Err(Failure::in_file(path, "is the library's own header; choose another name"));
    }
    let out = Output::claim(path, &[&arguments.design])?;
    let design = read_design(&arguments.design)?;
    let export = Export::new(&design, language);
    out.write(export.text(&prefix(path)))?;
    let Memory { constant, working } = export.memory();
    Ok(Some(Answer {
        json: json!({ "constant_bytes": constant, "storage_bytes": working }),
        text: format!(
            "Written to {}. The filter needs {constant} bytes of constant tables, {working} bytes \
             of storage, and no heap.",
            path.display()
        ),
    }))
}

/// A file's stem as a C identifier in capitals.
fn prefix(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
    let name = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("DESIGN_{name}")
    }
}
