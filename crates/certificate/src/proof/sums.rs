//! A bound on the 2-norm of millions of small sums.
//!
//! Let Cholesky's method run on `t I - M Mᵀ` in floating point, and meet only positive pivots. Then
//! its factor has `C Cᵀ + M Mᵀ = t I + E`, where each entry of `E` is the rounding of a sum of `2 n`
//! products of two rows of `[M C]`, whose squared lengths are `t` to rounding. So `|E| <= n (2 n + 3) ε t`
//! and `|M|² <= t + |E|`.

use dense::{Matrix, Threads};

/// `t` is `bound²` less this share, which outweighs `E` up to [`LARGEST`] rows.
const RESERVE: f64 = 1e-10;
const LARGEST: usize = 256;

/// Within this range of bounds, no underflow counts beside the reserve, and `t` is finite.
const BOUNDS: std::ops::Range<f64> = 1e-100..1e100;

/// The sums are shared out among threads in runs of about this many.
const RUN: usize = 1 << 15;

/// The place of the first of several matrices that is not proved to have `|M|² <= t + |E|`.
///
/// `work` has a row for each entry of `[M C]`, and in it a value for each matrix.
fn first_above(work: &mut Matrix, rest: &mut [f64], size: usize, t: f64) -> Option<usize> {
    let entry = |i: usize, k: usize| 2 * size * i + k;
    for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        rest.fill(if i == j { t } else { 0.0 });
        for k in 0..size + j {
            let pairs = work.row(entry(i, k)).iter().zip(work.row(entry(j, k)));
            rest.iter_mut().zip(pairs).for_each(|(rest, (a, b))| *rest -= a * b);
        }
        if i != j {
            rest.iter_mut()
                .zip(work.row(entry(j, size + j)))
                .for_each(|(rest, pivot)| *rest /= pivot);
        } else if !rest.iter().fold(true, |all, pivot| all & (*pivot > 0.0)) {
            return Some(rest.iter().take_while(|pivot| **pivot > 0.0).count());
        } else if i + 1 < size {
            rest.iter_mut().for_each(|pivot| *pivot = pivot.sqrt());
        }
        work.row_mut(entry(i, size + j)).copy_from_slice(rest);
    }
    None
}

/// A choice of one square matrix from each list, whose floating sum is not proved to have a 2-norm
/// of at most `bound`. `None` proves that every choice has. Costs about 10 ns a choice for three rows.
///
/// Where the lists make no sense, the choice is empty.
pub fn sum_above(lists: &[Vec<Matrix>], bound: f64, threads: Threads) -> Option<Vec<usize>> {
    let size = lists.iter().flatten().next().map_or(0, Matrix::rows);
    let sound = (1..=LARGEST).contains(&size)
        && BOUNDS.contains(&bound)
        && lists.iter().flatten().all(|term| term.shape() == (size, size));
    let count = lists.iter().try_fold(1_usize, |count, list| count.checked_mul(list.len()));
    let Some(count) = count.filter(|count| sound && *count > 0) else { return Some(Vec::new()) };

    // The longest list is tried all at once, which suits vector instructions.
    let longest = (0..lists.len()).max_by_key(|&k| lists[k].len()).unwrap_or(0);
    let width = lists[longest].len();
    let across = Matrix::from_fn(size * size, width, |e, k| lists[longest][k].as_slice()[e]);
    let (others, run) = (count / width, RUN.div_ceil(width));
    let runs = threads.when(others > 2 * run).map(others.div_ceil(run), |k| {
        let (mut work, mut rest) = (Matrix::zeros(2 * size * size, width), vec![0.0; width]);
        let (mut choice, mut sum) = (vec![0; lists.len()], vec![0.0; size * size]);
        (k * run..others.min((k + 1) * run)).find_map(|mut number| {
            sum.fill(0.0);
            for (k, list) in lists.iter().enumerate().filter(|(k, _)| *k != longest) {
                (choice[k], number) = (number % list.len(), number / list.len());
                sum.iter_mut()
                    .zip(list[choice[k]].as_slice())
                    .for_each(|(sum, entry)| *sum += entry);
            }
            for (e, (sum, terms)) in sum.iter().zip(across.iter_rows()).enumerate() {
                let entries = work.row_mut(e + e / size * size).iter_mut();
                entries.zip(terms).for_each(|(entry, term)| *entry = sum + term);
            }
            choice[longest] =
                first_above(&mut work, &mut rest, size, bound * bound * (1.0 - RESERVE))?;
            Some(choice.clone())
        })
    });
    runs.into_iter().flatten().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_that_of_the_singular_values_and_the_largest_sum_is_named() {
        let mut seed = 0.0_f64;
        for (size, lengths) in [(1, &[3, 2][..]), (2, &[9]), (3, &[4, 11, 5]), (5, &[2, 3])] {
            let mut term = |_| {
                Matrix::from_fn(size, size, |_, _| {
                    seed += 1.0;
                    (seed * seed).sin()
                })
            };
            let lists: Vec<Vec<Matrix>> =
                lengths.iter().map(|&length| (0..length).map(&mut term).collect()).collect();
            let sums = lists.iter().fold(vec![Matrix::zeros(size, size)], |sums, list| {
                sums.iter().flat_map(|sum| list.iter().map(move |term| sum + term)).collect()
            });
            let most = sums.iter().map(Matrix::spectral_norm).fold(0.0, f64::max);
            assert_eq!(sum_above(&lists, most * (1.0 + 1e-9), Threads::ONE), None);
            let choice = sum_above(&lists, most, Threads::ONE).unwrap();
            let place = choice.iter().zip(lengths).fold(0, |place, (k, length)| place * length + k);
            assert_eq!(sums[place].spectral_norm(), most);
        }
    }

    #[test]
    fn what_is_not_a_number_proves_nothing() {
        for bad in [f64::NAN, f64::INFINITY, 1e200] {
            for place in 0..4 {
                let term = Matrix::from_fn(2, 2, |i, j| if 2 * i + j == place { bad } else { 0.0 });
                assert!(sum_above(&[vec![term]], 1.0, Threads::ONE).is_some());
            }
            assert!(sum_above(&[vec![Matrix::zeros(2, 2)]], bad, Threads::ONE).is_some());
        }
        assert!(sum_above(&[vec![Matrix::zeros(2, 2)], vec![]], 1.0, Threads::ONE).is_some());
    }
}
