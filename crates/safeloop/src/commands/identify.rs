//! `safeloop identify`: every model that explains a log, and the disturbance bound that it needs.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use sysid_smi::{ModelSet, Ranges};

use crate::files::excerpt;
use crate::outcome::{Answer, Outcome};
use crate::progress::Progress;
use crate::study::Study;
use crate::words::{number, paragraph, table};

const EXAMPLES: &str = "Examples:
  safeloop identify problem.toml
  safeloop identify problem.toml --json

Without a [disturbance] table, it finds the least bound that the log allows, and suggests one.";

/// A wider model does not fit a terminal.
const MOST_COLUMNS_SHOWN: usize = 6;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The problem file.
    problem: PathBuf,
}

pub fn run(arguments: Arguments) -> Outcome {
    let progress = Progress::start();
    progress.say("reading the log");
    let study = Study::read(&arguments.problem)?;
    progress.say("identifying");
    let start = Instant::now();
    let models = study.identify(study.samples()?)?;
    let (layout, ranges) = (study.layout(), models.ranges());
    let seconds = start.elapsed().as_secs_f64();
    let json = json!({
        "lower": layout.expand(&ranges.lower),
        "upper": layout.expand(&ranges.upper),
        "nominal": layout.expand(models.nominal()),
        "least_disturbance_scale": models.least_disturbance_scale(),
        "steps": models.samples().len(),
        "seconds": seconds,
    });
    Ok(Some(Answer { json, text: summary(&study, &models, &ranges) }))
}

fn summary(study: &Study, models: &ModelSet, ranges: &Ranges) -> String {
    let (source, columns) = (study.source(models.samples().len()), study.regressor_names());
    if columns.len() > MOST_COLUMNS_SHOWN {
        let (rows, columns) = ranges.lower.shape();
        return paragraph(&format!(
            "The model of {source} has {rows} by {columns} entries, and all are bounded; --json \
             gives their ranges."
        ));
    }
    let mut rows = vec![[vec![String::new()], columns].concat()];
    let ends = ranges.lower.iter_rows().zip(ranges.upper.iter_rows());
    for (name, (lower, upper)) in study.names().iter().zip(ends) {
        let range = |(low, high): (&f64, &f64)| match low == high {
            true => number(*low),
            false => format!("{} .. {}", number(*low), number(*high)),
        };
        let label = format!("next {}", excerpt(name));
        rows.push([label].into_iter().chain(lower.iter().zip(upper).map(range)).collect());
    }
    paragraph(&format!("Every model that agrees with {source} lies within:")) + &table(&rows)
}
