//! What is asked of a design, and the ways in which there may be none.

use std::ops::ControlFlow;

use certificate::{Labels, Method};
use dense::{Matrix, Threads};
use sysid_smi::ModelSet;

use crate::MOST_EXPLICIT_STATES;
use crate::frame::Frame;

/// With more states and inputs together, the explicit method's polytopes have too many vertices.
const MOST_EXPLICIT_PAIR: usize = 7;

/// The choices of a design. The defaults suit any plant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The decay rate that the gain must certify, between 0 and 1. By default one is chosen.
    pub rate: Option<f64>,
    /// A gain to use and certify, `u = u0 + K (x - x0)` on the whole state. By default one is found.
    pub gain: Option<Matrix>,
    /// The kind of safe set. By default it is explicit where that is quick, and else lifted.
    pub method: Option<Method>,
    /// Names to store in the design.
    pub labels: Labels,
    /// How many threads to use.
    pub threads: Threads,
}

/// What a design is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Bounding the models.
    Models,
    /// Finding the gain.
    Gain,
    /// Finding the safe set.
    SafeSet {
        /// How many steps ahead the search has looked.
        step: usize,
    },
    /// Running the verifier.
    Proof,
}

/// Why there is no design.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The limits or the options make no sense.
    #[error(transparent)]
    Problem(#[from] problem::Error),
    /// No safe set was found.
    #[error("{}", if *proved { "no set of states can be kept within the limits" } else { "no safe set was found, though one may exist" })]
    NoSafeSet {
        /// Whether it was shown, in floating point, that none exists.
        proved: bool,
    },
    /// A safe set exists, and the rate or the gain that was asked for cannot be certified.
    #[error("a safe set exists, but the rate or the gain that was asked for cannot be certified")]
    NoGain,
    /// The search found a set that the verifier cannot prove, as where the numbers span more than
    /// double precision can hold.
    #[error("a set was found, but the verifier refuses it: {0}")]
    Unproved(certificate::Error),
    /// The progress callback asked to stop.
    #[error("the design was cancelled")]
    Cancelled,
}

/// How hard the explicit method tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// It gives up once it has spent its budget.
    Quick,
    /// It thins its facets, so as to finish.
    Thorough,
}

/// Why a method stopped without a design.
#[derive(Debug)]
pub(crate) enum Stop {
    TooLarge,
    Empty { proved: bool },
    NoGain,
    Unproved(certificate::Error),
    Cancelled,
}

impl From<certificate::Error> for Stop {
    fn from(error: certificate::Error) -> Self {
        Self::Unproved(error)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::TooLarge => Self::NoSafeSet { proved: false },
            Stop::Empty { proved } => Self::NoSafeSet { proved },
            Stop::NoGain => Self::NoGain,
            Stop::Unproved(error) => Self::Unproved(error),
            Stop::Cancelled => Self::Cancelled,
        }
    }
}

/// All that a method works from.
pub(crate) struct Request<'a> {
    pub models: &'a ModelSet,
    pub options: &'a Options,
    pub frame: Frame,
    progress: &'a (dyn Fn(Stage) -> ControlFlow<()> + Sync),
}

impl<'a> Request<'a> {
    pub fn new(
        models: &'a ModelSet,
        options: &'a Options,
        progress: &'a (dyn Fn(Stage) -> ControlFlow<()> + Sync),
    ) -> Result<Self, problem::Error> {
        options.validate(models.problem())?;
        Ok(Self {
            models,
            options,
            frame: Frame::new(models.problem(), models.noise_echo())?,
            progress,
        })
    }

    /// Reports a stage, and stops if the caller says so.
    pub fn tell(&self, stage: Stage) -> Result<(), Stop> {
        if (self.progress)(stage).is_break() { Err(Stop::Cancelled) } else { Ok(()) }
    }
}

impl Options {
    /// Checks these options and the problem's limits, without any search.
    ///
    /// # Errors
    /// Names the option or the limit that makes no sense.
    pub fn validate(&self, problem: &problem::Problem) -> Result<(), problem::Error> {
        problem.validate()?;
        let layout = problem.layout();
        let (inputs, states) = (layout.inputs, layout.states());
        let fault = |key, fault: String| Err(problem::Error { key, fault });
        if let Some(rate) = self.rate.filter(|rate| !(*rate > 0.0 && *rate < 1.0)) {
            return fault("rate", format!("is {rate}, and must lie between 0 and 1"));
        }
        if self
            .gain
            .as_ref()
            .is_some_and(|gain| gain.shape() != (inputs, states) || !gain.is_finite())
        {
            return fault("gain", format!("needs {inputs} rows of {states} finite entries"));
        }
        if self.method == Some(Method::Explicit) && states > MOST_EXPLICIT_STATES {
            let most = MOST_EXPLICIT_STATES;
            return fault(
                "method",
                format!("\"explicit\" takes up to {most} states, not {states}; use \"auto\""),
            );
        }
        if self.method == Some(Method::Explicit) && states + inputs > MOST_EXPLICIT_PAIR {
            let (most, size) = (MOST_EXPLICIT_PAIR, states + inputs);
            return fault(
                "method",
                format!(
                    "\"explicit\" takes up to {most} states and inputs together, not {size}; use \"auto\""
                ),
            );
        }
        crate::frame::extent(&problem.state, "state")?;
        crate::frame::extent(&problem.input, "input").map(drop)
    }
}
