//! Simulated runs, and the report of `safeloop simulate`.

use std::path::Path;

use certificate::Design;
use closed_loop::simulation::{Scenario, Trace};
use plot::{Chart, Color};
use safety_filter::Status;

use super::page::{Page, Tone, steps};
use super::safe_set;
use crate::signals::Signals;
use crate::words::{counted, number};

/// A chart is cut this many half ranges from the middle of the limits, so that a run which
/// diverges does not flatten the others.
const VIEW: f64 = 3.0;
const MOST_PLANES: usize = 4;

pub fn simulation(
    subject: &Path,
    design: &Design,
    scenario: &Scenario,
    traces: &[Trace],
    remarks: &[String],
) -> String {
    let mut page = Page::new("Simulation", subject);
    verdict(&mut page, scenario, traces);
    scores(&mut page, scenario, traces);
    remarks.iter().for_each(|remark| page.notice(Tone::Doubtful, "", remark));
    page.section("Outputs and inputs");
    signals(&mut page, design, scenario, traces);
    page.section("Cost");
    costs(&mut page, traces);

    page.section("Paths in the safe set");
    let states = design.gain().columns();
    page.charts(safe_set::planes(design, MOST_PLANES).0.iter().map(|plane| {
        let chart = with_each(safe_set::shadow(design, plane), traces, |chart, trace, color| {
            let [x, y] = plane.axes.map(|entry| column(trace, entry, states));
            chart.line(&trace.name, &x, &y, color)
        });
        let cuts = [Chart::x_range, Chart::y_range].into_iter().zip(plane.axes);
        cuts.fold(chart, |chart, (cut, entry)| within_view(chart, cut, design, traces, entry))
    }));

    page.section("Disturbances");
    page.charts(Signals::of(design).outputs.iter().enumerate().map(|(i, name)| {
        let chart = Chart::new(&format!("on {name}")).labels("step", "");
        with_each(chart, traces, |chart, trace, color| {
            let values = trace.disturbances.column_at(i);
            let shared = traces.iter().all(|other| other.disturbances == trace.disturbances);
            match shared {
                true => chart.line("", &steps(values.len()), &values, Color::Grey),
                false => chart.line(&trace.name, &steps(values.len()), &values, color),
            }
        })
    }));
    page.finish()
}

fn verdict(page: &mut Page, scenario: &Scenario, traces: &[Trace]) {
    let runs = || traces.iter().zip(&scenario.contenders);
    let filtered: Vec<_> = runs().filter(|(_, run)| !run.settings.unfiltered).collect();
    let broken = traces.iter().filter(|trace| !trace.violations.is_empty()).count();
    let (tone, headline) = match filtered.iter().any(|(trace, _)| !trace.violations.is_empty()) {
        true => (Tone::Bad, "A limit was broken behind the filter"),
        false if broken == 0 => (Tone::Good, "Every controller kept the limits"),
        false if filtered.is_empty() => (Tone::Bad, "A limit was broken, with no filter"),
        false => (Tone::Good, "Every controller behind the filter kept the limits"),
    };
    let (count, length) = (counted(traces.len(), "controller"), counted(scenario.steps, "step"));
    page.notice(tone, headline, &format!("{count}, for {length} on a simulated plant."));
}

/// The table of how each controller fared.
pub fn scores(page: &mut Page, scenario: &Scenario, traces: &[Trace]) {
    let shown = |regret: Option<f64>| regret.map_or("none".into(), number);
    let header = [
        "controller",
        "limits broken",
        "input corrected",
        "cost",
        "regret",
        "regret within limits",
    ];
    let mut rows = vec![header.map(String::from).to_vec()];
    for (trace, contender) in traces.iter().zip(&scenario.contenders) {
        let times = |count| if count == 0 { "never".into() } else { counted(count, "step") };
        rows.push(vec![
            trace.name.clone(),
            times(trace.violations.len()),
            match contender.settings.unfiltered {
                true => "no filter".into(),
                false => times(trace.count(Status::Corrected)),
            },
            number(trace.cost()),
            shown(trace.regret()),
            shown(trace.regret_within_limits()),
        ]);
    }
    let columns = if scenario.regret_memory.is_some() { header.len() } else { header.len() - 2 };
    rows.iter_mut().for_each(|row| row.truncate(columns));
    page.table(&rows);
}

