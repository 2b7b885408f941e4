//! Diagnosis, adaptation, exploration and simulation of safe designs.
