//! A design at work: its filter, a controller or an explorer behind it, and adaptation.

use certificate::Design;
use dense::Matrix;
use nonstochastic::{
    Controller, Cost, FixedConstraints, Options, Plant, Tracking, Tuning, Unguarded,
};
use safety_filter::{Guard, OwnedFilter, Status};
use sysid_smi::Monitor;

use crate::Transition;
use crate::adaptation::{Adaptation, Adapter, Refuted};
use crate::exploration::Explorer;

/// Why a plant cannot be run or simulated.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// A setting, a request or a part of a scenario makes no sense.
    #[error(transparent)]
    Controller(#[from] nonstochastic::Error),
    /// The samples give no model set.
    #[error(transparent)]
    Models(#[from] sysid_smi::Error),
    /// The model set gives no design.
    #[error(transparent)]
    Design(#[from] invariance::Error),
}

impl RunError {
    pub(crate) fn unless(
        holds: bool,
        name: &'static str,
        fault: impl Into<String>,
    ) -> Result<(), Self> {
        let invalid = || nonstochastic::Error::Invalid { name, fault: fault.into() }.into();
        if holds { Ok(()) } else { Err(invalid()) }
    }
}

/// How a [`Pilot`] runs its plant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The controller's options.
    pub options: Options,
    /// Whether the policy keeps to the design's [`FixedConstraints`].
    pub fixed_constraints: bool,
    /// Whether the filter is left out, to see what it is good for. Nothing is guaranteed then.
    pub unfiltered: bool,
    /// Whether and when the design is made anew from the steps seen.
    pub adaptation: Option<Adaptation>,
    /// With a seed, the cost is ignored and the plant is excited through the filter.
    pub exploration: Option<u64>,
}

/// What a controller needs to know of a design's plant.
pub fn nominal_plant(design: &Design) -> Plant {
    Plant {
        model: design.nominal().clone(),
        gain: design.gain().clone(),
        operating_point: design.draft().operating_point.clone(),
        lower: design.limits().lower.clone(),
        upper: design.limits().upper.clone(),
    }
}

/// All limits of a design as rows `g (x, u) <= h` over the whole state and the input.
pub fn pair_limits(design: &Design) -> (Matrix, Vec<f64>) {
    let (problem, layout) = (design.problem(), design.problem().layout());
    let (mut g, mut h) = (Matrix::zeros(0, layout.states() + layout.inputs), Vec::new());
    let mut add = |set: &problem::Set, places: &[(usize, f64)]| {
        for (normal, bound) in set.rows() {
            let mut row = vec![0.0; g.columns()];
            for &(start, sign) in places {
                row[start..]
                    .iter_mut()
                    .zip(normal)
                    .for_each(|(entry, normal)| *entry = sign * normal);
            }
            g.push_row(&row);
            h.push(bound);
        }
    };
    let now = layout.input_at(0).start;
    add(&problem.state, &[(0, 1.0)]);
    add(&problem.input, &[(now, 1.0)]);
    if let Some(change) = &problem.input_change {
        add(&change.into(), &[(now, 1.0), (layout.input_at(1).start, -1.0)]);
    }
    (g, h)
}

/// The policies that keep a design's limits with no filter, from its operating point.
///
/// # Errors
/// If the gain alone leaves no room.
pub fn fixed_constraints(design: &Design) -> Result<FixedConstraints, nonstochastic::Error> {
    let (problem, layout) = (design.problem(), design.problem().layout());
    let (mut lower, mut upper) = (vec![0.0; layout.states()], vec![0.0; layout.states()]);
    let parts = [
        (0, Some(design.prediction_error())),
        (layout.measured_at().start, problem.measured.as_ref()),
    ];
    for (start, bounds) in parts.into_iter().filter_map(|(start, bounds)| Some((start, bounds?))) {
        lower[start..][..bounds.lower.len()].copy_from_slice(&bounds.lower);
        upper[start..][..bounds.upper.len()].copy_from_slice(&bounds.upper);
    }
    let (g, mut h) = pair_limits(design);
    if let Some(noise) = &problem.measurement {
        // The policy sees y + v, and the limits are on y.
        for (row, bound) in g.iter_rows().zip(&mut h) {
            let sides = row.iter().zip(noise.lower.iter().zip(&noise.upper));
            *bound += sides.map(|(g, (low, high))| (g * low).min(g * high)).sum::<f64>();
        }
    }
    FixedConstraints::new(&nominal_plant(design), (&g, &h), (&lower, &upper))
}

/// A design's filter, which may be left out of the loop.
#[derive(Clone, Debug)]
struct Gate {
    filter: OwnedFilter,
    open: bool,
}

impl Guard for Gate {
    fn step(
        &mut self,
        state: &[f64],
        wanted: &[f64],
        input: &mut [f64],
    ) -> Result<Status, safety_filter::Error> {
        match self.open {
            true => Unguarded.step(state, wanted, input),
            false => self.filter.step(state, wanted, input),
        }
    }
}

/// A design and its controller, which are swapped together.
#[derive(Clone, Debug)]
pub(crate) struct Crew {
    design: Design,
    controller: Controller<Gate>,
    /// For a design that adaptation made, the judge of its models, which are fewer than the first's.
    pub monitor: Option<Monitor>,
}

impl Crew {
    pub fn new(
        design: Design,
        settings: &Settings,
        weights: Option<&[f64]>,
    ) -> Result<Self, RunError> {
        let mut options = settings.options.clone();
        if settings.fixed_constraints {
            options.fixed = Some(fixed_constraints(&design)?);
        }
        let gate = Gate { filter: design.filter(), open: settings.unfiltered };
        let mut controller = Controller::new(&nominal_plant(&design), gate, &options)?;
        weights.map(|weights| controller.tune(weights)).transpose()?;
        Ok(Self { design, controller, monitor: None })
    }
}

/// What a [`Pilot`] did at a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    /// What the filter did.
    pub status: Status,
    /// The controller's horizon, and whether its loop is stable. None while exploring.
    pub tuning: Option<Tuning>,
    /// Whether another design took over at this step.
    pub swapped: bool,
    /// Whether adaptation found at this step that no model explains the run.
    pub unexplained: bool,
}

