//! Linear plants: simulation, Lyapunov and Riccati equations.
