//! Whether some rows imply another, with multipliers that will satisfy the verifier.

use active_set::kernel::axpy;
use active_set::{LinearProgram, Status};
use certificate::Combination;
use safety_filter::admission::{FAR, MARGIN, NEAR};

use super::plan::Row;

/// Rows over a state, an input and a plan, each widened by a margin as the verifier widens it.
pub(super) struct Rows {
    program: LinearProgram,
    rows: Vec<Row>,
    /// The number of entries before the plan.
    pair: usize,
}

impl Rows {
    pub fn new(size: usize, pair: usize) -> Self {
        Self { program: LinearProgram::new(size), rows: Vec::new(), pair }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Adds a row, and returns its number.
    pub fn push(&mut self, row: &Row) -> usize {
        let (lower, upper) = (row.lower - MARGIN, row.upper + MARGIN);
        self.rows.push(Row { normal: row.normal.clone(), lower, upper });
        self.program.push_row(&row.normal, lower, upper)
    }

    /// Whether a combination keeps `row` above its lower bound, and whether under its upper one,
    /// with a margin to spare beyond what the multipliers' rounding leaves over.
    fn keeps(&self, combination: &Combination, row: &Row) -> (bool, bool) {
        let (mut remainder, mut low, mut high) = (row.normal.clone(), -MARGIN, MARGIN);
        for &(k, multiplier) in combination {
            let Row { normal, lower, upper } = &self.rows[k];
            let (a, b) = (multiplier * lower, multiplier * upper);
            (low, high) = (low + a.min(b), high + a.max(b));
            axpy(-multiplier, normal, &mut remainder);
        }
        let reach = |(j, rest): (usize, &f64)| rest.abs() * if j < self.pair { NEAR } else { FAR };
        let spill: f64 = remainder.iter().enumerate().map(reach).sum();
        (row.lower <= low - spill, high + spill <= row.upper)
    }

    /// The multipliers of the least (`sign` -1) or the greatest (1) value of a row.
    fn combination(&mut self, row: &Row, sign: f64) -> Option<Combination> {
        let direction: Vec<f64> = row.normal.iter().map(|entry| sign * entry).collect();
        (self.program.maximize(&direction) == Status::Optimal).then(|| {
            let used = self.program.multipliers().filter(|(_, multiplier)| *multiplier != 0.0);
            used.map(|(k, multiplier)| (k, sign * multiplier)).collect()
        })
    }

    /// Combinations that imply both sides of `row`. Where the rows are symmetric, one does.
    pub fn imply(&mut self, row: &Row) -> Option<Vec<Combination>> {
        let above = self.combination(row, 1.0)?;
        match self.keeps(&above, row) {
            (_, false) => None,
            (true, true) => Some(vec![above]),
            (false, true) => {
                let below = self.combination(row, -1.0)?;
                self.keeps(&below, row).0.then(|| vec![above, below])
            }
        }
    }
}
