//! Quasi-Newton directions that respect the bounds on the gain.

use std::collections::VecDeque;

use dense::{Matrix, dot};

use crate::goal::Bounds;
use crate::objective::Point;

/// How many steps L-BFGS remembers. They are cheap beside an evaluation.
const MEMORY: usize = 24;
/// Shares of the diagonal added in turn until the curvature factors. It is singular where no noise
/// reaches a state.
const DAMPINGS: [f64; 4] = [1e-13, 1e-9, 1e-5, 1.0];

/// The curvature among some entries of the gain, factored.
pub struct Metric {
    pub entries: Vec<usize>,
    /// `L`, with `L Lᵀ` the curvature.
    pub root: Matrix,
}

impl Metric {
    pub fn new(point: &Point, entries: Vec<usize>) -> Option<Self> {
        let floor = point.curvature.trace() * f64::EPSILON + f64::MIN_POSITIVE;
        let root = DAMPINGS.iter().find_map(|damping| {
            let mut part = point.curvature.clone();
            if entries.len() < part.rows() {
                part = Matrix::from_fn(entries.len(), entries.len(), |i, j| {
                    part[(entries[i], entries[j])]
                });
            }
            (0..entries.len()).for_each(|i| part[(i, i)] += damping * (part[(i, i)] + floor));
            part.cholesky()
        })?;
        Some(Self { entries, root })
    }

    fn solve(&self, values: &mut [f64]) {
        for (i, row) in self.root.iter_rows().enumerate() {
            values[i] = (values[i] - dot(&row[..i], &values[..i])) / row[i];
        }
        for (i, row) in self.root.iter_rows().enumerate().rev() {
            let value = values[i] / row[i];
            values[i] = value;
            values[..i].iter_mut().zip(row).for_each(|(rest, entry)| *rest -= value * entry);
        }
    }
}

/// Recent steps, each with the change of the gradient along it.
#[derive(Clone, Default)]
pub struct History(VecDeque<[Vec<f64>; 2]>);

impl History {
    pub fn record(&mut self, from: &Point, to: &Point) {
        let step = (&to.gain - &from.gain).as_slice().to_vec();
        self.0.truncate(MEMORY - 1);
        self.0.push_front([
            step,
            to.gradient.iter().zip(&from.gradient).map(|(to, from)| to - from).collect(),
        ]);
    }

    /// Forgets all, and tells whether there was anything.
    pub fn forget(&mut self) -> bool {
        !std::mem::take(&mut self.0).is_empty()
    }

    /// A direction of descent that moves no entry out through a bound that it lies on.
    pub fn direction(&self, point: &Point, bounds: &Bounds) -> Option<Vec<f64>> {
        let blocked = |k: usize, motion: f64| {
            let ((lower, upper), entry) = (bounds.of(k), point.gain.as_slice()[k]);
            lower == upper || (entry <= lower && motion < 0.0) || (entry >= upper && motion > 0.0)
        };
        let mut free: Vec<usize> =
            (0..point.gradient.len()).filter(|&k| !blocked(k, -point.gradient[k])).collect();
        loop {
            let metric = Metric::new(point, free)?;
            let direction = self.two_loops(&metric, &point.gradient);
            free = metric.entries.iter().copied().filter(|&k| !blocked(k, direction[k])).collect();
            if free.len() == metric.entries.len() {
                return Some(direction);
            }
        }
    }

    fn two_loops(&self, metric: &Metric, gradient: &[f64]) -> Vec<f64> {
        let part = |whole: &[f64]| metric.entries.iter().map(|&k| whole[k]).collect::<Vec<f64>>();
        let moving = |step: &[f64]| step.iter().filter(|entry| **entry != 0.0).count();
        let add = |sum: &mut [f64], weight: f64, more: &[f64]| {
            sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += weight * more)
        };
        let (mut direction, mut used) = (part(gradient), Vec::new());
        for [whole_step, change] in &self.0 {
            let (step, change) = (part(whole_step), part(change));
            let bend = dot(&step, &change);
            // A step that moved an entry now held says nothing of the curvature among the others.
            if bend > 0.0 && moving(&step) == moving(whole_step) {
                let share = dot(&step, &direction) / bend;
                add(&mut direction, -share, &change);
                used.push((step, change, bend, share));
            }
        }
        metric.solve(&mut direction);
        for (step, change, bend, share) in used.iter().rev() {
            let weight = share - dot(change, &direction) / bend;
            add(&mut direction, weight, step);
        }
        let mut whole = vec![0.0; gradient.len()];
        metric.entries.iter().zip(direction).for_each(|(&k, uphill)| whole[k] = -uphill);
        whole
    }
}
