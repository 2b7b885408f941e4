//! The bound on the model error of a lifted design.
//!
//! `(Θ - model) φ` is linear in `φ`, so over a box it is extreme at a corner. A corner is a sum of
//! one piece for each block of coordinates, and each piece is bounded on its own.

use std::sync::Arc;

use dense::Matrix;
use exact::Interval;
use problem::{Bounds, Layout};

use super::enclosure::{self, Enclosure, dot, hull, points, sides};
use super::limits::highest;
use super::models::{Models, WORTH_A_THREAD};
use super::region::Region;
use crate::{Claim, Draft, Error, Lumping};

/// The most coordinates in a block, which has 2 to this power corners.
pub const LARGEST_BLOCK: usize = 16;

/// Proved bounds on `(Θ - nominal) · corner`, for the corners of one block of coordinates.
#[derive(Clone, Debug)]
pub struct CornerBlock {
    /// The corners in the domain's coordinates, one in each row. Those of the first block include the centre of the box.
    pub corners: Matrix,
    /// An upper bound for each output (row) and corner (column).
    pub highest: Matrix,
    /// A lower bound for each output and corner.
    pub lowest: Matrix,
}

#[derive(Debug)]
pub(super) struct Corners {
    key: (Bounds, Option<Matrix>, Vec<Vec<usize>>),
    blocks: Vec<CornerBlock>,
}

impl Lumping {
    /// Whether the domain, its shear and its blocks fit the problem.
    pub(super) fn fits(&self, layout: &Layout) -> bool {
        let (size, outputs) =
            (layout.regressors() - usize::from(layout.offset), layout.lags * layout.outputs);
        let mut places = self.blocks.concat();
        places.sort_unstable();
        let triangular = |shear: &Matrix| {
            let above = |i: usize| (i..outputs).all(|j| shear[(i, j)] == f64::from(i == j));
            shear.shape() == (outputs, outputs) && shear.is_finite() && (0..outputs).all(above)
        };
        places.into_iter().eq(0..size)
            && self.blocks.iter().all(|block| block.len() <= LARGEST_BLOCK)
            && (self.domain.lower.len(), self.domain.upper.len()) == (size, size)
            && sides(&self.domain).iter().all(|side| side.magnitude().is_finite())
            && self.shear.iter().all(triangular)
            && self.model.shape() == (layout.outputs, layout.regressors())
    }

    /// The regressor at a point of the domain, by forward substitution.
    pub(super) fn regressor(&self, point: &[f64]) -> Vec<Interval> {
        let mut regressor = points(point);
        for (k, row) in self.shear.iter().flat_map(Matrix::iter_rows).enumerate() {
            regressor[k] = regressor[k] - dot(&regressor[..k], &row[..k]);
        }
        regressor
    }
}

impl Models {
    /// Bounds the models at every corner of each block of a lumping's domain. Costs one LP for each
    /// output and corner, and is remembered for the next call.
    ///
    /// # Errors
    /// Unless the blocks are a partition of the box's coordinates, each at most [`LARGEST_BLOCK`],
    /// and the other parts fit the problem.
    pub fn corners(&mut self, lumping: &Lumping) -> Result<&[CornerBlock], Error> {
        let fits = lumping.fits(&self.basis.layout);
        Claim::Shape.needs(fits, || "the domain or its model does not fit the problem".into())?;
        let key = (lumping.domain.clone(), lumping.shear.clone(), lumping.blocks.clone());
        let known = self.corners.take().filter(|known| known.key == key);
        let corners =
            known.unwrap_or_else(|| Arc::new(Corners { key, blocks: self.try_corners(lumping) }));
        Ok(&self.corners.insert(corners).blocks)
    }

    fn try_corners(&self, lumping: &Lumping) -> Vec<CornerBlock> {
        let (layout, domain, partition) = (self.basis.layout, &lumping.domain, &lumping.blocks);
        let sides = sides(domain);
        let centre: Vec<f64> =
            sides.iter().map(|side| side.midpoint()).chain(layout.offset.then_some(1.0)).collect();
        let centred = centre.iter().all(|entry| *entry == 0.0);
        let lists = partition.iter().enumerate().map(|(b, block)| {
            let symmetric = centred || b > 0;
            Matrix::from_fn(1 << block.len(), centre.len(), |corner, j| {
                let up =
                    block.iter().position(|place| *place == j).map(|bit| corner >> bit & 1 == 1);
                match (up, symmetric) {
                    (None, true) => 0.0,
                    (None, false) => centre[j],
                    (Some(true), true) => sides[j].radius(),
                    (Some(false), true) => -sides[j].radius(),
                    (Some(true), false) => sides[j].upper(),
                    (Some(false), false) => sides[j].lower(),
                }
            })
        });
        // In a symmetric block, the corner with every bit flipped is the opposite one. The first
        // block may not be symmetric, and then its opposites come last in the lists.
        let mut lists: Vec<Matrix> = lists.collect();
        lists.extend(lists.first().filter(|_| !centred).map(|first| -first));
        let mut highest = self.highest_at(lumping, &lists);
        let mut opposite = if centred { None } else { highest.pop() };
        let block = |(corners, highest): (Matrix, Matrix)| {
            let (outputs, count) = highest.shape();
            let flipped = || Matrix::from_fn(outputs, count, |i, k| highest[(i, count - 1 - k)]);
            CornerBlock { corners, lowest: -&opposite.take().unwrap_or_else(flipped), highest }
        };
        lists.into_iter().zip(highest).map(block).collect()
    }

