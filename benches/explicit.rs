//! The explicit design from a short log, its outer bound, and the invariant sets of a fixed gain.

#![allow(missing_docs, clippy::unwrap_used)]

use certificate::Method;
use criterion::{Criterion, criterion_group, criterion_main};
use dense::{Matrix, Threads};
use invariance::Options;
use invariance::positive::Feedback;
use polytope::Polytope;
use problem::{Problem, Samples, Set};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sysid_smi::ModelSet;

/// A chain of integrators whose input drives the last, as `[A B]`.
fn chain(states: usize) -> Matrix {
    Matrix::from_fn(states, states + 1, |i, j| f64::from(i == j) + 0.3 * f64::from(i + 1 == j))
}

/// The models that explain 40 steps of a chain from random states.
fn logged(states: usize) -> ModelSet {
    let (push, random) = (0.004, &mut ChaCha8Rng::seed_from_u64(0));
    let within = |radius: f64, size: usize| Set::around_origin(&vec![radius; size]);
    let problem = Problem::new(within(push, states), within(1.0, states), within(2.0, 1));
    let regressors = Matrix::from_fn(40, states + 1, |_, _| random.random_range(-1.0..1.0));
    let results =
        (&regressors * &chain(states).transpose()).map(|y| y + random.random_range(-push..push));
    let mut samples = Samples::none(&problem.layout());
    (samples.regressors, samples.results) = (regressors, results);
    ModelSet::new(&problem, samples, &Default::default()).unwrap()
}

fn explicit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("explicit");
    group.sample_size(10);
    let options = Options { method: Some(Method::Explicit), rate: Some(0.9), ..Options::default() };
    for states in [2, 3] {
        let models = logged(states);
        let design = || invariance::design(&models, &options).unwrap();
        group.bench_function(format!("{states} integrators"), |bencher| bencher.iter(design));
        let design = design();
        group.bench_function(format!("{states} integrators, outer bound"), |bencher| {
            bencher.iter(|| invariance::coverage(&design, 0, Threads::All));
        });
    }

    let (states, model) = (6, chain(6));
    let (a, b) = (model.block(0..states, 0..states), model.block(0..states, states..states + 1));
    let gain = lti::lqr(&a, &b, &Matrix::identity(states), &Matrix::identity(1)).unwrap().gain;
    let within = |radius: f64, size: usize| {
        Polytope::from_bounds(&vec![-radius; size], &vec![radius; size]).unwrap()
    };
    let feedback = Feedback::new(&[model], &gain, &within(1e-4, states)).unwrap();
    let (state, input) = (within(1.0, states), within(2.0, 1));
    group.bench_function("6 integrators, largest set under a gain", |bencher| {
        bencher.iter(|| feedback.largest(&state, &input).unwrap());
    });
    group.bench_function("6 integrators, reach of the smallest", |bencher| {
        bencher.iter(|| feedback.smallest(1e-6).unwrap().support(&vec![1.0; states]).unwrap());
    });
}

criterion_group!(benches, explicit);
criterion_main!(benches);
