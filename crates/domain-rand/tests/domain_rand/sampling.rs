//! Formulas, laws, and what is said of fresh models.

use dense::Threads;
use domain_rand::{Assessment, Entry, Error, Family, Law, Weights, assess};

use crate::oracle::*;

fn scalar(formula: &str, law: Law) -> Family {
    let (a, b) = (vec![vec![formula.into()]], vec![vec![Entry::Number(1.0)]]);
    Family { parameters: vec![("w".into(), law)], a, b, sampling_time: None }
}

fn draws(family: &Family, count: usize, seed: u64) -> Vec<f64> {
    let models = family.sample(count, seed).unwrap();
    (0..count).map(|j| models.get(j).unwrap().0[(0, 0)]).collect()
}

#[test]
fn formulas_mean_what_they_do_on_paper() {
    for (formula, value) in [
        ("-w^2", -9.0),
        ("(-w)^2", 9.0),
        ("-w**2", -9.0),
        ("2 * -w^2", -18.0),
        ("1 - w^2", -8.0),
        ("-(w)^2", -9.0),
        ("2^-w", 0.125),
        ("2^w^2", 512.0),
        ("2^-w^2", 1.0 / 512.0),
        ("12 / w / 2", 2.0),
        ("1 - w - 1", -3.0),
        ("1/2", 0.5),
        (" 1e-1 * w ", 0.3),
        ("-2^2", -4.0),
        ("(-2^2)", -4.0),
        ("(-2)^2", 4.0),
        ("sqrt(w * 3) + cos(pi)", 2.0),
        ("max(-w^2, -20)", -9.0),
        ("−w", -3.0),
        ("log(exp(w))", 3.0),
        ("+w", 3.0),
        ("(+w)", 3.0),
        (".5 * w", 1.5),
        ("-sin(pi / 2)^2", -1.0),
    ] {
        let found = scalar(formula, Law::Fixed(3.0))
            .sample(1, 0)
            .map(|models| models.get(0).unwrap().0[(0, 0)]);
        assert!(
            found.as_ref().is_ok_and(|found| (found - value).abs() < 1e-14),
            "{formula} gives {found:?}"
        );
    }
}

#[test]
fn a_bad_formula_or_law_is_named() {
    let deep = format!("{}w{}", "(".repeat(200), ")".repeat(200));
    assert_eq!(draws(&scalar(&deep, Law::Fixed(3.0)), 1, 0), [3.0]);
    for (formula, law, words) in [
        ("2 w", Law::Fixed(1.0), "`a[0][0]`"),
        ("1,5", Law::Fixed(1.0), "decimals with a point"),
        ("v", Law::Fixed(1.0), "`v` is not among the parameters (w)"),
        ("", Law::Fixed(1.0), "cannot read"),
        (&"(".repeat(400), Law::Fixed(1.0), "cannot read"),
        (&"sin(".repeat(100), Law::Fixed(1.0), "cannot read"),
        (&"-".repeat(100_000), Law::Fixed(1.0), "500 characters"),
        ("sqrt(w)", Law::Normal(0.0, 1.0), "has no finite value, where w = -"),
        ("w", Law::Uniform(2.0, 1.0), "`parameters.w`"),
        ("w", Law::LogUniform(0.0, 1.0), "positive"),
    ] {
        let message = scalar(formula, law).sample(50, 0).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(matches!(scalar("w", Law::Fixed(1.0)).sample(usize::MAX, 0), Err(Error::TooLarge(_))));
}

#[test]
fn each_law_has_its_moments_and_each_seed_its_draws() {
    for (formula, law, mean, deviation) in [
        ("w", Law::Uniform(1.0, 4.0), 2.5, 0.75f64.sqrt()),
        ("w", Law::Normal(5.0, 2.0), 5.0, 2.0),
        ("log10(w)", Law::LogUniform(10.0, 1e4), 2.5, 0.75f64.sqrt()),
    ] {
        let family = scalar(formula, law);
        let values = draws(&family, 20_000, 1);
        let moment = |power| values.iter().map(|x| (x - mean).powi(power)).sum::<f64>() / 2e4;
        assert!(moment(1).abs() < 0.03 * deviation);
        assert_near(moment(2).sqrt(), deviation, 0.02);
        assert!(draws(&family, 9, 1) == values[..9] && draws(&family, 9, 2) != values[..9]);
    }
}

#[test]
fn a_sampling_time_holds_the_input() {
    let family = Family { sampling_time: Some(0.5), ..scalar("-w", Law::Fixed(3.0)) };
    let (a, b) = family.sample(1, 0).unwrap().get(0).unwrap();
    assert_near(a[(0, 0)], (-1.5f64).exp(), 1e-14);
    assert_near(b[(0, 0)], (1.0 - (-1.5f64).exp()) / 3.0, 1e-14);
}

#[test]
fn an_assessment_counts_unstable_models_and_ranks_the_rest() {
    let models = scalars(&[(0.5, 1.0), (1.0, 1.0), (0.0, 1.0), (-3.0, 1.0), (0.75, 1.0)]);
    let found = assess(&models, &Weights::identity(1, 1), &[[0.0]].into(), Threads::ONE).unwrap();
    assert_eq!(
        (found.unstable(), found.mean(), found.quantile(0.61)),
        (2, f64::INFINITY, f64::INFINITY)
    );
    assert_near(found.quantile(0.4), 4.0 / 3.0, 1e-14);
    assert_near(found.stable_mean(), (1.0 + 4.0 / 3.0 + 16.0 / 7.0) / 3.0, 1e-14);
}

#[test]
fn the_instability_bound_solves_the_binomial_equation() {
    let bound = |unstable: i32, all: i32| {
        let costs = (0..all).map(|j| if j < unstable { f64::INFINITY } else { 1.0 }).collect();
        Assessment { costs }.instability_bound(0.95)
    };
    assert_eq!(bound(7, 7), 1.0);
    for (unstable, all) in [(0, 1), (0, 10_000), (1, 10), (3, 1000), (20, 50), (9, 10)] {
        let p = bound(unstable, all);
        let ways = |k: i32| (0..k).map(|i| f64::from(all - i) / f64::from(i + 1)).product::<f64>();
        let at_most = (0..=unstable).map(|k| ways(k) * p.powi(k) * (1.0 - p).powi(all - k));
        assert_near(at_most.sum(), 0.05, 1e-9);
    }
}
