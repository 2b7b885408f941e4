//! The bound on the model error of a lifted design.
//!
//! `(Θ - model) φ` is linear in `φ`, so over a box it is extreme at a corner. A corner is a sum of
//! one piece for each block of coordinates, and each piece is bounded on its own.

use std::sync::Arc;

use dense::Matrix;
use exact::Interval;
use problem::Bounds;

use super::enclosure::{self, dot, hull, sides};
use super::models::{Models, WORTH_A_THREAD};
use super::region::Region;
use crate::{Claim, Draft, Error, Lumping};

/// The most coordinates in a block, which has 2 to this power corners.
pub const LARGEST_BLOCK: usize = 16;

/// Proved bounds on `(Θ - nominal) · corner`, for the corners of one block of coordinates.
#[derive(Clone, Debug)]
pub struct CornerBlock {
    /// The corners, one in each row. Those of the first block include the centre of the box.
    pub corners: Matrix,
    /// An upper bound for each output (row) and corner (column).
    pub highest: Matrix,
    /// A lower bound for each output and corner.
    pub lowest: Matrix,
}

#[derive(Debug)]
pub(super) struct Corners {
    domain: Bounds,
    partition: Vec<Vec<usize>>,
    blocks: Vec<CornerBlock>,
}

impl Models {
    /// Bounds the models at every corner of each block of a box of regressors. Costs one LP for each
    /// output and corner, and is remembered for the next call.
    ///
    /// # Errors
    /// Unless the blocks are a partition of the box's coordinates, each at most [`LARGEST_BLOCK`].
    pub fn corners(
        &mut self,
        domain: &Bounds,
        partition: &[Vec<usize>],
    ) -> Result<&[CornerBlock], Error> {
        let known = self
            .corners
            .take()
            .filter(|known| known.domain == *domain && known.partition == partition);
        let corners = match known {
            Some(known) => known,
            None => Arc::new(self.try_corners(domain, partition)?),
        };
        Ok(&self.corners.insert(corners).blocks)
    }

    fn try_corners(&self, domain: &Bounds, partition: &[Vec<usize>]) -> Result<Corners, Error> {
        let layout = self.basis.layout;
        let size = layout.regressors() - usize::from(layout.offset);
        let mut places = partition.concat();
        places.sort_unstable();
        let sound = places.into_iter().eq(0..size)
            && partition.iter().all(|block| block.len() <= LARGEST_BLOCK)
            && (domain.lower.len(), domain.upper.len()) == (size, size)
            && sides(domain).iter().all(|side| side.magnitude().is_finite());
        Claim::Shape.needs(sound, || "the domain or its blocks do not fit the problem".into())?;

        let sides = sides(domain);
        let centre: Vec<f64> =
            sides.iter().map(|side| side.midpoint()).chain(layout.offset.then_some(1.0)).collect();
        let centred = centre.iter().all(|entry| *entry == 0.0);
        let blocks = partition.iter().enumerate().map(|(b, block)| {
            let symmetric = centred || b > 0;
            let corners = Matrix::from_fn(1 << block.len(), centre.len(), |corner, j| {
                let up =
                    block.iter().position(|place| *place == j).map(|bit| corner >> bit & 1 == 1);
                match (up, symmetric) {
                    (None, true) => 0.0,
                    (None, false) => centre[j],
                    (Some(up), true) => {
                        if up {
                            sides[j].radius()
                        } else {
                            -sides[j].radius()
                        }
                    }
                    (Some(up), false) => {
                        if up {
                            sides[j].upper()
                        } else {
                            sides[j].lower()
                        }
                    }
                }
            });
            let count = corners.rows();
            let highest = self.highest_at(&corners);
            // In a symmetric block, the corner with every bit flipped is the opposite one.
            let opposite = match symmetric {
                true => Matrix::from_fn(layout.outputs, count, |i, corner| {
                    highest[(i, count - 1 - corner)]
                }),
                false => self.highest_at(&-&corners),
            };
            CornerBlock { corners, highest, lowest: -&opposite }
        });
        Ok(Corners {
            domain: domain.clone(),
            partition: partition.to_vec(),
            blocks: blocks.collect(),
        })
    }

    /// In Gray-code order, one sign changes from each LP to the next.
    fn highest_at(&self, corners: &Matrix) -> Matrix {
        let (outputs, count) = (self.basis.layout.outputs, corners.rows());
        let work = outputs * (count - 2.min(count)) * corners.columns().pow(3);
        let rows = self.threads.when(work > WORTH_A_THREAD).map(outputs, |i| {
            let (mut highest, mut row) = (self.highest(i), vec![f64::INFINITY; count]);
            (0..count)
                .map(|k| k ^ (k >> 1))
                .for_each(|corner| row[corner] = highest(corners.row(corner)));
            row
        });
        Matrix::from_fn(outputs, count, |i, corner| rows[i][corner])
    }

    /// A box that holds `(Θ - model) φ` for every model `Θ` and every `φ` in the domain.
    ///
    /// # Errors
    /// As [`Self::corners`], or if `model` has the wrong shape.
    pub fn model_error(
        &mut self,
        model: &Matrix,
        domain: &Bounds,
        partition: &[Vec<usize>],
    ) -> Result<Bounds, Error> {
        let basis = Arc::clone(&self.basis);
        let fits = model.shape() == basis.reference.shape();
        Claim::Shape.needs(fits, || "the plan's model does not fit the problem".into())?;
        let blocks = self.corners(domain, partition)?;
        let errors = (0..model.rows()).map(|i| {
            let shift: Vec<Interval> = basis
                .reference
                .row(i)
                .iter()
                .zip(model.row(i))
                .map(|(a, b)| Interval::from(*a) - *b)
                .collect();
            let over_block = |block: &CornerBlock| {
                let at = |(k, corner)| {
                    Interval::new(block.lowest[(i, k)], block.highest[(i, k)]) + dot(&shift, corner)
                };
                block
                    .corners
                    .iter_rows()
                    .enumerate()
                    .map(at)
                    .reduce(hull)
                    .unwrap_or(Interval::WHOLE)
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
    admitted: &Region,
) -> Result<(), Error> {
    let Lumping { model, domain, blocks, error, .. } = lumping;
    let proved = models.model_error(model, domain, blocks)?;
    let inside = |range: Interval, bounds: &Bounds, k: usize| {
        bounds.lower[k] <= range.lower() && range.upper() <= bounds.upper[k]
    };
    let set = &draft.safe_set;
    for (k, &place) in
        models.basis.layout.regressor_places().iter().enumerate().take(domain.lower.len())
    {
        let reached = admitted.sides[place] * set.scale[place] + set.centre[place];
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
