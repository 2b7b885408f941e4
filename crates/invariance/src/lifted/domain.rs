//! The regressors over which the model error is bounded, and limits that keep the plant among them.

use dense::{Matrix, dot};
use problem::{Bounds, Samples};

use crate::frame::{Frame, INSET, Kind};

/// A shear is fitted to about this many samples at most.
const MOST_SAMPLES: usize = 4096;

/// One round narrows a coordinate as if at least this share of it were taken.
const LEAST_SHARE: f64 = 0.05;

/// A box of regressors, less the constant, as in a [`certificate::Lumping`].
#[derive(Clone, Debug)]
pub(super) struct Domain {
    pub bounds: Bounds,
    pub shear: Option<Matrix>,
    /// Each coordinate as a function of the state and the input, in the user's units.
    normals: Matrix,
}

impl Domain {
    /// The least domain with this shear that holds the frame's extent.
    pub fn new(frame: &Frame, shear: Option<Matrix>) -> Self {
        let (mut places, pair) = (frame.layout.regressor_places(), frame.scale.len());
        places.retain(|place| *place < pair);
        let mut normals = Matrix::identity(pair).select_rows(&places);
        shear.iter().for_each(|shear| normals.set_block(0, 0, shear));
        let Bounds { lower, upper } = &frame.extent;
        let ends = |pick: fn(f64, f64) -> f64| {
            let end =
                |row: &[f64]| (0..pair).map(|j| pick(row[j] * lower[j], row[j] * upper[j])).sum();
            normals.iter_rows().map(end).collect()
        };
        Self { bounds: Bounds { lower: ends(f64::min), upper: ends(f64::max) }, shear, normals }
    }

    /// The domain whose coordinates are each output, less what the log predicts of it from those
    /// before. The models differ most in the directions where the log has moved least, and here
    /// those can be narrowed alone.
    pub fn sheared(frame: &Frame, log: &Samples) -> Option<Self> {
        let (layout, scale) = (frame.layout, &frame.scale);
        let size =
            Some(layout.lags * layout.outputs).filter(|size| (2..log.len()).contains(size))?;
        let stride = log.len().div_ceil(MOST_SAMPLES);
        let mut signals = Matrix::from_fn(log.len() / stride, size, |t, j| {
            log.regressors[(t * stride, j)] / scale[j]
        });
        if layout.offset {
            let means =
                signals.apply_transposed(&vec![(signals.rows() as f64).recip(); signals.rows()]);
            signals = Matrix::from_fn(signals.rows(), size, |t, j| signals[(t, j)] - means[j]);
        }
        let white = (&signals.transpose() * &signals).cholesky()?.inverse()?;
        let shear = Matrix::from_fn(size, size, |i, j| match j < i {
            true => white[(i, j)] / white[(i, i)] * scale[i] / scale[j],
            false => f64::from(i == j),
        });
        shear.is_finite().then(|| Self::new(frame, Some(shear)))
    }

    /// Each coordinate's value at the frame's centre, and the distance from there to its farther end.
    fn spans(&self, frame: &Frame) -> Vec<(f64, f64)> {
        let span = |(k, normal): (usize, &[f64])| {
            let middle = dot(normal, &frame.centre);
            (middle, (self.bounds.upper[k] - middle).max(middle - self.bounds.lower[k]))
        };
        self.normals.iter_rows().enumerate().map(span).collect()
    }

    /// Each coordinate over the scaled state and input, in units of its span.
    pub fn axes(&self, frame: &Frame) -> Matrix {
        let units: Vec<f64> = self.spans(frame).iter().map(|(_, span)| span.recip()).collect();
        self.normals.scaled(&units, &frame.scale)
    }

    /// Minus the logarithm of the share of the limits' volume that is left, roughly.
    pub fn loss(&self, frame: &Frame) -> f64 {
        let radii = self.bounds.radii().into_iter().zip(frame.layout.regressor_places());
        radii.map(|(radius, place)| (frame.scale[place] / radius).ln().max(0.0)).sum()
    }

    /// Cuts each coordinate's span to its share to the power `stride`, and adds the limits that
    /// keep the plant there. A measured disturbance cannot be kept anywhere.
    pub fn narrow(&mut self, frame: &mut Frame, shares: &[f64], stride: f64) {
        let places = frame.layout.regressor_places();
        for (k, ((middle, span), share)) in self.spans(frame).into_iter().zip(shares).enumerate() {
            if *share >= 1.0 || frame.layout.measured_at().contains(&places[k]) {
                continue;
            }
            let radius = span * share.max(LEAST_SHARE).powf(stride);
            let (lower, upper) = (&mut self.bounds.lower[k], &mut self.bounds.upper[k]);
            (*lower, *upper) = (lower.max(middle - radius), upper.min(middle + radius));
            let kind = if places[k] < frame.states() { Kind::Output } else { Kind::Input };
            for (sign, bound) in [(1.0, *upper), (-1.0, -*lower)] {
                let terms = self.normals.row(k).iter().map(|weight| sign * weight).enumerate();
                frame.add(terms, bound, -INSET, kind);
            }
        }
    }
}
