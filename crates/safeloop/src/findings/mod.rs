//! What the libraries find out about a problem, in the words and the lines of the user's files.

mod guarantee;
mod no_design;
mod no_models;
mod steps;

pub use guarantee::{assumption, fill, small_set};
pub use no_design::Attempt;
pub use no_models::no_models;
pub use steps::within_steps;
