//! Closed forms, and the residuals of the equations on seeded random plants.

use dense::Matrix;
use lti::{Error, Plant, exponential, lqr, lyapunov, spectral_radius};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random(rng: &mut ChaCha8Rng, rows: usize, columns: usize) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

#[track_caller]
fn assert_close(found: &Matrix, expected: &Matrix, share: f64) {
    let error = (found - expected).max_abs();
    assert!(error <= share * expected.max_abs(), "{found:?} is {error:e} from {expected:?}");
}

#[test]
fn lyapunov_solutions_satisfy_their_equation_in_any_units() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for n in [1, 2, 3, 5, 9, 20, 64] {
        let a = random(&mut rng, n, n);
        let a = &a * (0.999 / spectral_radius(&a).unwrap());
        let q = Matrix::identity(n);
        let x = lyapunov(&a, &q).unwrap();
        assert_close(&(&(&(&a * &x) * &a.transpose()) + &q), &x, 1e-12);

        let units: Vec<f64> = (0..n).map(|_| 10f64.powi(rng.random_range(-9..9))).collect();
        let back: Vec<f64> = units.iter().map(|unit| unit.recip()).collect();
        let scaled = a.scaled(&units, &back);
        assert!((spectral_radius(&scaled).unwrap() - 0.999).abs() < 1e-11);
        let y = lyapunov(&scaled, &q.scaled(&units, &units)).unwrap();
        assert_close(&y.scaled(&back, &back), &x, 1e-9);
    }
}

#[test]
fn a_pole_on_the_circle_is_unstable() {
    let (sin, cos) = 0.3f64.sin_cos();
    for a in [[[cos, -sin], [sin, cos]], [[1.0, 0.0], [0.0, 0.5]], [[0.0, 3.0], [3.0, 0.0]]] {
        assert_eq!(lyapunov(&a.into(), &Matrix::identity(2)), Err(Error::Unstable));
    }
}

#[test]
fn chains_and_cycles_have_their_known_radius() {
    for n in [3, 4, 8, 40] {
        let chain = Matrix::from_fn(n, n, |i, j| f64::from(i == j + 1) + 0.5 * f64::from(i == j));
        assert_eq!(spectral_radius(&chain), Ok(0.5));
        let cycle = Matrix::from_fn(n, n, |i, j| f64::from((i + 1) % n == j));
        assert!((spectral_radius(&cycle).unwrap() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_regulator_stabilizes_and_satisfies_the_riccati_equation() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (n, m) in [(1, 1), (2, 1), (3, 2), (6, 1), (12, 4), (30, 10)] {
        let (a, b) = (&random(&mut rng, n, n) * (2.2 / (n as f64).sqrt()), random(&mut rng, n, m));
        let (q, r) = (Matrix::identity(n), Matrix::identity(m));
        let best = lqr(&a, &b, &q, &r).unwrap();
        let closed = &a + &(&b * &best.gain);
        assert!(spectral_radius(&closed).unwrap() < 1.0);
        assert_close(&(&q + &(&a.transpose() * &(&best.cost * &closed))), &best.cost, 1e-9);
    }
}

#[test]
fn an_unstable_mode_that_costs_nothing_is_mirrored() {
    let one = Matrix::identity(1);
    let best = lqr(&(&one * 2.0), &one, &(&one * 0.0), &one).unwrap();
    assert_close(&best.gain, &(&one * -1.5), 1e-9);
    assert_close(&best.cost, &(&one * 3.0), 1e-12);
}

#[test]
fn hopeless_and_malformed_problems_are_errors() {
    let (one, zero) = (Matrix::identity(1), Matrix::zeros(1, 1));
    assert_eq!(lqr(&(&one * 2.0), &zero, &one, &one), Err(Error::NotStabilizable));
    assert_eq!(lqr(&one, &one, &one, &zero), Err(Error::NotPositive("r")));
    assert_eq!(lyapunov(&(&one * f64::NAN), &one), Err(Error::NotFinite("a")));
    assert!(matches!(spectral_radius(&Matrix::zeros(1, 2)), Err(Error::Shape { .. })));
}

#[test]
fn exponentials_match_closed_forms() {
    let (sin, cos) = 30f64.sin_cos();
    let turn = exponential(&[[0.0, -30.0], [30.0, 0.0]].into()).unwrap();
    assert_close(&turn, &[[cos, -sin], [sin, cos]].into(), 1e-13);
    let stiff = exponential(&Matrix::diagonal(&[-1e12, -1.0])).unwrap();
    assert_close(&stiff, &Matrix::diagonal(&[0.0, (-1f64).exp()]), 1e-13);
}

#[test]
fn a_held_force_moves_a_mass_along_a_parabola() {
    let mass = Plant::new([[0.0, 1.0], [0.0, 0.0]].into(), [[0.0], [1.0]].into()).unwrap();
    let states = mass.discretized(0.1).unwrap().simulate(&[0.0, 0.0], 30, |_, _| vec![2.0]);
    assert_close(&Matrix::column(states.unwrap().row(30)), &Matrix::column(&[9.0, 6.0]), 1e-13);
}

#[test]
fn rounding_does_not_pass_for_control_of_an_unreached_mode() {
    // The poles are 2 and `hidden`, and the input misses the second mode exactly.
    for hidden in [1.0, -1.0, 1.25, 3.0] {
        let (sum, gap) = (1.0 + hidden / 2.0, 1.0 - hidden / 2.0);
        let (a, b) = (Matrix::from([[sum, gap], [gap, sum]]), Matrix::from([[1.0], [1.0]]));
        let found = lqr(&a, &b, &Matrix::identity(2), &Matrix::identity(1));
        assert_eq!(found, Err(Error::NotStabilizable));
    }
}
