//! Inputs that the benchmarks share.

use certificate::Design;
use closed_loop::examples::Example;
use problem::Samples;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safety_filter::Guard;

/// A wanted input is held for this many steps, which presses the plant against its limits.
const HOLD: usize = 25;

/// The state and the wanted input at each step of an example's true plant behind a design's filter.
///
/// # Errors
/// If the design is not one of this example.
pub fn pushed_run(
    example: &Example,
    design: &Design,
    steps: usize,
) -> Result<Vec<[Vec<f64>; 2]>, safety_filter::Error> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut drawn = |radii: &[f64]| -> Vec<f64> {
        radii.iter().map(|radius| radius * random.random_range(-1.0..1.0)).collect()
    };
    let problem = &example.problem;
    let [noise, inputs] = [&problem.disturbance, &problem.input].map(|set| set.axis_bounds().upper);
    let (mut filter, mut run) = (design.filter(), Vec::new());
    let (mut state, mut wanted, mut input) = (vec![0.0; noise.len()], Vec::new(), inputs.clone());
    for t in 0..steps {
        if t % HOLD == 0 {
            wanted = drawn(&inputs);
        }
        filter.step(&state, &wanted, &mut input)?;
        let drift = example.model.apply(&[&state[..], &input].concat());
        run.push([state, wanted.clone()]);
        state = drift.iter().zip(drawn(&noise)).map(|(x, w)| x + w).collect();
    }
    Ok(run)
}

/// The steps of an example's log of this length.
///
/// # Errors
/// If the log has overflowed.
pub fn samples(example: &Example, steps: usize) -> Result<Samples, problem::Error> {
    Samples::from_runs(&example.problem.layout(), &[example.log(steps, 0)])
}
