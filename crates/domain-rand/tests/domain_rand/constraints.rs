//! Constraints and risk, against grids and the conditions of optimality.

use dense::Matrix;
use domain_rand::{Constraints, Method, Options, Risk, Start};

use crate::oracle::*;

const METHODS: [Method; 3] = [Method::QuasiNewton, Method::SdpDescent, Method::PolicyGradient];
const SCALARS: [(f64, f64); 5] = [(1.1, 1.0), (1.4, 0.8), (0.9, 1.3), (1.2, 0.7), (1.3, 1.2)];

#[test]
fn a_decentralized_gain_is_zero_off_its_pattern_and_stationary_on_it() {
    let coupled = |c| (Matrix::from([[1.1, c], [0.2, 1.05]]), Matrix::from([[1.0, 0.1], [c, 0.8]]));
    let models = listed([0.1, 0.2, 0.35].map(coupled));
    let constraints = Constraints { zeros: vec![(0, 1), (1, 0)], ..Constraints::default() };
    for (method, start) in
        METHODS.into_iter().zip([Start::Auto, Start::CommonCovariance, Start::AlphaDescent])
    {
        let best = solved(
            &models,
            &Options { method, start, constraints: constraints.clone(), ..Options::default() },
        );
        let slopes = gradient(&models, &best.gain);
        assert_eq!([best.gain[(0, 1)], best.gain[(1, 0)]], [0.0; 2]);
        assert!(
            slopes[(0, 0)].hypot(slopes[(1, 1)]) < 2e-3 && slopes[(0, 1)].abs() > 0.1,
            "{slopes:?}"
        );
    }
}

#[test]
fn output_feedback_finds_the_best_gain_on_its_line() {
    let models = listed([0.9, 1.1].map(|b| ([[1.1, 0.3], [0.2, 0.4]].into(), [[b], [0.5]].into())));
    let constraints = Constraints { zeros: vec![(0, 1)], ..Constraints::default() };
    let best = solved(&models, &Options { constraints, ..Options::default() });
    assert_near(best.cost(), least(-2.0, 0.0, |k| mean_cost(&models, &[[k, 0.0]].into())), 1e-10);
}

#[test]
fn a_bound_that_cuts_off_the_minimum_is_met_exactly() {
    let models = pendulums(6, 2);
    assert!(solved(&models, &Options::default()).gain[(0, 0)] < -17.0);
    let constraints =
        Constraints { lower: Some([[-16.0, f64::NEG_INFINITY]].into()), ..Constraints::default() };
    let expected = least(-20.0, -1.0, |k| mean_cost(&models, &[[-16.0, k]].into()));
    for method in METHODS {
        let best = solved(
            &models,
            &Options { method, constraints: constraints.clone(), ..Options::default() },
        );
        assert!((-16.0..-15.9999).contains(&best.gain[(0, 0)]), "{method:?}: {best:?}");
        assert_near(best.cost(), expected, 1e-6);
    }
}

#[test]
fn a_decay_rate_costs_no_more_than_it_must() {
    // The slowest pole is 1.4 + 0.8 k, and the cheapest gain leaves it beyond the rate.
    let models = scalars(&SCALARS);
    assert!(solved(&models, &Options::default()).worst_radius > 0.62);
    let constraints = Constraints { decay: 0.56, ..Constraints::default() };
    for (method, share) in METHODS.into_iter().zip([1e-6, 1e-3, 1e-3]) {
        let best = solved(
            &models,
            &Options { method, constraints: constraints.clone(), ..Options::default() },
        );
        assert!(radius(&models, &best.gain) < 0.56);
        assert_near(best.cost(), mean_cost(&models, &[[-1.05]].into()), share);
    }
}

#[test]
fn a_rate_that_the_minimum_already_has_costs_nothing() {
    let models = pendulums(10, 1);
    let constraints = Constraints { decay: 0.995, ..Constraints::default() };
    let best = solved(&models, &Options { constraints, ..Options::default() });
    assert_near(best.cost(), solved(&models, &Options::default()).cost(), 1e-8);
}

#[test]
fn a_tail_is_the_mean_of_the_costliest_share() {
    let costs = [3.0, 9.0, 1.0, 7.0];
    let risks = [
        Risk::Mean,
        Risk::Tail(1.0),
        Risk::Tail(0.625),
        Risk::Tail(0.5),
        Risk::Tail(0.01),
        Risk::Worst,
    ];
    assert_eq!(risks.map(|risk| risk.of(&costs)), [5.0, 5.0, 7.0, 8.0, 9.0, 9.0]);
}

#[test]
fn each_risk_is_minimized_as_on_a_grid() {
    let models = scalars(&SCALARS);
    for risk in [Risk::Mean, Risk::Tail(0.7), Risk::Tail(0.4), Risk::Worst] {
        let expected = least(-1.45, -0.55, |k| {
            risk.of(&costs(&models, &unit_weights(&models), &[[k]].into()))
        });
        for (method, share) in METHODS.into_iter().zip([1e-7, 1e-4, 1e-4]) {
            let best = solved(&models, &Options { risk, method, ..Options::default() });
            assert_near(risk.of(&best.costs), expected, share);
        }
    }
}

#[test]
fn a_narrower_tail_trades_mean_cost_for_worst_cost() {
    let (models, risks) =
        (pendulums(200, 5), [Risk::Mean, Risk::Tail(0.5), Risk::Tail(0.1), Risk::Worst]);
    let designs = risks.map(|risk| solved(&models, &Options { risk, ..Options::default() }));
    assert!(designs.is_sorted_by(|a, b| a.cost() < b.cost() && a.worst_cost() > b.worst_cost()));
    for (risk, own) in risks.iter().zip(&designs) {
        assert!(
            own.converged
                && designs.iter().all(|other| risk.of(&own.costs) <= risk.of(&other.costs))
        );
    }
}
