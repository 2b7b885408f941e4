//! What a gain is worth on a list of models, best on ones that it was not designed for.

use dense::{Matrix, Threads};

use crate::batch::Batch;
use crate::units::Units;
use crate::{Error, Models, Risk, Weights};

/// The cost of one gain on each model.
#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    /// In the models' order. Infinite where the loop is unstable.
    pub costs: Vec<f64>,
}

/// Computes the cost of a gain on each model.
///
/// # Errors
/// If the weights or the gain do not fit the models.
pub fn assess(
    models: &Models,
    weights: &Weights,
    gain: &Matrix,
    threads: Threads,
) -> Result<Assessment, Error> {
    let weights = weights.checked(models.states(), models.inputs())?;
    models.check_gain(gain)?;
    let units = Units::balanced(&models.mean(), &weights, Some(gain));
    let costs =
        Batch::new(models, &units, threads).costs(&units.weights(&weights), &units.gain(gain), 1.0);
    Ok(Assessment { costs })
}

impl Models {
    /// The poles of one model's closed loop, as real and imaginary parts.
    ///
    /// `None` if there is no such model or the gain does not fit.
    pub fn poles(&self, model: usize, gain: &Matrix) -> Option<Vec<(f64, f64)>> {
        let (a, b) = self.get(model).filter(|_| self.check_gain(gain).is_ok())?;
        lti::poles(&(&a + &(&b * gain))).ok()
    }

    pub(crate) fn check_gain(&self, gain: &Matrix) -> Result<(), Error> {
        let (inputs, states) = (self.inputs(), self.states());
        if gain.shape() == (inputs, states) && gain.is_finite() {
            return Ok(());
        }
        Err(Error::invalid("gain", format!("must be finite, and {inputs} by {states}")))
    }
}

impl Assessment {
    /// The mean cost; infinite if a model is unstable.
    pub fn mean(&self) -> f64 {
        Risk::Mean.of(&self.costs)
    }

    /// The mean cost of the models that are stable; NaN if none is.
    pub fn stable_mean(&self) -> f64 {
        self.costs.iter().filter(|cost| cost.is_finite()).sum::<f64>()
            / (self.costs.len() - self.unstable()) as f64
    }

    /// The largest cost.
    pub fn worst(&self) -> f64 {
        self.costs.iter().copied().fold(0.0, f64::max)
    }

    /// The least cost that at least this share of the models does not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        let Some(last) = self.costs.len().checked_sub(1) else { return f64::NAN };
        let rank = ((share * self.costs.len() as f64).ceil() as usize).saturating_sub(1);
        *self.costs.clone().select_nth_unstable_by(rank.min(last), f64::total_cmp).1
    }

    /// How many models are unstable.
    pub fn unstable(&self) -> usize {
        self.costs.iter().filter(|cost| !cost.is_finite()).count()
    }

    /// With this confidence, the chance that a new model is unstable is at most the answer
    /// (Clopper and Pearson's exact one-sided bound).
    ///
    /// It holds if the models were drawn independently, and had no part in choosing the gain.
    pub fn instability_bound(&self, confidence: f64) -> f64 {
        /// Halving `[0, 1]` this often resolves any bound that a list in memory can give.
        const BISECTIONS: usize = 80;
        let (failures, all) = (self.unstable(), self.costs.len() as f64);
        let log_factorial = |count: f64| libm::lgamma(count + 1.0);
        let (k, rest) = (failures as f64, all - failures as f64);
        let at_most_as_many = |chance: f64| {
            let log_ways = log_factorial(all) - log_factorial(k) - log_factorial(rest);
            let mut term = (log_ways + k * chance.ln() + rest * (-chance).ln_1p()).exp();
            let mut sum = term;
            for fewer in (1..=failures).rev().map(|count| count as f64) {
                term *= fewer / (all - fewer + 1.0) * (1.0 - chance) / chance;
                sum += term;
                if term <= f64::EPSILON * sum {
                    break;
                }
            }
            sum
        };
        let (mut low, mut high) = (k / all, 1.0);
        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            *if middle < 1.0 && at_most_as_many(middle) > 1.0 - confidence {
                &mut low
            } else {
                &mut high
            } = middle;
        }
        high
    }
}
