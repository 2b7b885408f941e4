//! The linear program beside minilp, and the quadratic program, each cold and warm.

#![allow(missing_docs, clippy::unwrap_used)]

use active_set::{LinearProgram, QuadraticProgram, Status};
use criterion::{Criterion, criterion_group, criterion_main};
use minilp::{ComparisonOp, OptimizationDirection};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The variables and the rows of each program.
const SIZES: [(usize, usize); 3] = [(3, 30), (12, 300), (25, 2000)];

fn vectors(count: usize, size: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| (0..size).map(|_| random.random_range(-1.0..1.0)).collect()).collect()
}

/// Slabs of width 2 that hold the origin, as the samples of a log are: the normal, then the bounds.
fn slabs(variables: usize, rows: usize) -> Vec<(Vec<f64>, f64, f64)> {
    let slab = |v: Vec<f64>| (v[1..].to_vec(), v[0] - 1.0, v[0] + 1.0);
    vectors(rows, variables + 1, 0).into_iter().map(slab).collect()
}

fn linear(criterion: &mut Criterion) {
    for (variables, rows) in SIZES {
        let (slabs, directions) = (slabs(variables, rows), vectors(64, variables, 1));
        let build = || {
            let mut program = LinearProgram::new(variables);
            slabs.iter().for_each(|(g, lower, upper)| _ = program.push_row(g, *lower, *upper));
            program
        };
        let solve = |program: &mut LinearProgram, direction: &[f64]| {
            assert_eq!(program.maximize(direction), Status::Optimal);
            program.value()
        };
        let minilp = || {
            let mut program = minilp::Problem::new(OptimizationDirection::Maximize);
            let x: Vec<_> =
                directions[0].iter().map(|c| program.add_var(*c, (-9.0, 9.0))).collect();
            for (g, lower, upper) in &slabs {
                let terms = || x.iter().copied().zip(g.iter().copied());
                program.add_constraint(terms(), ComparisonOp::Ge, *lower);
                program.add_constraint(terms(), ComparisonOp::Le, *upper);
            }
            program.solve().map_or(f64::NAN, |solution| solution.objective())
        };
        assert!((solve(&mut build(), &directions[0]) - minilp()).abs() < 1e-6);

        let mut group = criterion.benchmark_group(format!("lp/{variables}x{rows}"));
        group.bench_function("cold", |timer| timer.iter(|| solve(&mut build(), &directions[0])));
        let (mut program, mut turn) = (build(), 0);
        group.bench_function("warm", |timer| {
            timer.iter(|| {
                turn = (turn + 1) % directions.len();
                solve(&mut program, &directions[turn])
            })
        });
        group.sample_size(10).bench_function("minilp", |timer| timer.iter(minilp));
        group.finish();
    }
}

fn quadratic(criterion: &mut Criterion) {
    for (variables, rows) in SIZES {
        let (slabs, ends) = (slabs(variables, rows), vectors(2, variables, 1));
        let build = || {
            let mut program = QuadraticProgram::new(variables);
            slabs.iter().for_each(|(g, lower, upper)| _ = program.push_row(g, *lower, *upper));
            program
        };
        // The target circles the polytope, as a controller's wishes move a little at each step.
        let around = |step: u8| {
            let (sine, cosine) = (f64::from(step) * std::f64::consts::TAU / 64.0).sin_cos();
            ends[0].iter().zip(&ends[1]).map(|(a, b)| sine * a + cosine * b).collect()
        };
        let targets: Vec<Vec<f64>> = (0..64).map(around).collect();
        let solve = |program: &mut QuadraticProgram, target: &[f64]| {
            assert_eq!(program.nearest(target), Status::Optimal);
        };

        let mut group = criterion.benchmark_group(format!("qp/{variables}x{rows}"));
        group.bench_function("cold", |timer| timer.iter(|| solve(&mut build(), &targets[0])));
        let (mut program, mut turn) = (build(), 0);
        group.bench_function("warm", |timer| {
            timer.iter(|| {
                turn = (turn + 1) % targets.len();
                solve(&mut program, &targets[turn]);
            })
        });
        group.finish();
    }
}

criterion_group!(benches, linear, quadratic);
criterion_main!(benches);
