//! Models packed for the kernels, and what one gain does to each.

use std::array::from_fn;
use std::sync::atomic::{AtomicBool, Ordering};

use dense::{Matrix, Threads};

use crate::kernel::{self, Loop, Prices, Route, Shape, triangle};
use crate::lanes::{Entry, Lanes, Mode, WIDTH};
use crate::units::Units;
use crate::{Models, Weights};

/// A job holds models whose [`Batch::work`] sums to about this.
const JOB: usize = 32_000;
/// From this much work on, about a millisecond, a pass repays a thread even on a busy machine.
const THREADED: usize = 800_000;

/// Beyond this many states, eight models no longer fit the cache together.
const MOST_PACKED_STATES: usize = 44;
/// From this many states on, faer's products beat those of a pack that is under half full.
const LEAST_SINGLE_STATES: usize = 12;
/// More products of curvature and covariance than this are summed as one matrix product.
const MOST_PACKED_PRODUCTS: usize = 2_000;

/// Models in balanced units, eight to a pack. The last model fills the last pack.
pub struct Batch {
    pub shape: Shape,
    pub count: usize,
    packs: Vec<Lanes>,
    threads: Threads,
}

impl Batch {
    pub fn new(models: &Models, units: &Units, threads: Threads) -> Self {
        let shape = Shape { states: models.states(), inputs: models.inputs() };
        let factors = units.model_factors();
        let mut packs = Vec::with_capacity(models.len().div_ceil(WIDTH) * shape.model());
        for first in (0..models.len()).step_by(WIDTH) {
            let members: [&[f64]; WIDTH] =
                from_fn(|lane| models.entries((first + lane).min(models.len() - 1)));
            packs.extend(
                factors
                    .iter()
                    .enumerate()
                    .map(|(k, factor)| Lanes(members.map(|model| model[k] * factor))),
            );
        }
        let mut batch = Self { shape, count: models.len(), packs, threads: Threads::ONE };
        if batch.is_large() {
            batch.threads = threads.counted();
        }
        batch
    }

    /// These models alone, in this order. There must be at least one.
    pub fn select(&self, models: &[usize]) -> Self {
        let pack = |members: &[usize]| {
            let members: [usize; WIDTH] = from_fn(|lane| members[lane.min(members.len() - 1)]);
            (0..self.shape.model()).map(move |k| Lanes(members.map(|model| self.entry(model, k))))
        };
        Self { count: models.len(), packs: models.chunks(WIDTH).flat_map(pack).collect(), ..*self }
    }

    /// The indices of at most `count` models, evenly spread.
    pub fn spread(&self, count: usize) -> Vec<usize> {
        let count = count.min(self.count);
        (0..count).map(|k| (2 * k + 1) * self.count / (2 * count)).collect()
    }

    fn entry(&self, model: usize, k: usize) -> f64 {
        self.packs[model / WIDTH * self.shape.model() + k].0[model % WIDTH]
    }

    /// One model's `A` and `B`.
    pub fn model(&self, model: usize) -> (Matrix, Matrix) {
        let Shape { states: n, inputs: m } = self.shape;
        let a = Matrix::from_fn(n, n, |i, j| self.entry(model, i * n + j));
        (a, Matrix::from_fn(n, m, |i, j| self.entry(model, n * n + i * m + j)))
    }

    /// One model's `(A + B K) / rate` and `B / rate`.
    pub fn closed(&self, model: usize, gain: &Matrix, rate: f64) -> (Matrix, Matrix) {
        let (a, b) = self.model(model);
        (&(&a + &(&b * gain)) * rate.recip(), &b * rate.recip())
    }

    /// The work of one model, in units of about a nanosecond.
    pub fn work(&self) -> usize {
        self.shape.states.pow(3) + self.shape.model()
    }

    fn job_length(&self) -> usize {
        JOB.div_ceil(WIDTH * self.work()) * self.shape.model()
    }

    fn is_large(&self) -> bool {
        self.count * self.work() > THREADED
    }

