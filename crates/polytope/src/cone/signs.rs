//! The coordinates of rays, and the exact side of a row on which a ray lies.
//!
//! A new ray is interpolated along its edge, with a bound on the error. When that bound leaves a
//! sign in doubt, the ray is solved from its rows in floating point, and failing that in integers.

use exact::integer::{self, Elimination, IBig};

use super::Cone;
use crate::error::Meter;
use crate::numbers::{Exact, dot, largest};

/// A ray with a larger error is solved afresh before it passes the error on to new rays.
const STALE: f64 = 1e-6;

/// Covers the rounding of an error bound, and the terms of second order that it leaves out.
const ROUND_UP: f64 = 1.02;

/// Solving a ray looks at no more than this many of its rows for each coordinate.
const ROWS_TRIED: usize = 3;

/// The ray on `rows` that is on the positive side of `basis`. The rows leave one direction free.
pub(crate) fn exact_ray<'a>(
    width: usize,
    mut rows: impl Iterator<Item = &'a Exact>,
    basis: impl Iterator<Item = &'a Exact>,
) -> Vec<IBig> {
    let mut kernel = Elimination::new(width);
    while kernel.free().len() > 1
        && let Some(row) = rows.next()
    {
        kernel.constrain(row);
    }
    let ray = kernel.column(kernel.free()[0]);
    let side = basis.map(|row| integer::dot(row, ray)).find(|product| !product.is_zero());
    if side < Some(IBig::ZERO) { ray.iter().map(|x| -x).collect() } else { ray.to_vec() }
}

impl Cone {
    #[inline]
    pub(super) fn position(&self, ray: u32) -> &[f64] {
        let stride = self.frame.rows.stride;
        &self.coordinates[ray as usize * stride..][..stride]
    }

    #[inline]
    pub(super) fn product(&self, row: u32, ray: u32) -> f64 {
        dot(self.frame.rows.get(row as usize), self.position(ray))
    }

    /// Bounds the error of the ray's product with any row.
    #[inline]
    fn margin(&self, ray: u32) -> f64 {
        self.rays[ray as usize].error * ROUND_UP + self.frame.rows.noise
    }

    /// The floating product of a row and a ray, and the sign of the exact one.
    #[inline]
    pub(super) fn side(&mut self, row: u32, ray: u32) -> (f64, i8) {
        let value = self.product(row, ray);
        if value.abs() > self.margin(ray) {
            return (value, if value > 0.0 { 1 } else { -1 });
        }
        self.doubtful_side(row, ray)
    }

    #[cold]
    fn doubtful_side(&mut self, row: u32, ray: u32) -> (f64, i8) {
        if !self.rays[ray as usize].solved {
            self.solve(ray);
            return self.side(row, ray);
        }
        let exact = self.settle(ray);
        self.meter.spend(exact.len() * Meter::multiplication(integer::bits(&exact[0])));
        let product = integer::dot(self.frame.rows.exact(row as usize), &exact);
        (self.product(row, ray), product.cmp(&IBig::ZERO) as i8)
    }

    /// Records the side of the cutting row on which `ray` lies.
    #[inline]
    pub(super) fn classify(&mut self, row: u32, ray: u32) -> i8 {
        if self.rays[ray as usize].error > STALE {
            self.solve(ray);
        }
        let (value, side) = self.side(row, ray);
        let entry = &mut self.rays[ray as usize];
        (entry.value, entry.side, entry.seen) = (value, side, self.cuts);
        side
    }

    /// Places `ray` where the edge between two classified rays meets the cutting row.
    #[inline]
    pub(super) fn interpolate(&mut self, ray: u32, inside: u32, outside: u32) {
        let (above, below) = (self.rays[inside as usize].value, self.rays[outside as usize].value);
        let (near, far) = (self.margin(inside), self.margin(outside));
        let slope = above - below - near - far;
        if !(above >= 0.0 && below <= 0.0 && slope > near + far) {
            self.settle(ray);
            return;
        }
        let (share, stride) = (above / (above - below), self.frame.rows.stride);
        let places = [ray, inside, outside].map(|r| r as usize * stride..(r as usize + 1) * stride);
        let Ok([new, from, to]) = self.coordinates.get_disjoint_mut(places) else { return };
        let length = largest(from.iter().zip(&*to).map(|(x, y)| y - x));
        new.iter_mut().zip(from.iter().zip(&*to)).for_each(|(z, (x, y))| *z = x + share * (y - x));
        // The point is within `across` of the exact edge. The exact row is at most that far from zero
        // there, and changes by at least `slope` along the whole edge.
        let across = near + share * (far - near) + 4.0 * f64::EPSILON;
        self.rays[ray as usize].error = across * (1.0 + (length + near + far) / slope) * ROUND_UP;
    }

    /// Makes the error of a ray about as small as its rows allow.
    pub(super) fn solve(&mut self, ray: u32) {
        if self.rays[ray as usize].solved {
            return;
        }
        self.rays[ray as usize].solved = true;
        self.meter.spend(self.frame.rows.width.pow(3));
        if self.eliminate(ray).is_none() || self.rays[ray as usize].error > STALE {
            self.settle(ray);
        }
    }

