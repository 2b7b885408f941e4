//! The tube: how much of each limit the noise takes under a gain, and a gain that leaves most.

use dense::Matrix;

use crate::frame::{Frame, Kind, Limit};
use crate::steady::{SteadyStates, parts};

/// A loop that needs more steps than this to forget a disturbance is too slow to plan for.
const MOST_STEPS: usize = 20_000;

/// The prices of the input, against the state, that the search for a gain starts from.
const PRICES: [f64; 4] = [0.01, 0.1, 1.0, 10.0];

/// How often the weights are moved toward the limits of which most is taken.
const REWEIGHTINGS: usize = 4;

/// Rows this small are left out of a tube that only serves to compare gains.
const ROUGHLY: f64 = 1e-3;

/// The tube that the rows are built on leaves out only weights smaller than this.
const NEGLIGIBLE: f64 = 1e-7;

/// A stabilizing gain, and the share of each limit that the noise takes under it in the long run.
#[derive(Clone, Debug)]
pub(super) struct Tube {
    pub gain: Matrix,
    pub shares: Vec<f64>,
}

/// The normal of each limit, in its rows.
fn normals(frame: &Frame) -> Matrix {
    Matrix::from_fn(frame.limits.len(), frame.scale.len(), |i, j| frame.limits[i].normal[j])
}

/// Calls `add` with the weights that some linear functions of the state and the input put on the
/// noise of 1, 2, .. steps before, until they are all under `negligible`; false if they never are.
fn walk(
    step: &Matrix,
    gain: &Matrix,
    normals: &Matrix,
    negligible: f64,
    mut add: impl FnMut(&Matrix),
) -> bool {
    let (a, b) = parts(step);
    let closed = &a + &(&b * gain);
    let mut rows = normals * &Matrix::identity(a.rows()).above(gain);
    for steps in 0..MOST_STEPS {
        if steps % 4 == 0 && rows.max_abs() < negligible {
            return true;
        }
        add(&rows);
        rows = &rows * &closed;
    }
    false
}

/// Roughly how far the box around the noise moves each of these linear functions in the long run.
pub(super) fn reaches(
    frame: &Frame,
    step: &Matrix,
    gain: &Matrix,
    normals: &Matrix,
) -> Option<Vec<f64>> {
    let mut sizes = Matrix::zeros(normals.rows(), frame.states());
    let add = |rows: &Matrix| {
        let pairs = sizes.as_mut_slice().iter_mut().zip(rows.as_slice());
        pairs.for_each(|(size, entry)| *size += entry.abs());
    };
    walk(step, gain, normals, ROUGHLY, add).then(|| sizes.apply(&frame.noise.radii))
}

/// What the noise takes of each limit in the long run, below and above.
pub(super) fn taken(frame: &Frame, step: &Matrix, gain: &Matrix) -> Option<Vec<(f64, f64)>> {
    let (mut taken, mut noise) = (vec![(0.0, 0.0); frame.limits.len()], frame.noise.clone());
    let add = |rows: &Matrix| {
        for (taken, (low, high)) in
            taken.iter_mut().zip(rows.iter_rows().map(|row| noise.spread(row)))
        {
            *taken = (taken.0 + low, taken.1 + high);
        }
    };
    walk(step, gain, &normals(frame), NEGLIGIBLE, add).then_some(taken)
}

/// The distance from the frame's centre, a steady state, to a limit's nearer side.
fn room(limit: &Limit) -> f64 {
    limit.upper.min(-limit.lower).max(f64::MIN_POSITIVE)
}

impl Tube {
    pub fn new(frame: &Frame, step: &Matrix, gain: Matrix) -> Option<Self> {
        let share = |(limit, reach): (&Limit, f64)| match limit.kind {
            Kind::Measured => 0.0,
            _ => reach / room(limit),
        };
        let reaches = reaches(frame, step, &gain, &normals(frame))?;
        Some(Self { shares: frame.limits.iter().zip(reaches).map(share).collect(), gain })
    }

    /// Moves the frame's centre to the steady state that leaves this tube most room, if any does.
    pub fn recentred(&self, frame: &mut Frame, step: &Matrix) -> Option<Self> {
        let reaches =
            frame.limits.iter().zip(&self.shares).map(|(limit, share)| share * room(limit));
        let taken: Vec<(f64, f64)> = reaches.map(|reach| (-reach, reach)).collect();
        frame.recentre(&SteadyStates::new(frame, step, &self.gain)?.deepest(frame, &taken)?);
        Self::new(frame, step, self.gain.clone())
    }

    /// The largest share.
    pub fn worst(&self) -> f64 {
        self.shares.iter().copied().fold(0.0, f64::max)
    }

    /// Minus the logarithm of the volume that is left, continued steeply past a full limit.
    pub fn loss(&self) -> f64 {
        const KNEE: f64 = 0.98;
        self.shares
            .iter()
            .map(|share| -(1.0 - share.min(KNEE)).ln() + (share - KNEE).max(0.0) / (1.0 - KNEE))
            .sum()
    }

    /// The LQR gain for a weight on each limit's value.
    fn weighted(frame: &Frame, step: &Matrix, weights: &[f64]) -> Option<Self> {
        let (states, pair) = (frame.states(), frame.scale.len());
        let rows = Matrix::from_fn(weights.len(), pair, |i, j| {
            frame.limits[i].normal[j] * weights[i].sqrt() / room(&frame.limits[i])
        });
        let cost = &rows.transpose() * &rows;
        // A limit on the input's change couples state and input; `u = v - R⁻¹ Nᵀ x` uncouples them.
        let (r, coupling) =
            (cost.block(states..pair, states..pair), cost.block(states..pair, 0..states));
        let (through, (a, b)) = (r.solve(&coupling)?, parts(step));
        let q = (&cost.block(0..states, 0..states) - &(&coupling.transpose() * &through))
            .symmetric_part();
        let gain = lti::lqr(&(&a - &(&b * &through)), &b, &q, &r).ok()?.gain;
        Self::new(frame, step, &gain - &through)
    }

    /// The LQR gain of least [`Self::loss`] that a short search over the weights finds.
    pub fn best(frame: &Frame, step: &Matrix) -> Option<Self> {
        let priced = |price: f64| {
            let weights: Vec<f64> = frame
                .limits
                .iter()
                .map(|limit| if limit.kind == Kind::Input { price } else { 1.0 })
                .collect();
            Some((Self::weighted(frame, step, &weights)?, weights))
        };
        let (mut best, mut weights) = PRICES
            .into_iter()
            .filter_map(priced)
            .min_by(|a, b| a.0.loss().total_cmp(&b.0.loss()))?;
        let mut stride = 1.0;
        for _ in 0..REWEIGHTINGS {
            // At the least loss, each weight times its squared share is the loss's slope times the share.
            let worst = best.worst().max(f64::MIN_POSITIVE);
            let aim = |share: f64| {
                1.0 / ((1.0 - share / (worst / 0.9).max(1.0)) * share.max(1e-2 * worst))
            };
            let trial: Vec<f64> = weights
                .iter()
                .zip(&best.shares)
                .map(|(weight, share)| weight.powf(1.0 - stride) * aim(*share).powf(stride))
                .collect();
            match Self::weighted(frame, step, &trial).filter(|tube| tube.loss() < best.loss()) {
                Some(tube) => (best, weights) = (tube, trial),
                None => stride /= 2.0,
            }
        }
        Some(best)
    }
}
