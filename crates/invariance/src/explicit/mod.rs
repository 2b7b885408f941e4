//! The explicit method.

use certificate::{Design, Draft};

use crate::request::{Effort, Request, Stop};

pub(crate) fn draft(_request: &Request<'_>, _effort: Effort) -> Result<Draft, Stop> {
    Err(Stop::TooLarge)
}

pub(crate) fn bracket(_design: &Design) -> Option<(f64, f64)> {
    None
}
