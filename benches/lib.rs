//! The criterion benchmarks, one file for each part. Their plants are `closed_loop::examples`.
