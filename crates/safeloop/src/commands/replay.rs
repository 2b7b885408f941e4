//! `safeloop replay`: hold a design to a new log.

use std::path::PathBuf;
use std::time::Instant;

use closed_loop::Replay;
use serde_json::json;

use crate::design_file::read_design;
use crate::log::{Column, ColumnFlags, Columns, Log, lines_of, same_period};
use crate::outcome::{Answer, Failure, Outcome};
use crate::words::{counted, number, paragraph};

const EXAMPLES: &str = "Examples:
  safeloop replay design.json tuesday.csv
  safeloop replay design.json bench.csv --states Vout --inputs Duty --time t

The columns are those that the design was made from, unless a flag names others.
The exit code is 1 if the log refutes the design.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The design file.
    design: PathBuf,
    /// New logs of the same plant.
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let design = read_design(&arguments.design)?;
    let (labels, layout) = (design.labels(), design.problem().layout());
    let flags = arguments.columns.columns();
    let chosen = |flag: &str, given: Vec<Column>, stored: &[String], size: usize| {
        let columns = if given.is_empty() {
            stored.iter().map(|name| Column::typed(name)).collect()
        } else {
            given
        };
        let fault = || Failure::BadInput(format!("--{flag} must name {}", counted(size, "column")));
        if columns.len() == size { Ok(columns) } else { Err(fault()) }
    };
    let columns = Columns {
        states: chosen("states", flags.states, &labels.states, layout.outputs)?,
        inputs: chosen("inputs", flags.inputs, &labels.inputs, layout.inputs)?,
        measured: chosen("measured", flags.measured, &labels.measured, layout.measured)?,
        time: flags.time.or(labels.time.as_deref().map(Column::typed)),
        ..flags
    };
    let log = Log::read(&arguments.columns.sources(&arguments.logs)?, &columns)?;
    let bad = |fault: String| Failure::in_file(&arguments.logs[0], fault);
    let every = labels.every.unwrap_or(1).max(1);
    if let Some((period, step)) = log.period.zip(labels.period)
        && !same_period(period * every as f64, step)
    {
        let (period, needed) = (number(period), number(step / every as f64));
        return Err(bad(format!("its rows are {period} apart, and the design needs {needed}")));
    }
    let samples = log.samples(&layout, every).map_err(|error| bad(error.to_string()))?;
    if samples.is_empty() {
        return Err(bad("no run is as long as one step of the design".into()));
    }

    let start = Instant::now();
    let replay = Replay::new(&design, &samples).map_err(|error| bad(error.to_string()))?;
    let [unexplained, conflicting] =
        [&replay.unexplained, &replay.conflicting].map(|steps| log.places(&layout, every, steps));
    // Listed models are not fitted to a log, so they have no scale.
    let scale = design.problem().models.is_empty().then_some(replay.least_disturbance_scale);
    let mut json = json!({
        "steps": samples.len(),
        "unexplained": unexplained,
        "conflicting": conflicting,
        "least_disturbance_scale": scale,
        "seconds": start.elapsed().as_secs_f64(),
    });
    let steps = counted(samples.len(), "step");
    let needs = scale.filter(|scale| scale.is_finite()).map_or_else(String::new, |scale| {
        let scale = number(scale);
        format!(
            " Together with the design's own steps, they need {scale} times its disturbance set."
        )
    });
    if replay.holds() {
        json["status"] = "explained".into();
        let text = paragraph(&format!("The design's models explain all {steps}.{needs}"));
        return Ok(Some(Answer { json, text }));
    }
    let fault = match unexplained.len() {
        0 => format!(
            "no one model explains all {steps}; those that conflict end at {}",
            lines_of(&conflicting)
        ),
        count => {
            format!("no model explains {count} of {steps}, which end at {}", lines_of(&unexplained))
        }
    };
    let message = format!(
        "{fault}.{needs} The design's guarantee does not hold for this plant: add the log to `data`, \
         widen `[disturbance]`, and design again."
    );
    Err(Failure::NoAnswer { status: "unexplained", message, details: json })
}
