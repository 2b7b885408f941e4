//! Diagnosis, adaptation, exploration and simulation of safe designs.

mod form;
mod glitch;
mod history;
mod regulation;
mod remedies;
mod sampling;
mod watch;

pub use form::BetterForm;
pub use glitch::glitches;
pub use history::{History, Reading, Transition, View};
pub use regulation::{sampled_plants, weights_from_limits};
pub use remedies::{Remedies, Slower};
pub use sampling::{Bias, WithinSteps, every_start, least_scale, other_starts};
pub use watch::{Replay, Watch};
