//! The floating linear program that proposes a basis. Nothing that it says is believed.

use active_set::{LinearProgram, Status};

use crate::error::Meter;
use crate::numbers::{Rows, dot};

/// Of more rows than this, only those that turn out to matter are given to the solver.
const FEW_ROWS: usize = 200;

/// A smaller violation, as a share of the point's size, is left to the exact method.
const SLIGHT: f64 = 1e-12;

/// What a call of the solver costs before its first pivot, in steps.
const CALL: usize = 2000;

#[derive(Clone)]
pub(super) struct Guide {
    program: LinearProgram,
    /// Our number for each of the solver's rows.
    names: Vec<usize>,
    has: Vec<bool>,
    status: Status,
}

impl Guide {
    pub fn new(rows: &Rows, independent: &[usize]) -> Self {
        let mut guide = Self {
            program: LinearProgram::new(rows.width - 1),
            names: Vec::new(),
            has: (0..rows.len()).map(|row| row == 0).collect(),
            status: Status::Undecided,
        };
        let all = if rows.len() <= FEW_ROWS { rows.len() } else { 0 };
        (0..all).chain(independent.iter().copied()).for_each(|row| guide.admit(rows, row));
        guide
    }

    fn admit(&mut self, rows: &Rows, row: usize) {
        if !std::mem::replace(&mut self.has[row], true) {
            let floats = rows.get(row);
            self.program.push_row(&floats[1..rows.width], -floats[0], f64::INFINITY);
            self.names.push(row);
        }
    }

    /// Minimizes over the rows so far. Returns the least value, as far as floating point can tell.
    pub fn solve(&mut self, rows: &Rows, objective: &[f64], meter: &mut Meter) -> f64 {
        let direction: Vec<f64> = objective[1..rows.width].iter().map(|x| -x).collect();
        let before = self.program.pivots();
        self.status = self.program.maximize(&direction);
        let pivots = (self.program.pivots() - before) as usize + 1;
        meter.spend(CALL + (pivots * 16 * rows.stride + self.names.len()) * rows.stride);
        objective[0] - self.program.value()
    }

    /// Takes in the row that the last answer violates most. False if there is none.
    pub fn grow(&mut self, rows: &Rows, meter: &mut Meter) -> bool {
        if self.names.len() + 1 == rows.len() {
            return false;
        }
        meter.spend(rows.len() * rows.stride);
        let answers = [(0.0, self.program.ray()), (1.0, self.program.point())];
        let found = answers.into_iter().find_map(|(first, rest)| {
            rest.iter().any(|&x| x != 0.0 || first > 0.0).then_some(())?;
            let mut vector = [&[first], rest].concat();
            vector.resize(rows.stride, 0.0);
            let mut worst = (-SLIGHT * crate::numbers::largest(vector.iter().copied()), None);
            for (row, floats) in rows.iter().enumerate() {
                let value = dot(floats, &vector);
                if value < worst.0 && !self.has[row] {
                    worst = (value, Some(row));
                }
            }
            worst.1
        });
        let found = found.filter(|_| matches!(self.status, Status::Optimal | Status::Unbounded));
        found.map(|row| self.admit(rows, row)).is_some()
    }

    pub fn basis(&self) -> Vec<usize> {
        self.program.basis().map(|row| self.names[row]).collect()
    }

    /// The rows that prove the last answer.
    pub fn witnesses(&self) -> impl Iterator<Item = usize> {
        self.program.multipliers().map(|(row, _)| self.names[row])
    }
}
