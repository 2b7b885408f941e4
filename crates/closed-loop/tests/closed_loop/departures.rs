//! Counterexamples to claims of the safe-control paper that concern the safe set.

use certificate::Design;
use closed_loop::simulation::{Scenario, Signal, TruePlant};
use closed_loop::{Settings, examples};
use dense::Matrix;
use nonstochastic::Options;
use problem::{Problem, Set};

use crate::{CONVERTER, peak, run, unlogged};

/// A design for `x⁺ = a x + b u + w`, with `|x| <= 3` and `|u| <= 1`.
fn scalar(models: &[[f64; 2]], [low, high]: [f64; 2]) -> Design {
    let (state, input) = (Set::around_origin(&[3.0]), Set::around_origin(&[1.0]));
    let mut problem = Problem::new(Set::between(&[low], &[high]), state, input);
    problem.models = models.iter().map(|model| Matrix::from([*model])).collect();
    unlogged(&problem)
}

fn holds(design: &Design, x: f64) -> bool {
    design.filter().contains(&[x]).unwrap()
}

/// Whether `x⁺ = 2 x + u + 0.25` passes 3 under the hardest braking.
fn is_lost(x: f64) -> bool {
    (0..60).fold(x, |x, _| 2.0 * x - 1.0 + 0.25) > 3.0
}

/// The radii of the recursion's intervals for that plant, with the disturbance's added at each turn.
fn iterates(added: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(3.0_f64), move |radius| {
        Some(radius.min((radius + added + 1.0) / 2.0))
    })
}

#[test]
fn adding_the_disturbance_ends_at_a_set_that_is_not_safe() {
    let printed = iterates(0.25).nth(100).unwrap();
    assert!(printed == 1.25 && is_lost(printed));
    let design = scalar(&[[2.0, 1.0]], [-0.25, 0.25]);
    assert!(holds(&design, 0.74) && !holds(&design, 0.7501) && !is_lost(0.74));
}

#[test]
fn no_iterate_of_the_recursion_is_safe() {
    let design = scalar(&[[2.0, 1.0]], [-0.25, 0.25]);
    assert!(iterates(-0.25).take(40).all(|radius| is_lost(radius) && !holds(&design, radius)));
}

#[test]
fn theorem_1_fails_where_the_safe_set_lacks_the_origin() {
    // The first model meets Assumption 1: u = -0.8 x keeps it at x = w. The second drifts off from 0.
    let design = scalar(&[[1.2, 1.5], [1.2, 0.95]], [1.0, 1.02]);
    assert!(holds(&design, -1.5) && !holds(&design, 0.0));
}

#[test]
fn remark_4_fails_because_the_gain_alone_is_unsafe_in_the_safe_set() {
    let example = examples::converter();
    let design = example.design(example.log_steps, 0).unwrap();
    // The next x1 under the gain alone, on the true plant with no disturbance.
    let next = |x: [f64; 2]| example.model.apply(&[x[0], x[1], design.gain().apply(&x)[0]])[0];
    assert!(next([0.0, 2.0]) > 2.0);
    assert!(design.filter().contains(&[0.0, 2.0]).unwrap());
}

#[test]
fn remark_4_fails_because_estimates_leave_the_disturbance_set() {
    let trace = run(&CONVERTER, &examples::converter().scenario, Settings::default());
    let estimates = (1..500).map(|t| {
        let pair = [trace.states.row(t - 1), trace.inputs.row(t - 1)].concat();
        &Matrix::column(trace.states.row(t)) - &Matrix::column(&CONVERTER.nominal().apply(&pair))
    });
    assert!(trace.within_bound && estimates.map(|w| w.max_abs()).any(|size| size > 0.2));
}

#[test]
fn the_corrected_fixed_constraints_keep_the_limits_with_no_filter() {
    let mut example = examples::chain(1);
    let design = example.design(100, 0).unwrap();
    example.scenario.goals.iter_mut().for_each(|goal| goal.cost.target[0] *= 10.0);
    let (plant, disturbance) = (TruePlant::WorstCase, Signal::TowardLimits);
    let scenario = Scenario { plant, disturbance, ..example.scenario };
    let [free, fixed] = [false, true].map(|fixed_constraints| {
        let options = Options::plain(10, 1);
        run(
            &design,
            &scenario,
            Settings { options, fixed_constraints, unfiltered: true, ..Settings::default() },
        )
    });
    assert!(
        !free.violations.is_empty() && fixed.violations.is_empty() && peak(&fixed.states, 0) > 0.1
    );
}

#[test]
fn the_papers_experiment_goes_far_past_its_limit() {
    let example = examples::converter();
    assert!((0..30).all(|seed| peak(&example.log(15, seed).outputs, 0) > 10.0));
}
