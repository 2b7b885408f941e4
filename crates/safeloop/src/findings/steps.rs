//! What `every` hides from the model.

use closed_loop::{WithinSteps, every_start, least_scale, other_starts};
use problem::Bounds;
use serde_json::{Value, json};

use crate::files::excerpt;
use crate::study::Study;
use crate::words::{counted, number, percent, some_of};

/// The findings for a program, and as sentences. `limits` bounds the whole state and then the input.
pub fn within_steps(study: &Study, limits: &Bounds) -> Option<(Value, Vec<String>)> {
    let (layout, every, runs) = (study.layout(), study.file.every, &study.log.runs);
    if every == 1 || runs.is_empty() {
        return None;
    }
    let within = WithinSteps::measure(&layout, runs, every)?;
    let starts = other_starts(study.problem(), runs, every);
    let names: Vec<String> = study.names().iter().map(|name| excerpt(name)).collect();
    let radii = &limits.radii()[layout.input_at(0)];
    let movement: Vec<f64> =
        within.movement.iter().zip(radii).map(|(moved, radius)| moved / (2.0 * radius)).collect();
    let labels = study.labels();

    let period = labels.period.zip(labels.time).map_or_else(String::new, |(period, time)| {
        format!(", which is {} on the clock of `{}`", number(period), excerpt(&time))
    });
    let mut notes = vec![format!(
        "Call the filter once in {every} rows{period}, and hold its input that long."
    )];
    let refuting = starts.iter().filter(|(_, scale)| *scale > 1.0).count();
    let together =
        every_start(&layout, runs, every).and_then(|all| least_scale(study.problem(), all));
    if let Some(scale) = together {
        let (tried, needed) = (counted(starts.len(), "other start row"), number(scale));
        notes.push(match scale <= 1.0 {
            true => format!("The steps from {tried} fit the disturbance set too; together they need {} of it.", percent(scale)),
            false => format!(
                "Warning: the log refutes the disturbance set once its steps may start in any row; \
                 {refuting} of {tried} do so alone. The plant took those steps too, so make the set \
                 more than {needed} times as large."
            ),
        });
    }
    let strays = names.iter().zip(&within.overshoot).filter(|(_, by)| **by > 0.0);
    let strays: Vec<String> =
        strays.map(|(name, by)| format!("`{name}` by up to {}", number(*by))).collect();
    notes.push(match strays.is_empty() {
        true => "The limits hold at the samples. In the log, no state overshoots between them.".into(),
        false => format!(
            "The limits hold only at the samples. Between them the log overshoots, {}; leave that margin.",
            some_of(&strays)
        ),
    });
    for (j, &moved) in movement.iter().enumerate().filter(|(_, moved)| **moved > 0.0) {
        let effect = within.bias[j].map_or_else(String::new, |bias| {
            let (name, mean, held) = (&names[bias.output], number(bias.from_mean), number(bias.held));
            format!(": least squares gives its effect on `{name}` as {mean}, and as {held} once its slope is fitted too")
        });
        notes.push(format!(
            "`{}` moved by up to {} of its range within a step. The model sees only its mean, which \
             can bias B{effect}. A log with the input held over each step avoids that.",
            names[layout.outputs + j],
            percent(moved)
        ));
    }
    let starts: Vec<Value> = starts
        .iter()
        .map(|(row, scale)| json!({ "row": row, "least_disturbance_scale": scale }))
        .collect();
    let bias = within.bias.iter().map(|bias| {
        bias.map(
            |bias| json!({ "state": bias.output, "from_mean": bias.from_mean, "held": bias.held }),
        )
    });
    let json = json!({
        "rows": every,
        "period": labels.period,
        "other_starts": starts,
        "scale_from_any_start": together,
        "overshoot": within.overshoot,
        "input_movement": movement,
        "input_bias": bias.collect::<Vec<_>>(),
    });
    Some((json, notes))
}
