//! Controllers against a simulated plant, with their regret.

mod signal;
mod world;

use certificate::Design;
use dense::{Matrix, Threads};
use nonstochastic::{Cost, FixedPolicy, Hindsight, Plant, Tracking};
use safety_filter::Status;

pub use self::signal::Signal;
use self::world::World;
use crate::{Pilot, RunError, Settings, nominal_plant, pair_limits};

/// The most numbers that the traces of one simulation may hold: about 800 MB.
pub const MOST_NUMBERS: usize = 100_000_000;
/// The most controllers in one scenario.
pub const MOST_CONTENDERS: usize = 64;

/// The plant that is simulated.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum TruePlant {
    /// The design's nominal model.
    #[default]
    Nominal,
    /// This model of the outputs, `[A B E c]`.
    Given(Matrix),
    /// At each step, the model that explains the design's log and goes furthest toward a limit.
    WorstCase,
}

/// The cost from a step on.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// Its first step.
    pub from: usize,
    /// The cost, over the whole state.
    pub cost: Tracking,
}

/// One of the controllers to compare.
#[derive(Clone, Debug, PartialEq)]
pub struct Contender {
    /// Its name in tables and charts.
    pub name: String,
    /// How it runs.
    pub settings: Settings,
}

/// What to simulate. Every controller meets the same random numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The number of steps.
    pub steps: usize,
    /// The seed of random disturbances and of sensor noise, which is uniform within its bounds.
    pub seed: u64,
    /// The first whole state; by default the design's operating point.
    pub start: Option<Vec<f64>>,
    /// The plant.
    pub plant: TruePlant,
    /// The disturbance `w`.
    pub disturbance: Signal,
    /// The measured disturbances, if the plant has any.
    pub measured: Signal,
    /// The costs, in order of their first steps. Before the first, it is [`Tracking::new`].
    pub goals: Vec<Goal>,
    /// The controllers.
    pub contenders: Vec<Contender>,
    /// The memory of the fixed policies that regret is measured against; none for no regret.
    pub regret_memory: Option<usize>,
}

impl Default for Scenario {
    /// The default controller on the nominal plant, for 500 steps of random disturbances.
    fn default() -> Self {
        Self {
            steps: 500,
            seed: 0,
            start: None,
            plant: TruePlant::Nominal,
            disturbance: Signal::Random(None),
            measured: Signal::Ramp(None),
            goals: Vec::new(),
            contenders: vec![Contender { name: "default".into(), settings: Settings::default() }],
            regret_memory: Some(1),
        }
    }
}

/// One controller's run. Each matrix and list has a row or an entry for each step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The controller's name.
    pub name: String,
    /// The true whole state, whose first entries are the outputs.
    pub states: Matrix,
    /// The input.
    pub inputs: Matrix,
    /// The disturbance `w` that followed.
    pub disturbances: Matrix,
    /// What the filter did; always `Passed` where there is none.
    pub statuses: Vec<Status>,
    /// The cost.
    pub costs: Vec<f64>,
    /// The steps at which a limit was broken.
    pub violations: Vec<usize>,
    /// The steps at which another design took over.
    pub swaps: Vec<usize>,
    /// Whether adaptation stopped at a step that no model explains.
    pub refuted: bool,
    /// Whether every disturbance lay in the design's set. If not, nothing was guaranteed.
    pub within_bound: bool,
    /// Whether the controller ever found its own nominal loop unstable.
    pub unstable: bool,
    /// Whether the run was cut short because the state had grown a million times past its limits.
    pub diverged: bool,
    /// The best fixed policy for this run's disturbances. None if the search would take too long.
    pub best: Option<FixedPolicy>,
    /// The best of those that keep the limits. None also if none does.
    pub best_within_limits: Option<FixedPolicy>,
}

impl Trace {
    /// The cost of the whole run.
    pub fn cost(&self) -> f64 {
        self.costs.iter().sum()
    }

    /// The number of steps with this status.
    pub fn count(&self, status: Status) -> usize {
        self.statuses.iter().filter(|&&found| found == status).count()
    }

    /// The cost beyond that of the best fixed policy. Feedback from the state can make it negative.
    pub fn regret(&self) -> Option<f64> {
        self.best.as_ref().map(|best| self.cost() - best.cost())
    }

