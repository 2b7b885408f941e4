//! The dual active-set method of Goldfarb and Idnani (1983), on a small pool of halfspaces.

use super::basis::Basis;
use super::lanes::{LANES, Lanes, add_scaled, dot, greatest};

/// A normal whose distance from the span of the active ones is under this share of its length is
/// taken to lie in that span: two passes of Gram-Schmidt leave about a hundredth of it as noise.
const DEPENDENT: f64 = 1e-13;

/// The point is put back on the active planes once it is off by this share of the tolerance.
const ADRIFT: f64 = 1.0 / 256.0;

/// The pool is stored in panels of this many halfspaces, entry by entry, and scanned by panels.
const PANEL: usize = 2 * LANES;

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
    size: usize,
    basis: Basis<'a>,
    pooled: usize,
    /// Where `pooled` and the number of active halfspaces are kept between two lendings.
    counts: &'a mut [f64],
    normals: &'a mut [[f64; PANEL]],
    bounds: &'a mut [f64],
    tags: &'a mut [f64],
    /// Each pooled halfspace's excess at the last scan.
    excess: &'a mut [f64],
    /// For each place in the pool, 1 if it holds a halfspace that is not active, and else 0.
    idle: &'a mut [f64],
    /// The active halfspaces' places in the pool.
    active: &'a mut [f64],
    multipliers: &'a mut [Lanes],
    target: &'a mut [Lanes],
    point: &'a mut [Lanes],
    rest: &'a mut [Lanes],
    along: &'a mut [Lanes],
    change: &'a mut [Lanes],
}

impl<'a> Nearest<'a> {
    const fn capacity(size: usize) -> usize {
        (2 * size + SPARE).next_multiple_of(PANEL)
    }

    /// How many numbers of storage a problem in `size` variables needs.
    pub const fn storage(size: usize) -> usize {
        let padded = size.next_multiple_of(LANES);
        (2 * size + 6) * padded + Self::capacity(size) * (size + 4) + 2 * size + 2
    }

    /// Works in `storage`, which holds zeros or what an earlier solver of this size left there.
    ///
    /// `None` if `size` is zero or the storage is shorter than [`Self::storage`].
    #[inline(always)]
    pub fn within(size: usize, mut storage: &'a mut [f64]) -> Option<Self> {
        let (capacity, width) = (Self::capacity(size), size.div_ceil(LANES));
        let mut take = |length: usize| storage.split_off_mut(..length);
        let mut vectors = |count: usize| Some(take(count * width * LANES)?.as_chunks_mut().0);
        let (q, r, multipliers, target) =
            (vectors(size)?, vectors(size)?, vectors(1)?, vectors(1)?);
        let (point, rest, along, change) = (vectors(1)?, vectors(1)?, vectors(1)?, vectors(1)?);
        let normals = take(capacity * size)?.as_chunks_mut().0;
        let (bounds, tags) = (take(capacity)?, take(capacity)?);
        let (excess, idle) = (take(capacity)?, take(capacity)?);
        let (active, inverse, counts) = (take(size)?, take(size)?, take(2).filter(|_| size > 0)?);
        Some(Self {
            size,
            basis: Basis { width, count: (counts[1] as usize).min(size), q, r, inverse },
            pooled: (counts[0] as usize).min(capacity),
            counts,
            normals,
            bounds,
            tags,
            excess,
            idle,
            active,
            multipliers,
            target,
            point,
            rest,
            along,
            change,
        })
    }

    /// Empties the pool, so that what follows does not depend on what went before.
    pub fn clear(&mut self) {
        self.idle[..self.pooled].fill(0.0);
        (self.pooled, self.basis.count) = (0, 0);
    }

    /// The target, to set before [`Self::solve`].
    #[inline]
    pub fn target(&mut self) -> &mut [f64] {
        &mut self.target.as_flattened_mut()[..self.size]
    }

    /// Where the last solve ended.
    #[inline]
    pub fn point(&self) -> &[f64] {
        &self.point.as_flattened()[..self.size]
    }

    /// The tag and the multiplier of each active halfspace: `target - point = Σ multiplier normal`.
    pub fn multipliers(&self) -> impl Iterator<Item = (usize, f64)> {
        let tag = |k| self.tags[self.place(k)] as usize;
        (0..self.basis.count).map(move |k| (tag(k), self.multipliers.as_flattened()[k]))
    }

    /// Gives each pooled halfspace the bound that its tag calls for.
    #[inline]
    pub fn set_bounds(&mut self, bound: impl Fn(usize) -> f64) {
        let pooled = self.bounds.iter_mut().zip(&self.tags[..self.pooled]);
        pooled.for_each(|(place, tag)| *place = bound(*tag as u32 as usize));
    }

    /// Pools a halfspace under a 32-bit tag of the caller's choice; false if it is there already.
    #[inline(always)]
    pub fn add(&mut self, tag: usize, bound: f64, normal: impl IntoIterator<Item = f64>) -> bool {
        let tag = tag as f64;
        if self.tags[..self.pooled].iter().fold(false, |known, other| known | (*other == tag)) {
            return false;
        }
        let mut place = self.pooled;
        if place < self.tags.len() {
            self.pooled += 1;
        } else {
            place = self.idle_with_most(-1.0).0;
        }
        let panel = &mut self.normals[place / PANEL * self.size..][..self.size];
        panel.iter_mut().zip(normal).for_each(|(line, entry)| line[place % PANEL] = entry);
        (self.bounds[place], self.tags[place]) = (bound, tag);
        (self.excess[place], self.idle[place]) = (f64::MAX, 1.0);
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
        (self.active[k] as u32 as usize).min(self.bounds.len() - 1)
    }

