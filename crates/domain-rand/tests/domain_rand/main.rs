//! Designs against closed forms, grids, finite differences and a Lyapunov solver of another kind.

#![allow(clippy::unwrap_used, clippy::panic)]

mod constraints;
mod failures;
mod methods;
mod oracle;
mod paper;
mod sampling;
