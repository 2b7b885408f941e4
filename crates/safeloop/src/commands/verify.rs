//! `safeloop verify`: prove a design again.

use std::path::PathBuf;
use std::time::Instant;

use certificate::{Claim, Design, Error};
use serde_json::json;

use crate::design_file::refusal;
use crate::files::read_text;
use crate::outcome::{Answer, Outcome};
use crate::problem_file::DesignTable;
use crate::study::Study;
use crate::words::{counted, number, paragraph};

const EXAMPLES: &str = "Examples:
  safeloop verify design.json
  safeloop verify design.json --problem problem.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The design file.
    design: PathBuf,
    /// Also prove that the design is for this problem file and its logs.
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let text = read_text(&arguments.design)?;
    let study = arguments.problem.as_deref().map(Study::read).transpose()?;
    let refused = |error| refusal(&arguments.design, &error);
    let start = Instant::now();
    let design = Design::from_json(&text).map_err(refused)?;

    // Priors narrow the models that the steps allow, and listed models take their place.
    let stated = design.problem().priors.is_some() || !design.problem().models.is_empty();
    let models = match &study {
        Some(study) => {
            study.file.require_sets()?;
            let samples = study.samples()?;
            design.check_against(study.problem(), &samples).map_err(refused)?;
            check_request(&design, &study.file.design).map_err(refused)?;
            // A claim about every model that explains a log is empty if none does.
            let source = study.source(samples.len());
            study.identify(samples)?;
            format!("{source}, with the sets of {}", study.file.path.display())
        }
        None if stated => "what the design states of its plant".into(),
        None => format!("the {} stored in the design", counted(design.samples().len(), "step")),
    };
    let decay = design.decay();
    let gain = decay.map_or_else(String::new, |decay| {
        format!(" The gain has rate {} and kappa {}.", number(decay.rate), number(decay.kappa))
    });
    let method = design.method().name();
    let text = paragraph(&format!(
        "Proved: the {method} safe set lies within the limits, and the filter keeps the state in it \
         for every disturbance in the set and every model that agrees with {models}.{gain}"
    ));
    let json = json!({
        "status": "verified",
        "method": method,
        "rate": decay.map(|decay| decay.rate),
        "kappa": decay.map(|decay| decay.kappa),
        "seconds": start.elapsed().as_secs_f64(),
    });
    Ok(Some(Answer { json, text }))
}

/// Fails unless the design has the rate and the gain that the problem file asks for.
fn check_request(design: &Design, asked: &DesignTable) -> Result<(), Error> {
    let has_rate = |rate: f64| design.decay().is_some_and(|decay| decay.rate <= rate);
    let detail = match asked {
        DesignTable { rate: Some(rate), .. } if !has_rate(*rate) => {
            format!("it lacks the rate {rate}")
        }
        DesignTable { gain: Some(gain), .. } if gain != design.gain() => {
            "it has another gain".into()
        }
        _ => return Ok(()),
    };
    Err(Error::Unproved { claim: Claim::Log, detail })
}
