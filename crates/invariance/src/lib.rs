//! Robust gains and safe sets for every model in a set.
