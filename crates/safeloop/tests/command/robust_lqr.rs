//! `safeloop robust-lqr`, from each kind of file.

use serde_json::{Value, json};

use crate::support::{Folder, matrix};

const PENDULUM: &str = include_str!("../../examples/pendulum.toml");
const TWO: &str = r#"{"q": [[1, 0], [0, 1]], "r": [[2]], "models": [
    {"a": [[1, 0.1], [0.2, 1]], "b": [[0], [0.1]]}, {"a": [[1, 0.1], [0.3, 1]], "b": [[0], [0.2]]}]}"#;
const LIMITS: &str = "[disturbance]\nlower = [-0.1]\nupper = [0.1]\n\
    [state]\nlower = [-2]\nupper = [2]\n[input]\nlower = [-4]\nupper = [4]\n";

fn answer(text: &str, flags: &str) -> Value {
    Folder::with(&[("models", text)]).json(&format!("robust-lqr models {flags}"))
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, share: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < share, "{found} is not {expected}");
}

#[test]
fn a_continuous_integrator_gets_its_riccati_gain() {
    // Held for 1 s it is x+ = x + u, whose cost is the golden ratio.
    let golden = 1f64.midpoint(5f64.sqrt());
    for models in ["a = 0\nb = 1", "[[models]]\na = 0\nb = 1"] {
        let found = answer(&format!("sampling_time = 1\nq = 1\nr = 1\nnoise = 3\n{models}"), "");
        assert_near(&found["cost"], 3.0 * golden, 1e-12);
        assert_near(&found["gain"][0][0], 1.0 - golden, 1e-12);
        assert!(found.get("fresh").is_none());
    }
}

#[test]
fn matrices_may_be_written_as_matlab_and_people_write_them() {
    let terse = r#"{"Q": [1, 1], "R": 2, "models": [
        {"A": [[1, 0.1], [0.2, 1]], "B": [0, 0.1]}, {"A": [[1, "0.1"], [0.3, 1]], "B": [0, 0.2]}]}"#;
    assert_eq!(answer(terse, "")["gain"], answer(TWO, "")["gain"]);
}

#[test]
fn every_method_and_start_reaches_the_same_cost() {
    let best = answer(TWO, "")["cost"].as_f64().unwrap();
    for flags in [
        "--method sdpd",
        "--method sdpd-short",
        "--method policy-gradient",
        "--start common-covariance",
        "--start alpha-descent",
    ] {
        assert_near(&answer(TWO, flags)["cost"], best, 1e-6);
    }
    let worst = answer(TWO, "--method min-max")["worst_cost"].as_f64().unwrap();
    assert_near(&answer(TWO, "--tail 0.5")["tail_cost"], worst, 1e-6);
}

#[test]
fn a_family_is_assessed_on_other_draws_and_repeats_with_its_seed() {
    let found = answer(PENDULUM, "--fresh 1000");
    let fresh = &found["fresh"];
    assert_near(&fresh["cost"], 7600.0, 0.05);
    assert_near(&fresh["instability_bound"], 1.0 - 0.05f64.powf(1e-3), 1e-9);
    assert!(fresh["cost"].as_f64() < fresh["nominal"]["cost"].as_f64());
    let alike = answer(PENDULUM, "--fresh 200");
    assert!(alike["gain"] == found["gain"] && alike["fresh"]["cost"] != alike["cost"]);
    assert_ne!(answer(PENDULUM, "--fresh 0 --seed 1")["gain"], found["gain"]);
}

#[test]
fn a_list_gives_up_its_last_models_for_the_assessment() {
    let text =
        r#"{"q": 1, "r": 1, "models": [{"a": 1, "b": 1}, {"a": 1, "b": 1}, {"a": 5, "b": 1}]}"#;
    let fresh = &answer(text, "--fresh 2")["fresh"];
    assert_eq!(
        [&fresh["models"], &fresh["unstable"], &fresh["cost"]],
        [&json!(2), &json!(1), &Value::Null]
    );
}

#[test]
fn constraints_in_the_file_hold() {
    let found = answer(
        &format!("{PENDULUM}[constraints]\nlower = [-21, -inf]\ndecay = 0.984"),
        "--fresh 0",
    );
    assert!(
        matrix(&found["gain"])[(0, 0)] >= -21.0 && found["worst_radius"].as_f64() < Some(0.984)
    );
    let coupled =
        "q = 1\nr = 1\na = [[1.1, 0.2], [0.3, 0.5]]\nb = [[1, 0], [0, 1]]\n[constraints]\n";
    for (line, free) in [
        ("pattern = [[1, 1], [0, 1]]", [true, true, false, true]),
        ("unmeasured = [1]", [true, false, true, false]),
    ] {
        let gain = matrix(&answer(&format!("{coupled}{line}"), "")["gain"]);
        assert!(gain.as_slice().iter().map(|entry| *entry != 0.0).eq(free), "{gain:?}");
    }
}

