//! Outward-rounded intervals, and exact signs where they cannot decide.
