//! A gain's rate and kappa, from one quadratic norm and a bound on the model error in it.

use certificate::{Decay, Models, Spread};
use dense::Matrix;

use crate::frame::Frame;
use crate::request::{Request, Stop};
use crate::steady::parts;

/// The stored figures exceed the proved ones by this share, for another build's rounding.
const SPARE: f64 = 1e-7;

/// Where between the loop's radius and the greatest rate allowed each Lyapunov equation is solved.
const TARGETS: [f64; 4] = [0.15, 0.4, 0.7, 0.98];

/// Further gains to try: LQR gains with these prices, for the plant sped up so that its poles lie
/// within these shares of the greatest rate allowed.
const PRICES: [f64; 3] = [1.0, 0.01, 100.0];
const SPEEDS: [f64; 4] = [0.98, 0.9, 0.75, 0.5];

/// Factors, in the user's units, of Lyapunov matrices for a scaled gain.
fn roots(frame: &Frame, step: &Matrix, gain: &Matrix, most: f64) -> Vec<Matrix> {
    let (a, b) = parts(step);
    let (closed, states) = ((&a + &(&b * gain)).transpose(), a.rows());
    let Some(radius) = lti::spectral_radius(&closed).ok().filter(|radius| *radius < most) else {
        return Vec::new();
    };
    let root = |share: f64| {
        let cost = lti::lyapunov(
            &(&closed * (radius + share * (most - radius)).recip()),
            &Matrix::identity(states),
        )
        .ok()?;
        Some(cost.cholesky()?.transpose().inverse()?.scaled(&frame.scale, &vec![1.0; states]))
    };
    TARGETS.into_iter().filter_map(root).collect()
}

/// The gain of a lifted design, in the user's units, and its decay where one can be certified.
/// The tube's own gain is tried first.
pub(crate) fn certified_gain(
    request: &Request<'_>,
    models: &Models,
    step: &Matrix,
    tube_gain: &Matrix,
) -> Result<(Matrix, Option<Decay>), Stop> {
    let (frame, options) = (&request.frame, request.options);
    let (most, (a, b)) = (options.rate.unwrap_or(1.0), parts(step));
    let faster = |(speed, price): (f64, f64)| {
        let (shrink, r) = ((speed * most).recip(), &Matrix::identity(b.columns()) * price);
        let gain =
            lti::lqr(&(&a * shrink), &(&b * shrink), &Matrix::identity(a.rows()), &r).ok()?.gain;
        Some(frame.unscaled_gain(&gain))
    };
    let first = options.gain.clone().unwrap_or_else(|| frame.unscaled_gain(tube_gain));
    let others = SPEEDS.into_iter().flat_map(|speed| PRICES.map(|price| (speed, price)));
    let gains = std::iter::once(first.clone())
        .chain(others.filter(|_| options.gain.is_none()).filter_map(faster));

    let claim = |gain: &Matrix, root: Matrix, spread: Spread| {
        let (rate, kappa) = models.decay(gain, &root, spread)?;
        Some(Decay { rate: rate * (1.0 + SPARE) + SPARE, kappa: kappa * (1.0 + SPARE), root })
    };
    let holds = |decay: &Decay| decay.rate < most && decay.kappa.is_finite();
    let asked = |decay: Decay| Decay { rate: options.rate.unwrap_or(decay.rate), ..decay };
    let mut nearest: Option<(Matrix, Decay)> = None;
    for (tried, gain) in gains.enumerate() {
        let roots = roots(frame, step, &frame.scaled_gain(&gain), most);
        let mut found: Vec<Decay> =
            roots.into_iter().filter_map(|root| claim(&gain, root, Spread::Entries)).collect();
        found.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        // For a rate that was asked for, the last that holds has the least kappa.
        let mut holding = found.iter().filter(|decay| holds(decay));
        if let Some(decay) =
            if options.rate.is_some() { holding.next_back() } else { holding.next() }
        {
            return Ok((gain, Some(asked(decay.clone()))));
        }
        let best = found
            .into_iter()
            .next()
            .filter(|best| nearest.as_ref().is_none_or(|(_, other)| best.rate < other.rate));
        nearest = best.map(|best| (gain, best)).or(nearest);
        // Where nothing was asked for, a bound this far off is not worth a search.
        if tried == 0
            && options.rate.is_none()
            && nearest.as_ref().is_some_and(|(_, decay)| decay.rate > 1.5)
        {
            break;
        }
    }
    if let Some((gain, decay)) = nearest
        && let Some(decay) = claim(&gain, decay.root, Spread::Directions).filter(holds)
    {
        return Ok((gain, Some(asked(decay))));
    }
    if options.rate.is_some() || options.gain.is_some() {
        Err(Stop::NoGain)
    } else {
        Ok((first, None))
    }
}
