//! Short vectors in whole groups of lanes, so that no loop has a remainder.

use core::array::from_fn;

pub(super) const LANES: usize = 4;
pub(super) type Lanes = [f64; LANES];

#[inline(always)]
pub(super) fn dot(a: &[Lanes], b: &[Lanes]) -> f64 {
    let add = |sums: Lanes, (a, b): (&Lanes, &Lanes)| from_fn(|k| sums[k] + a[k] * b[k]);
    let sums = a.iter().zip(b).fold([0.0; LANES], add);
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

/// `y += factor x`.
#[inline(always)]
pub(super) fn add_scaled(factor: f64, x: &[Lanes], y: &mut [Lanes]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y = from_fn(|k| y[k] + factor * x[k]));
}

/// The place and the value of the greatest `key(a, b)`, which is minus infinity if there is none.
#[inline(always)]
pub(super) fn greatest(a: &[Lanes], b: &[Lanes], key: impl Fn(f64, f64) -> f64) -> (usize, f64) {
    let (mut most, mut places, mut group) = ([f64::NEG_INFINITY; LANES], [0.0; LANES], 0.0);
    for (a, b) in a.iter().zip(b) {
        let keys: Lanes = from_fn(|k| key(a[k], b[k]));
        places = from_fn(|k| if keys[k] > most[k] { group } else { places[k] });
        most = from_fn(|k| if keys[k] > most[k] { keys[k] } else { most[k] });
        group += 1.0;
    }
    let lane = (1..LANES).fold(0, |best, k| if most[k] > most[best] { k } else { best });
    (places[lane] as usize * LANES + lane, most[lane])
}
