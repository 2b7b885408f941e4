//! The best LQR gain for a family of sampled plants.
