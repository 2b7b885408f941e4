//! Figures 1 and 2 of the safe-control paper, from this code.

use anyhow::{Context, Result};
use closed_loop::examples;
use closed_loop::simulation::{Trace, simulate};
use dense::Threads;
use nonstochastic::Rollout;
use plot::{Chart, Color};

use crate::workspace::write;

/// The length of the paper's log.
const LOG_STEPS: usize = 15;
const PANEL: (u32, u32) = (480, 320);

fn time(steps: usize) -> Vec<f64> {
    (0..steps).map(|t| t as f64).collect()
}

fn cumulative(costs: &[f64]) -> Vec<f64> {
    let add = |sum: &mut f64, cost: &f64| {
        *sum += cost;
        Some(*sum)
    };
    costs.iter().scan(0.0, add).collect()
}

/// A chart over time with a line for each run.
fn panel(title: &str, axis: &str, traces: &[Trace], series: impl Fn(&Trace) -> Vec<f64>) -> Chart {
    traces.iter().enumerate().fold(Chart::new(title).labels("step", axis), |chart, (k, trace)| {
        let values = series(trace);
        chart.line(&trace.name, &time(values.len()), &values, Color::nth(k))
    })
}

/// The point mass: from zero the rollout's loss vanishes and the cost does not.
fn figure_1() -> Result<String> {
    let mut example = examples::integrator();
    example.scenario.contenders.retain(|contender| contender.settings.options.rollout.is_some());
    let scenario = &example.scenario;
    let design = example.design(0, 0)?;
    let traces = simulate(&design, scenario, Threads::All)?;
    let best = traces[0].best.as_ref().context("there is a best fixed policy")?;
    // The loss of section 4 for the v that was played: (0.9 x₁ + 0.1 x₂ + 0.1 v + 2)², at its start.
    let loss = |trace: &Trace| {
        let own = scenario.contenders.iter().find(|contender| contender.name == trace.name);
        let current = own.is_some_and(|own| own.settings.options.rollout == Some(Rollout::Current));
        let steps = trace.states.iter_rows().zip(trace.inputs.iter_rows());
        let losses = steps.map(|(x, u)| {
            let v = u[0] - design.gain().apply(x)[0];
            (f64::from(current) * (0.9 * x[0] + 0.1 * x[1]) + 0.1 * v + 2.0).powi(2)
        });
        losses.collect()
    };
    let total = panel("(d) Cumulative cost", "cost", &traces, |trace| cumulative(&trace.costs))
        .dashed("best fixed policy", &time(scenario.steps), &cumulative(&best.costs), Color::Black);
    let charts = [
        panel("(a) Position", "x1", &traces, |trace| trace.states.column_at(0)),
        panel("(b) Velocity", "x2", &traces, |trace| trace.states.column_at(1)),
        panel("(c) Loss of the rollout", "loss", &traces, loss),
        total.log_y(),
    ];
    Ok(plot::grid(&charts, 2, PANEL.0, PANEL.1))
}

/// The converter, with and without the filter.
fn figure_2() -> Result<String> {
    let example = examples::converter();
    // From so short a log, the safe set does not always hold the targets.
    let mut designs = (0..30).filter_map(|seed| example.design(LOG_STEPS, seed).ok());
    let design = designs.find(|design| design.filter().contains(&[0.0, 2.0]) == Ok(true));
    let (design, mut scenario) = (design.context("no log is good enough")?, example.scenario);
    scenario.contenders.remove(0);
    let traces = simulate(&design, &scenario, Threads::All)?;
    let target = |t| scenario.goal_at(t).map_or(0.0, |goal| goal.cost.target[1]);
    let targets: Vec<f64> = (0..scenario.steps).map(target).collect();
    let limits = design.limits();
    let charts =
        [
            panel("(a) The limited state", "x1", &traces, |trace| trace.states.column_at(0))
                .horizontal("limit", limits.upper[0], Color::Red)
                .horizontal("", limits.lower[0], Color::Red),
            panel("(b) The tracked state", "x2", &traces, |trace| trace.states.column_at(1))
                .dashed("target", &time(scenario.steps), &targets, Color::Black),
            panel("(c) Input", "u", &traces, |trace| trace.inputs.column_at(0)),
            panel("(d) Cumulative cost", "cost", &traces, |trace| cumulative(&trace.costs)),
        ];
    Ok(plot::grid(&charts, 2, PANEL.0, PANEL.1))
}

pub fn run() -> Result<()> {
    write("docs/figures/integrator.svg", &figure_1()?)?;
    write("docs/figures/converter.svg", &figure_2()?)
}
