//! Exploring safely, and making designs anew from the steps seen.

use std::num::NonZero;

use certificate::Design;
use closed_loop::simulation::{Scenario, Signal, Trace};
use closed_loop::{Adaptation, Pilot, Settings, examples};
use nonstochastic::Tracking;
use sysid_smi::{ModelSet, Ranges};

use crate::{CONVERTER, PRIOR, peak, replay, run};

fn adapting(every: usize, background: bool) -> Settings {
    let adaptation = Some(Adaptation { every: NonZero::new(every), background });
    Settings { adaptation, ..Settings::default() }
}

fn scenario(steps: usize, disturbance: Signal) -> Scenario {
    Scenario { steps, disturbance, regret_memory: None, ..examples::converter().scenario }
}

fn explored(steps: usize, disturbance: Signal) -> Trace {
    run(
        &PRIOR,
        &scenario(steps, disturbance),
        Settings { exploration: Some(1), ..Settings::default() },
    )
}

/// The widest range of an entry of the design's models, which must hold the true one.
#[track_caller]
fn width(design: &Design) -> f64 {
    let models = ModelSet::new(design.problem(), design.samples().clone(), &Default::default());
    let (Ranges { lower, upper }, truth) = (models.unwrap().ranges(), examples::converter().model);
    let mut gaps = [&truth - &lower, &upper - &truth].into_iter();
    assert!(gaps.all(|gap| gap.as_slice().iter().all(|gap| *gap >= 0.0)), "{lower:?} {upper:?}");
    (&upper - &lower).max_abs()
}

#[test]
fn exploration_swings_wide_and_keeps_the_limits() {
    for disturbance in [Signal::Random(None), Signal::TowardLimits] {
        let trace = explored(600, disturbance);
        assert!(trace.violations.is_empty() && peak(&trace.states, 0) > 1.6);
    }
}

#[test]
fn exploration_shrinks_the_models_in_bounded_memory_here_or_in_the_background() {
    let trace = explored(5000, Signal::Random(None));
    for background in [false, true] {
        let mut pilot = Pilot::new(&PRIOR, &adapting(2500, background)).unwrap();
        replay(&mut pilot, &trace, 0..5000, &Tracking::new(2, 1));
        let adapted = pilot.finish().unwrap();
        assert!(width(&adapted) < 0.02 * width(&PRIOR) && adapted.samples().len() < 1100);
    }
}

#[test]
fn new_designs_take_over_at_set_steps_and_keep_the_limits() {
    let [first, second] =
        [(); 2].map(|()| run(&PRIOR, &scenario(160, Signal::TowardLimits), adapting(50, false)));
    assert_eq!(first.swaps, [50, 100, 150]);
    assert!(first.violations.is_empty() && !first.refuted && first == second);
}

#[test]
fn a_new_design_waits_for_a_state_in_its_safe_set() {
    let (trace, cost) = (explored(21, Signal::Random(None)), Tracking::new(2, 1));
    let mut pilot = Pilot::new(&PRIOR, &adapting(20, false)).unwrap();
    assert_eq!(replay(&mut pilot, &trace, 0..20, &cost), 0);
    let mut swaps = |state: &[f64], transition| {
        pilot.step(state, transition, &cost, &mut [0.0]).unwrap().swapped
    };
    assert!(!swaps(&[9.0, 9.0], crate::transition(&trace, 20)));
    assert!(swaps(&[0.0, 0.0], None));
}

#[test]
fn states_that_follow_from_nothing_teach_nothing() {
    let (trace, cost) = (explored(60, Signal::Random(None)), Tracking::new(2, 1));
    let mut pilot = Pilot::new(&PRIOR, &adapting(10, false)).unwrap();
    for state in trace.states.iter_rows().rev() {
        assert!(!pilot.step(state, None, &cost, &mut [0.0]).unwrap().swapped);
    }
    assert!(pilot.finish().unwrap().samples().is_empty());
}

#[test]
fn a_step_that_no_model_explains_brings_the_first_design_back() {
    let (mut trace, cost) = (explored(80, Signal::Random(None)), Tracking::new(2, 1));
    trace.states[(30, 1)] += 0.9;
    let mut pilot = Pilot::new(&CONVERTER, &adapting(20, false)).unwrap();
    replay(&mut pilot, &trace, 0..30, &cost);
    assert_ne!(pilot.design().draft(), CONVERTER.draft());
    replay(&mut pilot, &trace, 30..31, &cost);
    assert!(pilot.is_refuted());
    replay(&mut pilot, &trace, 31..80, &cost);
    assert_eq!(pilot.design().draft(), CONVERTER.draft());
    assert!(pilot.is_refuted() && pilot.finish().is_none());
}