/// Runs a plant under a design, one step at a time.
#[derive(Debug)]
pub struct Pilot {
    crew: Crew,
    explorer: Option<(Explorer, Vec<f64>)>,
    adapter: Option<Adapter>,
    /// A verified design that waits for the state to lie in its safe set.
    waiting: Option<Crew>,
    /// The design that the run began with, to go back to if the steps seen prove false.
    first: Option<Crew>,
    refuted: bool,
}

impl Pilot {
    /// A pilot that has seen no step.
    ///
    /// # Errors
    /// If the settings make no sense for this design.
    pub fn new(design: &Design, settings: &Settings) -> Result<Self, RunError> {
        let wanted = vec![0.0; design.gain().rows()];
        Ok(Self {
            crew: Crew::new(design.clone(), settings, None)?,
            explorer: settings.exploration.map(|seed| (Explorer::new(design, seed), wanted)),
            adapter: settings
                .adaptation
                .map(|plan| Adapter::new(design, settings, plan))
                .transpose()?,
            waiting: None,
            first: None,
            refuted: false,
        })
    }

    /// Writes the input to apply at a whole state.
    ///
    /// `transition` is the step that led here, if all of it was seen. Nothing else is learned from.
    ///
    /// # Errors
    /// If the state, the cost or the input's length does not fit, or a number is not finite.
    pub fn step(
        &mut self,
        state: &[f64],
        transition: Option<Transition<'_>>,
        cost: &impl Cost,
        input: &mut [f64],
    ) -> Result<Action, RunError> {
        let (m, n) = self.crew.design.gain().shape();
        let outputs = self.crew.design.model().rows();
        let fits =
            transition.is_none_or(|step| step.state.len() == n && step.outputs.len() == outputs);
        RunError::unless(
            fits && input.len() == m,
            "input",
            "or the last step has the wrong length",
        )?;
        cost.validate(n, m)?;
        match transition {
            Some(transition) => self.crew.controller.applied(transition.input)?,
            None => self.crew.controller.interrupt(),
        }
        let unexplained = self.adapt(transition).inspect_err(|_| self.refute()).is_err();
        let swapped = self.swap(state);
        let Crew { design, controller, .. } = &mut self.crew;
        if let Some((explorer, wanted)) = &mut self.explorer {
            explorer.want(design, state, wanted);
            let status = controller.guard_mut().step(state, wanted, input);
            return Ok(Action {
                status: status.map_err(nonstochastic::Error::from)?,
                tuning: None,
                swapped,
                unexplained,
            });
        }
        let decision = controller.step(state, cost)?;
        input.copy_from_slice(decision.input);
        Ok(Action { status: decision.status, tuning: Some(decision.tuning), swapped, unexplained })
    }

