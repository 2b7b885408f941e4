//! One model for the plan, and the others' distance from it as a disturbance.

use active_set::{LinearProgram, Status};
use certificate::{CornerBlock, Lumping, Models};
use dense::{Matrix, dot};
use problem::Bounds;

use super::domain::Domain;
use crate::frame::Frame;
use crate::request::Stop;

/// The stored error is wider than the proved one by this share, so that the proof also succeeds
/// where another build's solver suggests slightly other multipliers.
const SPARE: f64 = 1e-6;

/// The size of the largest block that is tried.
pub(super) const TIGHTEST: usize = 12;

/// For each output and coordinate of the domain, the scaled error that this one entry can cause.
fn entry_errors(frame: &Frame, models: &Models, domain: &Domain) -> Matrix {
    let ((lower, upper), radii) = (models.entries(), domain.bounds.radii());
    Matrix::from_fn(lower.rows(), radii.len(), |i, j| {
        (upper[(i, j)] - lower[(i, j)]) / 2.0 * radii[j] / frame.scale[i]
    })
}

/// Blocks of at most `size` coordinates. Errors in one block partly cancel, so the large go together.
fn partition(errors: &Matrix, size: usize) -> Vec<Vec<usize>> {
    let totals = errors.apply_transposed(&vec![1.0; errors.rows()]);
    let mut order: Vec<usize> = (0..totals.len()).collect();
    // Single precision keeps rounding, and so the user's units, from deciding between equals.
    order.sort_by(|&a, &b| (totals[b] as f32).total_cmp(&(totals[a] as f32)));
    // Equal blocks have the fewest corners; the largest size is for where only tightness counts.
    let equal = order.len().div_ceil(order.len().div_ceil(size));
    order.chunks(if size < TIGHTEST { equal } else { size }).map(<[usize]>::to_vec).collect()
}

/// Moves `shift`, in the block's own coordinates, to where output `i`'s error over the block is least.
fn centre_block(block: &CornerBlock, own: &[usize], i: usize, shift: &mut [f64]) {
    let (size, unit) = (
        own.len(),
        block.highest.row(i).iter().fold(f64::MIN_POSITIVE, |most, high| most.max(high.abs())),
    );
    let last = block.corners.rows() - 1;
    let radii: Vec<f64> =
        own.iter().map(|&j| (block.corners[(last, j)] - block.corners[(0, j)]) / 2.0).collect();
    let mut program = LinearProgram::new(size + 2);
    for (k, corner) in block.corners.iter_rows().enumerate() {
        let mut row: Vec<f64> = own
            .iter()
            .zip(&radii)
            .map(|(&j, radius)| corner[j] / radius)
            .chain([1.0, 0.0])
            .collect();
        let moved = dot(shift, corner);
        program.push_row(&row, (block.highest[(i, k)] - moved) / unit, f64::INFINITY);
        (row[size], row[size + 1]) = (0.0, -1.0);
        program.push_row(&row, f64::NEG_INFINITY, (block.lowest[(i, k)] - moved) / unit);
    }
    let widths: Vec<f64> = (0..size + 2).map(|j| if j < size { 0.0 } else { -1.0 }).collect();
    if program.maximize(&widths) == Status::Optimal {
        own.iter()
            .zip(&radii)
            .zip(program.point())
            .for_each(|((&j, radius), entry)| shift[j] += entry * unit / radius);
    }
}

/// The model whose error over the domain is least, by blocks of at most `size` coordinates.
pub(super) fn lump(
    frame: &Frame,
    domain: &Domain,
    models: &mut Models,
    nominal: &Matrix,
    size: usize,
) -> Result<Lumping, Stop> {
    let mut lumping = Lumping {
        model: nominal.clone(),
        domain: domain.bounds.clone(),
        shear: domain.shear.clone(),
        blocks: partition(&entry_errors(frame, models, domain), size),
        error: Bounds::default(),
        reasons: Vec::new(),
    };
    let (lower, upper) = models.entries();
    let corners = models.corners(&lumping)?;
    let mut shift = Matrix::zeros(nominal.rows(), nominal.columns());
    for i in 0..nominal.rows() {
        for (block, own) in corners.iter().zip(&lumping.blocks).rev() {
            match (&own[..], &domain.shear) {
                (&[j], None) => {
                    shift[(i, j)] = lower[(i, j)].midpoint(upper[(i, j)]) - nominal[(i, j)]
                }
                _ => centre_block(block, own, i, shift.row_mut(i)),
            }
        }
    }
    if let Some(shear) = &domain.shear {
        shift.set_block(0, 0, &(&shift.block(0..shift.rows(), 0..shear.rows()) * shear));
    }
    lumping.model = nominal + &shift;
    let mut error = models.model_error(&lumping)?;
    for (i, radius) in error.radii().into_iter().enumerate() {
        let spare = SPARE * (radius + SPARE * frame.scale[i]);
        (error.lower[i], error.upper[i]) = (error.lower[i] - spare, error.upper[i] + spare);
    }
    Ok(Lumping { error, ..lumping })
}
