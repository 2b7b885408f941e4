//! The polytope over the state, the input and a plan.
//!
//! With the plan moving on by itself, the plant and its plan are an autonomous system. A limit at
//! step `k` is a row over the system's present state, drawn in by the noise of `k` steps. Once a
//! limit's next row is implied by the rows so far, all its later ones are.

use active_set::LinearProgram;
use certificate::SafeSet;
use dense::{Matrix, dot};
use safety_filter::admission::{FAR, MARGIN};

use crate::frame::{Frame, Kind};
use crate::noise::Noise;
use crate::request::{Request, Stage, Stop};

/// What each step takes off a row: the verifier's three margins, and room for rounding.
const STEP_MARGIN: f64 = 3.5 * MARGIN;

/// The plan's steady state leaves this share of each limit's room free, or its rows would not end.
const STEADY_MARGIN: f64 = 0.01;

/// The last move keeps this share at each step. What it loses gives its own rows their margin.
const STEADY_HOLD: f64 = 1.0 - 10.0 * MARGIN;

/// A polytope with more entries than this is too slow to be a filter.
const MOST_ENTRIES: usize = 8_000_000;

/// `lower <= normal · (state, input, plan) <= upper`.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    normal: Vec<f64>,
    lower: f64,
    upper: f64,
}

/// A scaled plant under `u = gain x + move`, with its plan.
pub(crate) struct Prediction<'a> {
    pub frame: &'a Frame,
    pub step: &'a Matrix,
    pub gain: &'a Matrix,
    pub holds: Vec<f64>,
    pub noise: Noise,
}

/// Moves that last `1, growth, growth², ..` steps on average, and then a steady one.
pub(super) fn holds(moves: usize, growth: f64) -> Vec<f64> {
    (0..moves).map(|j| 1.0 - growth.powi(-(j as i32))).chain([STEADY_HOLD]).collect()
}

