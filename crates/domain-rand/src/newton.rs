//! Quasi-Newton directions that respect the bounds on the gain.

use std::collections::VecDeque;

use dense::dot;

use crate::goal::Bounds;
use crate::objective::Point;

/// How many steps L-BFGS remembers. They are cheap beside an evaluation.
const MEMORY: usize = 24;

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
            let (direction, before) = (self.two_loops(point, &free)?, free.len());
            free.retain(|&k| !blocked(k, direction[k]));
            if free.len() == before {
                return Some(direction);
            }
        }
    }

    fn two_loops(&self, point: &Point, free: &[usize]) -> Option<Vec<f64>> {
        let gradient = &point.gradient;
        let part = |whole: &[f64]| free.iter().map(|&k| whole[k]).collect::<Vec<f64>>();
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
        point.curvature.solve(free, &mut direction)?;
        for (step, change, bend, share) in used.iter().rev() {
            let weight = share - dot(change, &direction) / bend;
            add(&mut direction, weight, step);
        }
        let mut whole = vec![0.0; gradient.len()];
        free.iter().zip(direction).for_each(|(&k, uphill)| whole[k] = -uphill);
        Some(whole)
    }
}
