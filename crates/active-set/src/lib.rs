//! Small dense linear and quadratic programs, with warm starts and no heap.

#![cfg_attr(not(feature = "std"), no_std)]
