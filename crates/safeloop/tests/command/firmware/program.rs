//! The same program as `main.c`, on an exported Rust module.

mod design;

use safety_filter::{Filter, Guard};

fn main() {
    let mut storage = [0.0; design::STORAGE];
    let mut filter = Filter::new(design::TABLES, &mut storage).unwrap();
    println!("{}\n{}", design::STATE_NAMES[0], design::INPUT_NAMES[0]);
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let pair: Vec<f64> = line.split(' ').map(|n| f64::from_bits(n.parse().unwrap())).collect();
        let ((state, wanted), mut input) = (pair.split_at(design::STATES), [0.0; design::INPUTS]);
        let status = filter.step(state, wanted, &mut input).unwrap();
        println!("{} {}", status.name(), input[0].to_bits());
    }
}
