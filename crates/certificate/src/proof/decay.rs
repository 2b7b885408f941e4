//! The gain's rate and kappa.
//!
//! If `|L⁻¹ (A + B K) L| <= rate` then `|(A + B K)^t| <= |L| |L⁻¹| rate^t`. With `R` a floating
//! inverse of `L` and `|I - R L| <= ε < 1`, `L⁻¹ = (R L)⁻¹ R`, and `|(R L)⁻¹| <= 1 / (1 - ε)`.

use dense::Matrix;
use exact::Interval;

use super::enclosure::{Enclosure, dot, points};
use super::factors::{self, Factor, MOST_VERTEX_MODELS};
use super::models::{Models, WORTH_A_THREAD};
use super::norm::{frobenius, norm, norm_is_at_most, norm_of};
use crate::{Claim, Decay, Error};

/// How the spread of the closed loop over the model set is bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// From the range of each entry of the model. Costs no LP.
    Entries,
    /// From the range of each entry of `(A + B K) L`. Tighter, for two LPs an entry.
    Directions,
}

/// The closed loop `(A + B K) L`, and the way back from it.
struct Loop {
    /// `R`.
    inverse: Matrix,
    /// `1 / (1 - ε)`.
    excess: Interval,
    kappa: f64,
    /// Row `i` of `(A + B K) L` is `Θ_i` times this, for an output.
    regressor: Enclosure,
    /// The other rows.
    others: Enclosure,
}

impl Loop {
    fn new(models: &Models, gain: &Matrix, root: &Matrix) -> Option<Self> {
        let layout = models.basis.layout;
        let states = layout.states();
        let fits = gain.shape() == (layout.inputs, states) && root.shape() == (states, states);
        let inverse = root.inverse().filter(|_| fits)?;
        let mut pair = Enclosure::from(root);
        let mut gap = Enclosure::from(&inverse).times(&pair);
        (0..states).for_each(|i| gap.rows[i][i] = gap.rows[i][i] - 1.0);
        let room = Interval::from(1.0) - frobenius(&gap.magnitude());
        let excess = Interval::from(1.0) / room;
        pair.rows.extend(Enclosure::from(gain).times(&pair).rows);
        pair.rows.push(points(&vec![0.0; states]));
        let mut others = vec![points(&vec![0.0; states]); states];
        layout.shifts().for_each(|(entry, source)| others[entry].clone_from(&pair.rows[source]));
        (room.lower() > 0.0).then(|| Self {
            kappa: (norm(root) * norm(&inverse) * excess).upper(),
            regressor: Enclosure {
                rows: layout
                    .regressor_places()
                    .iter()
                    .map(|&place| pair.rows[place].clone())
                    .collect(),
            },
            others: Enclosure { rows: others.split_off(layout.outputs) },
            inverse,
            excess,
        })
    }

    /// `R T`, where `T` is zero but for `rows`, which start at row `first`.
    fn back(&self, first: usize, rows: &Enclosure) -> Enclosure {
        let columns = first..first + rows.rows.len();
        Enclosure {
            rows: self.inverse.iter_rows().map(|row| rows.combine(&row[columns.clone()])).collect(),
        }
    }

    /// `|R T| <= |R mid T| + | |R| rad T |` for every `T` in an enclosure of `(A + B K) L`.
    fn rate(&self, models: &Models, spread: Spread) -> f64 {
        let basis = &models.basis;
        let mut closed = basis.entries.times(&self.regressor);
        if spread == Spread::Directions {
            let (middle, rest) =
                (self.regressor.midpoint().transpose(), self.regressor.radius().transpose());
            closed.rows = models
                .threads
                .when(basis.samples.len() * middle.rows().pow(3) > WORTH_A_THREAD)
                .map(closed.rows.len(), |i| {
                    let mut highest = models.highest(i);
                    let sizes: Vec<Interval> = basis.entries.rows[i]
                        .iter()
                        .map(|entry| Interval::new(-entry.magnitude(), entry.magnitude()))
                        .collect();
                    let range = |(direction, rest): (&[f64], &[f64])| {
                        let opposite: Vec<f64> = direction.iter().map(|entry| -entry).collect();
                        Interval::new(-highest(&opposite), highest(direction))
                            + exact::dot(basis.reference.row(i), direction)
                            + dot(&sizes, rest)
                    };
                    middle.iter_rows().zip(rest.iter_rows()).map(range).collect()
                });
        }
        closed.rows.extend(self.others.rows.clone());
        let centre = self.back(0, &Enclosure::from(&closed.midpoint()));
        let spread =
            Enclosure::from(&self.inverse.map(f64::abs)).times(&Enclosure::from(&closed.radius()));
        ((norm_of(&centre) + norm(&spread.magnitude())) * self.excess).upper()
    }

