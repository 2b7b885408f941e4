//! The explicit method: the largest safe set, facet by facet. `docs/explicit.md` describes it.

mod bracket;
mod erosion;
mod family;
mod gain;
mod sides;
mod slowest;
mod successors;

use certificate::{Decay, Design, Draft, Evidence, MOST_VERTEX_MODELS, SafeSet};
use dense::Matrix;
use safety_filter::admission::MARGIN;

pub(crate) use bracket::bracket;
pub use bracket::{Bracket, largest_safe_set};

use crate::frame::{Frame, Kind};
use crate::request::{Effort, Request, Stage, Stop};
use crate::steady::{operating_point, plain_gain};
use family::Family;
use sides::{Budget, inner, outer};

fn safe_set(frame: &Frame, [facets, others]: &[Matrix; 2], gain: Matrix) -> SafeSet {
    let size = frame.scale.len();
    let mut set = SafeSet {
        centre: frame.centre.clone(),
        scale: frame.scale.clone(),
        gain,
        holds: Vec::new(),
        state_rows: facets.rows(),
        input_rows: frame.limits.len() - frame.state_limits(),
        rows: Matrix::zeros(0, size),
        lower: Vec::new(),
        upper: Vec::new(),
    };
    // The search has worked with these rows as the verifier widens them.
    let unwidened = |row: &[f64]| {
        let mut normal = row.to_vec();
        let bound = normal.pop().unwrap_or(0.0);
        normal.resize(size, 0.0);
        (normal, f64::NEG_INFINITY, bound - MARGIN)
    };
    let inputs = frame.limits.iter().filter(|limit| limit.kind == Kind::Input);
    let inputs = inputs.map(|limit| (limit.normal.clone(), limit.lower, limit.upper));
    for (normal, lower, upper) in
        facets.iter_rows().map(unwidened).chain(inputs).chain(others.iter_rows().map(unwidened))
    {
        set.rows.push_row(&normal);
        set.lower.push(lower);
        set.upper.push(upper);
    }
    set
}

/// The gain in the user's units, and its decay where one can be certified.
fn gain(request: &Request<'_>, family: &Family) -> Result<(Matrix, Option<Decay>), Stop> {
    let (frame, options) = (&request.frame, request.options);
    let count: f64 = family.factors.iter().map(|factor| factor.vertices.len() as f64).product();
    let few = count <= MOST_VERTEX_MODELS as f64;
    if let Some((gain, decay)) =
        few.then(|| gain::certified(frame, &family.factors, options)).flatten()
    {
        return Ok((gain, Some(decay)));
    }
    let nominal = plain_gain(&frame.step(request.models.nominal()))
        .unwrap_or_else(|| Matrix::zeros(frame.layout.inputs, frame.states()));
    crate::lifted::certified_gain(request, &family.models, None, &nominal)
}

/// The model set's vertices, unless they are bound to be too many.
fn family(request: &Request<'_>, budget: Budget) -> Result<Family, Stop> {
    let (set, frame) = (request.models, &request.frame);
    let mut sizes = family::free_entries(set.problem()).into_iter().chain([frame.scale.len()]);
    if sizes.any(|entries| entries > budget.entries) {
        return Err(Stop::TooLarge);
    }
    request.tell(Stage::Models)?;
    Ok(Family::new(set, frame, request.options.threads)?)
}

pub(crate) fn design(request: &Request<'_>, effort: Effort) -> Result<Design, Stop> {
    let budget = Budget::from(effort);
    design_for(request, family(request, budget)?, budget)
}

fn design_for(request: &Request<'_>, family: Family, budget: Budget) -> Result<Design, Stop> {
    let (set, frame, options) = (request.models, &request.frame, request.options);
    let rows = match inner(request, &family.factors, budget) {
        Err(Stop::Empty { .. }) => {
            let outer = outer(set.problem(), set.nominal(), &family, budget, options.threads);
            Err(Stop::Empty { proved: outer.is_some_and(|outer| outer.is_empty()) })
        }
        rows => rows,
    }?;
    request.tell(Stage::Gain)?;
    let (gain, decay) = gain(request, &family)?;

    request.tell(Stage::Proof)?;
    let scaled = frame.scaled_gain(&gain);
    let draft = Draft {
        labels: options.labels.clone(),
        problem: set.problem().clone(),
        samples: family.samples,
        noise_echo: set.noise_echo().to_vec(),
        model: set.nominal().clone(),
        gain,
        operating_point: operating_point(frame, set.nominal(), &scaled),
        decay,
        safe_set: safe_set(frame, &rows, scaled),
        evidence: Evidence::Explicit { coupled: family.coupled },
    };
    Ok(Design::prove_with(draft, family.models)?)
}
