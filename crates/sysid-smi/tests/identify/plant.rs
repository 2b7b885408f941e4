//! Simulated logs, and the model set's linear programs written out plainly for minilp.

use dense::{Matrix, dot};
use minilp::{ComparisonOp, OptimizationDirection};
use problem::{Priors, Problem, Samples, Set};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sysid_smi::{ModelSet, Options};

pub const BOUND: f64 = 0.1;

pub struct Plant {
    pub problem: Problem,
    pub model: Matrix,
    pub random: ChaCha8Rng,
    state: Vec<f64>,
}

impl Plant {
    pub fn new(states: usize, inputs: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let size = |j| if j < states { 0.9 / (states as f64).sqrt() } else { 1.0 };
        let model = Matrix::from_fn(states, states + inputs, |_, j| {
            size(j) * random.random_range(-0.7..0.7)
        });
        let limit = |radius, count| Set::around_origin(&vec![radius; count]);
        let problem = Problem::new(limit(BOUND, states), limit(5.0, states), limit(1.0, inputs));
        Self { problem, model, random, state: vec![0.0; states] }
    }

    /// Cuts two corners off the disturbance's box.
    pub fn coupled(mut self) -> Self {
        for sign in [1.0, -1.0] {
            let row: Vec<f64> =
                (0..self.state.len()).map(|i| if i < 2 { sign } else { 0.0 }).collect();
            self.problem.disturbance.g.push_row(&row);
            self.problem.disturbance.h.push(BOUND);
        }
        self
    }

    /// Bounds each entry to within `radius(i, j)` of the truth, off centre.
    pub fn with_priors(mut self, radius: impl Fn(usize, usize) -> f64) -> Self {
        let (rows, columns) = self.model.shape();
        let end = |share: f64| {
            Matrix::from_fn(rows, columns, |i, j| self.model[(i, j)] + share * radius(i, j))
        };
        self.problem.priors = Some(Priors { lower: end(-1.0), upper: end(0.5) });
        self
    }

    fn draw(&mut self, set: &Set) -> Vec<f64> {
        let bounds = set.axis_bounds();
        let ends = || bounds.lower.iter().zip(&bounds.upper);
        let mut point =
            || ends().map(|(low, high)| self.random.random_range(*low..=*high)).collect();
        std::iter::repeat_with(&mut point).find(|point: &Vec<f64>| set.contains(point)).unwrap()
    }

    pub fn log(&mut self, count: usize) -> Samples {
        let (problem, n) = (self.problem.clone(), self.state.len());
        let errors =
            problem.measurement.as_ref().map_or(Set::around_origin(&vec![0.0; n]), Set::from);
        let add =
            |a: &[f64], b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<f64>>();
        let (mut samples, mut seen) = (Samples::none(&problem.layout()), self.state.clone());
        for _ in 0..count {
            let input = self.draw(&problem.input);
            let next = self.model.apply(&[&self.state[..], &input].concat());
            self.state = add(&next, self.draw(&problem.disturbance));
            samples.regressors.push_row(&[seen, input].concat());
            seen = add(&self.state.clone(), self.draw(&errors));
            samples.results.push_row(&seen);
        }
        samples
    }

    pub fn identify(&mut self, count: usize) -> ModelSet {
        let samples = self.log(count);
        ModelSet::new(&self.problem, samples, &Options::default()).unwrap()
    }
}

/// The greatest value of `sign` times an entry, or with no entry the least scale about the origin.
pub fn oracle(problem: &Problem, samples: &Samples, goal: Option<((usize, usize), f64)>) -> f64 {
    let layout = problem.layout();
    let priors = problem.priors.clone().unwrap_or_else(|| Priors::none(&layout));
    let mut program = minilp::Problem::new(OptimizationDirection::Maximize);
    let scale = if goal.is_some() {
        program.add_var(0.0, (1.0, 1.0))
    } else {
        program.add_var(-1.0, (0.0, 1e3))
    };
    let mut variable = |entry| {
        let cost = goal.filter(|goal| goal.0 == entry).map_or(0.0, |goal| goal.1);
        program.add_var(cost, (priors.lower[entry].max(-1e2), priors.upper[entry].min(1e2)))
    };
    let d = layout.regressors();
    let entries: Vec<_> = (0..layout.outputs * d).map(|k| variable((k / d, k % d))).collect();
    for (regressor, result) in samples.regressors.iter_rows().zip(samples.results.iter_rows()) {
        for (g, h) in problem.disturbance.rows() {
            let terms =
                entries.iter().enumerate().map(|(k, entry)| (*entry, g[k / d] * regressor[k % d]));
            let terms = [(scale, h)].into_iter().chain(terms).filter(|term| term.1 != 0.0);
            program.add_constraint(terms, ComparisonOp::Ge, dot(g, result));
        }
    }
    program.solve().unwrap().objective() * if goal.is_some() { 1.0 } else { -1.0 }
}

/// How far a model's worst residual is outside the disturbance set.
pub fn excess(problem: &Problem, samples: &Samples, model: &Matrix) -> f64 {
    let residuals = &samples.results - &(&samples.regressors * &model.transpose());
    let past = |w| problem.disturbance.rows().map(move |(g, h)| dot(g, w) - h);
    residuals.iter_rows().flat_map(past).fold(f64::NEG_INFINITY, f64::max)
}

pub fn holds(models: &ModelSet, model: &Matrix) -> bool {
    let ranges = models.ranges();
    [model - &ranges.lower, &ranges.upper - model]
        .iter()
        .flat_map(Matrix::as_slice)
        .all(|gap| *gap >= -1e-12)
}
