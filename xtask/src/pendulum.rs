//! The pendulum experiment of Pasdar and Adib Yaghmaie, and their claim of sample efficiency.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use dense::{Matrix, Threads};
use domain_rand::{Design, Method, Models, Options, Risk, Start, Weights, assess, design_watched};
use lti::Plant;
use plot::{Chart, Color};

use crate::workspace::{replace_section, write};

const TRIALS: usize = 100;
const SIZES: [usize; 6] = [3, 10, 20, 50, 200, 1000];
const FRESH: usize = 2000;
const GAINS: [&str; 3] = ["domain randomization", "min-max", "mean model's LQR"];

/// Each trial of the race solves some hundreds of SDPs.
const RACES: usize = 20;
const RACE_SIZES: [usize; 3] = [3, 10, 30];
/// A method has arrived when its cost is within this share of the minimum.
const ARRIVED: f64 = 1e-4;
const METHODS: [(&str, Method); 4] = [
    ("SDP descent as published", Method::ShortSdpDescent),
    ("SDP descent with long steps", Method::SdpDescent),
    ("policy gradient", Method::PolicyGradient),
    ("the default", Method::QuasiNewton),
];

/// The paper's plant: Euler's method with a step of 0.01 s.
fn pendulums(count: usize, seed: usize) -> Result<Models> {
    Ok(Models::sample(count, seed as u64, |draw| {
        let (m, l) = (draw.uniform(0.75, 1.25), draw.uniform(0.75, 1.25));
        Plant::new([[1.0, 0.01], [0.0981 / l, 1.0]].into(), [[0.0], [0.01 / (m * l * l)]].into())
    })?)
}

/// The design, ended once its mean cost is under `goal`, and the evaluations that it took.
fn solve(models: &Models, options: &Options, goal: f64) -> Result<(Design, usize)> {
    let mut evaluations = 0;
    let outcome = design_watched(models, &Weights::identity(2, 1), options, |step| {
        evaluations = step.evaluations;
        if Risk::Mean.of(step.costs) < goal {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok((outcome.stabilized().context("the pendulums have a gain")?, evaluations))
}

/// The mean and the worst cost; infinite if a model is unstable.
fn worth(fresh: &Models, gain: &Matrix) -> Result<[f64; 2]> {
    let costs = assess(fresh, &Weights::identity(2, 1), gain, Threads::ONE)?;
    Ok([costs.mean(), costs.worst()])
}

fn trials<T: Send>(count: usize, trial: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    Threads::All.map(count, trial).into_iter().collect()
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64).round() as usize]
}

/// The worth of each of [`GAINS`] in one trial.
fn compare(size: usize, trial: usize, fresh: &Models) -> Result<[[f64; 2]; 3]> {
    let models = pendulums(size, 1 + trial)?;
    let best =
        |risk| worth(fresh, &solve(&models, &Options { risk, ..Options::default() }, 0.0)?.0.gain);
    let nominal = models.nominal_gain(&Weights::identity(2, 1)).context("the mean has a gain")?;
    Ok([best(Risk::Mean)?, best(Risk::Worst)?, worth(fresh, &nominal)?])
}

/// The figure and the table of domain randomization against min-max.
fn experiment(fresh: &Models) -> Result<(String, String)> {
    let results = SIZES.map(|size| trials(TRIALS, |trial| compare(size, trial, fresh)));
    let results: Vec<_> = results.into_iter().collect::<Result<_>>()?;
    let curve = |gain: usize, figure: usize, share| {
        Vec::from_iter(
            results.iter().map(|all| quantile(all.iter().map(|one| one[gain][figure]), share)),
        )
    };
    let sizes = SIZES.map(|size| size as f64);
    let panel = |figure, title| {
        let chart = Chart::new(title).labels("models in the design", "cost").log_x();
        GAINS.iter().enumerate().fold(chart, |chart, (gain, name)| {
            let ([low, median, high], color) =
                ([0.25, 0.5, 0.75].map(|share| curve(gain, figure, share)), Color::nth(gain));
            chart.band("", &sizes, &low, &high, color).line(name, &sizes, &median, color)
        })
    };
    let panels =
        [panel(0, "Mean cost on fresh pendulums"), panel(1, "Worst cost on fresh pendulums")];

    let mut table = format!(
        "| models | {} | trials where min-max has the higher mean |\n|---|---|---|---|---|\n",
        GAINS.join(" | ")
    );
    for (row, (size, all)) in SIZES.iter().zip(&results).enumerate() {
        let cell =
            |gain| format!("{:.0} / {:.0}", curve(gain, 0, 0.5)[row], curve(gain, 1, 0.5)[row]);
        let wins = all.iter().filter(|one| one[0][0] < one[1][0]).count();
        table += &format!("| {size} | {} | {wins} |\n", [0, 1, 2].map(cell).join(" | "));
    }
    Ok((plot::grid(&panels, 2, 460, 340), table))
}

/// For each method, its evaluations from the common-covariance start and its mean on fresh models.
fn race(size: usize, trial: usize, fresh: &Models) -> Result<Vec<[f64; 2]>> {
    let models = pendulums(size, 1 + trial)?;
    let goal = (1.0 + ARRIVED) * solve(&models, &Options::default(), 0.0)?.0.cost();
    let run = |&(name, method): &(&str, Method)| {
        let options = Options {
            method,
            start: Start::CommonCovariance,
            given_units: true,
            ..Options::default()
        };
        let (design, evaluations) = solve(&models, &options, goal)?;
        anyhow::ensure!(design.cost() < goal, "{name} did not arrive in trial {trial}");
        Ok([evaluations as f64, worth(fresh, &design.gain)?[0]])
    };
    METHODS.iter().map(run).collect()
}

fn efficiency(fresh: &Models) -> Result<String> {
    let mut table = format!(
        "| models | {} |\n|---|---|---|---|---|\n",
        METHODS.map(|(name, _)| name).join(" | ")
    );
    for size in RACE_SIZES {
        let all = trials(RACES, |trial| race(size, trial, fresh))?;
        let median =
            |method: usize, figure: usize| quantile(all.iter().map(|one| one[method][figure]), 0.5);
        let cell = |method| format!("{} / {:.0}", median(method, 0), median(method, 1));
        table += &format!("| {size} | {} |\n", [0, 1, 2, 3].map(cell).join(" | "));
    }
    Ok(table)
}

pub fn run() -> Result<()> {
    let fresh = pendulums(FRESH, 0)?;
    let (figure, table) = experiment(&fresh)?;
    write("docs/figures/pendulum.svg", &figure)?;
    replace_section("docs/robust-lqr.md", "pendulum", &table)?;
    replace_section("docs/robust-lqr.md", "efficiency", &efficiency(&fresh)?)
}
