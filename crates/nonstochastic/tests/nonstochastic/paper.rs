//! What holds in the paper's section 4, and a counterexample for each claim that does not.

use dense::Matrix;
use nonstochastic::{Controller, Hindsight, Options, Plant, Policy, Rollout, Unguarded};

use crate::{assert_near, converter, integrator, pushed, total, tracking};

fn mpc(horizon: usize, rollout: Rollout) -> Options {
    Options { policy: Some(Policy::Mpc), rollout: Some(rollout), ..Options::plain(horizon, 1) }
}

fn integrator_run(options: &Options, steps: usize) -> Vec<Vec<f64>> {
    pushed(&integrator(), options, &tracking(&[0.0; 2], &[1.0, 0.0]), &[1.0, 0.0], steps)
}

/// The radius of the MPC variant's loop on a plant that needs no gain.
fn radius(model: Matrix, weights: &[f64], horizon: usize) -> f64 {
    let (n, width) = model.shape();
    let plant = Plant::new(model, Matrix::zeros(width - n, n), &vec![1.0; width]);
    let options = mpc(horizon, Rollout::Current);
    Controller::new(&plant, Unguarded, &options).unwrap().tune(weights).unwrap().radius
}

#[test]
fn a_rollout_from_zero_leaves_the_integrator_ten_off_and_one_from_the_state_does_not() {
    for (rollout, settled) in [(Rollout::Zero, [-10.0, -10.0]), (Rollout::Current, [0.0, -10.0])] {
        let gradient = Options { rollout: Some(rollout), step: Some(0.1), ..Options::plain(2, 1) };
        for options in [mpc(2, rollout), gradient] {
            assert_near(&integrator_run(&options, 5000)[4999], &settled, 1e-4);
        }
    }
}

#[test]
fn the_mpc_variant_plays_the_feedback_that_the_paper_derives() {
    for pair in &integrator_run(&mpc(2, Rollout::Current), 12)[3..] {
        let v = pair[2] + pair[0] + pair[1];
        assert_near(&[v], &[-9.0 * pair[0] - pair[1] - 20.0], 1e-6);
    }
}

#[test]
fn horizon_50_settles_at_a_quarter_of_the_printed_error() {
    assert_near(&integrator_run(&mpc(50, Rollout::Zero), 1000)[999], &[-0.003278, -10.0], 1e-6);
}

#[test]
fn the_best_fixed_policy_is_beaten_only_from_the_current_state() {
    let (plant, cost) = (integrator(), tracking(&[0.0; 2], &[1.0, 0.0]));
    let disturbances = Matrix::from_fn(1000, 2, |_, j| f64::from(j == 0));
    let costs = vec![&cost; 1000];
    let past =
        Hindsight { plant: &plant, start: &[0.0; 2], disturbances: &disturbances, costs: &costs };
    let best = |memory| past.best_policy(memory, None).unwrap().unwrap().cost();
    assert_near(&[best(1), best(0)], &[1.01, 5.80], 5e-3);
    assert!(total(&cost, &integrator_run(&mpc(2, Rollout::Zero), 1000)) > 9e4);
    let late = &integrator_run(&mpc(2, Rollout::Current), 1000)[10..];
    assert!(total(&cost, late) < 1e-12);
}

#[test]
fn the_steady_state_of_a_rollout_from_zero_has_an_inverse() {
    // x* / (1 - a^H), where (20) prints x* (1 - a^H).
    let plant = Plant::new(Matrix::from([[0.5, 1.0]]), Matrix::zeros(1, 1), &[9.0, 9.0]);
    let pairs = pushed(&plant, &mpc(2, Rollout::Zero), &tracking(&[3.0], &[1.0]), &[0.0], 100);
    assert_near(&pairs[99][..1], &[4.0], 1e-6);
}

#[test]
fn proposition_3_fails_for_a_negative_pole() {
    let model = Matrix::from([[-0.6, 1.0]]);
    assert_near(&[radius(model.clone(), &[1.0, 0.0], 2)], &[1.5], 1e-9);
    let plant = Plant::new(model, Matrix::zeros(1, 1), &[1.0, 1.0]);
    let pairs = pushed(&plant, &mpc(2, Rollout::Current), &tracking(&[1e-3], &[1.0]), &[0.0], 12);
    assert_near(&[(pairs[11][0] - 1e-3) / (pairs[10][0] - 1e-3)], &[-1.5], 1e-6);
}

#[test]
fn proposition_3_fails_for_a_rotation() {
    let model = Matrix::from([[0.0, -0.9, 1.0, 0.0], [0.9, 0.0, 0.0, 1.0]]);
    assert_near(&[radius(model, &[1.0, 1.0, 0.0, 0.0], 4)], &[3.24], 5e-3);
}

#[test]
fn proposition_3_fails_for_positive_poles_and_one_input() {
    // A = diag(0.5, 0.25) and B = (1, 1), in the coordinates (3 x₁ - 4 x₂, x₂).
    let model = Matrix::from([[0.5, 1.0, -1.0], [0.0, 0.25, 1.0]]);
    assert_near(&[radius(model, &[1.0, 0.0, 0.0], 2)], &[1.593], 5e-4);
}

#[test]
fn a_horizon_that_suits_one_cost_is_flagged_for_another() {
    let options = mpc(1, Rollout::Current);
    let mut controller = Controller::new(&converter(), Unguarded, &options).unwrap();
    let mut stable = |weights: [f64; 2]| {
        controller.step(&[0.0; 2], &tracking(&[0.0; 2], &weights)).unwrap().tuning.is_stable()
    };
    assert!(stable([1.0, 1.0]) && !stable([0.0, 1.0]) && stable([1.0, 1.0]));
}

#[test]
fn the_printed_step_suits_only_the_printed_units() {
    // The converter with its input in hundredths: the same plant, on which 0.1 is far too long.
    let mut plant = converter();
    plant.model = plant.model.scaled(&[1.0; 2], &[1.0, 1.0, 100.0]);
    plant.gain = &plant.gain * 0.01;
    (plant.lower[2], plant.upper[2]) = (-0.04, 0.04);
    let stable = |plant: &Plant, step| {
        let options = Options { step, ..Options::plain(10, 1) };
        let mut controller = Controller::new(plant, Unguarded, &options).unwrap();
        controller.tune(&[0.0, 1.0, 0.0]).unwrap().is_stable()
    };
    assert!(stable(&converter(), Some(0.1)) && !stable(&plant, Some(0.1)) && stable(&plant, None));
}
