//! `safeloop design`: a gain and a safe set, proved for every model that explains a log.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use certificate::Design;
use invariance::{Coverage, Options, Stage};
use serde_json::json;
use sysid_smi::ModelSet;

use crate::files::Output;
use crate::findings::{self, Attempt};
use crate::outcome::{Answer, Failure, Outcome};
use crate::problem_file::ProblemFile;
use crate::progress::Progress;
use crate::report::{self, Certified};
use crate::study::Study;
use crate::words::{list, number, paragraph, some_of, table};

const EXAMPLES: &str = "Examples:
  safeloop design problem.toml --out design.json --report report.html
  safeloop design problem.toml --out design.json --json --coverage

With no design, the exit code is 1, no design file is written, and the message says what would help.";

/// So many states give a lifted set's coverage with a standard error of 0.016 at most.
const COVERAGE_SAMPLES: usize = 1000;
/// A gain with more entries is left to the file.
const MOST_GAINS_SHOWN: usize = 6;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The problem file.
    problem: PathBuf,
    /// The design file to write.
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Also write a report: one HTML page, with charts.
    #[arg(long, value_name = "REPORT.html")]
    report: Option<PathBuf>,
    /// With --json, also measure the safe set's share of the limits, as the summary always does.
    #[arg(long)]
    coverage: bool,
    /// Where there is no design, do not try others to see what would help.
    #[arg(long)]
    no_advice: bool,
}

pub fn run(arguments: Arguments, as_json: bool) -> Outcome {
    let file = ProblemFile::read(&arguments.problem)?;
    file.require_sets()?;
    let options = file.design.options();
    options.validate(&file.problem).map_err(|error| file.failure(&error))?;
    let out = Output::claim(&arguments.out, &file.paths())?;
    let others = [file.paths(), vec![arguments.out.clone()]].concat();
    let report = report::claim(arguments.report.as_deref(), &others)?;
    let progress = Progress::start();
    progress.say("reading the log");
    let study = Study::of(file)?;

    let start = Instant::now();
    progress.say("identifying");
    let refused = |failure: &Failure| report::no_design(report.as_ref(), &study, failure);
    let models = study.identify(study.samples()?).inspect_err(refused)?;
    let options = Options { labels: study.labels(), ..options };
    let tell = |stage| {
        progress.say(match stage {
            Stage::Models => "bounding the models",
            Stage::Gain => "finding the gain",
            Stage::SafeSet { .. } => "finding the safe set",
            Stage::Proof => "proving the design",
        });
        ControlFlow::Continue(())
    };
    let design = invariance::design_with_progress(&models, &options, &tell).map_err(|error| {
        let (study, models, options) = (&study, &models, &options);
        Attempt { study, models, options, advise: !arguments.no_advice, progress: &progress }
            .failure(&error)
    });
    let design = design.inspect_err(refused)?;

    progress.say("judging the design");
    let coverage = (arguments.coverage || !as_json || report.is_some())
        .then(|| invariance::coverage(&design, COVERAGE_SAMPLES, options.threads));
    let (steps, step_notes) = findings::within_steps(&study, design.limits()).unzip();
    let (logged, scale) = (models.samples().len(), models.least_disturbance_scale());
    let (verdict, bound_note) =
        (logged > 0).then(|| findings::verdict(&study, logged, scale)).unzip();
    let notes: Vec<String> = (bound_note.into_iter())
        .chain(coverage.as_ref().and_then(findings::small_set))
        .chain(findings::beyond_log(&study, design.limits()))
        .chain(step_notes.into_iter().flatten())
        .collect();
    let refuted = verdict == Some("refuted");
    let assumption = findings::assumption(&study);
    let seconds = start.elapsed().as_secs_f64();
    out.write(design.to_json())?;
    if let Some(report) = &report {
        progress.say("drawing the report");
        let (study, models, design, notes) = (&study, &models, &design, &notes);
        report.write(Certified { study, models, design, coverage, notes, refuted }.page())?;
    }

    let (state, input) = design.operating_point();
    let json = json!({
        "status": "certified",
        "method": design.method().name(),
        "gain": design.gain(),
        "operating_point": { "state": state, "input": input },
        "rate": design.decay().map(|decay| decay.rate),
        "kappa": design.decay().map(|decay| decay.kappa),
        "nominal": design.nominal(),
        "least_disturbance_scale": (logged > 0).then_some(scale),
        "bound_verdict": verdict,
        "state": study.state_names(),
        "coverage": coverage.map(|c| json!({ "share": c.share, "upper_bound": c.upper_bound, "error": c.error })),
        "every": steps,
        "assumption": assumption,
        "notes": notes,
        "seconds": seconds,
    });
    let caveat = if refuted { " for a bound that the log refutes" } else { "" };
    let mut text = format!("Certified{caveat}, and written to {}.\n", out.path().display());
    text += &figures(&study, &models, &design, coverage.as_ref());
    [assumption].iter().chain(&notes).for_each(|note| text += &format!("\n{}", paragraph(note)));
    Ok(Some(Answer { json, text }))
}

fn figures(
    study: &Study,
    models: &ModelSet,
    design: &Design,
    coverage: Option<&Coverage>,
) -> String {
    let steps = models.samples().len();
    let need = match steps {
        0 => String::new(),
        _ => format!("; least disturbance scale {}", number(models.least_disturbance_scale())),
    };
    let fill =
        coverage.map_or_else(String::new, |coverage| format!(", {}", findings::fill(coverage)));
    let decay = design.decay().map_or("no decay rate could be certified".into(), |decay| {
        format!("rate {}, kappa {}", number(decay.rate), number(decay.kappa))
    });
    let gain = match design.gain() {
        gain if gain.as_slice().len() > MOST_GAINS_SHOWN => decay,
        gain => {
            let rows: Vec<String> = gain.iter_rows().map(|row| list(row, number)).collect();
            format!("[{}], {decay}", rows.join(", "))
        }
    };
    table(&[
        vec!["models".into(), format!("from {}{need}", study.source(steps))],
        vec!["state".into(), some_of(&study.state_names())],
        vec!["safe set".into(), format!("{}{fill}", design.method().name())],
        vec!["gain".into(), gain],
    ])
}
