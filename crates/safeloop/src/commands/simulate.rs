//! `safeloop simulate`: controllers against a simulated plant.

use std::path::PathBuf;

use certificate::Design;
use closed_loop::simulation::{Scenario, Trace, simulate};
use dense::Threads;
use safety_filter::Status;
use serde_json::{Value, json};

use crate::files::{Output, excerpt};
use crate::learning::has_no_room;
use crate::outcome::{Answer, Failure, Outcome};
use crate::progress::Progress;
use crate::report;
use crate::scenario_file::ScenarioFile;
use crate::sheet;
use crate::signals::Signals;
use crate::words::{counted, exact, number, table};

const EXAMPLES: &str = "Examples:
  safeloop demo converter --write .
  safeloop simulate scenario.toml --out run.csv --report run.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The scenario file. `safeloop demo --write` makes one to start from.
    scenario: PathBuf,
    /// Write every step of every controller to this CSV file.
    #[arg(long, value_name = "RUN.csv")]
    out: Option<PathBuf>,
    /// Also write a report: one HTML page, with charts.
    #[arg(long, value_name = "REPORT.html")]
    report: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let ScenarioFile { design, scenario, paths } = ScenarioFile::read(&arguments.scenario)?;
    let out = arguments.out.map(|out| Output::claim(&out, &paths)).transpose()?;
    let others: Vec<PathBuf> =
        paths.into_iter().chain(out.iter().map(|out| out.path().into())).collect();
    let report = report::claim(arguments.report.as_deref(), &others)?;
    let progress = Progress::start();
    progress.say("simulating");
    let traces =
        simulate(&design, &scenario, Threads::All).map_err(|error| match has_no_room(&error) {
            true => Failure::NoAnswer {
                status: "no-room",
                message: error.to_string(),
                details: Value::Null,
            },
            false => Failure::in_file(&arguments.scenario, error),
        })?;
    if let Some(out) = out {
        out.write(
            steps(&design, &scenario, &traces)
                .map_err(|error| Failure::in_file(out.path(), error))?,
        )?;
    }
    if let Some(report) = report {
        let remarks: Vec<String> = traces.iter().flat_map(remarks).collect();
        report.write(report::simulation(
            &arguments.scenario,
            &design,
            &scenario,
            &traces,
            &remarks,
        ))?;
    }
    Ok(Some(summary(&scenario, &traces)))
}

/// A row for each controller and step.
fn steps(design: &Design, scenario: &Scenario, traces: &[Trace]) -> csv::Result<Vec<u8>> {
    let (layout, mut bytes) = (design.problem().layout(), Vec::new());
    let Signals { outputs, inputs, measured, .. } = Signals::of(design);
    let of_outputs = |prefix: &str| outputs.iter().map(|name| format!("{prefix} {name}")).collect();
    let fixed = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
    let header = [
        fixed(&["controller", "step", "status"]),
        outputs.clone(),
        inputs,
        measured,
        of_outputs("disturbance"),
        of_outputs("target"),
        fixed(&["cost", "regret", "regret within limits"]),
    ];
    let mut writer = sheet::writer(&mut bytes);
    writer.write_record(header.iter().flatten().map(|name| sheet::text(name)))?;
    let origin = vec![0.0; layout.outputs];
    for trace in traces {
        let mut regrets = [0.0; 2];
        for (t, (state, cost)) in trace.states.iter_rows().zip(&trace.costs).enumerate() {
            let target =
                scenario.goal_at(t).map_or(&origin[..], |goal| &goal.cost.target[..layout.outputs]);
            let (outputs, measured) = (&state[..layout.outputs], &state[layout.measured_at()]);
            let numbers = [
                outputs,
                trace.inputs.row(t),
                measured,
                trace.disturbances.row(t),
                target,
                &[*cost],
            ];
            let mut row =
                vec![sheet::text(&trace.name), t.to_string(), trace.statuses[t].name().into()];
            row.extend(numbers.into_iter().flatten().copied().map(exact));
            for (regret, best) in regrets.iter_mut().zip([&trace.best, &trace.best_within_limits]) {
                best.iter().for_each(|best| *regret += cost - best.costs[t]);
                row.push(best.as_ref().map_or(String::new(), |_| exact(*regret)));
            }
            writer.write_record(row)?;
        }
    }
    writer.flush()?;
    drop(writer);
    Ok(bytes)
}

/// What else befell a controller, in sentences.
fn remarks(trace: &Trace) -> impl Iterator<Item = String> {
    let outside = trace.count(Status::Outside);
    let remarks = [
        (
            !trace.within_bound,
            "the disturbance left the design's set, so nothing was guaranteed".into(),
        ),
        (
            outside > 0,
            format!("the state was outside the safe set at {}", counted(outside, "step")),
        ),
        (
            trace.unstable,
            "its loop is unstable for this cost; leave `horizon` and `step` out".into(),
        ),
        (trace.diverged, format!("it diverged, and was stopped at step {}", trace.costs.len())),
        (trace.refuted, "no model explained its steps, so adaptation stopped".into()),
        (
            !trace.swaps.is_empty(),
            format!("a new design took over {}", counted(trace.swaps.len(), "time")),
        ),
    ];
    let held = remarks.into_iter().filter(|(holds, _)| *holds);
    held.map(|(_, remark)| format!("{}: {remark}.", excerpt(&trace.name)))
}

/// How each controller fared.
pub fn summary(scenario: &Scenario, traces: &[Trace]) -> Answer {
    let header = ["controller", "cost", "regret", "within limits", "corrected", "limits broken"];
    let (mut rows, mut notes) = (vec![header.map(String::from).to_vec()], String::new());
    for (trace, contender) in traces.iter().zip(&scenario.contenders) {
        let (name, shown) =
            (excerpt(&trace.name), |regret: Option<f64>| regret.map_or("-".into(), number));
        rows.push(vec![
            name.clone(),
            number(trace.cost()),
            shown(trace.regret()),
            shown(trace.regret_within_limits()),
            if contender.settings.unfiltered {
                "-".into()
            } else {
                counted(trace.count(Status::Corrected), "step")
            },
            if trace.violations.is_empty() {
                "never".into()
            } else {
                counted(trace.violations.len(), "step")
            },
        ]);
        notes.extend(remarks(trace).map(|remark| remark + "\n"));
    }
    let legend = match scenario.regret_memory {
        Some(_) => {
            "Regret is the cost beyond that of the best fixed policy in hindsight, and of the best that\nkeeps the limits. It is negative where a controller beats them.\n"
        }
        None => "",
    };
    let each = |trace: &Trace| {
        json!({
            "name": trace.name,
            "steps": trace.costs.len(),
            "cost": trace.cost(),
            "regret": trace.regret(),
            "regret_within_limits": trace.regret_within_limits(),
            "corrected": trace.count(Status::Corrected),
            "outside": trace.count(Status::Outside),
            "violations": trace.violations.len(),
            "redesigns": trace.swaps.len(),
            "within_bound": trace.within_bound,
            "unstable": trace.unstable,
            "diverged": trace.diverged,
            "adaptation_stopped": trace.refuted,
            "last_state": trace.states.iter_rows().next_back(),
        })
    };
    Answer {
        json: json!({ "steps": scenario.steps, "controllers": traces.iter().map(each).collect::<Vec<_>>() }),
        text: format!("{}\n{legend}{notes}", table(&rows)),
    }
}
