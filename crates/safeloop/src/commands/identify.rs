//! `safeloop identify`: every model that explains a log, and the disturbance bound that it needs.

use std::path::PathBuf;
use std::time::Instant;

use problem::Samples;
use serde_json::json;
use sysid_smi::{ModelSet, Ranges};

use crate::files::excerpt;
use crate::findings::{self, Bounds};
use crate::outcome::{Answer, Failure, Outcome};
use crate::progress::Progress;
use crate::study::Study;
use crate::words::{number, paragraph, table};

const EXAMPLES: &str = "Examples:
  safeloop identify problem.toml
  safeloop identify problem.toml --bounds --json

Without a [disturbance] table, it finds the least bound that the log allows, and suggests one.";

/// A wider model does not fit a terminal.
const MOST_COLUMNS_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The problem file.
    problem: PathBuf,
    /// Study the disturbance bound, even though the file gives one.
    #[arg(long)]
    bounds: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let progress = Progress::start();
    progress.say("reading the log");
    let study = Study::read(&arguments.problem)?;
    progress.say("identifying");
    let (start, has_log) = (Instant::now(), !study.log.runs.is_empty());
    let samples = study.samples()?;
    let unstated = study.file.unstated.contains(&"disturbance");
    let bounds = (has_log && (unstated || arguments.bounds)).then(|| Bounds::new(&study, &samples));
    let mut answer = match bounds.transpose()? {
        None => stated(&study, samples)?,
        Some(bounds) => {
            let (glitches, warning) = bounds.outliers(&samples).unzip();
            let mut answer = match unstated {
                true => suggested(&study, samples, &bounds),
                false => stated(&study, samples),
            }
            .map_err(|failure| failure.with("bounds", bounds.json()))?;
            progress.say("trying an offset, lags and a delay");
            let (form, advice) = findings::better_form(&study).unzip();
            (answer.json["bounds"], answer.json["better_form"]) = (bounds.json(), form.into());
            answer.json["glitches"] = json!(glitches.unwrap_or_default());
            let [warning, advice] =
                [warning, advice].map(|note| note.as_deref().map(paragraph).unwrap_or_default());
            let parts = [answer.text, warning, advice, bounds.text()];
            answer.text =
                parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
            answer
        }
    };
    answer.json["seconds"] = start.elapsed().as_secs_f64().into();
    Ok(Some(answer))
}

/// The models under the file's own disturbance set.
fn stated(study: &Study, samples: Samples) -> Result<Answer, Failure> {
    let (steps, models) = (samples.len(), study.identify(samples)?);
    let mut answer = describe(study, &models, "");
    if steps > 0 {
        let (verdict, sentence) = findings::verdict(study, steps, models.least_disturbance_scale());
        answer.json["bound_verdict"] = verdict.into();
        answer.text += &format!("\n{}", paragraph(&sentence));
    }
    Ok(answer)
}

/// The models under the suggested bound, if there is one.
fn suggested(study: &Study, samples: Samples, bounds: &Bounds) -> Result<Answer, Failure> {
    let (steps, models) = (samples.len(), bounds.models(samples)?);
    Ok(match bounds.suggested() {
        Some(_) => describe(study, &models, ", under the bound that is suggested below,"),
        None => Answer { json: json!({ "steps": steps }), text: String::new() },
    })
}

fn describe(study: &Study, models: &ModelSet, condition: &str) -> Answer {
    let (layout, ranges, steps) = (study.layout(), models.ranges(), models.samples().len());
    let json = json!({
        "lower": layout.expand(&ranges.lower),
        "upper": layout.expand(&ranges.upper),
        "nominal": layout.expand(models.nominal()),
        "least_disturbance_scale": models.least_disturbance_scale(),
        "exact": models.is_exact(),
        "steps": steps,
    });
    let subject = format!("Every model that agrees with {}{condition}", study.source(steps));
    Answer { json, text: summary(study, &subject, &ranges) }
}

fn summary(study: &Study, subject: &str, ranges: &Ranges) -> String {
    let columns = study.regressor_names();
    let ends = ranges.lower.iter_rows().zip(ranges.upper.iter_rows());
    let labels = study.names().into_iter().map(|name| format!("next {}", excerpt(&name)));
    let range = |(low, high): (&f64, &f64)| match low == high {
        true => number(*low),
        false => format!("{} .. {}", number(*low), number(*high)),
    };
    if columns.len() > MOST_COLUMNS_SHOWN {
        let widest = |(label, (lower, upper)): (String, (&[f64], &[f64]))| {
            let width = |&j: &usize| upper[j] - lower[j];
            let j = (0..columns.len()).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
            vec![label, format!("from {}", columns[j]), range((&lower[j], &upper[j]))]
        };
        let title =
            format!("{subject} is bounded; --json gives every entry. The widest in each row:");
        return paragraph(&title) + &table(&labels.zip(ends).map(widest).collect::<Vec<_>>());
    }
    let mut rows = vec![[vec![String::new()], columns].concat()];
    for (label, (lower, upper)) in labels.zip(ends) {
        rows.push([label].into_iter().chain(lower.iter().zip(upper).map(range)).collect());
    }
    paragraph(&format!("{subject} lies within:")) + &table(&rows)
}
