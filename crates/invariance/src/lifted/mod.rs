//! The lifted method: a safe set for many states, with no vertices and no projection.

mod lump;
mod plan;
mod rate;
mod tube;

use certificate::{Design, Draft, Evidence, Lumping, Models};
use dense::Matrix;

pub(crate) use plan::Prediction;
pub(crate) use rate::certified_gain;

use crate::frame::Frame;
use crate::request::{Request, Stage, Stop};
use crate::steady::{SteadyStates, cannot_rest, operating_point};
use tube::Tube;

/// The tube that the rows are built on leaves out only weights smaller than this.
const NEGLIGIBLE: f64 = 1e-7;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(default)
}

/// A plant with one model, whose noise includes the error of that model.
struct Lumped {
    frame: Frame,
    lumping: Lumping,
    tube: Tube,
}

impl Lumped {
    fn new(
        request: &Request<'_>,
        frame: &Frame,
        models: &mut Models,
        block: usize,
    ) -> Result<Self, Stop> {
        request.tell(Stage::Models)?;
        let (lumping, mut frame) =
            (lump::lump(frame, models, request.models.nominal(), block)?, frame.clone());
        frame.noise.widen(0, &lumping.error, &frame.scale);
        let tube =
            Tube::best(&frame, &frame.step(&lumping.model)).ok_or(Stop::Empty { proved: false })?;
        Ok(Self { frame, lumping, tube })
    }
}

pub(crate) fn design(request: &Request<'_>) -> Result<Design, Stop> {
    match search(request) {
        Err(Stop::Empty { .. }) => {
            Err(Stop::Empty { proved: cannot_rest(&request.frame, request.models.nominal()) })
        }
        found => found,
    }
}

fn search(request: &Request<'_>) -> Result<Design, Stop> {
    let t0 = std::time::Instant::now();
    let lap = |name: &str| {
        if knob("TRACE", 0.0) > 0.0 {
            eprint!("{name} {:.1} ", t0.elapsed().as_secs_f64() * 1e3)
        }
    };
    let (set, options) = (request.models, request.options);
    request.tell(Stage::Models)?;
    let samples = set.supporting_samples();
    lap("support");
    let mut models =
        Models::prove(set.problem(), &samples, set.noise_echo(), set.nominal(), options.threads)?;
    lap("models");
    let Lumped { mut frame, mut lumping, tube } =
        Lumped::new(request, &request.frame, &mut models, knob("BLOCK", 1.0) as usize)?;
    lap("lumped");
    if knob("TRACE", 0.0) > 0.0 {
        eprint!("[worst {:.3} loss {:.3} samples {}] ", tube.worst(), tube.loss(), samples.len());
    }

    let step = frame.step(&lumping.model);
    let (mut taken, mut noise) = (vec![(0.0, 0.0); frame.limits.len()], frame.noise.clone());
    let settles = tube::walk(&frame, &step, &tube.gain, NEGLIGIBLE, |rows: &Matrix| {
        for (taken, (low, high)) in
            taken.iter_mut().zip(rows.iter_rows().map(|row| noise.spread(row)))
        {
            *taken = (taken.0 + low, taken.1 + high);
        }
    });
    let steady = SteadyStates::new(&frame, &step, &tube.gain)
        .filter(|_| settles)
        .ok_or(Stop::Empty { proved: false })?;
    frame.recentre(&steady.deepest(&frame, &taken).ok_or(Stop::Empty { proved: false })?);

    let step = frame.step(&lumping.model);
    let holds = plan::holds(knob("MOVES", 5.0) as usize, knob("GROWTH", 1.0));
    let mut prediction = Prediction { frame: &frame, step: &step, gain: &tube.gain, holds, noise };
    let (safe_set, successors) = prediction.invariant(request, &steady.directions, &taken)?;
    lumping.successors = successors;
    lap("rows");

    request.tell(Stage::Gain)?;
    let (gain, decay) = rate::certified_gain(request, &models, &step, &tube.gain)?;
    lap("rate");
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
    lap("proof");
    Ok(design)
}
