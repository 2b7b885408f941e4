//! The invariance of an explicit set.
//!
//! The safe states are those that meet the state rows, the facets. The next state is linear in the
//! admitted pair and in each factor of the model, so a facet's value there is largest at vertices.

use active_set::kernel::add_rows;
use active_set::{QuadraticProgram, Status};
use dense::Matrix;
use exact::Interval;
use safety_filter::admission::MARGIN;

use super::cover;
use super::enclosure::{Enclosure, ball, dot, rounding};
use super::factors::Factor;
use super::models::{Models, WORTH_A_THREAD};
use super::region::Region;
use super::scaling::{on_disturbance, other_rows, output_row};
use crate::{Claim, Draft, Error, SafeSet};

/// The vertices are shared out among threads in runs of this length.
const RUN: usize = 64;

/// The finite sides of the first `count` rows as `g x <= h`, over the first `columns` entries.
fn halfspaces(
    rows: &Matrix,
    lower: &[f64],
    upper: &[f64],
    count: usize,
    columns: usize,
) -> (Matrix, Vec<f64>) {
    let block = rows.block(0..count, 0..columns);
    let two_sided: Vec<usize> = (0..count).filter(|&i| lower[i].is_finite()).collect();
    let h = upper[..count].iter().copied().chain(two_sided.iter().map(|&i| -lower[i]));
    (block.above(&-&block.select_rows(&two_sided)), h.collect())
}

pub fn check(
    draft: &Draft,
    models: &Models,
    factors: &[Factor],
    admitted: &Region,
) -> Result<(), Error> {
    let set = &draft.safe_set;
    let (g, h) =
        halfspaces(&set.rows, &admitted.lower, &admitted.upper, set.rows.rows(), set.centre.len());
    let pairs = cover::vertices(&g, &h, &admitted.sides, "the set of admitted pairs")?;
    check_successors(
        set,
        models,
        factors,
        &pairs.beside(&Matrix::column(&vec![1.0; pairs.rows()])),
    )?;
    let (g, h) =
        halfspaces(&set.rows, &admitted.lower, &admitted.upper, set.state_rows, set.gain.columns());
    let sides = &admitted.sides[..g.columns()];
    check_inputs(set, models, &cover::vertices(&g, &h, sides, "the safe set")?)
}

/// Some entries of the scaled next state, in floating point, for each vertex of a factor.
struct Images {
    entries: usize,
    /// A column for each vertex and entry; a row for each entry of the pair, and for 1.
    maps: Matrix,
    /// The facets' weights on these entries, a row for each entry.
    weights: Matrix,
}

