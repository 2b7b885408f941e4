//! Primal and dual simplex pivots over the working set.

use super::basis::NO_ROW;
use super::panel::larger;
use super::simplex::{Simplex, Stop};
use super::tolerance::{FEASIBLE, LEAP, OPTIMAL, PARALLEL, PERTURBATION, SMALL_PIVOT};
use crate::kernel::{axpy, axpy_inline, largest};

/// A number in `[1, 2)` that looks unrelated to those of other seeds.
fn jitter(seed: u64) -> f64 {
    let mixed = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    f64::from_bits(1.0_f64.to_bits() | mixed >> 12)
}

impl Simplex<'_> {
    /// How far a multiplier is on the side that its slot forbids; negative on the other side.
    #[inline(always)]
    pub fn wrongness(&self, slot: usize, dual: f64) -> f64 {
        match self.basis.places[slot] {
            NO_ROW => dual.abs(),
            place if self.working.lower[place] == self.working.upper[place] => -dual.abs(),
            _ => -dual * self.basis.sides[slot],
        }
    }

    /// Swaps the entering row into a slot, and keeps the multipliers' combination as it is.
    fn pivot(&mut self, slot: usize, place: usize, side: f64) {
        let dual = self.duals[slot] / self.basis.shares[slot];
        axpy(-dual, self.basis.shares, self.duals);
        self.duals[slot] = dual;
        self.basis.exchange(slot, place, side);
        self.memory.age += 1;
    }

    fn count_step(&mut self) {
        self.memory.pivots += 1;
        self.memory.settled = false;
    }

    /// The slot whose edge rises most steeply.
    fn steepest_edge(&self) -> Option<usize> {
        let (mut steepest, mut found) = (0.0, None);
        for slot in 0..self.point.len() {
            let (gain, length) = (self.wrongness(slot, self.duals[slot]), self.basis.lengths[slot]);
            let noise = self.looseness * (OPTIMAL + f64::EPSILON * length) + self.level * length;
            let slope = if gain > noise { gain / length } else { 0.0 };
            if slope > steepest {
                (steepest, found) = (slope, Some(slot));
            }
        }
        found
    }

    /// Primal pivots from a feasible point, until no edge rises.
    pub fn climb(&mut self, budget: u64) -> Stop {
        let mut stalled = 0;
        while let Some(slot) = self.steepest_edge().filter(|_| self.memory.pivots < budget) {
            let (sign, length) = (self.duals[slot].signum(), self.basis.lengths[slot]);
            self.basis.load_edge(slot, sign);
            self.working.measure_rates(self.basis.edge);
            for (other, &place) in self.basis.places.iter().enumerate() {
                if let Some(rate) = self.working.rates.get_mut(place) {
                    *rate = if other == slot { sign } else { 0.0 };
                }
            }
            let allowance = self.allowance();
            let Some((place, step)) = self.working.blocking(allowance / 2.0, PARALLEL * length)
            else {
                let slope = self.duals[slot].abs() / length;
                if slope > PARALLEL {
                    return Stop::Ray;
                }
                self.level = larger(2.0 * slope, self.level);
                continue;
            };
            if self.is_leap(step * length, allowance) {
                return Stop::Leap;
            }
            let side = self.working.rates[place].signum();
            let flips = place == self.basis.places[slot];
            if !flips {
                self.basis.consider(self.working.entries(place));
                if self.basis.cosine(slot) < SMALL_PIVOT && self.memory.age > 0 {
                    self.refactor();
                    break;
                }
            }
            self.working.advance(step);
            axpy_inline(step, self.basis.edge, self.point);
            self.count_step();
            if flips {
                self.basis.sides[slot] = side;
            } else {
                self.pivot(slot, place, side);
            }
            stalled = if step * length > allowance { 0 } else { stalled + 1 };
            if stalled > self.point.len() + 2 {
                self.separate_ties();
                stalled = 0;
            }
        }
        Stop::Paused
    }

    /// Whether the rows outside the working set should be asked before a step of this length. Far
    /// outside them, the point would lose its digits and the basis its condition.
    fn is_leap(&mut self, distance: f64, allowance: f64) -> bool {
        let size = allowance / (FEASIBLE * self.looseness);
        size > 0.0
            && distance > LEAP * size
            && self.working.count < self.all.count
            && self.checked_leap.replace(self.memory.pivots) != Some(self.memory.pivots)
    }

    /// Gives the rows that are tight at a degenerate vertex a little room, each a different amount.
    /// Only their cached values change, so the next refresh undoes it.
    fn separate_ties(&mut self) {
        let size = Some(largest(self.point)).filter(|size| *size > 0.0).unwrap_or(PERTURBATION);
        let working = &mut self.working;
        for place in 0..working.count {
            let (lower, upper) = (working.lower[place], working.upper[place]);
            let room = (PERTURBATION * size).min((upper - lower) / 4.0)
                * jitter(self.memory.pivots << 20 | place as u64);
            working.values[place] = working.values[place].max(lower + room).min(upper - room);
        }
    }

    /// Moves a multiplier strictly to its proper side. This changes the direction, which is harmless
    /// while the goal is only feasibility, and keeps dual steps from having length zero.
    fn shift_dual(&mut self, slot: usize) {
        let floor = PERTURBATION * jitter(self.memory.pivots << 20 | slot as u64);
        self.duals[slot] = self.basis.sides[slot] * larger(self.duals[slot].abs(), floor);
    }

    /// The slot whose multiplier first reaches zero as the entering row's grows, with near ties
    /// going to the largest pivot.
    fn leaving_slot(&mut self, side: f64) -> Option<usize> {
        let n = self.point.len();
        let mut urgency = 0.0;
        for slot in 0..n {
            let rate = self.wrongness(slot, -side * self.basis.shares[slot]);
            let rate = if rate > PARALLEL * self.basis.lengths[slot] { rate } else { 0.0 };
            let room = larger(self.duals[slot] * self.basis.sides[slot], 0.0);
            urgency = larger(rate / (room + PERTURBATION / 16.0), urgency);
            self.basis.spare[slot] = rate;
        }
        let urgency = urgency * (1.0 - 4.0 * f64::EPSILON);
        let (mut best, mut found) = (0.0, None);
        for slot in 0..n {
            let rate = self.basis.spare[slot];
            if self.duals[slot] * self.basis.sides[slot] * urgency <= rate
                && rate > best * self.basis.lengths[slot]
            {
                (best, found) = (rate / self.basis.lengths[slot], Some(slot));
            }
        }
        found
    }

    /// Dual pivots, until the point meets the working set.
    pub fn regain_feasibility(&mut self, budget: u64) -> Stop {
        let start = self.memory.pivots;
        let mut allowance = self.allowance();
        while let Some(place) = self.working.most_violated(allowance) {
            let fresh = self.memory.pivots == start;
            if self.memory.pivots >= budget || self.basis.places.contains(&place) {
                self.looseness *= if fresh { 4.0 } else { 1.0 };
                break;
            }
            if fresh {
                (0..self.point.len()).for_each(|slot| self.shift_dual(slot));
            }
            let value = self.working.values[place];
            let bound = value.max(self.working.lower[place]).min(self.working.upper[place]);
            let side = (value - bound).signum();
            self.basis.consider(self.working.entries(place));
            let slot = self.leaving_slot(side);
            if self.memory.age > 0 && slot.is_none_or(|slot| self.basis.cosine(slot) < SMALL_PIVOT)
            {
                self.refactor();
                break;
            }
            let Some(slot) = slot else {
                return self.conflict(place, side, (value - bound).abs());
            };
            self.count_step();
            self.pivot(slot, place, side);
            self.shift_dual(slot);
            axpy_inline(bound - value, self.basis.edge, self.point);
            self.working.evaluate(self.point);
            // The point keeps the rounding error of the farthest place that it has been.
            allowance = larger(self.allowance(), allowance);
        }
        Stop::Paused
    }

    /// Judges a violated row that no pivot can mend: a conflict, or only rounding?
    fn conflict(&mut self, place: usize, side: f64, excess: f64) -> Stop {
        let n = self.point.len();
        let row = self.working.entries(place);
        self.answer.ray.iter_mut().zip(row).for_each(|(place, entry)| *place = -side * entry);
        self.basis.express(self.answer.ray, self.duals);
        let size = largest(self.point);
        let (mut weight, mut value) = (1.0, side * self.working.bound(place, side));
        for (slot, &dual) in self.duals[..n].iter().enumerate() {
            if self.wrongness(slot, dual) < 0.0 {
                weight += dual.abs();
                value += dual * self.working.bound(self.basis.places[slot], dual);
            }
        }
        let rounding = 8.0 * f64::EPSILON * size;
        if -value > rounding * weight {
            return Stop::Conflict(place, side);
        }
        // Nearly dependent rows have magnified their rounding, so a little room in each mends it.
        let room = larger(rounding, 2.0 * excess / weight);
        self.working.widen(place, side * room);
        for slot in 0..n {
            if self.wrongness(slot, self.duals[slot]) < 0.0 {
                self.basis.sides[slot] = self.duals[slot].signum();
                self.working.widen(self.basis.places[slot], self.basis.sides[slot] * room);
            }
        }
        self.memory.new_bounds = true;
        self.widened += room;
        self.looseness = larger(self.looseness, room / (FEASIBLE * size).max(f64::MIN_POSITIVE));
        self.count_step();
        Stop::Paused
    }
}
