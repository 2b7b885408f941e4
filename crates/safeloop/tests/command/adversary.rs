//! An adversary against plants as they are: noisy, loaded, slow to move and late to act.

use std::collections::VecDeque;

use dense::Matrix;
use rand::RngExt;
use serde_json::json;

use crate::plant::{Plant, random, sum};
use crate::support::{Folder, numbers};

const STEPS: usize = 1500;
const LOG_STEPS: usize = 600;

#[derive(Debug, Default)]
struct Damage {
    /// The greatest true state, as a share of its limit.
    peak: f64,
    /// The greatest change of the input in one step.
    change: f64,
    corrected: usize,
    outside: usize,
    unexplained: usize,
}

/// Asks for far too much, pushes outward with every disturbance, and has the sensor hide it.
fn attack(plant: &Plant, folder: &Folder) -> Damage {
    let mut filter = folder.stream("filter design.json");
    let (mut random, mut damage) = (random(7), Damage::default());
    let mut state = vec![0.0; plant.a.rows()];
    let mut waiting = VecDeque::from(vec![vec![0.0]; plant.delay]);
    let (mut way, mut last) = (1.0, 0.0);
    for t in 0..STEPS {
        // The plant rests until the filter has seen its whole state.
        let force = f64::from(t > plant.delay + 1);
        if random.random_bool(0.04) {
            way = -way;
        }
        // Now and then each signal jumps to its other side, which is what strains a margin most.
        let mut side =
            |value: f64| force * value.signum() * if random.random_bool(0.2) { -1.0 } else { 1.0 };
        let noise: Vec<f64> = state.iter().map(|x| -plant.noise * side(*x)).collect();
        let load = vec![side(way); plant.e.columns()];
        let reply = filter.ask(json!({
            "outputs": sum(&state, &noise),
            "measured": load,
            "input": [force * way * 10.0],
        }));
        let input = numbers(&reply["input"]);
        assert!(input[0].abs() <= plant.input_limit, "{reply}");
        if force > 0.0 {
            damage.change = damage.change.max((input[0] - last).abs());
            damage.corrected += usize::from(reply["status"] == "corrected");
            damage.outside += usize::from(reply["status"] == "outside");
            damage.unexplained += usize::from(reply["unexplained"] == true);
        }
        last = input[0];
        waiting.push_back(input);
        let drift = plant.drift(&state, &waiting.pop_front().unwrap(), &load);
        state = drift.iter().map(|x| x + 0.999_999 * plant.disturbance * side(*x)).collect();
        damage.peak =
            state.iter().fold(damage.peak, |peak, x| peak.max(x.abs() / plant.state_limit));
    }
    damage
}

/// Both kinds of safe set keep every promise, are verified, and let the state come near its limits.
#[track_caller]
fn holds(plant: &Plant, least_peak: f64) {
    for method in ["explicit", "lifted"] {
        let folder = plant.designed(LOG_STEPS, method);
        folder.run("verify design.json --problem problem.toml").exits(0);
        let damage = attack(plant, &folder);
        let kept = (least_peak..=1.0).contains(&damage.peak)
            && damage.change <= plant.change_limit.unwrap_or(f64::INFINITY)
            && damage.corrected > STEPS / 2
            && damage.outside + damage.unexplained == 0;
        assert!(kept, "{method}: {damage:?}");
    }
}

#[test]
fn the_true_state_keeps_its_limits_under_measurement_noise() {
    holds(&Plant { noise: 0.04, ..Plant::first_order() }, 0.85);
    holds(&Plant { noise: 0.02, ..Plant::second_order() }, 0.85);
}

#[test]
fn the_adversary_breaks_a_design_that_ignores_the_noise() {
    let clean = Plant::first_order();
    let damage =
        attack(&Plant { noise: 0.04, ..clean.clone() }, &clean.designed(LOG_STEPS, "auto"));
    assert!(damage.peak > 1.0 && damage.unexplained > 0, "{damage:?}");
}

#[test]
fn a_measured_disturbance_is_read_and_allowed_for() {
    // An unmeasured disturbance of this size would keep the state below 0.9 when it turns.
    holds(&Plant { e: Matrix::from([[0.3]]), ..Plant::first_order() }, 0.95);
    holds(&Plant { e: Matrix::from([[0.02], [0.2]]), ..Plant::second_order() }, 0.9);
}

#[test]
fn the_input_keeps_its_limit_on_change() {
    holds(&Plant { change_limit: Some(0.15), ..Plant::first_order() }, 0.9);
    holds(&Plant { change_limit: Some(0.25), ..Plant::second_order() }, 0.85);
}

#[test]
fn a_delayed_input_is_corrected_in_time() {
    holds(&Plant { delay: 2, ..Plant::first_order() }, 0.9);
    holds(&Plant { delay: 1, ..Plant::second_order() }, 0.85);
}

#[test]
fn all_four_hold_at_once() {
    let e = Matrix::from([[0.1]]);
    holds(
        &Plant { e, noise: 0.01, delay: 1, change_limit: Some(0.4), ..Plant::first_order() },
        0.7,
    );
}

#[test]
fn the_verifier_covers_each_of_them() {
    let e = Matrix::from([[0.1]]);
    let plant = Plant { e, noise: 0.01, delay: 1, change_limit: Some(0.4), ..Plant::first_order() };
    let folder = plant.designed(LOG_STEPS, "lifted");
    let design = folder.read("design.json");
    for (old, new) in [
        (r#""measurement":{"lower":[-0.01]"#, r#""measurement":{"lower":[-0.2]"#),
        (r#""measured":{"lower":[-1.0]"#, r#""measured":{"lower":[-4.0]"#),
        (r#""input_change":{"lower":[-0.4]"#, r#""input_change":{"lower":[-0.3]"#),
        (r#""delay":1"#, r#""delay":0"#),
    ] {
        assert!(design.contains(old), "{old}");
        folder.write("harder.json", design.replace(old, new));
        assert_eq!(
            folder.run("verify harder.json --json").exits(1).json()["status"],
            "unproved",
            "{new}"
        );
    }
}
