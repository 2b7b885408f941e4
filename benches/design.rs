//! From the steps of a log to a proved design, and the proof alone.

#![allow(missing_docs, clippy::unwrap_used)]

use certificate::Design;
use closed_loop::examples::{chain, converter, quadrotor};
use criterion::{Criterion, criterion_group, criterion_main};
use dense::Threads;
use sysid_smi::ModelSet;

fn design(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("design");
    group.sample_size(10);
    for (name, example, steps) in [
        ("converter", converter(), 60),
        ("quadrotor", quadrotor(), 5000),
        ("chain of 20 states", chain(10), 5000),
    ] {
        let runs = [example.log(steps, 0)];
        let options = invariance::Options { rate: example.rate, ..Default::default() };
        let design = || {
            let models = ModelSet::from_runs(&example.problem, &runs, &Default::default());
            invariance::design(&models.unwrap(), &options).unwrap()
        };
        group.bench_function(name, |bencher| bencher.iter(design));
        let draft = design().draft().clone();
        group.bench_function(format!("{name}, proof"), |bencher| {
            bencher.iter(|| Design::prove(draft.clone(), Threads::All).unwrap());
        });
    }
}

criterion_group!(benches, design);
criterion_main!(benches);