    fn map<T: Send>(&self, job: impl Fn(&[Lanes]) -> T + Sync) -> Vec<T> {
        let runs: Vec<&[Lanes]> = self.packs.chunks(self.job_length()).collect();
        self.threads.when(self.is_large()).map(runs.len(), |index| job(runs[index]))
    }

    fn goes_singly(&self) -> bool {
        let states = self.shape.states;
        states > MOST_PACKED_STATES || (states >= LEAST_SINGLE_STATES && self.count < WIDTH / 2)
    }

    /// `keep` of each run's terms. Once it has given `None`, further runs may be skipped.
    fn solve<T: Route, Kept: Send>(
        &self,
        weights: &Weights,
        gain: &Matrix,
        rate: f64,
        keep: impl Fn(Vec<Lanes>) -> Option<Kept> + Sync,
    ) -> Option<Vec<Kept>> {
        let (closed, prices) = (Loop::<T>::new(gain, rate), Prices::new(weights, gain));
        let failed = AtomicBool::new(false);
        let runs = self.map(|run| {
            let kept =
                (!failed.load(Ordering::Relaxed)).then(|| keep(T::terms(&closed, &prices, run)))?;
            failed.fetch_or(kept.is_none(), Ordering::Relaxed);
            kept
        });
        runs.into_iter().collect()
    }

    /// Each model's cost in the loop `(A + B K) / rate`; infinite where that is unstable.
    pub fn costs(&self, weights: &Weights, gain: &Matrix, rate: f64) -> Vec<f64> {
        let solve =
            if self.goes_singly() { Self::solve::<f64, _> } else { Self::solve::<Lanes, _> };
        let keep = |terms: Vec<Lanes>| Some(Vec::from_iter(costs_in(self.shape, &terms)));
        let runs = solve(self, weights, gain, rate, keep);
        runs.into_iter().flatten().flatten().take(self.count).collect()
    }

    /// Each model's cost and its derivatives; `None` if one loop is unstable.
    pub fn terms(&self, weights: &Weights, gain: &Matrix, rate: f64) -> Option<Terms> {
        let solve =
            if self.goes_singly() { Self::solve::<f64, _> } else { Self::solve::<Lanes, _> };
        let keep = |terms| {
            Some(terms).filter(|terms: &Vec<Lanes>| costs_in(self.shape, terms).all(f64::is_finite))
        };
        let runs = solve(self, weights, gain, rate, keep)?;
        let mut costs = Vec::with_capacity(self.count + WIDTH);
        runs.iter().for_each(|run| costs.extend(costs_in(self.shape, run)));
        costs.truncate(self.count);
        Some(Terms { shape: self.shape, runs, costs })
    }

    /// An upper bound on each model's spectral radius, tight to about `1e-4`.
    pub fn radius_bounds(&self, gain: &Matrix) -> Vec<f64> {
        fn by<T: Route>(batch: &Batch, gain: &Matrix) -> Vec<Vec<Lanes>> {
            let closed = Loop::<T>::new(gain, 1.0);
            batch.map(|run| T::radius_bounds(&closed, run))
        }
        let runs = if self.goes_singly() { by::<f64>(self, gain) } else { by::<Lanes>(self, gain) };
        runs.iter().flatten().flat_map(|bounds| bounds.0).take(self.count).collect()
    }

    /// The largest spectral radius. Eigenvalues are computed only where the bound leaves doubt.
    pub fn worst_radius(&self, gain: &Matrix) -> f64 {
        let bounds = self.radius_bounds(gain);
        let radius = |model: usize| {
            let exact = lti::spectral_radius(&self.closed(model, gain, 1.0).0);
            exact.unwrap_or(f64::INFINITY).min(bounds[model])
        };
        let likeliest =
            (0..self.count).max_by(|&i, &j| bounds[i].total_cmp(&bounds[j])).unwrap_or(0);
        (0..self.count).filter(|&model| model != likeliest).fold(
            radius(likeliest),
            |worst, model| {
                if bounds[model] > worst { worst.max(radius(model)) } else { worst }
            },
        )
    }
}

