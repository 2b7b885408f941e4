//! The tube: how much of each limit the noise takes under a gain, and a gain that leaves most.

use active_set::kernel::dot;
use dense::Matrix;

use crate::frame::{Frame, Kind, Limit};
use crate::steady::parts;

/// A loop that needs more steps than this to forget a disturbance is too slow to plan for.
const MOST_STEPS: usize = 20_000;

/// The prices of the input, against the state, that the search for a gain starts from.
const PRICES: [f64; 4] = [0.01, 0.1, 1.0, 10.0];

/// How often the weights are moved toward the limits of which most is taken.
const REWEIGHTINGS: usize = 4;

/// Rows this small are left out of a tube that only serves to compare gains.
const ROUGHLY: f64 = 1e-3;

/// A stabilizing gain, and the share of each limit that the noise takes under it in the long run.
#[derive(Clone, Debug)]
pub(super) struct Tube {
    pub gain: Matrix,
    pub shares: Vec<f64>,
}

/// Calls `add` with the limits' weights on the noise of 1, 2, .. steps before, until they are all
/// under `negligible`; false if they never are.
pub(super) fn walk(
    frame: &Frame,
    step: &Matrix,
    gain: &Matrix,
    negligible: f64,
    mut add: impl FnMut(&Matrix),
) -> bool {
    let (a, b) = parts(step);
    let closed = &a + &(&b * gain);
    let normals =
        Matrix::from_fn(frame.limits.len(), frame.scale.len(), |i, j| frame.limits[i].normal[j]);
    let mut rows = &normals * &Matrix::identity(a.rows()).above(gain);
    for steps in 0..MOST_STEPS {
        if steps % 4 == 0 && rows.max_abs() < negligible {
            return true;
        }
        add(&rows);
        rows = &rows * &closed;
    }
    false
}

/// Half the room between a limit's sides, or its distance from the centre if it has one side.
fn room(limit: &Limit) -> f64 {
    if limit.lower.is_finite() { (limit.upper - limit.lower) / 2.0 } else { limit.upper }
        .max(f64::MIN_POSITIVE)
}

impl Tube {
    pub fn new(frame: &Frame, step: &Matrix, gain: Matrix) -> Option<Self> {
        let mut sizes = Matrix::zeros(frame.limits.len(), frame.states());
        let add = |rows: &Matrix| {
            sizes
                .as_mut_slice()
                .iter_mut()
                .zip(rows.as_slice())
                .for_each(|(size, entry)| *size += entry.abs())
        };
        walk(frame, step, &gain, ROUGHLY, add).then(|| {
            let share = |(limit, sizes): (&Limit, &[f64])| match limit.kind {
                Kind::Measured => 0.0,
                _ => dot(sizes, &frame.noise.radii) / room(limit),
            };
            Self { shares: frame.limits.iter().zip(sizes.iter_rows()).map(share).collect(), gain }
        })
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
