//! The extreme models along the axes, and the samples that hold them.

use std::sync::Arc;

use active_set::Status;
use dense::Matrix;

use crate::disturbance::Group;
use crate::log::Log;
use crate::pool::{Depth, Extreme, Pool};

/// The ranges of a group's entries.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub lower: Matrix,
    pub upper: Matrix,
    /// The samples in the optimal bases, with repeats.
    pub samples: Vec<usize>,
}

/// One end of an entry's range.
pub(crate) struct End {
    /// The greatest value of the entry, or of its negative. Infinite where none was found.
    pub value: f64,
    pub extreme: Extreme,
}

/// The ends of these entries' ranges: for each, that of its negative and then its own.
pub(crate) fn ends(pool: &mut Pool, entries: &[(usize, usize)]) -> Vec<[End; 2]> {
    // Opposite directions are the farthest apart, so one sign is finished before the other.
    let signed =
        || [-1.0, 1.0].into_iter().flat_map(|sign| entries.iter().map(move |&entry| (entry, sign)));
    let direction = |((row, column), sign)| {
        let mut direction = vec![0.0; pool.size()];
        pool.entry_direction(row, column, sign, &mut direction);
        direction
    };
    let directions: Vec<Vec<f64>> = signed().map(direction).collect();
    let extremes = pool.maximize_all(&directions);
    let end = |((entry, sign), extreme): (((usize, usize), f64), Extreme)| {
        let value = sign * pool.anchor[entry] + pool.group.units[entry.0] * extreme.value;
        End {
            value: if extreme.status == Status::Optimal { value } else { f64::INFINITY },
            extreme,
        }
    };
    let mut below: Vec<End> = signed().zip(extremes).map(end).collect();
    let above = below.split_off(entries.len());
    below.into_iter().zip(above).map(<[End; 2]>::from).collect()
}

/// Surveys a group's set from a model `inside` it.
pub(crate) fn survey(log: &Arc<Log>, group: &Group, inside: &Matrix) -> Survey {
    let mut pool = Pool::new(log, group, inside, Depth::None);
    let entries: Vec<_> = pool.entries().collect();
    let mut survey = Survey { lower: inside.clone(), upper: inside.clone(), samples: Vec::new() };
    for (&entry, [below, above]) in entries.iter().zip(ends(&mut pool, &entries)) {
        survey.lower[entry] = inside[entry].min(-below.value);
        survey.upper[entry] = inside[entry].max(above.value);
        let bases = pool.samples_of(&below.extreme).chain(pool.samples_of(&above.extreme));
        survey.samples.extend(bases.map(|(sample, _)| sample));
    }
    for (k, &output) in group.outputs.iter().enumerate() {
        log.clamp(output, survey.lower.row_mut(k));
        log.clamp(output, survey.upper.row_mut(k));
    }
    survey
}

/// The samples in the optimal bases along the whitened axes.
pub(crate) fn whitened_support(log: &Arc<Log>, group: &Group, inside: &Matrix) -> Vec<usize> {
    let mut pool = Pool::new(log, group, inside, Depth::None);
    let axes = |sign| (0..pool.size()).map(move |j| (j, sign));
    let directions: Vec<_> =
        axes(-1.0).chain(axes(1.0)).map(|(j, sign)| pool.axis(j, sign)).collect();
    let extremes = pool.maximize_all(&directions);
    extremes.iter().flat_map(|extreme| pool.samples_of(extreme)).map(|(sample, _)| sample).collect()
}