    /// The norm is convex, so it is largest at a vertex model: one vertex from each factor.
    fn contracts_at_vertices(&self, models: &Models, factors: &[Factor], rate: f64) -> bool {
        let count = factors
            .iter()
            .try_fold(1_usize, |count, factor| count.checked_mul(factor.vertices.len()));
        let Some(count) = count.filter(|count| (1..=MOST_VERTEX_MODELS).contains(count)) else {
            return false;
        };
        let mut terms: Vec<Vec<Enclosure>> = factors
            .iter()
            .map(|factor| {
                factor
                    .vertices
                    .iter()
                    .map(|vertex| self.back(factor.first, &vertex.times(&self.regressor)))
                    .collect()
            })
            .collect();
        if !self.others.rows.is_empty() {
            terms.push(vec![self.back(models.basis.layout.outputs, &self.others)]);
        }
        // The sums below are of midpoints, in floating point; `error` covers both.
        let worst = |term: &Enclosure| {
            (frobenius(&term.radius())
                + frobenius(&term.midpoint()) * (terms.len() as f64 * f64::EPSILON))
                .upper()
        };
        let error: Interval = terms
            .iter()
            .map(|terms| Interval::new(0.0, terms.iter().map(worst).fold(0.0, f64::max)))
            .sum();
        let bound = (Interval::from(rate) / self.excess - error).lower();
        let terms: Vec<Vec<Matrix>> =
            terms.iter().map(|terms| terms.iter().map(Enclosure::midpoint).collect()).collect();
        let (size, run) = (self.inverse.rows(), 4096);
        let runs = models.threads.map(count.div_ceil(run), |k| {
            let (mut sum, mut work) = (Matrix::zeros(size, size), Matrix::default());
            (k * run..count.min((k + 1) * run)).all(|mut choice| {
                sum.as_mut_slice().fill(0.0);
                for terms in &terms {
                    let term = terms[choice % terms.len()].as_slice();
                    sum.as_mut_slice().iter_mut().zip(term).for_each(|(sum, entry)| *sum += entry);
                    choice /= terms.len();
                }
                norm_is_at_most(&sum, bound, &mut work)
            })
        });
        runs.into_iter().all(|holds| holds)
    }
}

impl Models {
    /// The rate and kappa that this factor of a Lyapunov matrix proves for the gain, without
    /// vertices. The rate may be 1 or more; `None` if the factor is singular or a shape is wrong.
    pub fn decay(&self, gain: &Matrix, root: &Matrix, spread: Spread) -> Option<(f64, f64)> {
        Loop::new(self, gain, root).map(|closed| (closed.rate(self, spread), closed.kappa))
    }
}

pub fn check(
    claimed: &Decay,
    gain: &Matrix,
    models: &Models,
    factors: Option<&[Factor]>,
) -> Result<(), Error> {
    let Decay { rate, kappa, root } = claimed;
    let closed = Loop::new(models, gain, root)
        .ok_or_else(|| Claim::Decay.fails("the Lyapunov matrix is singular"))?;
    Claim::Decay.needs(closed.kappa <= *kappa, || {
        format!("the Lyapunov matrix gives kappa {}", closed.kappa)
    })?;
    let listed = factors::listed(models);
    let holds = factors
        .or(listed.as_deref())
        .is_some_and(|factors| closed.contracts_at_vertices(models, factors, *rate))
        || [Spread::Entries, Spread::Directions]
            .into_iter()
            .any(|spread| closed.rate(models, spread) <= *rate);
    Claim::Decay
        .needs(holds && *rate < 1.0, || format!("some model may decay more slowly than {rate}"))
}
