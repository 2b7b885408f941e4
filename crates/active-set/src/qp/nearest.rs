//! The dual active-set method of Goldfarb and Idnani (1983), on a small pool of halfspaces.

use super::basis::Basis;
use crate::kernel::{axpy_inline as axpy, dot_inline as dot};

/// A normal whose distance from the span of the active ones is under this share of its length is
/// taken to lie in that span: two passes of Gram-Schmidt leave about a hundredth of it as noise.
const DEPENDENT: f64 = 1e-13;

/// The pool holds this many halfspaces beyond twice the number that can be active.
const SPARE: usize = 16;

/// Where [`Nearest::solve`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The point is the nearest one that meets every halfspace in the pool.
    Settled,
    /// No point meets them all.
    Empty,
    /// The budget ran out. Another call goes on from here.
    Unfinished,
}

/// The point nearest to a target among those that meet a pool of halfspaces `normal · x <= bound`.
///
/// The pool is a little larger than the set of halfspaces that can be active. A caller with more
/// of them solves, adds those that the point breaks, and solves again; halfspaces with much slack
/// make room. The pool and the factorization outlive changes of the target and of the bounds, which
/// is the warm start. A step costs O(size²), and nothing is allocated.
pub struct Nearest<'a> {
    basis: Basis<'a>,
    pooled: usize,
    /// Where `pooled` and the number of active halfspaces are kept between two lendings.
    counts: &'a mut [f64],
    normals: &'a mut [f64],
    bounds: &'a mut [f64],
    tags: &'a mut [f64],
    /// Each pooled halfspace's excess at the point; minus infinity while it is active.
    excess: &'a mut [f64],
    /// The active halfspaces' places in the pool.
    active: &'a mut [f64],
    multipliers: &'a mut [f64],
    target: &'a mut [f64],
    point: &'a mut [f64],
    rest: &'a mut [f64],
    along: &'a mut [f64],
    change: &'a mut [f64],
}

impl<'a> Nearest<'a> {
    const fn capacity(size: usize) -> usize {
        2 * size + SPARE
    }

    /// How many numbers of storage a problem in `size` variables needs.
    pub const fn storage(size: usize) -> usize {
        2 + 2 * size * size + Self::capacity(size) * (size + 3) + 7 * size
    }

    /// Works in `storage`, which holds zeros or what an earlier solver of this size left there.
    ///
    /// `None` if `size` is zero or the storage is shorter than [`Self::storage`].
    #[inline]
    pub fn within(size: usize, mut storage: &'a mut [f64]) -> Option<Self> {
        let capacity = Self::capacity(size);
        let mut take = |length: usize| storage.split_off_mut(..length);
        let counts = take(2).filter(|_| size > 0)?;
        let count = (counts[1] as usize).min(size);
        Some(Self {
            basis: Basis { size, count, q: take(size * size)?, r: take(size * size)? },
            pooled: (counts[0] as usize).min(capacity),
            counts,
            normals: take(capacity * size)?,
            bounds: take(capacity)?,
            tags: take(capacity)?,
            excess: take(capacity)?,
            active: take(size)?,
            multipliers: take(size)?,
            target: take(size)?,
            point: take(size)?,
            rest: take(size)?,
            along: take(size)?,
            change: take(size)?,
        })
    }

    /// Empties the pool, so that what follows does not depend on what went before.
    pub fn clear(&mut self) {
        (self.pooled, self.basis.count) = (0, 0);
    }

    /// The target, to set before [`Self::solve`].
    #[inline]
    pub fn target(&mut self) -> &mut [f64] {
        self.target
    }

    /// Where the last solve ended.
    #[inline]
    pub fn point(&self) -> &[f64] {
        self.point
    }

    /// The tag and the multiplier of each active halfspace: `target - point = Σ multiplier normal`.
    pub fn multipliers(&self) -> impl Iterator<Item = (usize, f64)> {
        let tag = |k| self.tags[self.place(k)] as usize;
        (0..self.basis.count).map(move |k| (tag(k), self.multipliers[k]))
    }

    /// Gives each pooled halfspace the bound that its tag calls for.
    #[inline]
    pub fn set_bounds(&mut self, bound: impl Fn(usize) -> f64) {
        let pooled = self.bounds.iter_mut().zip(&self.tags[..self.pooled]);
        pooled.for_each(|(place, tag)| *place = bound(*tag as usize));
    }

