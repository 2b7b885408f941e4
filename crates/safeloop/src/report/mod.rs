//! Reports: each is one HTML page, with no script and no link to any other file.

mod design;
mod history;
mod page;
mod robust_lqr;
mod runs;
mod safe_set;

use std::path::Path;

pub use self::design::{Certified, no_design};
use self::page::{Page, Tone};
pub use self::robust_lqr::{no_gain, stabilized};
pub use self::runs::simulation;
use crate::files::Output;
use crate::outcome::{Failure, complain};

/// Claims the file of `--report`, if one is asked for. It must be none of the command's `others`.
pub fn claim(path: Option<&Path>, others: &[impl AsRef<Path>]) -> Result<Option<Output>, Failure> {
    path.map(|path| Output::claim(path, others)).transpose()
}

/// Writes the page of a problem that has no answer, so that no earlier verdict stays in its place.
fn refuse(
    report: Option<&Output>,
    failure: &Failure,
    mut page: Page,
    more: impl FnOnce(&mut Page),
) {
    if let (Some(report), Failure::NoAnswer { status, message, .. }) = (report, failure) {
        page.notice(Tone::Bad, &format!("No answer: {}", status.replace('-', " ")), message);
        more(&mut page);
        if let Err(Failure::BadInput(fault)) = report.write(page.finish()) {
            complain(&format!("error: {fault}"));
        }
    }
}
