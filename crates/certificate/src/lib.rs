//! Safe designs, and the small verifier that proves them.
