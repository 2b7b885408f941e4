//! A forecast of the disturbance, learned online.
//!
//! Each entry is taken to be a mean plus a linear function of its recent departures from that mean,
//! fitted by ridge regression with forgetting. That is exact for a constant, a ramp or a sine, and
//! for white noise it falls back on the mean, where repeating the last value would double the error.

/// The share of the past that each step forgets. A long memory sees through noise, and a short one
/// follows change.
const FORGETTING: [f64; 2] = [1.0 / 500.0, 1.0 / 20.0];
/// The share of the past that each step drops from a fit's record of errors.
const RECORD_FORGETTING: f64 = 1.0 / 20.0;
/// The short memory takes over when its errors are this share of the long one's. Chance alone
/// seldom does that.
const TAKE_OVER: f64 = 0.6;
/// The rate of the smoothed departure, which finds a slow signal under noise.
const SMOOTHING: f64 = 0.15;
/// How many steps of evidence it takes to outweigh the belief that a signal is white.
const PRIOR_STEPS: f64 = 10.0;
/// A ridge, as a share of the features' energy, far above rounding and too small to bias a fit.
const LEAST_RIDGE: f64 = 1e-10;
/// A forecast stays within this many times the largest recent departure from the mean.
const REACH: f64 = 1.5;
/// Energies below this, in units of the limits, are rounding; left to decay they would go subnormal
/// and slow every step down.
const NEGLIGIBLE: f64 = 1e-100;

/// The latest departure from the mean, its latest change, and the smoothed departure.
type Features = [f64; 3];

fn weigh(weights: &Features, features: &Features) -> f64 {
    weights[0] * features[0] + weights[1] * features[1] + weights[2] * features[2]
}

/// The features after one more departure, which has moved the mean by `shift`.
fn advanced([last, _, smooth]: Features, next: f64, shift: f64) -> Features {
    [next - shift, next - last, smooth + SMOOTHING * (next - smooth) - shift]
}

/// One regression for one entry.
#[derive(Clone, Copy, Debug, Default)]
struct Fit {
    mean: f64,
    features: Features,
    gram: [Features; 3],
    moments: Features,
    weights: Features,
    /// The mean square of recent one-step errors.
    record: f64,
    /// The largest recent departure.
    peak: f64,
}

impl Fit {
    /// `youth` is one over the number of values seen, this one included.
    fn observe(&mut self, value: f64, forgetting: f64, youth: f64) {
        let (departure, keep) = (value - self.mean, 1.0 - forgetting);
        let error = departure - weigh(&self.weights, &self.features);
        self.record += RECORD_FORGETTING.max(youth) * (error * error - self.record);
        self.peak = departure.abs().max(keep * self.peak);
        for (i, feature) in self.features.into_iter().enumerate() {
            self.moments[i] = keep * self.moments[i] + feature * departure;
            self.gram[i] = [0, 1, 2].map(|j| keep * self.gram[i][j] + feature * self.features[j]);
        }
        let shift = forgetting.max(youth) * departure;
        self.features = advanced(self.features, departure, shift);
        self.mean += shift;
        if self.peak * self.peak < NEGLIGIBLE {
            *self = Self { mean: self.mean, ..Self::default() };
        } else {
            self.solve();
        }
    }

    /// Solves the normal equations by an `L D Lᵀ` factorization.
    fn solve(&mut self) {
        let ([[a, b, c], [_, d, e], [_, _, f]], [p, q, r]) = (self.gram, self.moments);
        let ridge = PRIOR_STEPS * self.record + LEAST_RIDGE * (a + d + f) + NEGLIGIBLE;
        let first = (a + ridge).recip();
        let (b_share, c_share) = (b * first, c * first);
        let (second, e) = ((d + ridge - b_share * b).recip(), e - b_share * c);
        let (e_share, q) = (e * second, q - b_share * p);
        let z = (r - c_share * p - e_share * q) / (f + ridge - c_share * c - e_share * e);
        let y = q * second - e_share * z;
        self.weights = [p * first - b_share * y - c_share * z, y, z];
    }
}

