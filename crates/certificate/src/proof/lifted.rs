//! The invariance of a lifted set.
//!
//! From any admitted point, the next state together with the plan moved on a step meets every row
//! with two margins to spare. So the next state is in the set, and has a point to be admitted.

use exact::Interval;
use safety_filter::admission::MARGIN;

use super::enclosure::{Enclosure, dot, points, sides};
use super::models::{Models, WORTH_A_THREAD};
use super::region::Region;
use super::scaling::{on_disturbance, other_rows, output_row};
use crate::{Claim, Draft, Error, Lumping, SafeSet};

/// The rows are shared out among threads in this many runs, whatever the number of threads.
const RUNS: usize = 2;

/// A row at the next step: its weights on the next state, and on the present plan.
fn moved_on(set: &SafeSet, gain: &Enclosure, row: &[f64]) -> (Vec<Interval>, Vec<Interval>) {
    let (inputs, states) = set.gain.shape();
    let (on_input, on_plan) = row[states..].split_at(inputs);
    let on_state =
        gain.combine(on_input).into_iter().zip(row).map(|(through, own)| through + *own).collect();
    let plan = (0..on_plan.len()).map(|k| {
        let kept = Interval::from(on_plan[k]) * set.holds[k / inputs];
        match k.checked_sub(inputs) {
            None => kept + on_input[k],
            Some(earlier) => {
                kept + (Interval::from(1.0) - set.holds[earlier / inputs]) * on_plan[earlier]
            }
        }
    });
    (on_state, plan.collect())
}

pub fn check(
    draft: &Draft,
    lumping: &Lumping,
    models: &Models,
    admitted: &Region,
) -> Result<(), Error> {
    let (basis, set) = (&*models.basis, &draft.safe_set);
    let errors = sides(&lumping.error);
    let outputs = (0..errors.len())
        .map(|i| output_row(basis, set, i, &points(lumping.model.row(i)), errors[i]));
    let step = Enclosure { rows: outputs.chain(other_rows(basis, set).rows).collect() };
    let gain = Enclosure::from(&set.gain);

    let check_row = |i: usize, admitted: &mut Region, disturbance: &mut Region| {
        let (on_state, on_plan) = moved_on(set, &gain, set.rows.row(i));
        let mut direction = step.combine(&on_state);
        let constant = direction.pop().unwrap_or(Interval::WHOLE);
        direction.extend(on_plan);
        let rest = constant + disturbance.range(&on_disturbance(basis, set, &on_state));
        let fits = |range: Interval| {
            let next = range + rest + Interval::new(-2.0 * MARGIN, 2.0 * MARGIN);
            set.lower[i] <= next.lower() && next.upper() <= set.upper[i]
        };
        let by_row = |k: usize| {
            let gap: Vec<Interval> =
                direction.iter().zip(set.rows.row(k)).map(|(a, b)| *a - *b).collect();
            Interval::new(admitted.lower[k], admitted.upper[k]) + dot(&gap, &admitted.sides)
        };
        let holds = lumping.successors[i].is_some_and(|k| fits(by_row(k)))
            || fits(dot(&direction, &admitted.sides))
            || fits(admitted.range(&direction));
        Claim::Invariance.needs(holds, || format!("the next step can break row {i}"))
    };
    let (rows, columns) = set.rows.shape();
    let runs = models.threads.when(rows * columns * columns > WORTH_A_THREAD).map(RUNS, |run| {
        let (mut admitted, mut disturbance) = (admitted.clone(), basis.disturbance.clone());
        (run * rows / RUNS..(run + 1) * rows / RUNS)
            .try_for_each(|i| check_row(i, &mut admitted, &mut disturbance))
    });
    runs.into_iter().collect()
}