    /// Gaussian elimination on the ray's rows, with its largest coordinate held fixed.
    ///
    /// The error is at most the residual times the norm of the inverse, and substitution with the
    /// absolute values of the factors bounds that norm.
    fn eliminate(&mut self, ray: u32) -> Option<()> {
        let (rows, entry) = (&self.frame.rows, &self.rays[ray as usize]);
        let (width, stride, last) = (rows.width, rows.stride, rows.width - 1);
        let position = &mut self.coordinates[ray as usize * stride..][..stride];
        let size = largest(position.iter().copied());
        let fixed = position.iter().position(|x| x.abs() == size).filter(|_| size > entry.error)?;
        let own = entry.rows.iter().map(|&row| row as usize);
        let chosen = self.equalities.iter().copied().chain(own).take(ROWS_TRIED * width);
        // A line of the system is a row with the fixed column moved last, then its part of the bound.
        let (system, line) = (&mut self.system, width + 1);
        system.clear();
        for row in chosen.clone() {
            let start = system.len();
            system.extend_from_slice(&rows.get(row)[..width]);
            system.push(1.0);
            system.swap(start + fixed, start + last);
        }
        let mut growth = 0.0;
        for k in 0..last {
            let (pivot, below) = system[k * line..].split_at_mut(line);
            let mut best = (pivot[k].abs(), None);
            for (i, other) in below.chunks_exact(line).enumerate() {
                best = if other[k].abs() > best.0 { (other[k].abs(), Some(i)) } else { best };
            }
            if let Some(i) = best.1 {
                pivot.swap_with_slice(&mut below[i * line..][..line]);
            }
            growth += pivot[k..last].iter().map(|x| x.abs()).sum::<f64>();
            pivot[k] = pivot[k].recip();
            for other in below.chunks_exact_mut(line) {
                let factor = other[k] * pivot[k];
                other[k + 1..width]
                    .iter_mut()
                    .zip(&pivot[k + 1..])
                    .for_each(|(x, p)| *x -= factor * p);
                other[width] += factor.abs() * pivot[width];
            }
        }
        let start = system.len();
        system.resize(start + 2 * stride, 0.0);
        let (factors, rest) = system.split_at_mut(start);
        let (solution, bounds) = rest.split_at_mut(stride);
        solution[last] = position[fixed];
        let mut total = 0.0;
        for (k, row) in factors.chunks_exact(line).take(last).enumerate().rev() {
            let (mut sum, mut bound) = (0.0, row[width]);
            for ((a, x), b) in
                row[k + 1..width].iter().zip(&solution[k + 1..]).zip(&bounds[k + 1..])
            {
                sum -= a * x;
                bound += a.abs() * b;
            }
            (solution[k], bounds[k]) = (sum * row[k], bound * row[k].abs());
            total += bounds[k];
        }
        solution.swap(fixed, last);
        // The factors belong to a matrix this near the exact one, whose inverse must be much the same.
        let distance = rows.noise + width as f64 * f64::EPSILON * growth;
        (total * distance < 0.01).then_some(())?;
        let size = largest(solution.iter().copied());
        let residual = largest(chosen.map(|row| dot(rows.get(row), solution))) + rows.noise * size;
        let scale = size.max(1.0).recip();
        let error = largest(bounds.iter().copied()) * residual * scale * ROUND_UP + f64::EPSILON;
        position.iter_mut().zip(&*solution).for_each(|(x, solved)| *x = solved * scale);
        self.rays[ray as usize].error = error;
        Some(())
    }

    /// The ray in integers. The first call also rounds its coordinates from them.
    pub(super) fn settle(&mut self, ray: u32) -> Exact {
        let (rows, entry) = (&self.frame.rows, &mut self.rays[ray as usize]);
        if let Some(exact) = &entry.exact {
            return exact.clone();
        }
        let on = self.equalities.iter().copied().chain(entry.rows.iter().map(|&row| row as usize));
        let basis = self.frame.basis.iter().map(|&row| rows.exact(row));
        let exact: Exact = exact_ray(rows.width, on.map(|row| rows.exact(row)), basis).into();
        let bits = exact.iter().map(integer::bits).max().unwrap_or(0);
        self.meter.spend(rows.width.pow(3) * Meter::multiplication(bits / 2));
        let position = &mut self.coordinates[ray as usize * rows.stride..][..rows.stride];
        // The old length is kept where it is known, so that short edges stay short.
        let length = if entry.error < STALE { largest(position.iter().copied()) } else { 1.0 };
        rows.round_dual(&exact, position);
        let scale = length.clamp(STALE, 1.0) / largest(position.iter().copied());
        position.iter_mut().for_each(|x| *x *= scale);
        (entry.error, entry.solved, entry.exact) = (2.0 * f64::EPSILON, true, Some(exact.clone()));
        exact
    }
}