    /// The cost beyond that of the best fixed policy that keeps the limits.
    pub fn regret_within_limits(&self) -> Option<f64> {
        self.best_within_limits.as_ref().map(|best| self.cost() - best.cost())
    }
}

impl Scenario {
    /// The goal in force at a step, if the first has begun.
    pub fn goal_at(&self, step: usize) -> Option<&Goal> {
        self.goals[..self.goals.partition_point(|goal| goal.from <= step)].last()
    }

    fn validate(&self, states: usize, inputs: usize) -> Result<(), RunError> {
        let count = self.contenders.len();
        let between = format!("must be given from 1 to {MOST_CONTENDERS} times");
        RunError::unless((1..=MOST_CONTENDERS).contains(&count), "controller", between)?;
        let most = MOST_NUMBERS / (count * (3 * states + inputs + 4));
        let fault = format!("must be from 1 to {most}, for this plant and these controllers");
        RunError::unless((1..=most).contains(&self.steps), "steps", fault)?;
        let ordered = self.goals.is_sorted_by(|earlier, later| earlier.from < later.from);
        RunError::unless(ordered, "from", "must rise from each cost to the next")?;
        Ok(self.goals.iter().try_for_each(|goal| goal.cost.validate(states, inputs))?)
    }
}

/// Runs each of a scenario's controllers.
///
/// # Errors
/// If the scenario does not fit the design.
pub fn simulate(
    design: &Design,
    scenario: &Scenario,
    threads: Threads,
) -> Result<Vec<Trace>, RunError> {
    let (m, n) = design.gain().shape();
    scenario.validate(n, m)?;
    let resting = Tracking::new(n, m);
    let cost_at = |step| scenario.goal_at(step).map_or(&resting, |goal| &goal.cost);
    let costs: Vec<&Tracking> = (0..scenario.steps).map(cost_at).collect();
    let contenders = &scenario.contenders;
    let traces = threads.map(contenders.len(), |k| run(design, scenario, &contenders[k], &costs));
    traces.into_iter().collect()
}

fn run(
    design: &Design,
    scenario: &Scenario,
    contender: &Contender,
    costs: &[&Tracking],
) -> Result<Trace, RunError> {
    let (m, n) = design.gain().shape();
    let (mut world, mut pilot) =
        (World::new(design, scenario)?, Pilot::new(design, &contender.settings)?);
    let (g, h) = pair_limits(design);
    let limits = problem::Set { g, h };
    let mut trace = Trace {
        name: contender.name.clone(),
        states: Matrix::zeros(0, n),
        inputs: Matrix::zeros(0, m),
        disturbances: Matrix::zeros(0, design.model().rows()),
        within_bound: true,
        ..Trace::default()
    };
    let (mut input, mut surprises) = (vec![0.0; m], Matrix::zeros(0, n));
    for (t, &cost) in costs.iter().enumerate() {
        let action = pilot.step(world.seen(), world.transition(), cost, &mut input)?;
        let pair = [world.state(), &input].concat();
        trace.states.push_row(world.state());
        trace.inputs.push_row(&input);
        trace.statuses.push(action.status);
        trace.costs.push(cost.value(&pair));
        trace.violations.extend((!limits.contains(&pair)).then_some(t));
        trace.swaps.extend(action.swapped.then_some(t));
        trace.unstable |= action.tuning.is_some_and(|tuning| !tuning.is_stable());
        let step = world.advance(t, &input, cost);
        trace.disturbances.push_row(&step.disturbance);
        trace.within_bound &= step.within_bound;
        surprises.push_row(&step.surprise);
        if world.has_diverged() {
            trace.diverged = true;
            break;
        }
    }
    trace.refuted = pilot.is_refuted();
    if let Some(memory) = scenario.regret_memory.filter(|_| !trace.diverged) {
        let plant = Plant { model: world.fixed_model().clone(), ..nominal_plant(design) };
        let past = Hindsight {
            plant: &plant,
            start: trace.states.row(0),
            disturbances: &surprises,
            costs,
        };
        let best = |limits| past.best_policy(memory, limits).ok().flatten();
        (trace.best, trace.best_within_limits) = (best(None), best(Some((&limits.g, &limits.h))));
    }
    Ok(trace)
}
