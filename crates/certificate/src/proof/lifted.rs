//! The invariance of a lifted set.
//!
//! From any admitted point, the next state together with the plan moved on a step meets every row
//! with two margins to spare. So the next state is in the set, and has a point to be admitted.

use active_set::LinearProgram;
use exact::Interval;
use safety_filter::admission::MARGIN;

use super::enclosure::{Enclosure, ball, dot, points, sides};
use super::models::Models;
use super::region::Region;
use super::scaling::{on_disturbance, other_rows, output_row};
use crate::{Claim, Draft, Error, Lumping, SafeSet};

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

/// Whether a point that a solver suggests is admitted. Multipliers prove anything of an empty set.
fn has_a_point(set: &SafeSet, admitted: &Region) -> bool {
    let mut solver = LinearProgram::new(set.rows.columns());
    for (i, row) in set.rows.iter_rows().enumerate() {
        solver.push_row(row, set.lower[i], set.upper[i]);
    }
    solver.maximize(&vec![0.0; set.rows.columns()]);
    let mut values = set.rows.iter_rows().map(|row| exact::dot(row, solver.point())).enumerate();
    values
        .all(|(i, value)| admitted.lower[i] <= value.lower() && value.upper() <= admitted.upper[i])
}

pub fn check(
    draft: &Draft,
    lumping: &Lumping,
    models: &Models,
    admitted: &Region,
) -> Result<(), Error> {
    let (basis, set) = (&*models.basis, &draft.safe_set);
    Claim::Limits.needs(has_a_point(set, admitted), || "the safe set is empty".into())?;
    let errors = sides(&lumping.error);
    let outputs = (0..errors.len())
        .map(|i| output_row(basis, set, i, &points(lumping.model.row(i)), errors[i]));
    let step = Enclosure { rows: outputs.chain(other_rows(basis, set).rows).collect() };
    let gain = Enclosure::from(&set.gain);

    let mut disturbance = basis.disturbance.clone();
    for (i, reasons) in lumping.reasons.iter().enumerate() {
        let (on_state, on_plan) = moved_on(set, &gain, set.rows.row(i));
        let mut direction = step.combine(&on_state);
        let constant = direction.pop().unwrap_or(Interval::WHOLE);
        direction.extend(on_plan);
        let pushed = disturbance.range(&on_disturbance(basis, set, &on_state));
        let rest = constant + pushed + ball(2.0 * MARGIN);
        let ranges: Vec<Interval> =
            reasons.iter().map(|reason| admitted.range_by(&direction, reason) + rest).collect();
        let holds = ranges.iter().any(|next| set.lower[i] <= next.lower())
            && ranges.iter().any(|next| next.upper() <= set.upper[i]);
        Claim::Invariance.needs(holds, || format!("the next step can break row {i}"))?;
    }
    Ok(())
}

impl Region {
    /// Holds `direction · x`, as a combination of rows and a remainder that the box bounds.
    fn range_by(&self, direction: &[Interval], combination: &[(usize, f64)]) -> Interval {
        let (mut remainder, mut range) = (direction.to_vec(), Interval::from(0.0));
        for &(k, multiplier) in combination {
            range = range + Interval::new(self.lower[k], self.upper[k]) * multiplier;
            for (rest, entry) in remainder.iter_mut().zip(self.rows.row(k)) {
                *rest = *rest - Interval::from(*entry) * multiplier;
            }
        }
        range + dot(&remainder, &self.sides)
    }
}
