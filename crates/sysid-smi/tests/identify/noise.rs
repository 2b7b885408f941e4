use dense::Matrix;
use problem::{Bounds, Problem, Set};
use sysid_smi::{Error, ModelSet, Options};

use crate::plant::{BOUND, Plant, holds};

fn noisy(plant: Plant, size: f64) -> Plant {
    let mut plant = plant;
    plant.problem.measurement = Some(Bounds { lower: vec![-size / 2.0; 2], upper: vec![size; 2] });
    plant
}

fn echo_of(lower: &Matrix, upper: &Matrix, i: usize, size: f64) -> f64 {
    (0..2).map(|j| size * lower[(i, j)].abs().max(upper[(i, j)].abs())).sum()
}

#[test]
fn the_echo_covers_the_plant_and_is_a_fixed_point() {
    for seed in 0..20 {
        let plant = Plant::new(2, 2, seed);
        let mut plant = noisy(if seed % 4 == 0 { plant.coupled() } else { plant }, 0.02);
        let models = plant.identify(if seed % 2 == 0 { 60 } else { 2000 });
        assert!(holds(&models, &plant.model));
        let echo = models.noise_echo();
        let side = |sign: f64, error: f64| [0, 1].map(|i| sign * (BOUND + error + echo[i]));
        let disturbance = Set::between(&side(-1.0, 0.01), &side(1.0, 0.02));
        let plain = Problem { disturbance, measurement: None, ..plant.problem.clone() };
        let ranges = ModelSet::new(&plain, models.supporting_samples(), &Options::default())
            .unwrap()
            .ranges();
        for (i, &echo) in echo.iter().enumerate() {
            let implied = echo_of(&ranges.lower, &ranges.upper, i, 0.02);
            assert!(echo_of(&plant.model, &plant.model, i, 0.02) <= echo);
            assert!(
                (1e-6..1e-4).contains(&(echo / implied - 1.0)),
                "seed {seed}: {echo} {implied}"
            );
        }
    }
}

#[test]
fn a_sensor_that_drowns_the_log_is_refused_unless_priors_bound_the_echo() {
    let mut plant = noisy(Plant::new(2, 1, 0), 3.0);
    let samples = plant.log(30);
    let refusal = ModelSet::new(&plant.problem, samples.clone(), &Options::default());
    assert!(matches!(refusal, Err(Error::Noisy { .. })), "{refusal:?}");
    let plant = plant.with_priors(|_, j| if j < 2 { 0.5 } else { f64::INFINITY });
    let models = ModelSet::new(&plant.problem, samples, &Options::default()).unwrap();
    let priors = plant.problem.priors.as_ref().unwrap();
    assert!(holds(&models, &plant.model));
    assert!(models.noise_echo()[0] <= 1.00001 * echo_of(&priors.lower, &priors.upper, 0, 3.0));
}

#[test]
fn noise_does_not_excuse_a_bound_that_is_too_small() {
    let mut plant = noisy(Plant::new(2, 1, 1), 0.002);
    let samples = plant.log(500);
    plant.problem.disturbance = Set::around_origin(&[BOUND / 2.0; 2]);
    let refusal = ModelSet::new(&plant.problem, samples, &Options::default());
    assert!(
        matches!(refusal, Err(Error::Inconsistent { scale, .. }) if (1.7..2.0).contains(&scale))
    );
}