#[test]
fn failures_name_the_models() {
    let folder = Folder::with(&[
        (
            "apart.json",
            r#"{"q": 1, "r": 1, "models": [{"a": 2, "b": 1, "name": "fore"}, {"a": 2, "b": 1.1}, {"a": 2, "b": -1}]}"#,
        ),
        (
            "stuck.json",
            r#"{"q": 1, "r": 1, "models": [{"a": 2, "b": 1}, {"a": 1, "b": 0, "name": "idle"}]}"#,
        ),
    ]);
    let apart = folder.run("robust-lqr apart.json --json").exits(1).says(&["conflict"]).json();
    assert_eq!((&apart["status"], &apart["conflict"][1]), (&json!("not-found"), &json!(2)));
    assert_near(&apart["worst_radius"], 2.0, 1e-3);
    folder.run("robust-lqr stuck.json").exits(1).says(&["impossible: model 1 (idle)"]);
}

#[test]
fn a_log_gives_a_gain_that_the_safe_design_then_proves() {
    let (mut log, mut x) = (String::from("x1,u1\n"), 0.0);
    for t in (0..300).map(f64::from) {
        let u = (t * t).sin() - x;
        log += &format!("{x},{u}\n");
        x = 1.2 * x + u + 0.1 * (7.0 * t * t).cos();
    }
    let problem = format!("data = 'log.csv'\n{LIMITS}");
    let weighted = "problem = 'problem.toml'\nq = 1\nr = 1\nnoise = 1";
    let folder =
        Folder::with(&[("log.csv", &log), ("problem.toml", &problem), ("own.toml", weighted)]);
    // The true plant's Riccati equation is p² - 1.44 p - 1 = 0.
    assert_near(&folder.json("robust-lqr own.toml")["cost"], 0.72 + 1.5184f64.sqrt(), 0.01);

    let found = folder.json("robust-lqr problem.toml");
    assert_eq!(
        [&found["weights"]["q"], &found["weights"]["r"]],
        [&json!([[0.25]]), &json!([[0.0625]])]
    );
    let text = folder.run("robust-lqr problem.toml").exits(0).stdout;
    let line = text.lines().find(|line| line.contains("gain = ")).unwrap();
    folder.write("problem.toml", format!("{problem}[design]\n{line}"));
    assert_eq!(folder.json("design problem.toml --out design.json")["gain"], found["gain"]);
}

#[test]
fn a_delay_puts_the_waiting_input_in_the_state() {
    let found =
        answer(&format!("{LIMITS}[structure]\ndelay = 1\n[[models]]\na = [[1.2]]\nb = [[1]]"), "");
    // The best gain acts on the predicted state, 1.2 x + u.
    assert_near(&found["gain"][0][0], 1.2 * found["gain"][0][1].as_f64().unwrap(), 1e-9);
}

#[test]
fn bad_files_are_refused_with_their_place() {
    for (text, flags, phrase) in [
        (TWO.replace("[0.3, 1]", "[0.3]"), "", "`models[1].a`: row 1 has 1 entries"),
        (TWO.replace("[[0], [0.2]]", "[[0.2]]"), "", "`models[1]`: b is 1 by 1"),
        (TWO.replace("0.3", "null"), "", "line 2"),
        (TWO.replace("\"r\"", "\"noize\""), "", "unknown field `noize`"),
        (TWO.replace("[[2]]", "0"), "", "`r`: must be positive definite"),
        (TWO.into(), "--fresh 2", "must leave one"),
        (TWO.into(), "--seed 2", "no use"),
        (TWO.into(), "--decay 1.5", "`decay`"),
        (TWO.into(), "--method min-max --tail 0.5", "choose one"),
        (r#"{"q": 1, "r": 1, "models": []}"#.into(), "", "no models"),
        (PENDULUM.replace("g / l", "g / L"), "", "`a[1][0]`: `L` is not among the parameters"),
        (PENDULUM.replacen("uniform", "even", 1), "", "`parameters.m`"),
        (PENDULUM.replace("r = 1", ""), "", "`r` is missing"),
        (format!("{PENDULUM}[constraints]\nupper = [1, 2, 3]"), "", "must be 1 by 2"),
        (PENDULUM.into(), "--samples 1000000000000", "too large"),
    ] {
        Folder::with(&[("models", &text)])
            .run(&format!("robust-lqr models {flags}"))
            .exits(2)
            .says(&[phrase]);
    }
}

#[test]
fn a_rate_in_the_problem_gets_the_margin_that_its_proof_needs() {
    let folder = Folder::with(&[]);
    folder.run("demo converter --write .").exits(0);
    let found = folder.json("robust-lqr problem.toml --fresh 0");
    folder
        .write("problem.toml", format!("{}gain = {}", folder.read("problem.toml"), found["gain"]));
    let design = folder.json("design problem.toml --out design.json");
    assert_eq!((&design["gain"], &design["rate"]), (&found["gain"], &json!(0.6)));
}