fn costs_in(shape: Shape, terms: &[Lanes]) -> impl Iterator<Item = f64> {
    terms.chunks_exact(shape.terms().iter().sum()).flat_map(|pack| pack[0].0)
}

/// What a stabilizing gain does to each model.
pub struct Terms {
    shape: Shape,
    runs: Vec<Vec<Lanes>>,
    pub costs: Vec<f64>,
}

impl Terms {
    fn stride(&self) -> usize {
        self.shape.terms().iter().sum()
    }

    /// The gradient of one model's cost.
    pub fn gradient(&self, model: usize) -> impl Iterator<Item = f64> {
        let (start, run) = (model / WIDTH * self.stride(), self.runs[0].len());
        let slopes = &self.runs[start / run][start % run + 1..][..self.shape.gain()];
        slopes.iter().map(move |slope| 2.0 * slope.0[model % WIDTH])
    }

    /// The weighted sum over the models of each entry of `R + BᵀPB` times each entry of `Σ`.
    fn wide_products(&self, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        const PACKS_AT_ONCE: usize = 8;
        let [_, size, curvatures, covariances] = self.shape.terms();
        let packs: Vec<&[Lanes]> =
            self.runs.iter().flat_map(|run| run.chunks_exact(self.stride())).collect();
        let (mut sums, mut rows) = (vec![0.0; curvatures * covariances], Vec::new());
        for (index, packs) in packs.chunks(PACKS_AT_ONCE).enumerate() {
            rows.clear();
            for k in 1 + size..self.stride() {
                packs.iter().for_each(|pack| rows.extend_from_slice(&pack[k].0));
            }
            let (first, models) = (index * PACKS_AT_ONCE * WIDTH, packs.len() * WIDTH);
            let (left, right) = rows.split_at_mut(curvatures * models);
            left.iter_mut()
                .zip((first..first + models).cycle())
                .for_each(|(entry, model)| *entry *= weight(model));
            f64::multiply(&mut sums, Mode::Add, left, right, [curvatures, covariances, models]);
        }
        sums
    }

    /// The gradient of `Σ weight(j) J_j`, and its Gauss-Newton matrix `2 Σ weight(j) (R + BᵀPB) ⊗ Σ`.
    pub fn derivatives(&self, weight: impl Fn(usize) -> f64) -> (Vec<f64>, Matrix) {
        let ([_, size, curvatures, covariances], n) = (self.shape.terms(), self.shape.states);
        let packed = Some(curvatures * covariances).filter(|count| *count <= MOST_PACKED_PRODUCTS);
        let (mut slopes, mut products) =
            (vec![Lanes::ZERO; size], vec![Lanes::ZERO; packed.unwrap_or(0)]);
        let doubled =
            |model: usize| if model < self.costs.len() { 2.0 * weight(model) } else { 0.0 };
        let mut packs = (0..).map(|pack| Lanes(from_fn(|lane| doubled(pack * WIDTH + lane))));
        for run in &self.runs {
            let weights: Vec<Lanes> = packs.by_ref().take(run.len() / self.stride()).collect();
            kernel::accumulate(self.shape, run, &weights, &mut slopes, &mut products);
        }
        let products = match packed {
            Some(_) => products.into_iter().map(Lanes::total).collect(),
            None => self.wide_products(doubled),
        };
        let place = |i: usize, j: usize| triangle(i.max(j)) + i.min(j);
        let mut matrix = Matrix::zeros(size, size);
        for row in 0..size {
            let (input, state) = (row / n, row % n);
            for (other, block) in matrix.row_mut(row).chunks_exact_mut(n).enumerate() {
                let sums = &products[place(input, other) * covariances..];
                let (left, right) = block.split_at_mut(state);
                left.copy_from_slice(&sums[triangle(state)..][..state]);
                right
                    .iter_mut()
                    .zip(state..)
                    .for_each(|(entry, j)| *entry = sums[triangle(j) + state]);
            }
        }
        (slopes.into_iter().map(Lanes::total).collect(), matrix)
    }
}
