//! Arithmetic on eight small models at once, or on one large model.
//!
//! A matrix of [`Lanes`] is eight matrices, so each operation fills the vector registers however
//! small the matrices are. A matrix of `f64` is one, and its products are faer's.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Mul};

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// How many models travel together.
pub const WIDTH: usize = 8;

/// One entry of each of eight models.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

/// One entry of a matrix, for each model that travels with it.
pub trait Entry: Copy + Add<Output = Self> + Mul<Output = Self> + AddAssign {
    const ZERO: Self;

    fn all(value: f64) -> Self;

    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self;

    fn any(self, test: impl Fn(f64) -> bool) -> bool;

    /// As [`product`], but it may leave out the upper triangle of a symmetric one.
    fn multiply(target: &mut [Self], mode: Mode, left: &[Self], right: &[Self], sizes: [usize; 3]);

    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |entry, _| function(entry))
    }
}

impl Entry for f64 {
    const ZERO: Self = 0.0;

    fn all(value: f64) -> Self {
        value
    }

    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        function(self, other)
    }

    fn any(self, test: impl Fn(f64) -> bool) -> bool {
        test(self)
    }

    fn multiply(
        target: &mut [f64],
        mode: Mode,
        left: &[f64],
        right: &[f64],
        [rows, columns, inner]: [usize; 3],
    ) {
        let target = MatMut::from_row_major_slice_mut(target, rows, columns);
        let (left, right) = (
            MatRef::from_row_major_slice(left, rows, inner),
            MatRef::from_row_major_slice(right, columns, inner),
        );
        let sum = if mode == Mode::Replace { Accum::Replace } else { Accum::Add };
        matmul(target, sum, left, right.transpose(), 1.0, Par::Seq);
    }
}

impl Entry for Lanes {
    const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    fn all(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn any(self, test: impl Fn(f64) -> bool) -> bool {
        self.0.iter().fold(false, |found, &value| found | test(value))
    }

    #[inline(always)]
    fn multiply(target: &mut [Self], mode: Mode, left: &[Self], right: &[Self], sizes: [usize; 3]) {
        tiled_product(target, mode, left, right, sizes);
    }

    #[inline(always)]
    fn zip(mut self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] = function(self.0[lane], other.0[lane]);
        }
        self
    }
}

impl Lanes {
    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }
}

impl Add for Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Mul for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.zip(other, f64::mul)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// `Σ a_k function(b_k)`.
#[inline(always)]
pub fn dot<T: Entry>(a: &[T], b: &[T], function: impl Fn(f64) -> f64 + Copy) -> T {
    // Four sums, so that no addition waits for the one before.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [T::ZERO; 4];
    for (a, b) in a.iter().zip(b) {
        for k in 0..4 {
            sums[k] += a[k] * b[k].map(function);
        }
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sums[0] += *a * b.map(function);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// `to ← fromᵀ`, where `from` has this shape.
#[inline(always)]
pub fn transpose<T: Entry>(to: &mut [T], from: &[T], (rows, columns): (usize, usize)) {
    for i in 0..rows {
        for j in 0..columns {
            to[j * rows + i] = from[i * columns + j];
        }
    }
}

/// What becomes of a product.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Replace,
    Add,
    /// The product and the target are symmetric, so only half is computed.
    AddSymmetric,
}

/// Puts `left rightᵀ` into `target`; the factors have `rows` and `columns` rows of `inner` entries.
///
/// `UNROLLED` is for sizes known when compiling, where loops disappear.
#[inline(always)]
pub fn product<const UNROLLED: bool, T: Entry>(
    target: &mut [T],
    mode: Mode,
    left: &[T],
    right: &[T],
    sizes: [usize; 3],
) {
    let [rows, columns, _] = sizes;
    if UNROLLED {
        for i in 0..rows {
            for j in 0..if mode == Mode::AddSymmetric { i + 1 } else { columns } {
                tile::<1, 1, _>(target, mode, left, right, sizes, (i, j));
            }
        }
    } else {
        T::multiply(target, mode, left, right, sizes);
    }
    if mode == Mode::AddSymmetric {
        for i in 0..rows {
            for j in 0..i {
                target[j * rows + i] = target[i * rows + j];
            }
        }
    }
}

/// A tile's sums and operands stay in the vector registers. Its size changes no rounding.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx+avx2"))]
fn tiled_product(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    sizes: [usize; 3],
) {
    if target_cfg_f!(target_feature = "avx512f") {
        tiles::<4>(target, mode, left, right, sizes);
    } else {
        tiles::<2>(target, mode, left, right, sizes);
    }
}

#[inline(always)]
fn tiles<const SIDE: usize>(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    sizes: [usize; 3],
) {
    let mut top = 0;
    while top < sizes[0] {
        top += match sizes[0] - top {
            rest if rest >= SIDE => strip::<SIDE, SIDE>(target, mode, left, right, sizes, top),
            1 => strip::<1, SIDE>(target, mode, left, right, sizes, top),
            _ => strip::<2, SIDE>(target, mode, left, right, sizes, top),
        };
    }
}

/// Computes `HEIGHT` rows, and returns that number.
#[inline(always)]
fn strip<const HEIGHT: usize, const SIDE: usize>(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    sizes: [usize; 3],
    top: usize,
) -> usize {
    let (mut first, end) = (0, if mode == Mode::AddSymmetric { top + HEIGHT } else { sizes[1] });
    while first < end {
        let corner = (top, first);
        first += match end - first {
            rest if rest >= SIDE => {
                tile::<HEIGHT, SIDE, _>(target, mode, left, right, sizes, corner)
            }
            1 => tile::<HEIGHT, 1, _>(target, mode, left, right, sizes, corner),
            _ => tile::<HEIGHT, 2, _>(target, mode, left, right, sizes, corner),
        };
    }
    HEIGHT
}

/// Computes `HEIGHT` rows of `BREADTH` columns, and returns the second number.
#[inline(always)]
fn tile<const HEIGHT: usize, const BREADTH: usize, T: Entry>(
    target: &mut [T],
    mode: Mode,
    left: &[T],
    right: &[T],
    [_, columns, inner]: [usize; 3],
    (top, first): (usize, usize),
) -> usize {
    let left: [&[T]; HEIGHT] = from_fn(|i| &left[(top + i) * inner..][..inner]);
    let right: [&[T]; BREADTH] = from_fn(|j| &right[(first + j) * inner..][..inner]);
    let mut sums = [[T::ZERO; BREADTH]; HEIGHT];
    for k in 0..inner {
        for i in 0..HEIGHT {
            for j in 0..BREADTH {
                sums[i][j] += left[i][k] * right[j][k];
            }
        }
    }
    for i in 0..HEIGHT {
        let row = &mut target[(top + i) * columns + first..][..BREADTH];
        for j in 0..BREADTH {
            row[j] = if mode == Mode::Replace { sums[i][j] } else { row[j] + sums[i][j] };
        }
    }
    BREADTH
}
