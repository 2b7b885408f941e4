//! The polytope over the state, the input and a plan.
//!
//! With the plan moving on by itself, the plant and its plan are an autonomous system. A limit at
//! step `k` is a row over the system's present state, drawn in by the noise of `k` steps. Once a
//! limit's next row is implied by the rows so far, all its later ones are.

use certificate::{Combination, SafeSet};
use dense::Matrix;
use safety_filter::admission::{FAR, MARGIN};

use super::implication::Rows;
use crate::frame::{Frame, Kind, Limit};
use crate::noise::Noise;
use crate::request::{Request, Stage, Stop};

/// What each step takes off a row: the verifier's three margins, and room for rounding.
const STEP_MARGIN: f64 = 3.5 * MARGIN;

/// The last move keeps this share at each step. What it loses gives its own rows their margin.
pub(super) const STEADY_HOLD: f64 = 1.0 - 10.0 * MARGIN;

/// A polytope with more entries than this is too slow to be a filter.
const MOST_ENTRIES: usize = 8_000_000;

/// `lower <= normal · (state, input, plan) <= upper`.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub normal: Vec<f64>,
    pub lower: f64,
    pub upper: f64,
}

/// A scaled plant under `u = gain x + move`, with its plan.
pub(crate) struct Prediction<'a> {
    pub frame: &'a Frame,
    pub step: &'a Matrix,
    pub gain: &'a Matrix,
    pub holds: Vec<f64>,
    pub noise: Noise,
}

