//! The plan's moves: how many, how long each lasts, and where the last may settle.
//!
//! Each move makes the filter slower, and the safe set larger by less than the one before. How
//! much larger depends on the plant, so it is measured.

use active_set::kernel::{dot, largest};
use active_set::{LinearProgram, Status};
use certificate::SafeSet;
use dense::{Matrix, Threads};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::plan::{Prediction, Row, STEADY_HOLD};
use crate::frame::{Frame, Kind};
use crate::steady::parts;

/// The plan's steady state leaves this share of each limit's room free, or its rows would not end.
const STEADY_MARGIN: f64 = 0.01;

/// The numbers of moves that are tried, before the steady one.
const COUNTS: [usize; 4] = [2, 3, 5, 8];

/// Moves with this many entries in all cost the filter so little that they are taken untried.
const FREE_ENTRIES: usize = 5;

/// Each further move must add this share to the safe set's volume.
const WORTHWHILE: f64 = 0.004;

/// The volume is measured along this many rays.
const RAYS: usize = 64;

/// The volume is measured with rows for this many time constants, and at most this many steps.
const TIME_CONSTANTS: f64 = 2.0;
const MOST_STEPS: usize = 100;

/// Limits on the last move, none redundant, that keep the steady state which it leads to inside
/// what the noise leaves of the limits. `directions` gives that state, and `taken` the noise's part.
pub(super) fn steady_rows(frame: &Frame, directions: &Matrix, taken: &[(f64, f64)]) -> Vec<Row> {
    let mut program = LinearProgram::new(directions.columns());
    let limits = frame.limits.iter().zip(taken).filter(|(limit, _)| limit.kind != Kind::Measured);
    let rows = limits.map(|(limit, (low, high))| {
        let (lower, upper) = (limit.lower - low, limit.upper - high);
        let unit = upper.min(-lower);
        let normal = directions.apply_transposed(&limit.normal);
        let normal = normal.iter().map(|entry| entry / (unit * (1.0 - STEADY_MARGIN))).collect();
        Row { normal, lower: lower / unit, upper: upper / unit }
    });
    let mut rows: Vec<(Row, usize)> = rows.zip(0..).collect();
    rows.iter().for_each(|(row, _)| _ = program.push_row(&row.normal, row.lower, row.upper));
    rows.retain(|(row, i)| {
        program.set_bounds(*i, f64::NEG_INFINITY, f64::INFINITY);
        let needed = [(1.0, row.upper), (-1.0, -row.lower)].into_iter().any(|(sign, bound)| {
            program.maximize(&row.normal.iter().map(|entry| sign * entry).collect::<Vec<_>>());
            program.value() > bound
        });
        if needed {
            program.set_bounds(*i, row.lower, row.upper);
        }
        needed
    });
    rows.into_iter().map(|(row, _)| row).collect()
}

/// Moves whose mean lengths grow from one step to a share of the loop's time constant, and then a
/// steady one.
fn holds(count: usize, time_constant: f64) -> Vec<f64> {
    let longest = (time_constant * count as f64 / COUNTS[3] as f64).max(1.0);
    let hold = |j: usize| 1.0 - longest.powf(-(j as f64) / (count - 1) as f64);
    (0..count).map(hold).chain([STEADY_HOLD]).collect()
}

/// A ray from the frame's centre, and how far it runs within a safe set.
#[derive(Clone)]
struct Ray {
    way: Vec<f64>,
    reach: f64,
    /// Whether a limit on the state itself ends it, which no plan can change.
    ended: bool,
}

impl Ray {
    /// Toward a uniform point on the surface of the cube.
    fn new(states: usize, seed: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed as u64);
        let way: Vec<f64> = (0..states).map(|_| random.random_range(-1.0..1.0)).collect();
        let size = largest(&way);
        Self { way: way.iter().map(|entry| entry / size).collect(), reach: 0.0, ended: false }
    }

    fn within(&self, set: &SafeSet) -> Self {
        if self.ended {
            return self.clone();
        }
        let size = 1 + set.rows.columns() - self.way.len();
        let (mut program, mut row) = (LinearProgram::new(size), vec![0.0; size]);
        for (i, whole) in set.rows.iter_rows().enumerate() {
            let (on_state, others) = whole.split_at(self.way.len());
            row[0] = dot(on_state, &self.way);
            row[1..].copy_from_slice(others);
            program.push_row(&row, set.lower[i], set.upper[i]);
        }
        let outward: Vec<f64> = (0..size).map(|j| f64::from(j == 0)).collect();
        if program.maximize(&outward) != Status::Optimal {
            return self.clone();
        }
        let ended =
            program.multipliers().any(|(row, weight)| row < set.state_rows && weight != 0.0);
        Self { way: self.way.clone(), reach: program.value(), ended }
    }
}

/// Gives the prediction the fewest moves that more would not much improve on.
pub(super) fn choose(prediction: &mut Prediction<'_>, steady: &[Row], threads: Threads) {
    let (a, b) = parts(prediction.step);
    let (states, inputs) = b.shape();
    let radius = lti::spectral_radius(&(&a + &(&b * prediction.gain))).unwrap_or(0.0);
    let time_constant = (1.0 - radius).recip();
    let free = COUNTS.iter().rposition(|count| count * inputs <= FREE_ENTRIES).unwrap_or(0);
    let mut count = COUNTS[free];
    if free + 1 < COUNTS.len() {
        let mut rays: Vec<Ray> = (0..RAYS).map(|seed| Ray::new(states, seed)).collect();
        let mut volume = |count: usize| {
            prediction.holds = holds(count, time_constant);
            let chains = prediction
                .chains(((TIME_CONSTANTS * time_constant) as usize).min(MOST_STEPS) + count);
            let set = prediction.assemble(&chains, &prediction.plan_rows(steady));
            rays = threads.when(states > 6).map(RAYS, |k| rays[k].within(&set));
            rays.iter().map(|ray| ray.reach.powi(states as i32)).sum::<f64>()
        };
        let mut size = volume(count);
        for more in COUNTS.into_iter().skip(free + 1) {
            let larger = volume(more);
            if larger <= (1.0 + WORTHWHILE * (more - count) as f64) * size {
                break;
            }
            (count, size) = (more, larger);
        }
    }
    prediction.holds = holds(count, time_constant);
}
