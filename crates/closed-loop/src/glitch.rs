//! Whether a few bad samples are to blame for a log that no model explains.

use problem::{Problem, Samples};
use sysid_smi::{Error, ModelSet, Options};

/// Leaving samples out always lowers the scale a little. They count as glitches only where it falls
/// by this factor, or else a bound that is simply too small would be blamed on the log.
const LEAST_DROP: f64 = 1.5;

/// How many bad rows are looked for.
const MOST_BAD_ROWS: usize = 2;

/// The few samples without which an inconsistent log fits its disturbance set, if there are such.
///
/// Leaves out the sample with most of the blame and identifies again, a few times at most.
pub fn glitches(problem: &Problem, samples: &Samples) -> Option<Vec<usize>> {
    // A bad row is the result of one step, and in the regressor of one more for each lag.
    let most = MOST_BAD_ROWS * (problem.structure.lags.min(problem::MOST_STATES) + 1);
    let mut kept: Vec<usize> = (0..samples.len()).collect();
    let (mut left_out, mut needed) = (Vec::new(), 0.0_f64);
    while left_out.len() <= most {
        match ModelSet::new(problem, samples.select(&kept), &Options::default()) {
            Err(Error::Inconsistent { scale, samples, .. }) => {
                needed = needed.max(scale);
                left_out.push(kept.remove(*samples.first()?));
            }
            Ok(models) if needed > LEAST_DROP * models.least_disturbance_scale() => {
                left_out.sort_unstable();
                return Some(left_out);
            }
            _ => return None,
        }
    }
    None
}