    /// The place of the idle halfspace whose excess times `sign` is greatest, and that product.
    #[inline(always)]
    fn idle_with_most(&self, sign: f64) -> (usize, f64) {
        let excess = self.excess[..self.pooled.next_multiple_of(LANES)].as_chunks().0;
        let key =
            |excess: f64, idle: f64| if idle > 0.0 { sign * excess } else { f64::NEG_INFINITY };
        greatest(excess, self.idle.as_chunks().0, key)
    }

    /// Works out every excess at the point. Those of the active halfspaces also go to `along`, and
    /// the largest of them in size is returned.
    #[inline(always)]
    fn scan(&mut self) -> f64 {
        let (point, used) = (self.point.as_flattened(), self.pooled.next_multiple_of(PANEL));
        let panels = self.normals.chunks_exact(self.size).zip(self.bounds.as_chunks::<PANEL>().0);
        for (excess, (panel, bounds)) in
            self.excess[..used].as_chunks_mut().0.iter_mut().zip(panels)
        {
            *excess =
                panel.iter().zip(point).fold(bounds.map(|bound| -bound), |sums, (line, x)| {
                    core::array::from_fn(|k| sums[k] + line[k] * x)
                });
        }
        self.along.fill([0.0; LANES]);
        (0..self.basis.count).fold(0.0, |drift, k| {
            let excess = self.excess[self.place(k)];
            self.along.as_flattened_mut()[k] = excess;
            if excess.abs() > drift { excess.abs() } else { drift }
        })
    }

    /// Returns what [`Basis::remove`] does.
    #[inline(always)]
    fn release(&mut self, k: usize) -> f64 {
        self.idle[self.place(k)] = 1.0;
        let multipliers = self.multipliers.as_flattened_mut();
        for k in k + 1..self.basis.count {
            (self.active[k - 1], multipliers[k - 1]) = (self.active[k], multipliers[k]);
        }
        self.basis.remove(k, self.along.as_flattened_mut())
    }

    /// Finds the nearest point on the active planes, releasing those that would have to pull.
    #[inline(always)]
    fn restart(&mut self) {
        self.point.copy_from_slice(self.target);
        if self.basis.count == 0 {
            return;
        }
        self.scan();
        self.basis.solve_transposed(self.along.as_flattened_mut());
        loop {
            self.basis.solve(self.along, self.multipliers);
            match greatest(self.multipliers, self.along, |multiplier, _| -multiplier) {
                (k, pull) if pull > 0.0 && k < self.basis.count => _ = self.release(k),
                _ => return self.basis.subtract(self.along.as_flattened(), self.point),
            }
        }
    }

    /// Makes a broken halfspace active, releasing others whose multipliers reach zero on the way.
    #[inline(always)]
    fn enter(&mut self, place: usize, budget: &mut usize) -> Result<(), Progress> {
        let panel = &self.normals[place / PANEL * self.size..][..self.size];
        self.rest[self.basis.width - 1] = [0.0; LANES];
        let entries = self.rest.as_flattened_mut().iter_mut().zip(panel);
        entries.for_each(|(entry, line)| *entry = line[place % PANEL]);
        let least = DEPENDENT * DEPENDENT * dot(self.rest, self.rest);
        self.basis.split(self.rest, self.along, self.change);
        let (mut excess, mut multiplier) = (self.excess[place], 0.0);
        loop {
            *budget = budget.checked_sub(1).ok_or(Progress::Unfinished)?;
            self.basis.solve(self.along, self.change);
            let (count, square) = (self.basis.count, dot(self.rest, self.rest));
            let free = count < self.size && square > least;
            let full = if free { excess.max(0.0) / square } else { f64::INFINITY };
            let (leaving, back) = greatest(self.multipliers, self.change, |multiplier, change| {
                let held = if multiplier > 0.0 { multiplier } else { 0.0 };
                if change > 0.0 { -held / change } else { f64::NEG_INFINITY }
            });
            let blocked = -back < full && leaving < count;
            let step = if blocked { -back } else { full };
            if !step.is_finite() {
                return Err(Progress::Empty);
            }
            if free {
                add_scaled(-step, self.rest, self.point);
                excess -= step * square;
            }
            add_scaled(-step, self.change, self.multipliers);
            multiplier += step;
            if !blocked {
                self.multipliers.as_flattened_mut()[count] = multiplier;
                (self.active[count], self.idle[place]) = (place as f64, 0.0);
                self.basis.push(self.rest, self.along, libm::sqrt(square));
                return Ok(());
            }
            let part = self.release(leaving);
            if !free {
                self.rest.fill([0.0; LANES]);
            }
            add_scaled(part, self.basis.departed(), self.rest);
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
        if solver.scan() > ADRIFT * tolerance {
            solver.basis.solve_transposed(solver.along.as_flattened_mut());
            solver.basis.subtract(solver.along.as_flattened(), solver.point);
            solver.scan();
        }
        let (place, excess) = solver.idle_with_most(1.0);
        if excess <= tolerance {
            return Progress::Settled;
        }
        if let Err(progress) = solver.enter(place, budget) {
            return progress;
        }
    }
}
