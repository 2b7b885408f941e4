//! `safeloop init`: a commented problem file, from a log.

use std::path::{Path, PathBuf};

use closed_loop::BetterForm;
use problem::Structure;
use serde_json::json;

use crate::files::{Output, excerpt};
use crate::findings::{Bounds, changed_keys};
use crate::log::{self, Column, ColumnFlags, Columns, Log, Source};
use crate::outcome::{Answer, Failure, Outcome};
use crate::problem_file::{ProblemFile, draft};
use crate::progress::Progress;
use crate::study::Study;
use crate::words::{paragraph, percent};

const EXAMPLES: &str = "Examples:
  safeloop init oven.csv --states temperature --inputs heater
  safeloop init monday.csv tuesday.csv --states T1,T2 --inputs Q1 --every 30 --out rig.toml

Columns named x1, x2, .., u1, .. and d1, .. need no flags, and nor does a time column.
Unless --offset, --lags or --delay is given, it tries them and keeps what fits much better.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The logs of one plant.
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
    /// The rows of the log in one step of the controller.
    #[arg(long, value_name = "ROWS", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=problem::MOST_ROWS as i64))]
    every: u32,
    /// The plant has an unknown constant term.
    #[arg(long)]
    offset: bool,
    /// The next output depends on so many steps of outputs and inputs.
    #[arg(long, value_name = "STEPS")]
    lags: Option<usize>,
    /// An input acts so many steps after it is applied.
    #[arg(long, value_name = "STEPS")]
    delay: Option<usize>,
    /// The problem file to write.
    #[arg(long, short, value_name = "FILE", default_value = "problem.toml")]
    out: PathBuf,
    /// Replace that file if it exists.
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let out = Output::claim(&arguments.out, &arguments.logs)?;
    if arguments.out.is_file() && !arguments.force {
        let fault = "exists already; name another file with --out, or replace it with --force";
        return Err(Failure::in_file(&arguments.out, fault));
    }
    let progress = Progress::start();
    progress.say("reading the log");
    let sources = arguments.columns.sources(&arguments.logs)?;
    let mut notes = Vec::new();
    let (log, columns) = read(&sources, arguments.columns.columns(), &mut notes)?;

    // Without an offset the plant rests at zero, which limits taken from this log would leave out.
    let ranges = log.ranges();
    let away =
        ranges.lower.iter().zip(&ranges.upper).any(|(low, high)| *low >= 0.0 || *high <= 0.0);
    let structure = Structure {
        offset: arguments.offset || away,
        lags: arguments.lags.unwrap_or(1),
        delay: arguments.delay.unwrap_or(0),
    };
    let every = arguments.every as usize;
    let file = ProblemFile::new(&arguments.out, sources, columns, &ranges, structure, every)
        .map_err(|error| Failure::BadInput(error.to_string()))?;
    let mut study = Study { file, log };
    if !arguments.offset && arguments.lags.or(arguments.delay).is_none() {
        progress.say("trying an offset, lags and a delay");
        if let Some(form) = BetterForm::find(study.problem(), &study.log.runs, every) {
            study.file.problem.structure = form.structure;
            let (keys, share) =
                (changed_keys(structure, form.structure), percent(form.bound_ratio));
            notes.push(format!("It sets {keys}, which cuts the disturbance bound to {share}."));
        }
    }

    progress.say("finding the disturbance bound");
    let samples = study.samples()?;
    let bounds = Bounds::new(&study, &samples)?;
    let path = arguments.out.display();
    notes.extend(bounds.outliers(&samples).map(|(_, warning)| warning));
    if let Err(Failure::NoAnswer { status: "uninformative", message, .. }) =
        bounds.models(samples.clone())
    {
        notes.push(format!("Warning: {message}"));
    }
    out.write(draft(&study, &out, bounds.keys().as_deref())?)?;
    let next = match bounds.suggested() {
        Some(_) => "",
        None => "The log is too short to suggest a `[disturbance]`, so give one. ",
    };
    notes.push(format!(
        "{next}The limits in `[state]` and `[input]` are only the ranges that the log covers: put \
         in the real ones. Then `safeloop identify {path} --bounds` shows what the bound rests on, \
         and `safeloop design {path} --out design.json` makes the safe set."
    ));
    let json = json!({
        "file": path.to_string(),
        "structure": study.problem().structure,
        "bounds": bounds.json(),
        "notes": notes,
    });
    let source = study.source(samples.len());
    let text = paragraph(&format!("Wrote {path}, from {source}. {}", notes.join(" ")));
    Ok(Some(Answer { json, text }))
}

/// Reads the logs, and tells from the first header what the flags leave open.
fn read(
    sources: &[Source],
    mut columns: Columns,
    notes: &mut Vec<String>,
) -> Result<(Log, Columns), Failure> {
    let first = &sources[0].path;
    let names = log::survey(first, &columns)?;
    if columns.states.is_empty() && columns.inputs.is_empty() && columns.measured.is_empty() {
        [columns.states, columns.inputs, columns.measured] =
            ['x', 'u', 'd'].map(|letter| numbered(&names, letter));
    }
    if columns.states.is_empty() || columns.inputs.is_empty() {
        return Err(unnamed(first, &names));
    }
    if let Some((name, timed)) = columns.with_clock(&names) {
        match Log::read(sources, &timed) {
            Ok(log) => return Ok((log, timed)),
            Err(_) => notes.push(format!(
                "Warning: `{}` does not serve as the time (`--time` with that column says why), so \
                 the rows are taken as evenly spaced, and a gap would go unseen.",
                excerpt(name)
            )),
        }
    }
    Ok((Log::read(sources, &columns)?, columns))
}

/// The columns `x1`, `x2`, and so on, for as long as there are such.
fn numbered(names: &[String], letter: char) -> Vec<Column> {
    let columns = (1..).map(|k| Column::Name(format!("{letter}{k}")));
    columns.take_while(|column| !column.places(names).is_empty()).collect()
}

fn unnamed(path: &Path, names: &[String]) -> Failure {
    let has = match names {
        [] => "It has no header, so give the columns' numbers, from 0".into(),
        _ => format!("Its columns are {}", log::listed(names)),
    };
    Failure::in_file(
        path,
        format_args!("say what is measured with --states, and what is set with --inputs. {has}"),
    )
}
