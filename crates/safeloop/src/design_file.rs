//! Opening a design file, which proves it again.

use std::path::Path;

use certificate::{Design, Error};
use serde_json::json;

use crate::files::read_text;
use crate::outcome::Failure;

/// The design in a file. One that cannot be read is bad input, and one that is not proved has no answer.
pub fn read_design(path: &Path) -> Result<Design, Failure> {
    Design::from_json(&read_text(path)?).map_err(|error| refusal(path, &error))
}

pub fn refusal(path: &Path, error: &Error) -> Failure {
    let (status, details) = match error {
        Error::Newer(_) => return Failure::in_file(path, error),
        Error::Unreadable(_) => {
            return Failure::in_file(
                path,
                format_args!("{error}. `safeloop design` makes one from a problem file."),
            );
        }
        Error::Edited => ("edited", json!({})),
        Error::Unproved { claim, .. } => ("unproved", json!({ "claim": claim.to_string() })),
    };
    let message = format!("{}: {error}. Make it anew with `safeloop design`.", path.display());
    Failure::NoAnswer { status, message, details }
}
