//! The explicit method against closed forms, and its proof against tampering.

use certificate::{Claim, Design, Draft, Method};
use dense::{Matrix, Threads};
use invariance::{Bracket, Error, Options, Search, largest_safe_set};
use problem::{Bounds, Problem, Run, Samples, Set};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sysid_smi::ModelSet;

use crate::plants::uniform;

fn boxes(disturbance: &[f64], state: &[f64], input: &[f64]) -> Problem {
    let [disturbance, state, input] = [disturbance, state, input].map(Set::around_origin);
    Problem::new(disturbance, state, input)
}

fn listed(problem: Problem, models: &[Matrix]) -> ModelSet {
    let problem = Problem { models: models.to_vec(), ..problem };
    ModelSet::new(&problem, Samples::none(&problem.layout()), &Default::default()).unwrap()
}

/// The models that explain single steps of a plant from random states.
fn logged(problem: &Problem, truth: &Matrix, steps: usize) -> ModelSet {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let noise = invariance::bounding_box(&problem.disturbance, "disturbance").unwrap();
    let run = |_| {
        let [x, u] =
            [&problem.state, &problem.input].map(|set| uniform(random, &set.axis_bounds()));
        let mut pushes = std::iter::repeat_with(|| uniform(random, &noise));
        let push = pushes.find(|push| problem.disturbance.contains(push)).unwrap();
        let next = truth.apply(&[&x[..], &u].concat()).into_iter().zip(push).map(|(a, b)| a + b);
        Run {
            outputs: Matrix::from_rows(&[x, next.collect()]).unwrap(),
            inputs: Matrix::from_rows(&[&u, &u]).unwrap(),
            measured: Matrix::zeros(2, 0),
        }
    };
    let runs: Vec<Run> = (0..steps).map(run).collect();
    ModelSet::from_runs(problem, &runs, &Default::default()).unwrap()
}

fn explicit() -> Options {
    Options { method: Some(Method::Explicit), ..Options::default() }
}

fn found(models: &ModelSet) -> Bracket {
    match largest_safe_set(models, &explicit()).unwrap() {
        Search::Found(bracket) => bracket,
        other => panic!("{other:?}"),
    }
}

/// The exact reach lies between those of the two sets, which are close.
fn brackets(bracket: &Bracket, direction: &[f64], exact: f64) {
    let inner = bracket.inner.support(direction).unwrap();
    let outer = bracket.outer.polytope().support(direction).unwrap();
    assert!(inner <= exact && exact <= outer + 1e-12, "{inner} {exact} {outer}");
    assert!(outer - inner < 1e-3, "{inner} {outer}");
}

fn oscillator() -> (Problem, Matrix) {
    (
        boxes(&[0.05, 0.05], &[1.5, 2.0], &[1.0]),
        Matrix::from([[0.9, 0.35, 0.08], [-0.4, 0.95, 0.45]]),
    )
}

#[test]
fn an_unstable_scalar_is_held_as_far_as_the_worst_model_allows() {
    let mut problem = boxes(&[0.1], &[5.0], &[1.0]);
    problem.input = Set::between(&[-1.0], &[0.6]);
    let bracket = found(&listed(problem, &[[1.5, 1.0], [1.2, 0.5]].map(|row| Matrix::from([row]))));
    // Each model holds x while (a - 1) x + w <= b |u|.
    brackets(&bracket, &[1.0], f64::min(0.9 / 0.5, 0.4 / 0.2));
    brackets(&bracket, &[-1.0], f64::min(0.5 / 0.5, 0.2 / 0.2));
}