    fn adapt(&mut self, transition: Option<Transition<'_>>) -> Result<(), Refuted> {
        let Some(adapter) = &mut self.adapter else { return Ok(()) };
        let Crew { controller, monitor, .. } = &mut self.crew;
        if let Some(transition) = transition {
            adapter.note(transition, monitor.as_mut())?;
        }
        if let Some(fresh) = adapter.advance(controller.weights())? {
            self.waiting = Some(fresh);
        }
        Ok(())
    }

    /// Lets a waiting design take over, if its safe set holds the state.
    fn swap(&mut self, state: &[f64]) -> bool {
        let admits =
            |next: &mut Crew| next.controller.guard_mut().filter.contains(state) == Ok(true);
        let Some(mut next) = self.waiting.take_if(admits) else { return false };
        next.controller.take_over(&self.crew.controller);
        let last = std::mem::replace(&mut self.crew, next);
        self.first.get_or_insert(last);
        true
    }

    /// Says that no model explains a step. Adaptation stops, since the disturbance bound that it
    /// rests on is false, and the first design comes back as soon as the state lies in its set.
    pub fn refute(&mut self) {
        if !std::mem::replace(&mut self.refuted, true) {
            (self.adapter, self.waiting) = (None, self.first.take());
        }
    }

    /// Whether the pilot has been told, or has found in an update, that no model explains its steps.
    pub fn is_refuted(&self) -> bool {
        self.refuted
    }

    /// The design in use.
    pub fn design(&self) -> &Design {
        &self.crew.design
    }

    /// Ends the run, with the latest design that is verified after a last update. None if no model
    /// explains the run.
    pub fn finish(self) -> Option<Design> {
        let weights = self.crew.controller.weights();
        let last = self.adapter.map_or(Ok(None), |mut adapter| adapter.finish(weights)).ok()?;
        (!self.refuted).then(|| last.or(self.waiting).unwrap_or(self.crew).design)
    }
}

/// Whether a target seems to lie outside a design's safe set, so that the filter will hold it off.
///
/// Entries without weight are free. They are tried at the target's own values, at those of `state`
/// and at the operating point, so the answer is certain only where every entry has a weight.
pub fn target_is_outside(design: &Design, cost: &Tracking, state: &[f64]) -> bool {
    let (mut filter, layout) = (design.filter(), design.problem().layout());
    let outputs = (layout.lags * layout.outputs).min(cost.target.len());
    let own: Vec<f64> =
        cost.target[..outputs].iter().chain(state.iter().skip(outputs)).copied().collect();
    [&own, state, design.operating_point().0].into_iter().all(|free| {
        let entries = cost.target.iter().zip(&cost.state_weight).zip(free);
        let probe: Vec<f64> = entries
            .map(|((target, weight), free)| if *weight > 0.0 { *target } else { *free })
            .collect();
        filter.contains(&probe) == Ok(false)
    })
}