/// Every admitted pair leads two margins inside every facet.
fn check_successors(
    set: &SafeSet,
    models: &Models,
    factors: &[Factor],
    pairs: &Matrix,
) -> Result<(), Error> {
    let (basis, states) = (&*models.basis, set.gain.columns());
    let (facets, bounds) = halfspaces(&set.rows, &set.lower, &set.upper, set.state_rows, states);
    let reach: Vec<Interval> = pairs
        .transpose()
        .iter_rows()
        .map(|column| ball(Matrix::column(column).max_abs()))
        .collect();

    let scaled = |factor: &Factor| {
        let rows = factor.vertices.iter().flat_map(|vertex| vertex.rows.iter().enumerate());
        let rows = rows
            .map(|(k, row)| output_row(basis, set, factor.first + k, row, 0.0.into()))
            .collect::<Vec<_>>();
        (factor.first, rows.len() / factor.vertices.len(), Enclosure { rows })
    };
    let others = (basis.layout.outputs, states - basis.layout.outputs, other_rows(basis, set));

    // `blur` is how far an entry of the next state can be from its floating image. It also covers
    // the rounding of the sum in which a facet weighs that image.
    let (mut blur, mut all) = (vec![0.0_f64; states], Vec::new());
    for (first, entries, maps) in
        factors.iter().map(scaled).chain([others]).filter(|(_, entries, _)| *entries > 0)
    {
        let (middle, radius) = (maps.midpoint(), maps.radius());
        for (k, (middle, radius)) in middle.iter_rows().zip(radius.iter_rows()).enumerate() {
            let error =
                dot(&reach, radius) + rounding(reach.len() + 2 * states, dot(&reach, middle));
            blur[first + k % entries] = blur[first + k % entries].max(error.magnitude());
        }
        let weights = facets.block(0..facets.rows(), first..first + entries).transpose();
        all.push(Images { entries, maps: middle.transpose(), weights });
    }
    let (blur, mut disturbance): (Vec<Interval>, _) =
        (blur.into_iter().map(ball).collect(), basis.disturbance.clone());
    let room = |(facet, bound): (&[f64], &f64)| {
        let pushed = disturbance.highest_of(&on_disturbance(basis, set, facet));
        (Interval::from(*bound) - pushed - dot(&blur, facet) - 2.0 * MARGIN).lower()
    };
    let room: Vec<f64> = facets.iter_rows().zip(&bounds).map(room).collect();
    // With every number this small, nothing below can overflow or be NaN.
    let tame = blur.iter().all(|blur| blur.magnitude() <= 1e6) && facets.max_abs() <= 1e6;
    Claim::Invariance.needs(tame, || "the model or the facets are too large".into())?;

    let work = pairs.rows() * room.len() * states;
    let runs =
        models.threads.when(work > 4 * WORTH_A_THREAD).map(pairs.rows().div_ceil(RUN), |run| {
            let [mut total, mut most, mut value] = [0; 3].map(|_| vec![0.0; room.len()]);
            let mut next = Vec::new();
            pairs.iter_rows().skip(run * RUN).take(RUN).try_for_each(|pair| {
                total.fill(0.0);
                for Images { entries, maps, weights } in &all {
                    next.clear();
                    next.resize(maps.columns(), 0.0);
                    add_rows(1.0, maps.as_slice(), pair, &mut next);
                    if *entries == 1 {
                        let ends = next.iter().fold((f64::MAX, f64::MIN), |(low, high), x| {
                            (low.min(*x), high.max(*x))
                        });
                        next.splice(.., [ends.0, ends.1]);
                    }
                    most.fill(f64::MIN);
                    for image in next.chunks_exact(*entries) {
                        value.fill(0.0);
                        add_rows(1.0, weights.as_slice(), image, &mut value);
                        most.iter_mut().zip(&value).for_each(|(most, value)| {
                            *most = if value > most { *value } else { *most }
                        });
                    }
                    total.iter_mut().zip(&most).for_each(|(total, most)| *total += most);
                }
                let holds =
                    total.iter().zip(&room).fold(true, |all, (total, room)| all & (total <= room));
                Claim::Invariance.needs(holds, || {
                    format!("the scaled pair {:?} can lead outside", &pair[..pair.len() - 1])
                })
            })
        });
    runs.into_iter().collect()
}

/// Each vertex of the safe set has an input two margins inside every other row, and so, by
/// convexity, has each safe state.
fn check_inputs(set: &SafeSet, models: &Models, corners: &Matrix) -> Result<(), Error> {
    let (inputs, states) = set.gain.shape();
    let first = set.state_rows;
    let (lower, upper) = (&set.lower[first..], &set.upper[first..]);
    let columns = set.rows.block(first..set.rows.rows(), 0..states + inputs).transpose();
    let (on_state, on_input) = columns.as_slice().split_at(states * upper.len());
    let runs = models.threads.when(corners.rows() * upper.len() > WORTH_A_THREAD).map(
        corners.rows().div_ceil(RUN),
        |run| {
            let [mut base, mut values] = [0; 2].map(|_| vec![0.0; upper.len()]);
            corners.iter_rows().skip(run * RUN).take(RUN).try_for_each(|corner| {
                base.fill(0.0);
                add_rows(1.0, on_state, corner, &mut base);
                // Rows join the solver as they are broken. The test is the filter's own, whose rounding
                // is under a quarter of a margin for points of the size that it admits.
                let mut solver = QuadraticProgram::new(inputs);
                let origin = vec![0.0; inputs];
                let found = (0..=upper.len()).find_map(|_| {
                    if solver.nearest(&origin) != Status::Optimal {
                        return Some(false);
                    }
                    values.copy_from_slice(&base);
                    add_rows(1.0, on_input, solver.point(), &mut values);
                    let slack = |i: usize| (upper[i] - values[i]).min(values[i] - lower[i]);
                    let tightest = (0..upper.len())
                        .fold(0, |best, i| if slack(i) < slack(best) { i } else { best });
                    if slack(tightest) >= 2.5 * MARGIN {
                        return Some(
                            corner
                                .iter()
                                .chain(solver.point())
                                .all(|entry| entry.abs() <= safety_filter::admission::NEAR),
                        );
                    }
                    let (row, room) = (&set.rows.row(first + tightest)[states..], 3.0 * MARGIN);
                    solver.push_row(
                        row,
                        lower[tightest] - base[tightest] + room,
                        upper[tightest] - base[tightest] - room,
                    );
                    None
                });
                Claim::Inputs
                    .needs(found == Some(true), || format!("the scaled state {corner:?} has none"))
            })
        },
    );
    runs.into_iter().collect()
}
