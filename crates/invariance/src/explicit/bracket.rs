//! The largest safe set, between one that is proved and a bound on all.

use certificate::{Design, Evidence, Models};
use dense::Threads;
use polytope::Carving;

use super::erosion::{carved, sides};
use super::family::Family;
use super::sides::{noiseless_sensor, outer};
use crate::frame::Frame;
use crate::request::Effort;

/// A design's facets, each a normal over the scaled state and then a bound.
fn facets(design: &Design) -> Vec<f64> {
    let set = &design.draft().safe_set;
    let rows = set.rows.iter_rows().zip(set.lower.iter().zip(&set.upper)).take(set.state_rows);
    let sides =
        rows.flat_map(|(row, (lower, upper))| sides(&row[..set.gain.columns()], *lower, *upper));
    sides.flat_map(|(normal, bound)| normal.into_iter().chain([bound])).collect()
}

/// The scaled limits on the whole state.
fn limits(frame: &Frame) -> Option<Carving> {
    let limits = frame.limits[..frame.state_limits()].iter();
    let sides =
        limits.flat_map(|limit| sides(&limit.normal[..frame.states()], limit.lower, limit.upper));
    let rows: Vec<f64> =
        sides.flat_map(|(normal, bound)| normal.into_iter().chain([bound])).collect();
    carved(&rows, frame.states())
}

/// The shares of the limits' volume that an explicit design's safe set fills, and that any could.
pub(crate) fn bracket(design: &Design) -> Option<(f64, f64)> {
    let (draft, threads) = (design.draft(), Threads::ONE);
    let Evidence::Explicit { coupled } = draft.evidence else { return None };
    let frame = noiseless_sensor(&draft.problem)?;
    let models =
        Models::prove(&draft.problem, &draft.samples, &draft.noise_echo, &draft.model, threads);
    let family =
        Family::of(draft.samples.clone(), models.ok()?, coupled, &frame, &draft.model).ok()?;
    let outer = outer(&draft.problem, &draft.model, &family, Effort::Quick.into(), threads)?;
    let stretch: f64 =
        (0..frame.states()).map(|j| draft.safe_set.scale[j] / frame.scale[j]).product();
    let (inner, whole) =
        (carved(&facets(design), frame.states())?.volume(), limits(&frame)?.volume());
    Some(((stretch * inner / whole).min(1.0), (outer.volume() / whole).min(1.0)))
}
