//! The tables' rows as halfspaces for the solver.
//!
//! The solver's variables are the input, the plan and a slack. It measures plain distance, so a
//! variable that should be cheap to move is handed over shrunk by [`CHEAP`].

use active_set::Nearest;

use crate::Tables;
use crate::admission::MARGIN;

/// How much shorter a cheap variable's moves count. Its square is the weight of a proximal
/// term, whose pull on the input vanishes when the solve is repeated from its own answer. A
/// smaller one lets the plan wander from vertex to vertex, and a larger one makes it creep.
pub(crate) const CHEAP: f64 = 5e-3;

/// The solver's tolerance on a row, as a share of the limits. A hundred times its rounding.
pub(crate) const TOLERANCE: f64 = 1e-10;

/// How many broken rows one scan pools. More would mostly be mended by the first few.
const PICKS: usize = 8;

/// What a solve is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// The nearest input with a margin to spare, which shows that `Inside` would find a point.
    Roomy,
    /// The nearest input, at a state on the very edge of the safe set.
    Edge,
    /// Any point of the polytope: this decides whether a state is safe.
    Inside,
    /// The least slack by which every row but the input's own must be widened.
    Recovery,
}

impl Goal {
    /// How far inside their bounds the rows after the input's own are held.
    pub fn inset(self) -> f64 {
        if self == Self::Roomy { MARGIN } else { 0.0 }
    }

    /// What the solver's input and plan are multiplied by to give the real ones.
    pub fn stretch(self) -> (f64, f64) {
        match self {
            Self::Roomy | Self::Edge => (1.0, CHEAP.recip()),
            Self::Inside => (1.0, 1.0),
            Self::Recovery => (CHEAP.recip(), CHEAP.recip()),
        }
    }
}

/// The halfspaces at one state. Tag `2 i` is the upper side of row `i`, and `2 i + 1` the lower.
#[derive(Clone, Copy)]
pub(crate) struct Halfspaces<'a> {
    pub tables: &'a Tables<'a>,
    /// The state's part of each row.
    pub base: &'a [f64],
    pub goal: Goal,
}

impl Halfspaces<'_> {
    #[inline]
    fn is_soft(&self, row: usize) -> bool {
        row >= self.tables.state_rows + self.tables.input_rows
    }

    #[inline]
    pub fn bound(&self, tag: usize) -> f64 {
        let row = (tag / 2).min(self.base.len() - 1);
        let (base, tables) = (self.base[row], self.tables);
        let room =
            if tag.is_multiple_of(2) { tables.upper[row] - base } else { base - tables.lower[row] };
        if self.is_soft(row) { room - self.goal.inset() } else { room }
    }

    fn pool(&self, solver: &mut Nearest<'_>, tag: usize) -> bool {
        let (tables, row, bound) = (self.tables, tag / 2, self.bound(tag));
        let sign = if tag.is_multiple_of(2) { 1.0 } else { -1.0 };
        let (input, plan) = self.goal.stretch();
        let (rows, first) = (tables.rows(), tables.states * tables.rows() + row);
        let slack = if self.goal == Goal::Recovery && self.is_soft(row) { -1.0 } else { 0.0 };
        let normal =
            (0..tables.choices() + 1).map(|j| match tables.columns.get(first + j * rows) {
                Some(entry) => sign * entry * if j < tables.inputs { input } else { plan },
                None => slack,
            });
        bound.is_finite() && solver.add(tag, bound, normal)
    }

    /// Pools the input's own limits that a scaled input breaks; false if none is new to the solver.
    pub fn pool_own(&self, solver: &mut Nearest<'_>, input: &[f64]) -> bool {
        let (tables, mut any) = (self.tables, false);
        for row in tables.state_rows..tables.state_rows + tables.input_rows {
            let entry = |j: usize| tables.columns[(tables.states + j) * tables.rows() + row];
            let value =
                input.iter().enumerate().fold(self.base[row], |sum, (j, u)| sum + entry(j) * u);
            let below = tables.lower[row] - value > TOLERANCE;
            if below || value - tables.upper[row] > TOLERANCE {
                any |= self.pool(solver, 2 * row + usize::from(below));
            }
        }
        any
    }

    /// Pools the rows that `values` break most; false if none of them is new to the solver.
    ///
    /// A lifted set lists each limit at one step after another, so broken rows come in runs. One
    /// peak of each run is taken.
    pub fn pool_broken(&self, solver: &mut Nearest<'_>, values: &[f64], slack: f64) -> bool {
        let tables = self.tables;
        let mut peaks = [(TOLERANCE, usize::MAX); PICKS];
        let mut offer = |peak: (f64, usize)| {
            if let Some(place) = peaks.iter().position(|other| peak.0 > other.0) {
                peaks.copy_within(place..PICKS - 1, place + 1);
                peaks[place] = peak;
            }
        };
        let (mut last, mut rising) = (0.0, false);
        let tag = |row: usize| {
            2 * row + usize::from(values[row] < tables.lower[row].midpoint(tables.upper[row]))
        };
        let soft = self.goal.inset() - slack;
        let bounds = tables.lower.iter().zip(tables.upper);
        for (row, (value, (low, high))) in
            values.iter().zip(bounds).enumerate().skip(tables.state_rows)
        {
            let (over, under) = (value - high, low - value);
            let excess = if over > under { over } else { under }
                + if self.is_soft(row) { soft } else { 0.0 };
            if last > TOLERANCE && rising && excess <= last {
                offer((last, tag(row - 1)));
            }
            (rising, last) = (excess > last, excess);
        }
        if rising {
            offer((last, tag(values.len() - 1)));
        }
        let found = peaks.into_iter().take_while(|(_, tag)| *tag != usize::MAX);
        found.fold(false, |any, (_, tag)| self.pool(solver, tag) | any)
    }
}