impl Prediction<'_> {
    fn size(&self) -> usize {
        self.frame.scale.len() + self.holds.len() * self.gain.rows()
    }

    /// For each limit, its row at the present step.
    pub fn limits(&self) -> Vec<Vec<Row>> {
        let chains = self.frame.limits.iter().map(|limit| {
            let mut normal = limit.normal.clone();
            normal.resize(self.size(), 0.0);
            vec![Row { normal, lower: limit.lower, upper: limit.upper }]
        });
        chains.collect()
    }

    /// What must hold now for `row` to hold at the next step, whatever the noise.
    pub fn earlier(&mut self, row: &Row) -> Row {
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

    /// The filter's polytope: each limit's first row, then its later ones, then the `others`. With
    /// it, for each row, the row that implies it a step later.
    pub fn assemble(&self, chains: &[Vec<Row>], others: &[Row]) -> (SafeSet, Vec<Option<usize>>) {
        let mut successors = vec![None; chains.len()];
        for (first, chain) in chains.iter().enumerate() {
            let mut before = first;
            for _ in 1..chain.len() {
                successors[before] = Some(successors.len());
                before = successors.len();
                successors.push(None);
            }
        }
        let rows: Vec<&Row> = chains
            .iter()
            .map(|chain| &chain[0])
            .chain(chains.iter().flat_map(|chain| &chain[1..]))
            .chain(others)
            .collect();
        successors.resize(rows.len(), None);
        let set = SafeSet {
            centre: self.frame.centre.clone(),
            scale: self.frame.scale.clone(),
            gain: self.gain.clone(),
            holds: self.holds.clone(),
            state_rows: self.frame.state_limits(),
            input_rows: chains.len() - self.frame.state_limits(),
            rows: Matrix::from_fn(rows.len(), self.size(), |i, j| rows[i].normal[j]),
            lower: rows.iter().map(|row| row.lower).collect(),
            upper: rows.iter().map(|row| row.upper).collect(),
        };
        (set, successors)
    }

    /// Rows that keep the plan's steady state inside what the noise leaves of the limits, none of
    /// them redundant, and a wide box around every move.
    fn plan_rows(&self, steady: &Matrix, taken: &[(f64, f64)]) -> Vec<Row> {
        let (inputs, pair, size) = (self.gain.rows(), self.frame.scale.len(), self.size());
        let mut program = LinearProgram::new(inputs);
        let mut rows = Vec::new();
        for (limit, (low, high)) in
            self.frame.limits.iter().zip(taken).filter(|(limit, _)| limit.kind != Kind::Measured)
        {
            let (lower, upper) = (
                (limit.lower - low) * (1.0 - STEADY_MARGIN),
                (limit.upper - high) * (1.0 - STEADY_MARGIN),
            );
            let unit = upper.min(-lower);
            let normal: Vec<f64> =
                steady.apply_transposed(&limit.normal).iter().map(|entry| entry / unit).collect();
            program.push_row(&normal, lower / unit, upper / unit);
            rows.push(Row { normal, lower: lower / unit, upper: upper / unit });
        }
        let mut kept = Vec::new();
        for (i, row) in rows.into_iter().enumerate() {
            program.set_bounds(i, f64::NEG_INFINITY, f64::INFINITY);
            if !implied(&mut program, &row, 0.0) {
                program.set_bounds(i, row.lower, row.upper);
                kept.push(Row { normal: [vec![0.0; size - inputs], row.normal].concat(), ..row });
            }
        }
        // Each move's box is a little wider than the next one's, which gives it its margin.
        kept.extend((pair..size).map(|place| {
            let bound = FAR - 1.0 - ((place - pair) / inputs) as f64;
            Row {
                normal: (0..size).map(|j| f64::from(j == place)).collect(),
                lower: -bound,
                upper: bound,
            }
        }));
        kept
    }

    /// The largest invariant set of the plant and its plan. The frame's centre is a steady state,
    /// `steady` gives the others, and `taken` what the noise takes of each limit in the long run.
    pub(super) fn invariant(
        &mut self,
        request: &Request<'_>,
        steady: &Matrix,
        taken: &[(f64, f64)],
    ) -> Result<(SafeSet, Vec<Option<usize>>), Stop> {
        let (others, mut chains) = (self.plan_rows(steady, taken), self.limits());
        let mut program = LinearProgram::new(self.size());
        let push = |program: &mut LinearProgram, row: &Row| {
            program.push_row(&row.normal, row.lower - MARGIN, row.upper + MARGIN)
        };
        others.iter().chain(chains.iter().flatten()).for_each(|row| _ = push(&mut program, row));

        // A test costs an LP and a row next to nothing, so rows are added in growing batches.
        let mut live: Vec<usize> = (0..chains.len()).collect();
        let mut horizon = 2 * self.holds.len();
        while !live.is_empty() {
            request.tell(Stage::SafeSet { step: horizon })?;
            for &i in &live {
                let own = matches!(self.frame.limits[i].kind, Kind::Output | Kind::Input);
                while chains[i].len() < horizon && (own || horizon > 2 * self.holds.len()) {
                    let row = self.earlier(&chains[i][chains[i].len() - 1]);
                    if !(row.lower < -2.0 * MARGIN && row.upper > 2.0 * MARGIN)
                        || program.rows() * self.size() > MOST_ENTRIES
                    {
                        return Err(Stop::Empty { proved: false });
                    }
                    push(&mut program, &row);
                    chains[i].push(row);
                }
            }
            live.retain(|&i| {
                !implied(&mut program, &self.earlier(&chains[i][chains[i].len() - 1]), MARGIN)
            });
            horizon += 2 + horizon / 4;
        }
        Ok(self.assemble(&chains, &others))
    }
}

/// Whether the program's rows keep `row` with `spare` left over.
fn implied(program: &mut LinearProgram, row: &Row, spare: f64) -> bool {
    let opposite: Vec<f64> = row.normal.iter().map(|entry| -entry).collect();
    // The last optimum may already show that they do not.
    let sides = [(&row.normal, row.upper - spare), (&opposite, -row.lower - spare)];
    sides.iter().all(|(direction, bound)| {
        bound.is_infinite() || {
            program.maximize(direction);
            dot(direction, program.point()).max(program.value()) <= *bound
        }
    })
}