/// Each output and input over time. Outputs that the cost weighs most come first, then the inputs.
pub fn signals(page: &mut Page, design: &Design, scenario: &Scenario, traces: &[Trace]) {
    let (signals, limits, states) = (Signals::of(design), design.limits(), design.gain().columns());
    let (time, sizes) = (steps(scenario.steps), limits.radii());
    let weight = |i: usize| {
        let weights = scenario.goals.iter().map(|goal| goal.cost.state_weight[i]);
        weights.fold(0.0, f64::max) * sizes[i].powi(2)
    };
    let mut entries: Vec<(usize, &String)> = signals.outputs.iter().enumerate().collect();
    let heaviest = entries.iter().map(|(i, _)| weight(*i)).fold(0.0, f64::max);
    let matters = |i: usize| weight(i) > heaviest / 100.0;
    entries.sort_by_key(|(i, _)| !matters(*i));
    let leading = entries.iter().filter(|(i, _)| matters(*i)).count().max(2).min(entries.len());
    entries.splice(leading..leading, (states..).zip(&signals.inputs));

    page.charts(entries.into_iter().map(|(entry, name)| {
        let mut chart =
            with_each(Chart::new(name).labels("step", ""), traces, |chart, trace, color| {
                let draw = if entry < states { Chart::line } else { Chart::steps };
                draw(chart, &trace.name, &time, &column(trace, entry, states), color)
            });
        if entry < states && matters(entry) {
            let target = |t| scenario.goal_at(t).map_or(0.0, |goal| goal.cost.target[entry]);
            let targets: Vec<f64> = (0..scenario.steps).map(target).collect();
            chart = chart.dashed("target", &time, &targets, Color::Black);
        }
        within_view(chart, Chart::y_range, design, traces, entry)
            .horizontal("limits", limits.lower[entry], Color::Red)
            .horizontal("limits", limits.upper[entry], Color::Red)
    }));
}

fn costs(page: &mut Page, traces: &[Trace]) {
    let so_far = |title: &str, baseline: &dyn Fn(&Trace) -> Option<Vec<f64>>| {
        let chart = Chart::new(title).labels("step", "");
        let chart = with_each(chart, traces, |chart, trace, color| {
            let Some(baseline) = baseline(trace).filter(|_| !trace.diverged) else { return chart };
            let sums = trace.costs.iter().zip(baseline).scan(0.0, |sum, (cost, best)| {
                *sum += cost - best;
                Some(*sum)
            });
            chart.line(&trace.name, &steps(trace.costs.len()), &sums.collect::<Vec<_>>(), color)
        });
        traces.iter().any(|trace| baseline(trace).is_some()).then_some(chart)
    };
    let charts = [
        so_far("Cost so far", &|trace| Some(vec![0.0; trace.costs.len()])),
        so_far("Regret", &|trace| Some(trace.best.clone()?.costs)),
        so_far("Regret within limits", &|trace| Some(trace.best_within_limits.clone()?.costs)),
    ];
    if charts[1].is_some() {
        page.text(
            "Regret is the cost beyond that of the best fixed policy in hindsight, or of the best \
             that keeps the limits. It is negative where a controller beats that policy.",
        );
    }
    page.charts(charts.into_iter().flatten().collect::<Vec<_>>());
}

/// Draws each run in its own colour, the first on top.
fn with_each(
    chart: Chart,
    traces: &[Trace],
    draw: impl Fn(Chart, &Trace, Color) -> Chart,
) -> Chart {
    traces.iter().enumerate().rfold(chart, |chart, (k, trace)| draw(chart, trace, Color::nth(k)))
}

/// An entry of the whole state followed by the input, over a run.
fn column(trace: &Trace, entry: usize, states: usize) -> Vec<f64> {
    match entry.checked_sub(states) {
        Some(input) => trace.inputs.column_at(input),
        None => trace.states.column_at(entry),
    }
}

/// Cuts an axis if some run leaves the view.
fn within_view(
    chart: Chart,
    cut: fn(Chart, f64, f64) -> Chart,
    design: &Design,
    traces: &[Trace],
    entry: usize,
) -> Chart {
    let (centre, reach) = (design.limits().centre()[entry], VIEW * design.limits().radii()[entry]);
    let mut values = traces.iter().flat_map(|trace| column(trace, entry, design.gain().columns()));
    match values.all(|value| (value - centre).abs() <= reach) {
        true => chart,
        false => cut(chart, centre - reach, centre + reach),
    }
}
