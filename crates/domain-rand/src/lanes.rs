//! Arithmetic on four models at once.
//!
//! A matrix of [`Lanes`] is four matrices, so each operation is one vector instruction however small
//! the matrices are. There is no fused multiply-add: every processor rounds alike.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Mul};

use multiversion::multiversion;

/// How many models travel together.
pub const WIDTH: usize = 4;

/// One entry of each of four models.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    pub const ZERO: Self = Self::all(0.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let [a, b, c, d] = self.0;
        Self([function(a), function(b), function(c), function(d)])
    }

    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }
}

impl Add for Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([a + e, b + f, c + g, d + h])
    }
}

impl Mul for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([a * e, b * f, c * g, d * h])
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[inline(always)]
pub fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (a, b) in a.iter().zip(b) {
        sum += *a * *b;
    }
    sum
}

/// `to ← fromᵀ`, where `from` has this shape.
#[inline(always)]
pub fn transpose(to: &mut [Lanes], from: &[Lanes], (rows, columns): (usize, usize)) {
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
pub fn product<const UNROLLED: bool>(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    sizes: [usize; 3],
) {
    let [rows, columns, _] = sizes;
    if UNROLLED {
        for i in 0..rows {
            for j in 0..if mode == Mode::AddSymmetric { i + 1 } else { columns } {
                tile::<1, 1>(target, mode, left, right, sizes, (i, j));
            }
        }
    } else {
        tiled_product(target, mode, left, right, sizes);
    }
    if mode == Mode::AddSymmetric {
        for i in 0..rows {
            for j in 0..i {
                target[j * rows + i] = target[i * rows + j];
            }
        }
    }
}

/// Tiles of three by three keep nine sums and their operands in the sixteen vector registers.
#[multiversion(targets("x86_64+avx+avx2"))]
fn tiled_product(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    sizes: [usize; 3],
) {
    let [rows, columns, _] = sizes;
    let mut i = 0;
    while i < rows {
        let height = if i + 3 <= rows { 3 } else { 1 };
        let (mut j, end) = (0, if mode == Mode::AddSymmetric { i + height } else { columns });
        while j < end {
            let width = if j + 3 <= end { 3 } else { 1 };
            match (height, width) {
                (3, 3) => tile::<3, 3>(target, mode, left, right, sizes, (i, j)),
                (3, _) => tile::<3, 1>(target, mode, left, right, sizes, (i, j)),
                (_, 3) => tile::<1, 3>(target, mode, left, right, sizes, (i, j)),
                _ => tile::<1, 1>(target, mode, left, right, sizes, (i, j)),
            }
            j += width;
        }
        i += height;
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices are those of the formula")]
fn tile<const HEIGHT: usize, const BREADTH: usize>(
    target: &mut [Lanes],
    mode: Mode,
    left: &[Lanes],
    right: &[Lanes],
    [_, columns, inner]: [usize; 3],
    (top, first): (usize, usize),
) {
    let left: [&[Lanes]; HEIGHT] = from_fn(|i| &left[(top + i) * inner..][..inner]);
    let right: [&[Lanes]; BREADTH] = from_fn(|j| &right[(first + j) * inner..][..inner]);
    let mut sums = [[Lanes::ZERO; BREADTH]; HEIGHT];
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
}
