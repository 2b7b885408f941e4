//! Identification, against the true plant, closed forms and minilp.

mod bound;
mod hard;
mod model_set;
mod noise;
mod online;
mod plant;
