//! The whole state of a running plant, put together from what is measured at each step.

use problem::Layout;
use safety_filter::Error;

/// What a plant shows at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View<'a> {
    /// The whole state. It leaves out the measured disturbances if those are given apart.
    State(&'a [f64]),
    /// The outputs alone. The rest of the state comes from the steps before.
    Outputs(&'a [f64]),
}

/// Everything that is learnt at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading<'a> {
    /// The state or the outputs.
    pub view: View<'a>,
    /// The measured disturbances, if the plant has any and the view does not hold them.
    pub measured: Option<&'a [f64]>,
    /// The input that was really applied at the last step, where it may not be the one asked for.
    pub applied: Option<&'a [f64]>,
}

impl<'a> From<View<'a>> for Reading<'a> {
    fn from(view: View<'a>) -> Self {
        Self { view, measured: None, applied: None }
    }
}

/// A step that really happened, with nothing in it guessed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<'a> {
    /// The whole state that it started from.
    pub state: &'a [f64],
    /// The input that was applied there.
    pub input: &'a [f64],
    /// The outputs that followed.
    pub outputs: &'a [f64],
}

/// Keeps the earlier outputs and inputs that lags, a delay or a limit on the input's change need.
///
/// At each step call [`Self::observe`], choose an input for [`Self::state`], and tell it to
/// [`Self::apply`]. Until enough steps have been seen, the missing past is guessed, as if the plant
/// had been at rest, and [`Self::is_complete`] is false: no guarantee covers such a state.
#[derive(Clone, Debug)]
pub struct History {
    layout: Layout,
    state: Vec<f64>,
    before: Vec<f64>,
    input: Vec<f64>,
    /// How many of the state's outputs and of its inputs, newest first, are known and not guessed.
    known: (usize, usize),
    /// Whether `input` was chosen for `state`, so that the next reading follows from the two.
    linked: bool,
    /// Whether `state` is known to have followed from `before` and `input`.
    followed: bool,
}

fn check(name: &'static str, values: &[f64], expected: usize) -> Result<(), Error> {
    if values.len() != expected {
        return Err(Error::Length { name, expected, found: values.len() });
    }
    if values.iter().all(|value| value.is_finite()) {
        Ok(())
    } else {
        Err(Error::NotFinite { name })
    }
}

impl History {
    /// A history of no steps. `resting_input` is the guess at inputs that were never seen.
    pub fn new(layout: Layout, resting_input: &[f64]) -> Self {
        let mut input = resting_input.to_vec();
        input.resize(layout.inputs, 0.0);
        let state = vec![0.0; layout.states()];
        Self {
            layout,
            before: state.clone(),
            state,
            input,
            known: (0, 0),
            linked: false,
            followed: false,
        }
    }

    /// Moves on by one step. Allocates nothing.
    ///
    /// # Errors
    /// If a slice has the wrong length or is not finite. That step is lost, so the run is broken.
    pub fn observe(&mut self, reading: Reading<'_>) -> Result<(), Error> {
        self.validate(reading).inspect_err(|_| self.break_run())?;
        let layout = self.layout;
        self.followed = self.linked && self.is_complete();
        std::mem::swap(&mut self.state, &mut self.before);
        match reading.view {
            View::State(state) => {
                self.state[..state.len()].copy_from_slice(state);
                self.known = (layout.lags, layout.past_inputs());
                let in_state = (layout.past_inputs() > 0).then(|| &state[layout.input_at(1)]);
                if let Some(applied) = reading.applied.or(in_state) {
                    self.input.copy_from_slice(applied);
                }
            }
            View::Outputs(outputs) => self.shift_in(outputs, reading.applied),
        }
        if let Some(measured) = reading.measured {
            self.state[layout.measured_at()].copy_from_slice(measured);
        }
        self.linked = false;
        Ok(())
    }

    fn validate(&self, reading: Reading<'_>) -> Result<(), Error> {
        let layout = &self.layout;
        let measured = reading.measured.unwrap_or_default();
        if reading.measured.is_some() || matches!(reading.view, View::Outputs(_)) {
            check("measured", measured, layout.measured)?;
        }
        match reading.view {
            View::State(state) => check("state", state, layout.states() - measured.len())?,
            View::Outputs(outputs) => check("outputs", outputs, layout.outputs)?,
        }
        reading.applied.map_or(Ok(()), |applied| check("applied", applied, layout.inputs))
    }

    fn shift_in(&mut self, outputs: &[f64], applied: Option<&[f64]>) {
        let layout = self.layout;
        if let Some(applied) = applied {
            self.input.copy_from_slice(applied);
        }
        for age in 0..layout.lags {
            let remembered = self.linked && age > 0;
            let source = if remembered { &self.before[layout.output_at(age - 1)] } else { outputs };
            self.state[layout.output_at(age)].copy_from_slice(source);
        }
        for age in 1..=layout.past_inputs() {
            let remembered = self.linked && age > 1;
            let source =
                if remembered { &self.before[layout.input_at(age - 1)] } else { &self.input };
            self.state[layout.input_at(age)].copy_from_slice(source);
        }
        self.known = match self.linked {
            true => (self.known.0.saturating_add(1), self.known.1.saturating_add(1)),
            false => (1, usize::from(applied.is_some())),
        };
    }

    /// Notes the input that was chosen for the current state. One of the wrong length breaks the run.
    pub fn apply(&mut self, input: &[f64]) {
        self.followed = false;
        self.linked = input.len() == self.input.len() && self.known.0 > 0;
        if self.linked {
            self.input.copy_from_slice(input);
        }
    }

    /// Says that steps may have been missed, so that the next reading follows from nothing.
    pub fn break_run(&mut self) {
        (self.known, self.linked, self.followed) = ((0, 0), false, false);
    }

    /// The whole state of the last reading.
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// Whether every entry of [`Self::state`] was really seen.
    pub fn is_complete(&self) -> bool {
        self.known.0 >= self.layout.lags && self.known.1 >= self.layout.past_inputs()
    }

    /// Between [`Self::observe`] and [`Self::apply`], the step that led to the current state, if
    /// all of it was seen.
    pub fn transition(&self) -> Option<Transition<'_>> {
        let outputs = &self.state[self.layout.output_at(0)];
        self.followed.then_some(Transition { state: &self.before, input: &self.input, outputs })
    }

    /// The sizes and places of the signals.
    pub fn layout(&self) -> Layout {
        self.layout
    }
}
