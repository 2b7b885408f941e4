//! A lifted design's rate and kappa, from the same bound on the model error as its safe set.
//!
//! Let `r` be the radii of the domain, and `e` those of the error over it. The error is linear, so
//! wherever `|φ| <= M r` it is at most `M e`. Write `s_t = x_t / rate^t`, `F` for the plan's model in
//! closed loop over `rate`, and `g_k ≈ g_0 F^k` for a row `g_0` of `[I; K]`. Unrolling `N` steps,
//!
//! ```text
//! |g_0 s_t| <= max_k |g_k s_0| + M (|g_N| r + Σ |g_k| e / rate + Σ |g_k F - g_k+1| r),
//! ```
//!
//! where `M` bounds `|[I; K] s| / r` over all earlier steps. If the bracket is at most `γ < 1` times
//! that row's radius, for every row, then `M <= max |g_k s_0| / r / (1 - γ)` for ever.
//!
//! With a shear, its rows stand in for those of `I` that belong to the outputs.

use dense::Matrix;
use exact::Interval;
use problem::Layout;

use super::enclosure::{Enclosure, ball};
use crate::Lumping;

/// The unrolling ends once what is left of a row is this share of its radius.
const NEGLIGIBLE: f64 = 1e-5;
const MOST_STEPS: usize = 100_000;

fn half_width(lower: f64, upper: f64) -> Interval {
    (Interval::from(upper) - lower) / 2.0
}

impl Lumping {
    /// The kappa that goes with this rate for every model whose error is within [`Self::error`].
    ///
    /// `scale` gives a radius to the entries of the state and the input that are no regressors.
    /// `None` if the rate cannot be shown in this way, or a shape is wrong.
    pub fn kappa(&self, layout: &Layout, scale: &[f64], gain: &Matrix, rate: f64) -> Option<f64> {
        let states = layout.states();
        let fits = gain.shape() == (layout.inputs, states)
            && scale.len() == states + layout.inputs
            && self.fits(layout);
        let mut radii = fits.then(|| scale.to_vec())?;
        let places = layout.regressor_places().into_iter().filter(|&place| place < scale.len());
        for (k, place) in places.enumerate() {
            radii[place] =
                half_width(*self.domain.lower.get(k)?, *self.domain.upper.get(k)?).lower();
        }
        // With a shear, the radii are those of `P y`. So its rows take the place of the identity's.
        let (pair, mut on_states) =
            (Matrix::identity(states).above(gain), radii[..states].to_vec());
        let mut starts = pair.clone();
        if let Some(shear) = &self.shear {
            starts.set_block(0, 0, shear);
            let edges = Matrix::diagonal(&radii[..shear.rows()]);
            let edges: Vec<_> = edges.iter_rows().map(|edge| self.regressor(edge)).collect();
            for (j, radius) in on_states.iter_mut().enumerate().take(shear.rows()) {
                *radius =
                    edges.iter().map(|edge| ball(edge[j].magnitude())).sum::<Interval>().upper();
            }
        }
        let on_states = &on_states[..];

        let open = layout.expand(&self.model).block(0..states, 0..starts.rows());
        let mut closed = Enclosure::from(&open).times(&Enclosure::from(&pair));
        closed.rows.iter_mut().flatten().for_each(|entry| *entry = *entry / rate);
        // What the floating `F` leaves out acts as more error.
        let mut errors: Vec<Interval> =
            closed.radius().iter_rows().map(|row| exact::dot(row, on_states)).collect();
        for (i, error) in errors.iter_mut().enumerate().take(layout.outputs) {
            *error =
                *error + half_width(*self.error.lower.get(i)?, *self.error.upper.get(i)?) / rate;
        }
        let errors: Vec<f64> = errors.iter().map(|error| error.magnitude()).collect();
        let columns = closed.midpoint().transpose();

        let (mut peak, mut share) = (0.0_f64, 0.0_f64);
        for (start, &radius) in starts.iter_rows().zip(&radii) {
            let (length, sum) = unroll(start, &columns, &errors, on_states, radius)?;
            peak = peak.max((ball(length) / radius).upper());
            share = share.max((ball(sum) / radius).upper());
        }
        let room = Interval::from(1.0) - share;
        let kappa = (exact::dot(on_states, on_states).sqrt() * peak / room).upper();
        (rate > 0.0 && room.lower() > 0.0 && kappa.is_finite()).then_some(kappa)
    }
}

/// Upper bounds on the greatest length of any `g_k`, and on the bracket; `None` once that is too much.
fn unroll(
    start: &[f64],
    columns: &Matrix,
    errors: &[f64],
    radii: &[f64],
    radius: f64,
) -> Option<(f64, f64)> {
    let (mut row, mut length, mut sum) = (start.to_vec(), 0.0_f64, Interval::from(0.0));
    for _ in 0..MOST_STEPS {
        let sizes: Vec<f64> = row.iter().map(|entry| entry.abs()).collect();
        length = length.max(exact::dot(&row, &row).sqrt().upper());
        let rest = exact::dot(&sizes, radii);
        if rest.upper() < NEGLIGIBLE * radius {
            return Some((length, (sum + rest).upper()));
        }
        let next = columns.iter_rows().map(|column| exact::dot(&row, column));
        let (next, slips): (Vec<f64>, Vec<f64>) = next.map(|e| (e.midpoint(), e.radius())).unzip();
        sum = sum + exact::dot(&sizes, errors) + exact::dot(&slips, radii);
        row = (sum.upper() < radius).then_some(next)?;
    }
    None
}
