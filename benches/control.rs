//! A step of the learning controller, filter included, along the controller's own run.

#![allow(clippy::unwrap_used, missing_docs)]

use std::hint::black_box;
use std::time::{Duration, Instant};

use closed_loop::simulation::{Contender, Scenario, simulate};
use closed_loop::{Pilot, Settings, Transition, examples};
use criterion::{Criterion, criterion_group, criterion_main};
use dense::Threads;
use nonstochastic::Options;

fn step(criterion: &mut Criterion) {
    for (plant, example) in
        [("converter", examples::converter()), ("quadrotor", examples::quadrotor())]
    {
        let design = example.design(example.log_steps, 0).unwrap();
        for (policy, options) in
            [("default", Options::default()), ("gradient", Options::plain(10, 1))]
        {
            let settings = Settings { options, ..Settings::default() };
            let contenders = vec![Contender { name: policy.into(), settings: settings.clone() }];
            let scenario = Scenario { contenders, regret_memory: None, ..example.scenario.clone() };
            let trace = simulate(&design, &scenario, Threads::ONE).unwrap().remove(0);
            let (states, inputs, mut input) =
                (&trace.states, &trace.inputs, trace.inputs.row(0).to_vec());
            // The time of a whole run but its first step, which tunes the controller to the cost.
            let mut run = || {
                let mut pilot = Pilot::new(&design, &settings).unwrap();
                pilot.step(states.row(0), None, &scenario.goals[0].cost, &mut input).unwrap();
                let start = Instant::now();
                for t in 1..scenario.steps {
                    let (outputs, cost) = (states.row(t), &scenario.goal_at(t).unwrap().cost);
                    let last =
                        Transition { state: states.row(t - 1), input: inputs.row(t - 1), outputs };
                    black_box(pilot.step(outputs, Some(last), cost, &mut input).unwrap());
                }
                start.elapsed()
            };
            criterion.bench_function(&format!("control step/{plant}/{policy}"), |bencher| {
                bencher.iter_custom(|steps| {
                    let timed = scenario.steps as u64 - 1;
                    let runs = steps.div_ceil(timed);
                    let total: Duration = (0..runs).map(|_| run()).sum();
                    total.mul_f64(steps as f64 / (runs * timed) as f64)
                });
            });
        }
    }
}

criterion_group!(benches, step);
criterion_main!(benches);