    /// Pools a halfspace under a tag of the caller's choice; false if that tag is there already.
    #[inline]
    pub fn add(&mut self, tag: usize, bound: f64, normal: impl IntoIterator<Item = f64>) -> bool {
        if self.tags[..self.pooled].contains(&(tag as f64)) {
            return false;
        }
        let size = self.basis.size;
        let mut place = self.pooled;
        if place < Self::capacity(size) {
            self.pooled += 1;
        } else {
            let idle = self.excess.iter().enumerate().filter(|(_, e)| **e != f64::NEG_INFINITY);
            place = idle.min_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(place, _)| place);
        }
        self.normals[place * size..][..size].iter_mut().zip(normal).for_each(|(n, e)| *n = e);
        (self.bounds[place], self.tags[place], self.excess[place]) = (bound, tag as f64, f64::MAX);
        true
    }

    /// Moves to the nearest point that breaks no pooled halfspace by more than `tolerance`.
    ///
    /// Each halfspace that becomes active or ceases to be takes one from `budget`. Every step moves
    /// away from the target, so no set of active halfspaces comes back.
    pub fn solve(&mut self, tolerance: f64, budget: &mut usize) -> Progress {
        solve(self, tolerance, budget)
    }

    #[inline(always)]
    fn place(&self, k: usize) -> usize {
        (self.active[k] as usize).min(self.bounds.len() - 1)
    }

    #[inline(always)]
    fn excess_of(&self, place: usize) -> f64 {
        let size = self.basis.size;
        dot(&self.normals[place * size..][..size], self.point) - self.bounds[place]
    }

    /// Moves the point onto every active halfspace's plane by the shortest way, `-Q change`.
    #[inline(always)]
    fn land(&mut self) {
        for k in 0..self.basis.count {
            self.change[k] = self.excess_of(self.place(k));
        }
        self.basis.solve_transposed(self.change);
        self.basis.subtract(self.change, self.point);
    }

    #[inline(always)]
    fn release(&mut self, k: usize) {
        self.excess[self.place(k)] = 0.0;
        self.active.copy_within(k + 1.., k);
        self.multipliers.copy_within(k + 1.., k);
        self.basis.remove(k);
    }

    /// Finds the nearest point on the active planes, releasing those that would have to pull.
    #[inline(always)]
    fn restart(&mut self) {
        loop {
            self.point.copy_from_slice(self.target);
            self.land();
            self.multipliers.copy_from_slice(self.change);
            self.basis.solve(self.multipliers);
            let multipliers = self.multipliers[..self.basis.count].iter().enumerate();
            match multipliers.min_by(|a, b| a.1.total_cmp(b.1)) {
                Some((k, least)) if *least < 0.0 => self.release(k),
                _ => return,
            }
        }
    }

    /// The idle halfspace that the point breaks most, if by more than `tolerance`.
    #[inline(always)]
    fn most_broken(&mut self, tolerance: f64) -> Option<usize> {
        let (mut worst, mut most) = (None, tolerance);
        for place in 0..self.pooled {
            if self.excess[place] != f64::NEG_INFINITY {
                self.excess[place] = self.excess_of(place).max(f64::MIN);
                if self.excess[place] > most {
                    (worst, most) = (Some(place), self.excess[place]);
                }
            }
        }
        worst
    }

    /// Makes a broken halfspace active, releasing others whose multipliers reach zero on the way.
    #[inline(always)]
    fn enter(&mut self, place: usize, budget: &mut usize) -> Result<(), Progress> {
        let size = self.basis.size;
        let mut multiplier = 0.0;
        loop {
            *budget = budget.checked_sub(1).ok_or(Progress::Unfinished)?;
            self.rest.copy_from_slice(&self.normals[place * size..][..size]);
            let whole = dot(self.rest, self.rest);
            self.basis.split(self.rest, self.along);
            self.change.copy_from_slice(self.along);
            self.basis.solve(self.change);
            let square = dot(self.rest, self.rest);
            let free = self.basis.count < size && square > DEPENDENT * DEPENDENT * whole;
            let full = if free { self.excess_of(place).max(0.0) / square } else { f64::INFINITY };
            let (mut step, mut leaving) = (full, None);
            for k in (0..self.basis.count).filter(|&k| self.change[k] > 0.0) {
                let reach = self.multipliers[k].max(0.0) / self.change[k];
                if reach < step {
                    (step, leaving) = (reach, Some(k));
                }
            }
            if !step.is_finite() {
                return Err(Progress::Empty);
            }
            if free {
                axpy(-step, self.rest, self.point);
            }
            let count = self.basis.count;
            axpy(-step, &self.change[..count], &mut self.multipliers[..count]);
            multiplier += step;
            let Some(k) = leaving else {
                (self.active[count], self.multipliers[count]) = (place as f64, multiplier);
                self.excess[place] = f64::NEG_INFINITY;
                self.basis.push(self.rest, self.along, libm::sqrt(square));
                return Ok(());
            };
            self.release(k);
        }
    }
}

impl Drop for Nearest<'_> {
    #[inline]
    fn drop(&mut self) {
        (self.counts[0], self.counts[1]) = (self.pooled as f64, self.basis.count as f64);
    }
}

#[cfg_attr(feature = "std", multiversion::multiversion(targets("x86_64+avx+avx2")))]
fn solve(solver: &mut Nearest, tolerance: f64, budget: &mut usize) -> Progress {
    solver.restart();
    loop {
        // A far target leaves rounding errors of its own size in the point; this removes them.
        solver.land();
        let Some(place) = solver.most_broken(tolerance) else { return Progress::Settled };
        if let Err(progress) = solver.enter(place, budget) {
            return progress;
        }
    }
}
