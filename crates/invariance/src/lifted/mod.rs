//! The lifted method: a safe set for many states, with no vertices and no projection.

mod domain;
mod implication;
mod lump;
mod lumped;
mod moves;
mod plan;
mod rate;
mod tube;

use certificate::{Design, Draft, Evidence, Models};

pub(crate) use plan::Prediction;
pub(crate) use rate::certified_gain;

use crate::request::{Request, Stage, Stop};
use crate::steady::{SteadyStates, cannot_rest, operating_point};
use lumped::Lumped;

pub(crate) fn design(request: &Request<'_>) -> Result<Design, Stop> {
    match search(request) {
        Err(Stop::Empty { .. }) => {
            Err(Stop::Empty { proved: cannot_rest(&request.frame, request.models.nominal()) })
        }
        found => found,
    }
}

fn search(request: &Request<'_>) -> Result<Design, Stop> {
    let (set, options) = (request.models, request.options);
    request.tell(Stage::Models)?;
    let samples = set.supporting_samples();
    let models =
        Models::prove(set.problem(), &samples, set.noise_echo(), set.nominal(), options.threads)?;
    let Lumped { mut frame, mut lumping, tube, models, .. } = Lumped::search(request, models)?;

    let (step, none) = (frame.step(&lumping.model), || Stop::Empty { proved: false });
    let taken = tube::taken(&frame, &step, &tube.gain).ok_or_else(none)?;
    let steady = SteadyStates::new(&frame, &step, &tube.gain).ok_or_else(none)?;
    frame.recentre(&steady.deepest(&frame, &taken).ok_or_else(none)?);
    let steady = moves::steady_rows(&frame, &steady.directions, &taken);

    let (step, noise) = (frame.step(&lumping.model), frame.noise.clone());
    let mut prediction =
        Prediction { frame: &frame, step: &step, gain: &tube.gain, holds: Vec::new(), noise };
    moves::choose(&mut prediction, &steady, options.threads);
    let (safe_set, reasons) = prediction.invariant(request, &steady)?;
    lumping.reasons = reasons;

    request.tell(Stage::Gain)?;
    let (gain, decay) = certified_gain(request, &models, Some(&lumping), &tube.gain)?;
    request.tell(Stage::Proof)?;
    let draft = Draft {
        labels: options.labels.clone(),
        problem: set.problem().clone(),
        samples,
        noise_echo: set.noise_echo().to_vec(),
        model: set.nominal().clone(),
        gain,
        operating_point: operating_point(&request.frame, set.nominal(), &tube.gain),
        decay,
        safe_set,
        evidence: Evidence::Lifted(lumping),
    };
    let design = Design::prove_with(draft, models)?;
    Ok(design)
}
