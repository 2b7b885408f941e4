//! The filter's step, along a run that is pressed against the limits.

#![allow(missing_docs, clippy::unwrap_used)]

use closed_loop::examples::{chain, converter, quadrotor};
use criterion::{Criterion, criterion_group, criterion_main};
use safety_filter::Guard;

fn step(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("filter step");
    for (name, example, steps) in [
        ("converter", converter(), 60),
        ("quadrotor", quadrotor(), 5000),
        ("chain of 20 states", chain(10), 5000),
    ] {
        let design = example.design(steps, 0).unwrap();
        let run = example.pushed_run(&design, 2000).unwrap();
        let (mut filter, mut input) = (design.filter(), run[0][1].clone());
        let mut requests = run.iter().cycle();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let [state, wanted] = requests.next().unwrap();
                filter.step(state, wanted, &mut input).unwrap()
            });
        });
    }
}

criterion_group!(benches, step);
criterion_main!(benches);
