//! Exciting a plant to collect a log, without crossing a limit.

use certificate::Design;
use dense::dot;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The chance at each step that a new state to head for is drawn. Holding it for a while moves the
/// plant's slow modes.
const NEW_AIM: f64 = 0.05;
/// The chance that an input's own offset is drawn anew, which tells the inputs from the state.
const NEW_DITHER: f64 = 0.6;

/// Asks for `u₀ + K (x - aim) + dither`, with both drawn at random from the whole of the limits.
///
/// That is far more than is safe, on purpose: the filter cuts it down to the widest swings that the
/// design allows, and wide swings are what shrinks a model set.
#[derive(Clone, Debug)]
pub(crate) struct Explorer {
    random: ChaCha8Rng,
    /// The aim, and then the input without feedback.
    draws: Vec<f64>,
}

impl Explorer {
    pub fn new(design: &Design, seed: u64) -> Self {
        Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            draws: design.draft().operating_point.clone(),
        }
    }

    pub fn want(&mut self, design: &Design, state: &[f64], wanted: &mut [f64]) {
        let (limits, n) = (design.limits(), design.gain().columns());
        let new_aim = self.random.random_bool(NEW_AIM);
        for (i, draw) in self.draws.iter_mut().enumerate() {
            if if i < n { new_aim } else { self.random.random_bool(NEW_DITHER) } {
                let share = self.random.random_range(0.0..1.0);
                *draw = (1.0 - share) * limits.lower[i] + share * limits.upper[i];
            }
        }
        let (aim, dither) = self.draws.split_at(n);
        for ((wanted, row), dither) in wanted.iter_mut().zip(design.gain().iter_rows()).zip(dither)
        {
            let feedback = dot(row, state) - dot(row, aim);
            *wanted = dither + if feedback.is_finite() { feedback } else { 0.0 };
        }
    }
}
