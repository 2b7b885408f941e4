//! Logs, and the steps that they record.

use dense::Matrix;
use serde::{Deserialize, Serialize};

use crate::{Error, Layout, MOST_ROWS, require};

/// An unbroken record of a plant: row `t` holds what was measured and applied at step `t`.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The outputs.
    pub outputs: Matrix,
    /// The inputs. The last row may be left out, since its effect was not seen.
    pub inputs: Matrix,
    /// The measured disturbances, with as many rows as the inputs; no columns if there are none.
    pub measured: Matrix,
}

impl Run {
    /// A run without measured disturbances.
    pub fn new(outputs: Matrix, inputs: Matrix) -> Self {
        Self { measured: Matrix::zeros(inputs.rows(), 0), outputs, inputs }
    }

    /// The run at a slower rate: the outputs of rows `first`, `first + every`, and so on, with the
    /// inputs and measured disturbances averaged over each step.
    pub fn thinned(&self, every: usize, first: usize) -> Self {
        let every = every.max(1);
        let kept: Vec<usize> = (first..self.outputs.rows()).step_by(every).collect();
        let means = |signal: &Matrix| {
            let steps =
                kept.len().saturating_sub(1).min(signal.rows().saturating_sub(first) / every);
            Matrix::from_fn(steps, signal.columns(), |step, j| {
                (0..every).map(|k| signal[(kept[step] + k, j)]).sum::<f64>() / every as f64
            })
        };
        let outputs = self.outputs.select_rows(&kept);
        Self { outputs, inputs: means(&self.inputs), measured: means(&self.measured) }
    }

    fn validate(&self, layout: &Layout) -> Result<(), Error> {
        let steps = self.outputs.rows().saturating_sub(1);
        [
            ("outputs", &self.outputs, layout.outputs),
            ("inputs", &self.inputs, layout.inputs),
            ("measured disturbances", &self.measured, layout.measured),
        ]
        .into_iter()
        .try_for_each(|(name, signal, columns)| {
            require(signal.columns() == columns && signal.rows() >= steps, "data", || {
                format!("the {name} need {columns} columns and a row for each of {steps} steps")
            })?;
            require(signal.is_finite(), "data", || format!("one of the {name} is not finite"))
        })
    }
}

/// Where a sample comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The place of its run in the list of runs.
    pub run: usize,
    /// The row of that run in which the step starts. Its result is in the next row.
    pub row: usize,
}

/// Steps of a plant, each a regressor and the outputs that followed it. Their order does not matter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Samples {
    /// A row `φ` for each step.
    pub regressors: Matrix,
    /// A row `y+` for each step.
    pub results: Matrix,
}

/// The rows of a run at which a step starts whose regressor lies wholly in the run.
fn steps(layout: &Layout, run: &Run) -> std::ops::Range<usize> {
    layout.lags - 1 + layout.delay..run.outputs.rows().saturating_sub(1)
}

impl Samples {
    /// No steps at all.
    pub fn none(layout: &Layout) -> Self {
        let regressors = Matrix::zeros(0, layout.regressors());
        Self { regressors, results: Matrix::zeros(0, layout.outputs) }
    }

    /// Every step of these runs, in order. No step joins two runs.
    ///
    /// # Errors
    /// If a run does not fit the layout or is not finite, or there are over [`MOST_ROWS`] rows.
    pub fn from_runs(layout: &Layout, runs: &[Run]) -> Result<Self, Error> {
        require(layout.lags > 0, "lags", || "must be at least 1".into())?;
        let rows: usize = runs.iter().map(|run| run.outputs.rows()).sum();
        require(rows <= MOST_ROWS, "data", || {
            format!("{rows} rows are more than the {MOST_ROWS} that a problem may have")
        })?;
        runs.iter().try_for_each(|run| run.validate(layout))?;
        let count = runs.iter().map(|run| steps(layout, run).len()).sum();
        let mut regressors = Matrix::zeros(count, layout.regressors());
        let mut results = Matrix::zeros(count, layout.outputs);
        let all = runs.iter().flat_map(|run| steps(layout, run).map(move |t| (run, t)));
        for (i, (run, t)) in all.enumerate() {
            let acting = t - layout.delay;
            let outputs = (0..layout.lags).map(|age| run.outputs.row(t - age));
            let inputs = (1..layout.lags).chain([0]).map(|age| run.inputs.row(acting - age));
            let entries = outputs.chain(inputs).chain([run.measured.row(t), &[1.0]]).flatten();
            regressors
                .row_mut(i)
                .iter_mut()
                .zip(entries)
                .for_each(|(place, entry)| *place = *entry);
            results.row_mut(i).copy_from_slice(run.outputs.row(t + 1));
        }
        Ok(Self { regressors, results })
    }

    /// Where sample `index` of [`Self::from_runs`] comes from.
    pub fn origin(layout: &Layout, runs: &[Run], mut index: usize) -> Option<Origin> {
        for (run, rows) in runs.iter().map(|run| steps(layout, run)).enumerate() {
            if index < rows.len() {
                return Some(Origin { run, row: rows.start + index });
            }
            index -= rows.len();
        }
        None
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.results.rows()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of these steps, in this order.
    pub fn select(&self, steps: &[usize]) -> Self {
        let regressors = self.regressors.select_rows(steps);
        Self { regressors, results: self.results.select_rows(steps) }
    }

    /// Checks that the steps fit a layout and are finite.
    ///
    /// # Errors
    /// If they do not.
    pub fn validate(&self, layout: &Layout) -> Result<(), Error> {
        let fits = |part: &Matrix, columns| {
            part.rows() == self.len()
                && (self.is_empty() || part.columns() == columns)
                && part.is_finite()
        };
        require(
            fits(&self.regressors, layout.regressors()) && fits(&self.results, layout.outputs),
            "data",
            || "the samples do not fit the problem, or are not finite".into(),
        )
    }
}