/// Learns a vector signal, entry by entry.
#[derive(Clone, Debug)]
pub(crate) struct Predictor {
    fits: Vec<[Fit; 2]>,
    seen: f64,
}

impl Predictor {
    pub fn new(entries: usize) -> Self {
        Self { fits: vec![Default::default(); entries], seen: 0.0 }
    }

    pub fn observe(&mut self, values: &[f64]) {
        self.seen += 1.0;
        let youth = self.seen.recip();
        for (fits, &value) in self.fits.iter_mut().zip(values) {
            for (fit, forgetting) in fits.iter_mut().zip(FORGETTING) {
                if self.seen == 1.0 {
                    fit.mean = value;
                }
                fit.observe(value, forgetting, youth);
            }
        }
    }

    /// Goes on from another's fits, for a signal that from now on is `shift` higher.
    pub fn take_over(&mut self, from: &Self, shift: &[f64]) {
        self.seen = from.seen;
        for ((fits, from), shift) in self.fits.iter_mut().zip(&from.fits).zip(shift) {
            *fits = from.map(|fit| Fit { mean: fit.mean + shift, ..fit });
        }
    }

    /// Fills `rows` with the coming values, the furthest first and the next one last.
    pub fn forecast(&self, rows: &mut [f64]) {
        let entries = self.fits.len();
        for (i, [long, short]) in self.fits.iter().enumerate() {
            let is_short = short.record < TAKE_OVER * long.record;
            let (fit, forgetting) =
                if is_short { (short, FORGETTING[1]) } else { (long, FORGETTING[0]) };
            let (mut features, mut mean, reach) = (fit.features, fit.mean, REACH * fit.peak);
            // The weights were fitted to a mean that moves, so it must move here too.
            let rate = forgetting.max((self.seen + 1.0).recip());
            for row in rows.chunks_exact_mut(entries).rev() {
                let departure = weigh(&fit.weights, &features).min(reach).max(-reach);
                row[i] = mean + departure;
                features = advanced(features, departure, rate * departure);
                mean += rate * departure;
            }
        }
    }

    /// Writes the recent mean of each entry: a forecast too slow to upset a loop.
    pub fn means(&self, means: &mut [f64]) {
        means.iter_mut().zip(&self.fits).for_each(|(mean, [_, short])| *mean = short.mean);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::Predictor;

    /// The mean square error of forecasts `ahead` steps on, over the last 500 of 1,500 steps.
    fn error(signal: &[f64], ahead: usize) -> f64 {
        let (mut predictor, mut rows, mut sum) = (Predictor::new(1), vec![0.0; ahead], 0.0);
        for t in 0..1500 {
            predictor.observe(&signal[t..=t]);
            predictor.forecast(&mut rows);
            sum += f64::from(t >= 1000) * (rows[0] - signal[t + ahead]).powi(2) / 500.0;
        }
        sum
    }

    fn sampled(signal: impl FnMut(f64) -> f64) -> Vec<f64> {
        (0..1600).map(f64::from).map(signal).collect()
    }

    #[test]
    fn constants_ramps_and_sines_are_foreseen() {
        assert!(error(&sampled(|_| 0.3), 5) < 1e-30);
        assert!(error(&sampled(|t| if t < 200.0 { 0.3 } else { -0.1 }), 5) < 1e-20);
        assert!(error(&sampled(|t| 1e-3 * t), 5) < 1e-6);
        for frequency in [0.05, 0.3, 2.0] {
            let error = error(&sampled(|t| (frequency * t).sin()), 5);
            assert!(error < 5e-3, "{error} at frequency {frequency}");
        }
    }

    #[test]
    fn white_noise_is_forecast_nearly_as_well_as_by_its_true_mean() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let noise = sampled(|_| random.random_range(0.0..1.0));
        let variance: f64 = noise[1001..1501].iter().map(|w| (w - 0.5).powi(2) / 500.0).sum();
        assert!(error(&noise, 1) < 1.03 * variance);
    }
}
