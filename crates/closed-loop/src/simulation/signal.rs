//! Disturbances over time.

use std::f64::consts::TAU;

use active_set::{LinearProgram, Status};
use dense::{Matrix, dot};
use problem::Set;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::RunError;

/// Extreme disturbances are pulled this share toward the centre, so that rounding in the plant's
/// equation cannot make a step that no model explains.
const INSIDE: f64 = 1e-9;

/// How a disturbance moves about the centre of its set.
///
/// The first four swing as far as a given peak; without one, to the set's upper corner.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// At the peak throughout.
    Constant(Option<Vec<f64>>),
    /// From the centre up to the peak at half time, and back.
    Ramp(Option<Vec<f64>>),
    /// A sine with this period, in steps.
    Sine(Option<Vec<f64>>, f64),
    /// Independent and uniform in each entry. Without a peak, drawn within the set.
    Random(Option<Vec<f64>>),
    /// The extreme that raises the next step's cost the most.
    Adversarial,
    /// The extreme that pushes hardest toward the nearest limit.
    TowardLimits,
    /// These rows, over and over.
    Repeated(Matrix),
}

/// A signal, with the set that it moves in.
#[derive(Clone, Debug)]
pub(super) struct Source<'a> {
    signal: &'a Signal,
    set: Set,
    centre: Vec<f64>,
    /// From the centre to the peak, and to the sides of the set's bounding box.
    swing: Vec<f64>,
    radii: Vec<f64>,
}

/// A point of a bounded set that goes furthest along a direction.
fn extreme(set: &Set, direction: &[f64]) -> Option<Vec<f64>> {
    if set.is_box() {
        let problem::Bounds { lower, upper } = set.axis_bounds();
        return Some(
            (0..lower.len())
                .map(|i| if direction[i] < 0.0 { lower[i] } else { upper[i] })
                .collect(),
        );
    }
    let mut program = LinearProgram::new(set.dimension());
    for (row, bound) in set.rows() {
        program.push_row(row, f64::NEG_INFINITY, bound);
    }
    (program.maximize(direction) == Status::Optimal).then(|| program.point().to_vec())
}

impl<'a> Source<'a> {
    pub fn new(name: &'static str, signal: &'a Signal, set: Set) -> Result<Self, RunError> {
        let size = set.dimension();
        let (mut centre, mut radii) = (vec![0.0; size], vec![0.0; size]);
        for (i, axis) in Matrix::identity(size).iter_rows().enumerate() {
            let side = |sign: f64| {
                // Zero entries of the direction take its sign too, so a box gives opposite corners.
                let direction: Vec<f64> =
                    axis.iter().map(|a| sign * (a + f64::MIN_POSITIVE)).collect();
                extreme(&set, &direction).unwrap_or(vec![0.0; size])
            };
            let (low, high) = (side(-1.0), side(1.0));
            radii[i] = (high[i] - low[i]) / 2.0;
            (0..size).for_each(|j| centre[j] += low[j].midpoint(high[j]) / size as f64);
        }
        let mut source = Self { signal, set, centre, swing: Vec::new(), radii };
        let fits = |row: &[f64]| row.len() == size && row.iter().all(|entry| entry.is_finite());
        let needs = format!("needs {size} finite entries at each step");
        source.swing = match signal {
            Signal::Constant(Some(peak))
            | Signal::Ramp(Some(peak))
            | Signal::Sine(Some(peak), _)
            | Signal::Random(Some(peak)) => {
                RunError::unless(fits(peak), name, &needs)?;
                peak.iter().zip(&source.centre).map(|(peak, centre)| peak - centre).collect()
            }
            _ => {
                let back: Vec<f64> = source.radii.iter().map(|radius| -radius).collect();
                let share = source.room(&source.radii).min(source.room(&back));
                source.radii.iter().map(|radius| share * radius).collect()
            }
        };
        match signal {
            Signal::Sine(_, period) => {
                RunError::unless(period.is_normal() && *period > 0.0, "period", "must be positive")
            }
            Signal::Repeated(rows) => {
                RunError::unless(rows.rows() > 0 && rows.iter_rows().all(fits), name, needs)
            }
            _ => Ok(()),
        }?;
        Ok(source)
    }

    /// The share of a move from the centre that stays inside the set, at most all of it.
    fn room(&self, way: &[f64]) -> f64 {
        let toward = self.set.rows().filter(|(row, _)| dot(row, way) > 0.0);
        let shares = toward.map(|(row, bound)| (bound - dot(row, &self.centre)) / dot(row, way));
        (1.0 - INSIDE) * shares.fold(1.0, f64::min).max(0.0)
    }

    fn moved(&self, share: f64, way: &[f64]) -> Vec<f64> {
        self.centre.iter().zip(way).map(|(centre, way)| centre + share * way).collect()
    }

    pub fn signal(&self) -> &Signal {
        self.signal
    }

    pub fn contains(&self, value: &[f64]) -> bool {
        self.set.contains(value)
    }

    /// The value at step `t` of `steps`. An adversary goes as far as it can along `direction`.
    pub fn at(
        &self,
        (t, steps): (usize, usize),
        direction: &[f64],
        random: &mut ChaCha8Rng,
    ) -> Vec<f64> {
        let mut drawn = |radii: &[f64]| -> Vec<f64> {
            radii.iter().map(|radius| radius * random.random_range(-1.0..1.0)).collect()
        };
        let elapsed = t as f64 / steps.saturating_sub(1).max(1) as f64;
        match self.signal {
            Signal::Constant(_) => self.moved(1.0, &self.swing),
            Signal::Ramp(_) => self.moved(1.0 - (2.0 * elapsed - 1.0).abs().min(1.0), &self.swing),
            Signal::Sine(_, period) => {
                self.moved((TAU * (t as f64 / period).fract()).sin(), &self.swing)
            }
            Signal::Random(Some(_)) => self.moved(1.0, &drawn(&self.swing)),
            Signal::Random(None) => {
                let way = drawn(&self.radii);
                self.moved(self.room(&way), &way)
            }
            Signal::Adversarial | Signal::TowardLimits => {
                let point = extreme(&self.set, direction).unwrap_or(self.centre.clone());
                let way: Vec<f64> = point.iter().zip(&self.centre).map(|(p, c)| p - c).collect();
                self.moved(1.0 - INSIDE, &way)
            }
            Signal::Repeated(rows) => rows.row(t % rows.rows()).to_vec(),
        }
    }
}
