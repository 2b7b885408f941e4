//! What the libraries find out about a problem, in the words and the lines of the user's files.

mod bound;
mod guarantee;
mod no_design;
mod no_models;
mod steps;

pub use bound::{Bounds, better_form, changed_keys, verdict};
pub use guarantee::{assumption, beyond_log, fill, small_set};
pub use no_design::Attempt;
pub use no_models::no_models;
pub use steps::within_steps;