    /// For each list of corners, an upper bound for each output and corner. One solver serves all of
    /// an output's corners, in Gray-code order, so that one sign changes from each LP to the next.
    fn highest_at(&self, lumping: &Lumping, lists: &[Matrix]) -> Vec<Matrix> {
        let (outputs, size) = self.basis.reference.shape();
        let enclose = |corners: &Matrix| {
            let own =
                Enclosure { rows: corners.iter_rows().map(|at| lumping.regressor(at)).collect() };
            (own.midpoint(), own.radius())
        };
        let lists: Vec<(Matrix, Matrix)> = lists.iter().map(enclose).collect();
        let programs: usize = lists.iter().map(|(list, _)| list.rows().saturating_sub(2)).sum();
        let large = outputs * programs * size.pow(3) > WORTH_A_THREAD;
        let bounds: Vec<Vec<Vec<f64>>> = self.threads.when(large).map(outputs, |i| {
            let gaps = self.basis.entries.rows[i].iter().zip(self.basis.reference.row(i));
            let gaps: Vec<f64> = gaps.map(|(entry, own)| (*entry - *own).magnitude()).collect();
            let mut highest = self.highest(i);
            let bound = |(middles, slips): &(Matrix, Matrix)| {
                let mut row = vec![f64::INFINITY; middles.rows()];
                for k in (0..row.len()).map(|k| k ^ (k >> 1)) {
                    row[k] = (exact::dot(&gaps, slips.row(k)) + highest(middles.row(k))).upper();
                }
                row
            };
            lists.iter().map(bound).collect()
        });
        let gather = |b: usize| Matrix::from_fn(outputs, lists[b].0.rows(), |i, k| bounds[i][b][k]);
        (0..lists.len()).map(gather).collect()
    }

    /// A box that holds `(Θ - model) φ` for every model `Θ` and every `φ` of a lumping's domain.
    ///
    /// # Errors
    /// As [`Self::corners`].
    pub fn model_error(&mut self, lumping: &Lumping) -> Result<Bounds, Error> {
        let (basis, model) = (Arc::clone(&self.basis), &lumping.model);
        let blocks = self.corners(lumping)?;
        let axes = Matrix::identity(model.columns());
        let axes: Vec<_> = axes.iter_rows().map(|axis| lumping.regressor(axis)).collect();
        let errors = (0..model.rows()).map(|i| {
            let pairs = basis.reference.row(i).iter().zip(model.row(i));
            let shift: Vec<Interval> = pairs.map(|(a, b)| Interval::from(*a) - *b).collect();
            let shift: Vec<Interval> = axes.iter().map(|axis| dot(&shift, axis)).collect();
            let over_block = |block: &CornerBlock| {
                let at = |(k, corner)| {
                    Interval::new(block.lowest[(i, k)], block.highest[(i, k)]) + dot(&shift, corner)
                };
                let values = block.corners.iter_rows().enumerate().map(at);
                values.reduce(hull).unwrap_or(Interval::WHOLE)
            };
            blocks.iter().map(over_block).sum()
        });
        Ok(enclosure::bounds(&errors.collect::<Vec<_>>()))
    }
}

/// The domain holds every regressor that the filter admits, and the stored error holds over it.
pub fn check(
    draft: &Draft,
    lumping: &Lumping,
    models: &mut Models,
    admitted: &mut Region,
) -> Result<(), Error> {
    let (Lumping { domain, shear, error, .. }, set) = (lumping, &draft.safe_set);
    let proved = models.model_error(lumping)?;
    let inside = |range: Interval, bounds: &Bounds, k: usize| {
        bounds.lower[k] <= range.lower() && range.upper() <= bounds.upper[k]
    };
    let places = models.basis.layout.regressor_places();
    for (k, &place) in places.iter().enumerate().take(domain.lower.len()) {
        let reached = match shear.as_ref().filter(|shear| k < shear.rows()) {
            None => admitted.sides[place] * set.scale[place] + set.centre[place],
            Some(shear) => {
                let terms = |sign: f64| shear.row(k).iter().map(move |w| sign * w).enumerate();
                let mut most = |sign| highest(admitted, set, 0, terms(sign)).upper();
                Interval::new(-most(-1.0), most(1.0))
            }
        };
        Claim::ModelError.needs(inside(reached, domain, k), || {
            format!("entry {k} of the regressor can leave the domain")
        })?;
    }
    sides(&proved).into_iter().enumerate().try_for_each(|(i, range)| {
        Claim::ModelError.needs(inside(range, error, i), || {
            format!("in output {i} it may run from {} to {}", range.lower(), range.upper())
        })
    })
}
