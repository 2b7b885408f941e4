//! Diagnosis, adaptation, exploration and simulation of safe designs.
//!
//! A [`Pilot`] runs a plant under a design: a learning controller behind the filter, with
//! [`Adaptation`] or safe exploration if asked. [`simulation`] runs pilots against a simulated plant.
//!
//! ```
//! use closed_loop::{examples, simulation::simulate};
//! use dense::Threads;
//!
//! let chain = examples::chain(2);
//! let design = chain.design(chain.log_steps, 0)?;
//! let traces = simulate(&design, &chain.scenario, Threads::All)?;
//! assert!(traces[0].violations.is_empty());
//! # Ok::<(), closed_loop::RunError>(())
//! ```
//!
//! [`History`] puts a whole state together from measured outputs, [`Watch`] and [`Replay`] hold a
//! design to what its plant really does, and [`Remedies`] tries what would help where there is none.

mod adaptation;
pub mod examples;
mod exploration;
mod form;
mod glitch;
mod history;
mod pilot;
pub mod portrait;
mod regulation;
mod remedies;
mod sampling;
pub mod simulation;
mod watch;

pub use adaptation::{Adaptation, MOST_ADAPT_EVERY};
pub use form::BetterForm;
pub use glitch::glitches;
pub use history::{History, Reading, Transition, View};
pub use pilot::{
    Action, Pilot, RunError, Settings, fixed_constraints, nominal_plant, pair_limits,
    target_is_outside,
};
pub use regulation::{provable_decay, sampled_plants, weights_from_limits};
pub use remedies::{Change, Remedies, Slower};
pub use sampling::{Bias, Start, WithinSteps, every_start, least_scale, other_starts};
pub use watch::{Replay, Watch};
