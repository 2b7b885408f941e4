//! The sum of some rows in which the hidden columns cancel, proved in floating point.

use crate::error::Meter;
use crate::numbers::{Estimate, Inverse, Rows, Scalar, Table, exponent, largest, power_of_two};

/// The first `kept` entries of the sum of the `chosen` rows whose other entries are zero. There is
/// one row more than there are others. `None` unless the weights are proved unique and positive.
pub(super) fn positive_sum(
    table: &Table,
    chosen: &[u32],
    kept: usize,
    meter: &mut Meter,
) -> Option<Vec<Estimate>> {
    let size = chosen.len();
    meter.spend(3 * size.pow(3));
    let scaled = |&row: &u32| {
        let row = table.get(row as usize);
        let length = largest(row[kept..].iter().map(|x| x.value));
        let factor = Estimate::exactly(power_of_two(-exponent(length)));
        row.iter().map(|x| x.times(&factor)).collect()
    };
    let rows: Vec<Vec<Estimate>> = chosen.iter().map(scaled).collect();

    // The weights sum to 1, and give zero in each hidden column.
    let (mut system, mut blur) = (vec![1.0; size], 0.0);
    for j in kept..table.width() {
        system.extend(rows.iter().map(|row| row[j].value));
        let [length, error] = [|x: Estimate| x.value.abs(), |x: Estimate| x.error]
            .map(|part| rows.iter().map(|row| part(row[j])).sum::<f64>());
        length.is_normal().then_some(())?;
        blur += error / length;
    }
    let mut system = Rows::new(&Table::from_floats(size, system), vec![0; size]);
    system.noise += blur;
    let all: Vec<usize> = (0..size).collect();
    let inverse = Inverse::new(&system, &all);
    let error = inverse.errors(&system, &all)?[0];
    let weights = inverse.column(0)[..size].iter().map(|&value| Estimate { value, error });
    let mut sum = vec![Estimate::default(); kept];
    for (weight, row) in weights.zip(&rows) {
        (weight.value > error).then_some(())?;
        sum.iter_mut().zip(row).for_each(|(sum, x)| *sum = sum.plus(&weight.times(x)));
    }
    Some(sum)
}
