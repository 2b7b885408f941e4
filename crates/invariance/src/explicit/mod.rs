//! The explicit method: the largest safe set, facet by facet. `docs/explicit.md` describes it.

mod erosion;
mod family;
mod gain;
mod slowest;
mod successors;

use certificate::{Decay, Design, Draft, Evidence, MOST_VERTEX_MODELS, SafeSet};
use dense::Matrix;
use safety_filter::admission::MARGIN;

use crate::frame::{Frame, Kind};
use crate::request::{Effort, Request, Stage, Stop};
use crate::steady::{operating_point, parts};
use erosion::{Erosion, Round, Side};
use family::Family;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(default)
}

/// The radius, as a share of the limits, of the further disturbance that a set is first sought for.
const FINEST: f64 = 1e-5;

/// Progress is reported after this many rounds.
const ROUNDS_PER_REPORT: usize = 16;

/// What a search may spend.
#[derive(Clone, Copy, Debug)]
struct Budget {
    /// Multiplications, roughly.
    work: usize,
    /// Vertices of a polytope of pairs.
    vertices: usize,
    /// The largest further disturbance, with which facets are thinned.
    coarsest: f64,
    /// The most entries of a pair, and the most free ones of a row of the model.
    entries: usize,
}

impl From<Effort> for Budget {
    fn from(effort: Effort) -> Self {
        match effort {
            Effort::Quick => {
                Self { work: 3_000_000_000, vertices: 60_000, coarsest: 3e-4, entries: 6 }
            }
            Effort::Thorough => {
                Self { work: 60_000_000_000, vertices: 200_000, coarsest: 3e-2, entries: 9 }
            }
        }
    }
}

/// The facets and the other rows of the largest safe set that the budget allows.
fn inner(request: &Request<'_>, family: &Family, budget: Budget) -> Result<[Matrix; 2], Stop> {
    let (mut ball, threads) = (knob("BALL", FINEST), request.options.threads);
    let mut erosion = Erosion::new(&request.frame, &family.factors, Side::Inner(ball), threads)
        .ok_or(Stop::TooLarge)?;
    let (t0, trace, crowd) = (std::time::Instant::now(), knob("TRACE", 0.0), knob("CROWD", 1000.0));
    for step in 0.. {
        if step % ROUNDS_PER_REPORT == 0 {
            request.tell(Stage::SafeSet { step })?;
        }
        let round = erosion.round();
        if trace > 1.0 || (trace > 0.0 && round != Round::Cut) {
            eprintln!(
                "{step} {round:?} ball {ball:.1e} rim {} facets {} size {} work {:.1e} {:?}",
                erosion.shadow.rim.len(),
                erosion.shadow.rows.len() / (request.frame.states() + 1),
                erosion.size(),
                erosion.work as f64,
                t0.elapsed()
            );
        }
        match round {
            Round::Empty => return Err(Stop::Empty { proved: false }),
            Round::Cut => {
                ball = ball.max(FINEST * (erosion.shadow.rim.len() as f64 / crowd).powi(3));
            }
            Round::Settled => match erosion.filter_rows(budget.vertices) {
                Some(rows) => return Ok(rows),
                None => ball *= 4.0,
            },
        }
        if erosion.work > budget.work || erosion.size() > budget.vertices || ball > budget.coarsest
        {
            break;
        }
        erosion.side = Side::Inner(ball);
    }
    Err(Stop::TooLarge)
}

/// Whether an outer bound on every safe set comes to nothing.
fn is_empty(request: &Request<'_>, family: &Family, budget: Budget) -> bool {
    let problem = request.models.problem();
    let exact = problem.measurement.is_none()
        && (family.coupled || !family::ties_rows(problem, &family.samples));
    let erosion =
        Erosion::new(&request.frame, &family.factors, Side::Outer, request.options.threads);
    let Some(mut erosion) = erosion.filter(|_| exact) else { return false };
    while erosion.work < budget.work && erosion.size() < budget.vertices {
        match erosion.round() {
            Round::Cut => {}
            round => return round == Round::Empty,
        }
    }
    false
}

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
    let step = frame.step(request.models.nominal());
    let (a, b) = parts(&step);
    let nominal = lti::lqr(&a, &b, &Matrix::identity(a.rows()), &Matrix::identity(b.columns()));
    let nominal = nominal.map_or(Matrix::zeros(b.columns(), a.rows()), |best| best.gain);
    crate::lifted::certified_gain(request, &family.models, None, &nominal)
}

pub(crate) fn design(request: &Request<'_>, effort: Effort) -> Result<Design, Stop> {
    let t0 = std::time::Instant::now();
    let lap = |name: &str| {
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!("{name} {:.2} ms", t0.elapsed().as_secs_f64() * 1e3)
        }
    };
    let (set, frame, options) = (request.models, &request.frame, request.options);
    let budget = Budget::from(effort);
    let mut sizes = family::free_entries(set.problem()).into_iter().chain([frame.scale.len()]);
    if sizes.any(|entries| entries > budget.entries) {
        return Err(Stop::TooLarge);
    }
    request.tell(Stage::Models)?;
    let family = Family::new(set, frame, options.threads)?;
    lap(&format!(
        "family {:?} samples {}",
        family.factors.iter().map(|f| f.vertices.len()).collect::<Vec<_>>(),
        family.samples.len()
    ));

    let rows = match inner(request, &family, budget) {
        Err(Stop::Empty { .. }) => Err(Stop::Empty { proved: is_empty(request, &family, budget) }),
        rows => rows,
    }?;
    lap("set");
    request.tell(Stage::Gain)?;
    let (gain, decay) = gain(request, &family)?;
    lap("gain");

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
    let design = Design::prove_with(draft, family.models);
    lap(&format!("proof {:?}", design.as_ref().err()));
    Ok(design?)
}

pub(crate) fn bracket(_design: &Design) -> Option<(f64, f64)> {
    None
}