#[test]
fn a_mass_is_safe_up_to_its_braking_distance() {
    let model = Matrix::from([[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
    let models = listed(boxes(&[0.0, 0.0], &[10.0, 4.0], &[1.0]), &[model]);
    let bracket = found(&models);
    // After k steps of braking the position is x + k v - k (k - 1) / 2.
    for k in 1..=4 {
        brackets(&bracket, &[1.0, f64::from(k)], 10.0 + f64::from(k * (k - 1)) / 2.0);
    }
    // Each of two corners loses the area under the braking distances 0, 1, 3, 6, 10.
    let share = 1.0 - 2.0 * 15.0 / 160.0;
    let coverage = invariance::coverage(&bracket.design, 0, Threads::ONE);
    assert!(coverage.share <= share && share <= coverage.upper_bound, "{coverage:?}");
    assert!(coverage.upper_bound - coverage.share < 1e-3 && coverage.error == 0.0);
}

#[test]
fn empty_is_proved_and_a_set_with_no_room_is_not_called_empty() {
    // x+ = 2 x + u + w holds |x| <= 1 - w, which must hold a disturbance too.
    let search = |push: f64| {
        let models = listed(boxes(&[push], &[5.0], &[1.0]), &[Matrix::from([[2.0, 1.0]])]);
        largest_safe_set(&models, &explicit()).unwrap()
    };
    assert!(matches!(search(0.499), Search::Found(_)));
    assert!(matches!(search(0.501), Search::Empty));
    let Search::Unfinished(outer) = search(0.5) else { panic!("the one safe set has no margin") };
    assert!(outer.polytope().contains(&[0.5]).unwrap());
}

#[test]
fn a_delay_and_a_slow_input_cost_what_they_should() {
    let scalar = [Matrix::from([[2.0, 1.0]])];
    let mut problem = boxes(&[0.1], &[5.0], &[1.0]);
    problem.structure.delay = 1;
    // The next state but for noise, z = 2 x + u_old, obeys z+ = 2 z + u + 2 w.
    brackets(&found(&listed(problem, &scalar)), &[2.0, 1.0], 1.0 - 0.2);

    let mut problem = boxes(&[0.0], &[0.5], &[10.0]);
    problem.input_change = Some(Bounds { lower: vec![-0.25], upper: vec![0.25] });
    // x+ = u stays in its limit only if the last input was within one change of it.
    brackets(&found(&listed(problem, &[Matrix::from([[0.0, 1.0]])])), &[0.0, 1.0], 0.75);
}

#[test]
fn kappa_is_the_least_in_the_users_units() {
    // The norm of [0 a; 0 0] under Z = diag(c, 1) is a / √c.
    for unit in [1.0, 300.0] {
        let model = Matrix::from([[0.0, 2.0 * unit, 0.0], [0.0, 0.0, 1.0]]);
        let models = listed(boxes(&[0.01, 0.01], &[4.0 * unit, 1.0], &[1.0]), &[model]);
        let options = Options { rate: Some(0.5), gain: Some(Matrix::zeros(1, 2)), ..explicit() };
        let design = invariance::design(&models, &options).unwrap();
        let decay = design.decay().unwrap();
        assert!((decay.kappa / (4.0 * unit) - 1.0).abs() < 1e-4 && decay.rate == 0.5, "{decay:?}");
        assert_eq!(design.gain(), &Matrix::zeros(1, 2));
    }
}

#[test]
fn a_rate_is_certified_down_to_the_spread_of_the_models() {
    // The poles a + k span 0.8, so the best gain leaves them at ±0.4.
    let models = [0.6, 1.4].map(|a| Matrix::from([[a, 1.0]]));
    let models = listed(boxes(&[0.01], &[1.0], &[2.0]), &models);
    let design = |rate| invariance::design(&models, &Options { rate, ..explicit() });
    assert!((design(Some(0.401)).unwrap().gain()[(0, 0)] + 1.0).abs() <= 1e-3);
    assert_eq!(design(Some(0.399)).unwrap_err(), Error::NoGain);
    assert!(design(None).unwrap().decay().is_some_and(|decay| decay.rate >= 0.4));
}

#[test]
fn the_few_samples_that_are_stored_give_the_whole_logs_model_set() {
    let (mut problem, truth) = oscillator();
    for cut in [false, true] {
        if cut {
            problem.disturbance.g.push_row(&[1.0, 1.0]);
            problem.disturbance.h.push(0.05);
        }
        let models = logged(&problem, &truth, 3000);
        let design = invariance::design(&models, &explicit()).unwrap();
        assert!(design.samples().len() < 150, "{}", design.samples().len());
        let stored = certificate::Models::prove(
            &problem,
            design.samples(),
            &[0.0; 2],
            design.model(),
            Threads::ONE,
        );
        let factors = stored.unwrap().vertices(cut).unwrap();
        let log = models.samples();
        for (i, vertex) in
            factors.iter().enumerate().flat_map(|(i, f)| f.iter().map(move |v| (i, v)))
        {
            let mut model = truth.clone();
            model.set_block(i, 0, vertex);
            for (regressor, result) in log.regressors.iter_rows().zip(log.results.iter_rows()) {
                let push =
                    result.iter().zip(model.apply(regressor)).map(|(y, p)| (y - p) * (1.0 - 1e-6));
                assert!(problem.disturbance.contains(&push.collect::<Vec<_>>()));
            }
        }
    }
}

#[test]
fn neither_units_nor_threads_change_the_set() {
    let (problem, truth) = oscillator();
    let models = logged(&problem, &truth, 25);
    let on = |threads| invariance::design(&models, &Options { threads, ..explicit() }).unwrap();
    assert_eq!(on(Threads::ONE).to_json(), on(Threads::AtMost(3)).to_json());

    let scaled = boxes(&[50.0, 5e-7], &[1500.0, 2e-5], &[1e4]);
    let others = logged(&scaled, &truth.scaled(&[1e3, 1e-5], &[1e-3, 1e5, 1e-4]), 25);
    let [own, other] = [models, others].map(|models| found(&models).inner.volume().unwrap());
    assert!((other / own / 1e-2 - 1.0).abs() < 1e-4, "{own} {other}");
}

#[test]
fn thinning_keeps_a_curved_set_near_its_outer_bound() {
    let chain = [[1.0, 0.3, 0.045, 0.0045], [0.0, 1.0, 0.3, 0.045], [0.0, 0.0, 1.0, 0.3]];
    let models = logged(&boxes(&[0.004; 3], &[1.0; 3], &[2.0]), &Matrix::from(chain), 40);
    let design = invariance::design(&models, &explicit()).unwrap();
    let coverage = invariance::coverage(&design, 0, Threads::ONE);
    assert!(coverage.share > 0.995 * coverage.upper_bound, "{coverage:?}");
    assert!(coverage.share <= coverage.upper_bound && coverage.share > 0.75, "{coverage:?}");
}

#[test]
fn the_proof_objects_to_any_row_moved_out_or_left_out() {
    let (problem, truth) = oscillator();
    let design = invariance::design(&logged(&problem, &truth, 25), &explicit()).unwrap();
    let claim = |change: &dyn Fn(&mut Draft)| {
        let mut draft = design.draft().clone();
        change(&mut draft);
        match Design::prove(draft, Threads::ONE) {
            Err(certificate::Error::Unproved { claim, .. }) => Some(claim),
            other => other.map(|_| None).unwrap(),
        }
    };
    assert_eq!(claim(&|_| {}), None);
    let set = &design.draft().safe_set;
    let first = set.state_rows + set.input_rows;
    assert_eq!(claim(&|d| d.problem.disturbance.h[0] *= 1.01), Some(Claim::Invariance));
    let all_out = |d: &mut Draft| d.safe_set.upper[first..].iter_mut().for_each(|h| *h += 1e-4);
    assert_eq!(claim(&all_out), Some(Claim::Invariance));
    let all_in = |d: &mut Draft| d.safe_set.upper[first..].iter_mut().for_each(|h| *h -= 1e-4);
    assert_eq!(claim(&all_in), Some(Claim::Inputs));
    let fewer = |d: &mut Draft| d.samples = d.samples.select(&(0..12).collect::<Vec<_>>());
    assert!(claim(&fewer).is_some());

    // A row that a later one nearly repeats can go unmissed; most cannot.
    let missed =
        (first..set.upper.len()).filter(|&i| claim(&|d| d.safe_set.upper[i] += 1.0).is_some());
    assert!(2 * missed.count() > set.upper.len() - first);
    let facets = |shift: f64| {
        claim(&|d| d.safe_set.upper[..set.state_rows].iter_mut().for_each(|h| *h += shift))
    };
    assert_eq!((facets(1e-6), facets(-1e-4)), (Some(Claim::Limits), Some(Claim::Invariance)));
    let skew = (0..set.state_rows).filter(|&i| Set::axis(set.rows.row(i)).is_none());
    let grown = |d: &mut Draft| skew.clone().for_each(|i| d.safe_set.upper[i] += 1e-4);
    assert_eq!(claim(&grown), Some(Claim::Inputs));
}
