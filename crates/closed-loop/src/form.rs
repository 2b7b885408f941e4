//! Which form of the plant's equation fits a log.

use problem::{MOST_STATES, Problem, Run, Samples, Structure};
use sysid_smi::{BoundReport, Options};

use crate::sampling::span;

/// A further term always fits a little better, and makes the safe set harder to find. So it must
/// shrink the bound to this share.
const WORTHWHILE: f64 = 0.7;
/// The forms are compared on at most so many steps, spread over the log.
const MOST_STEPS: usize = 1000;
const MOST_LAGS: usize = 4;
const MOST_DELAY: usize = 5;
/// A bound under this share of its output's range is rounding, which no form improves.
const NEGLIGIBLE: f64 = 1e-7;

/// A form of the equation that needs a much smaller disturbance than the one that was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BetterForm {
    /// Its offset, lags and delay.
    pub structure: Structure,
    /// Its suggested bound over the present one, as a geometric mean over the outputs.
    pub bound_ratio: f64,
}

impl BetterForm {
    /// Adds an offset, a lag or a delay, one at a time, for as long as that is worthwhile. `runs`
    /// are the logs at their own rate, of which `every` rows make one step.
    pub fn find(problem: &Problem, runs: &[Run], every: usize) -> Option<Self> {
        let runs: Vec<Run> = runs.iter().map(|run| run.thinned(every, 0)).collect();
        let size = |structure| Some((structure, log_bound(problem, structure, &runs)?));
        let first = size(problem.structure)?;
        let mut best = first;
        while let Some(next) = neighbours(best.0)
            .filter_map(size)
            .min_by(|one, other| one.1.total_cmp(&other.1))
            .filter(|next| next.1 < best.1 + WORTHWHILE.ln())
        {
            best = next;
        }
        (best.0 != first.0)
            .then(|| Self { structure: best.0, bound_ratio: (best.1 - first.1).exp() })
    }
}

fn neighbours(from: Structure) -> impl Iterator<Item = Structure> {
    // A second lag may take over the last step of a delay.
    let delays = from.delay.saturating_sub(1)..=from.delay;
    let lagged = delays.map(move |delay| Structure { lags: from.lags + 1, delay, ..from });
    let delayed = (0..=MOST_DELAY).map(move |delay| Structure { delay, ..from });
    let all = [Structure { offset: true, ..from }].into_iter().chain(delayed).chain(lagged);
    all.filter(move |form| *form != from && form.lags <= MOST_LAGS)
}

/// The mean logarithm of the bounds that a form calls for. The suggested ones are compared, since
/// their margin charges a form for each unknown.
fn log_bound(problem: &Problem, structure: Structure, runs: &[Run]) -> Option<f64> {
    // Priors fit only the form that they were written for.
    let problem = Problem { structure, priors: None, measurement: None, ..problem.clone() };
    let layout = Some(problem.layout()).filter(|layout| layout.states() <= MOST_STATES)?;
    let all = Samples::from_runs(&layout, runs).ok()?;
    let spread: Vec<usize> =
        (0..all.len()).step_by(all.len().div_ceil(MOST_STEPS).max(1)).collect();
    let samples = all.select(&spread);
    let report = BoundReport::new(&problem, &samples, &Options::default()).ok()?;
    let logarithms = report.outputs.iter().enumerate().map(|(i, bound)| {
        let (low, high) = span(samples.results.iter_rows().map(|row| row[i]));
        let floor = (NEGLIGIBLE * (high - low)).max(f64::MIN_POSITIVE);
        Some(bound.suggested?.max(floor).ln())
    });
    Some(logarithms.sum::<Option<f64>>()? / layout.outputs as f64)
}
