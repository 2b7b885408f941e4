//! How a command ends: what it prints, where, and with which exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};

/// What a command that is done has to say, for a program and for a person.
pub struct Answer {
    pub json: Value,
    pub text: String,
}

/// Why a command has no answer.
#[derive(Debug)]
pub enum Failure {
    /// Exit 1: the input is valid and has no answer. The keys of `details` join the JSON object.
    NoAnswer { status: &'static str, message: String, details: Value },
    /// Exit 2: bad input or usage. The message names the place, and what would help.
    BadInput(String),
}

impl Failure {
    /// Bad input in a file.
    pub fn in_file(path: &Path, fault: impl Display) -> Self {
        Self::BadInput(format!("{}: {fault}", path.display()))
    }

    /// The same failure, with one more key in its JSON object.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        if let Self::NoAnswer { details, .. } = &mut self {
            details[key] = value;
        }
        self
    }
}

/// `None` where the command has already written all that it had to, as a stream does.
pub type Outcome = Result<Option<Answer>, Failure>;

pub fn finish(outcome: Outcome, json: bool) -> ExitCode {
    let (printed, code) = match outcome {
        Ok(answer) => (answer.map(|a| if json { a.json.to_string() } else { a.text }), 0),
        Err(Failure::NoAnswer { status, message, details }) => {
            complain(&format!("{status}: {message}"));
            let mut object = if details.is_object() { details } else { json!({}) };
            object["status"] = status.into();
            object["message"] = message.into();
            (json.then(|| object.to_string()), 1)
        }
        Err(Failure::BadInput(message)) => {
            complain(&format!("error: {message}"));
            (None, 2)
        }
    };
    match printed.map(|text| writeln!(io::stdout(), "{}", text.trim_end())) {
        Some(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format!("error: cannot write the answer: {error}"));
            ExitCode::from(2)
        }
        _ => ExitCode::from(code),
    }
}

/// Writes a line to stderr.
pub fn complain(message: &str) {
    // With stderr closed there is nowhere left to say anything.
    let _ = writeln!(io::stderr(), "{message}");
}