impl Prediction<'_> {
    fn size(&self) -> usize {
        self.frame.scale.len() + self.holds.len() * self.gain.rows()
    }

    /// For each limit, its rows at the present step and at `steps` later ones.
    pub fn chains(&mut self, steps: usize) -> Vec<Vec<Row>> {
        let frame = self.frame;
        let chain = |limit: &Limit| {
            let mut normal = limit.normal.clone();
            normal.resize(self.size(), 0.0);
            let mut chain = vec![Row { normal, lower: limit.lower, upper: limit.upper }];
            // The rows of an entry that remembers a signal mostly follow from the signal's own.
            let own = matches!(limit.kind, Kind::Output | Kind::Input);
            (0..if own { steps } else { 0 }).for_each(|k| chain.push(self.earlier(&chain[k])));
            chain
        };
        frame.limits.iter().map(chain).collect()
    }

    /// What must hold now for `row` to hold at the next step, whatever the noise.
    fn earlier(&mut self, row: &Row) -> Row {
        let (inputs, states) = self.gain.shape();
        let (on_input, on_plan) = row.normal[states..].split_at(inputs);
        let mut on_state = self.gain.apply_transposed(on_input);
        on_state.iter_mut().zip(&row.normal).for_each(|(sum, own)| *sum += own);
        let mut normal = self.step.apply_transposed(&on_state);
        let constant = normal.pop().unwrap_or(0.0);
        normal.extend((0..on_plan.len()).map(|k| {
            let passed = k
                .checked_sub(inputs)
                .map_or_else(|| on_input[k], |k| (1.0 - self.holds[k / inputs]) * on_plan[k]);
            self.holds[k / inputs] * on_plan[k] + passed
        }));
        let (low, high) = self.noise.range(&on_state);
        Row {
            normal,
            lower: row.lower - constant - low + STEP_MARGIN,
            upper: row.upper - constant - high - STEP_MARGIN,
        }
    }

    /// The filter's polytope: each limit's first row, then its later ones, then the `others`.
    pub fn assemble(&self, chains: &[Vec<Row>], others: &[Row]) -> SafeSet {
        let rows: Vec<&Row> = chains
            .iter()
            .map(|chain| &chain[0])
            .chain(chains.iter().flat_map(|chain| &chain[1..]))
            .chain(others)
            .collect();
        SafeSet {
            centre: self.frame.centre.clone(),
            scale: self.frame.scale.clone(),
            gain: self.gain.clone(),
            holds: self.holds.clone(),
            state_rows: self.frame.state_limits(),
            input_rows: chains.len() - self.frame.state_limits(),
            rows: Matrix::from_fn(rows.len(), self.size(), |i, j| rows[i].normal[j]),
            lower: rows.iter().map(|row| row.lower).collect(),
            upper: rows.iter().map(|row| row.upper).collect(),
        }
    }

    /// A wide box around every move, and then the `steady` rows on the last one.
    pub(super) fn plan_rows(&self, steady: &[Row]) -> Vec<Row> {
        let (inputs, pair, size) = (self.gain.rows(), self.frame.scale.len(), self.size());
        // Each move's box is a little wider than the next one's, which gives it its margin.
        let boxed = (pair..size).map(|place| {
            let bound = FAR - 1.0 - ((place - pair) / inputs) as f64;
            let normal = (0..size).map(|j| f64::from(j == place)).collect();
            Row { normal, lower: -bound, upper: bound }
        });
        let last = |row: &Row| Row {
            normal: [&vec![0.0; size - inputs], &row.normal[..]].concat(),
            ..*row
        };
        boxed.chain(steady.iter().map(last)).collect()
    }

    /// The largest invariant set of the plant and its plan, and the reason for each of its rows.
    /// The frame's centre is a steady state, and `steady` limits the last move.
    pub(super) fn invariant(
        &mut self,
        request: &Request<'_>,
        steady: &[Row],
    ) -> Result<(SafeSet, Vec<Vec<Combination>>), Stop> {
        let mut horizon = 2 * self.holds.len();
        let (others, mut chains) = (self.plan_rows(steady), self.chains(horizon));
        let mut rows = Rows::new(self.size(), self.frame.scale.len());
        others.iter().for_each(|row| _ = rows.push(row));
        let mut numbers = vec![Vec::new(); chains.len()];
        let mut ends: Vec<Option<Vec<Combination>>> = vec![None; chains.len()];

        // A test costs an LP and a row next to nothing, so rows are added in growing batches.
        loop {
            request.tell(Stage::SafeSet { step: horizon })?;
            for (chain, numbers) in chains.iter().zip(&mut numbers) {
                for row in &chain[numbers.len()..] {
                    let open = row.lower < -2.0 * MARGIN && row.upper > 2.0 * MARGIN;
                    if !open || rows.len() * self.size() > MOST_ENTRIES {
                        return Err(Stop::Empty { proved: false });
                    }
                    numbers.push(rows.push(row));
                }
            }
            horizon += 2 + horizon / 4;
            for (chain, end) in chains.iter_mut().zip(&mut ends).filter(|(_, end)| end.is_none()) {
                *end = rows.imply(&self.earlier(&chain[chain.len() - 1]));
                while end.is_none() && chain.len() <= horizon {
                    chain.push(self.earlier(&chain[chain.len() - 1]));
                }
            }
            if ends.iter().all(Option::is_some) {
                break;
            }
        }

        let boxed = others.len() - steady.len();
        let mut reasons: Vec<Vec<Combination>> = vec![vec![Vec::new()]; rows.len()];
        (boxed..others.len()).for_each(|row| reasons[row][0].push((row, STEADY_HOLD)));
        for (numbers, end) in numbers.iter().zip(ends.into_iter().flatten()) {
            numbers.windows(2).for_each(|pair| reasons[pair[0]][0].push((pair[1], 1.0)));
            reasons[numbers[numbers.len() - 1]] = end;
        }
        let firsts = numbers.iter().map(|numbers| numbers[0]);
        let later = numbers.iter().flat_map(|numbers| numbers[1..].iter().copied());
        let order: Vec<usize> = firsts.chain(later).chain(0..others.len()).collect();
        Ok((self.assemble(&chains, &others), reordered(reasons, &order)))
    }
}

/// The reasons for rows that are listed anew, with old row `order[k]` in place `k`.
fn reordered(mut reasons: Vec<Vec<Combination>>, order: &[usize]) -> Vec<Vec<Combination>> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
    reasons.iter_mut().flatten().flatten().for_each(|(row, _)| *row = places[*row]);
    order.iter().map(|&row| std::mem::take(&mut reasons[row])).collect()
}
