//! The model set of a log, the ranges of its entries, the least bound, and learning step by step.

#![allow(missing_docs, clippy::unwrap_used)]

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use dense::Matrix;
use problem::{Problem, Run, Samples, Set};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sysid_smi::{BoundReport, Learner, ModelSet, Options};

const BOUND: f64 = 0.01;

/// A random stable plant, driven by random inputs.
fn log(states: usize, inputs: usize, steps: usize) -> (Problem, Samples) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut draw = |rows, columns, size: f64| {
        Matrix::from_fn(rows, columns, |_, _| random.random_range(-size..size))
    };
    let model = draw(states, states + inputs, (states as f64).sqrt().recip());
    let (applied, mut outputs) = (draw(steps, inputs, 1.0), draw(steps + 1, states, BOUND));
    for t in 0..steps {
        let next = model.apply(&[outputs.row(t), applied.row(t)].concat());
        outputs.row_mut(t + 1).iter_mut().zip(next).for_each(|(noise, next)| *noise += next);
    }
    let limit = |radius, count| Set::around_origin(&vec![radius; count]);
    let problem = Problem::new(limit(BOUND, states), limit(5.0, states), limit(1.0, inputs));
    let samples = Samples::from_runs(&problem.layout(), &[Run::new(outputs, applied)]).unwrap();
    (problem, samples)
}

fn batch(criterion: &mut Criterion) {
    for (states, inputs, steps) in [(2, 1, 100), (6, 2, 1000), (20, 5, 10_000), (12, 4, 100_000)] {
        let ((problem, samples), options) = (log(states, inputs, steps), Options::default());
        let identify = || ModelSet::new(&problem, samples.clone(), &options).unwrap();
        let mut group = criterion.benchmark_group(format!("identify/{states}x{steps}"));
        group.sample_size(10);
        group.bench_function("model set", |timer| timer.iter(identify));
        group.bench_function("with ranges", |timer| timer.iter(|| identify().ranges()));
        group.bench_function("least bound", |timer| {
            timer.iter(|| BoundReport::new(&problem, &samples, &options).unwrap())
        });
        group.finish();
    }
}

fn online(criterion: &mut Criterion) {
    let (problem, samples) = log(4, 1, 10_100);
    let first = samples.select(&(0..100).collect::<Vec<_>>());
    let start = Learner::new(&problem, first, &Options::default()).unwrap();
    let learn = |mut learner: Learner| {
        let steps = samples.regressors.iter_rows().zip(samples.results.iter_rows());
        steps.skip(100).for_each(|(regressor, result)| learner.learn(regressor, result).unwrap());
    };
    criterion.bench_function("identify/learn 10000 steps", |timer| {
        timer.iter_batched(|| start.clone(), learn, BatchSize::SmallInput)
    });
}

criterion_group!(benches, batch, online);
criterion_main!(benches);
