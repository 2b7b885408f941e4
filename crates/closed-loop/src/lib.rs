//! Diagnosis, adaptation, exploration and simulation of safe designs.

mod history;

pub use history::{History, Reading, Transition, View};
