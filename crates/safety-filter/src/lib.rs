//! A microsecond filter that keeps any controller inside a safe set.

#![cfg_attr(not(feature = "std"), no_std)]

mod guard;

pub use guard::{Error, Guard, Status};
