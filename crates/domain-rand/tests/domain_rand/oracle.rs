//! Families of plants, and slow answers that share nothing with the crate's own.

use dense::{Matrix, dot};
use domain_rand::{Design, Draw, Models, Options, Weights, design};
use lti::Plant;

pub fn pendulums(count: usize, seed: u64) -> Models {
    Models::sample(count, seed, |draw| {
        let (m, l) = (draw.uniform(0.75, 1.25), draw.uniform(0.75, 1.25));
        Plant::new([[1.0, 0.01], [0.0981 / l, 1.0]].into(), [[0.0], [0.01 / (m * l * l)]].into())
    })
    .unwrap()
}

pub fn scalars(pairs: &[(f64, f64)]) -> Models {
    Models::try_new(pairs.iter().map(|&(a, b)| Plant::new([[a]].into(), [[b]].into()))).unwrap()
}

pub fn listed(pairs: impl IntoIterator<Item = (Matrix, Matrix)>) -> Models {
    Models::try_new(pairs.into_iter().map(|(a, b)| Plant::new(a, b))).unwrap()
}

pub fn random(draw: &mut Draw, (rows, columns): (usize, usize), size: f64) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| draw.normal(0.0, size))
}

/// Plants scattered about a random one whose spectral radius is `radius`.
pub fn scattered(count: usize, (n, m): (usize, usize), radius: f64, seed: u64) -> Models {
    let (mut draw, spread) = (Draw::new(seed), 0.06 / (n as f64).sqrt());
    let (a, b) = (random(&mut draw, (n, n), 1.0), random(&mut draw, (n, m), 1.0));
    let a = &a * (radius / lti::spectral_radius(&a).unwrap());
    let mut near = |centre: &Matrix| centre + &random(&mut draw, centre.shape(), spread);
    listed((0..count).map(|_| (near(&a), near(&b))))
}

pub fn unit_weights(models: &Models) -> Weights {
    Weights::identity(models.states(), models.inputs())
}

#[track_caller]
pub fn solved(models: &Models, options: &Options) -> Design {
    let outcome = design(models, &unit_weights(models), options).unwrap();
    outcome.clone().stabilized().unwrap_or_else(|| panic!("{outcome:?} under {options:?}"))
}

pub fn loops(models: &Models, gain: &Matrix) -> Vec<Matrix> {
    (0..models.len()).map(|j| models.get(j).unwrap()).map(|(a, b)| &a + &(&b * gain)).collect()
}

pub fn radius(models: &Models, gain: &Matrix) -> f64 {
    let poles = loops(models, gain).into_iter().flat_map(|closed| closed.eigenvalues().unwrap());
    poles.map(|(re, im)| re.hypot(im)).fold(0.0, f64::max)
}

/// `X = A X Aᵀ + W`: one linear system for a small plant, and the plain series for a large one.
pub fn covariance(a: &Matrix, noise: &Matrix) -> Matrix {
    let n = a.rows();
    if n > 8 {
        let terms =
            std::iter::successors(Some(noise.clone()), |term| Some(&(a * term) * &a.transpose()));
        return terms
            .take_while(|term| term.max_abs() > 1e-17)
            .reduce(|sum, term| &sum + &term)
            .unwrap();
    }
    let system = Matrix::from_fn(n * n, n * n, |i, j| {
        f64::from(i == j) - a[(i / n, j / n)] * a[(i % n, j % n)]
    });
    let solution = system.solve(&Matrix::column(noise.as_slice())).unwrap();
    Matrix::from_vec(n, n, solution.as_slice().to_vec()).unwrap()
}

/// Infinite if any model is unstable.
pub fn costs(models: &Models, weights: &Weights, gain: &Matrix) -> Vec<f64> {
    if radius(models, gain) >= 1.0 {
        return vec![f64::INFINITY; models.len()];
    }
    let price = &weights.q + &(&gain.transpose() * &(&weights.r * gain));
    let cost = |closed| dot(price.as_slice(), covariance(closed, &weights.noise).as_slice());
    loops(models, gain).iter().map(cost).collect()
}

pub fn mean_cost(models: &Models, gain: &Matrix) -> f64 {
    costs(models, &unit_weights(models), gain).iter().sum::<f64>() / models.len() as f64
}

/// The mean cost's derivative along a step, by central differences.
pub fn slope(models: &Models, gain: &Matrix, direction: &Matrix) -> f64 {
    let (length, step) = (1e-5, direction * 1e-5);
    (mean_cost(models, &(gain + &step)) - mean_cost(models, &(gain - &step))) / (2.0 * length)
}

pub fn gradient(models: &Models, gain: &Matrix) -> Matrix {
    let (m, n) = gain.shape();
    Matrix::from_fn(m, n, |i, j| {
        slope(models, gain, &Matrix::from_fn(m, n, |k, l| f64::from((k, l) == (i, j))))
    })
}

/// The least value of a function with one valley, on grids that close in on it.
pub fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    let mut best = (f64::INFINITY, low);
    for _ in 0..9 {
        let step = (high - low) / 40.0;
        let values = (0..=40).map(|k| low + step * f64::from(k)).map(|x| (function(x), x));
        best = values.fold(best, |best, next| if next.0 < best.0 { next } else { best });
        (low, high) = (best.1 - step, best.1 + step);
    }
    best.0
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}
