//! Robust gains and safe sets for every model in a set.
//!
//! [`design`] turns a model set into a gain, a safe set and a filter, and returns them only after
//! the verifier of `certificate` has proved them.
//!
//! ```
//! use dense::Matrix;
//! use problem::{Problem, Samples, Set};
//! use safety_filter::{Guard, Status};
//! use sysid_smi::ModelSet;
//!
//! let mut problem = Problem::new(
//!     Set::around_origin(&[0.01, 0.01]), // the disturbance
//!     Set::around_origin(&[1.0, 1.0]),   // position and speed
//!     Set::around_origin(&[1.0]),        // the force
//! );
//! // The mass is known to within 20%. A log would serve in place of these models.
//! problem.models = [0.08, 0.12].map(|b| Matrix::from([[1.0, 0.1, 0.0], [0.0, 1.0, b]])).to_vec();
//! let models = ModelSet::new(&problem, Samples::none(&problem.layout()), &Default::default())?;
//! let design = invariance::design(&models, &Default::default())?;
//!
//! let (mut filter, mut force) = (design.filter(), [0.0]);
//! assert_eq!(filter.step(&[0.0, 0.0], &[1.0], &mut force)?, Status::Passed);
//! assert_eq!(filter.step(&[0.9, 0.9], &[1.0], &mut force)?, Status::Outside); // too late to brake
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! There are two methods. The explicit one finds the largest safe set, facet by facet, for up to
//! three states. The lifted one needs no vertices, and serves for up to [`problem::MOST_STATES`].

mod coverage;
mod explicit;
mod frame;
mod lifted;
mod noise;
pub mod positive;
mod request;
mod search;
mod steady;

use std::ops::ControlFlow;

use certificate::{Design, Method};
use sysid_smi::ModelSet;

pub use coverage::{Coverage, coverage};
pub use explicit::{Bracket, largest_safe_set};
pub use frame::bounding_box;
pub use request::{Error, Options, Stage};
pub use search::{OuterBound, Search};

use request::{Effort, Request, Stop};

/// The most entries of the whole state for which the explicit method is the first choice, or may be
/// asked for.
pub const MOST_EXPLICIT_STATES: usize = 3;

/// Up to this many states, the explicit method is also tried where the lifted one finds nothing.
/// That serves a rig of one output with lags and a delay, whose log leaves a large model error.
const MOST_FALLBACK_STATES: usize = 4;

/// A gain and a safe set for every model of the set, proved by the verifier.
///
/// The same models and options give the same design, on any number of threads.
///
/// # Errors
/// If the limits or the options make no sense, or no safe set or no such gain is found.
pub fn design(models: &ModelSet, options: &Options) -> Result<Design, Error> {
    design_with_progress(models, options, &|_| ControlFlow::Continue(()))
}

/// As [`design`], telling `progress` of each stage. It may answer with a break.
///
/// # Errors
/// As [`design`], or [`Error::Cancelled`].
pub fn design_with_progress(
    models: &ModelSet,
    options: &Options,
    progress: &(dyn Fn(Stage) -> ControlFlow<()> + Sync),
) -> Result<Design, Error> {
    let request = Request::new(models, options, progress)?;
    let explicit = |effort| explicit::design(&request, effort);
    let found = match options.method {
        Some(Method::Explicit) => explicit(Effort::Thorough),
        None if request.frame.states() <= MOST_EXPLICIT_STATES => match explicit(Effort::Quick) {
            Err(Stop::TooLarge | Stop::Empty { proved: false } | Stop::Unproved(_)) => {
                lifted::design(&request)
            }
            decided => decided,
        },
        None if request.frame.states() <= MOST_FALLBACK_STATES => match lifted::design(&request) {
            Err(Stop::Empty { proved: false }) => match explicit(Effort::Quick) {
                Err(Stop::Unproved(_)) => Err(Stop::Empty { proved: false }),
                decided => decided,
            },
            decided => decided,
        },
        _ => lifted::design(&request),
    };
    found.map_err(Error::from)
}
