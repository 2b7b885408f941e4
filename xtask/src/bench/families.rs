//! The best gain for sampled models.

use anyhow::{Context, Result};
use closed_loop::examples::chain;
use dense::Matrix;
use domain_rand::{Draw, Method, Models, Options, Risk, Weights};
use serde_json::json;

use super::timer::{Timer, time};

/// Each entry of a model is within this share of the chain's own.
const SPREAD: f64 = 0.05;

pub fn run(timer: &mut Timer) -> Result<()> {
    let with = |method, risk| Options { method, risk, ..Options::default() };
    let methods = [
        ("auto", Options::default(), &[(2, 100), (2, 1000), (20, 100)][..]),
        ("min-max", with(Method::QuasiNewton, Risk::Worst), &[(2, 100), (2, 1000)]),
        ("policy-gradient", with(Method::PolicyGradient, Risk::Mean), &[(2, 100), (2, 1000)]),
        ("sdpd", with(Method::SdpDescent, Risk::Mean), &[(2, 10), (2, 100)]),
    ];
    for (method, options, sizes) in methods {
        for &(masses, count) in sizes {
            let (model, n) = (chain(masses).model, 2 * masses);
            let models = Models::sample(count, 0, |draw: &mut Draw| {
                let drawn: Matrix =
                    model.map(|entry| entry * draw.uniform(1.0 - SPREAD, 1.0 + SPREAD));
                lti::Plant::new(drawn.block(0..n, 0..n), drawn.block(0..n, n..drawn.columns()))
            })?;
            let weights = Weights::identity(n, models.inputs());
            let listed =
                (0..count).filter_map(|k| models.get(k)).map(|(a, b)| json!({ "a": a, "b": b }));
            let file =
                json!({ "q": weights.q, "r": weights.r, "models": listed.collect::<Vec<_>>() });
            timer.write("models.json", file.to_string())?;
            let best = || {
                domain_rand::design(&models, &weights, &options)?.stabilized().context("no gain")
            };
            let command =
                timer.command(&format!("robust-lqr models.json --json --method {method}"))?;
            let size = format!("{n} states, {count} models");
            timer.row(&format!("`robust-lqr`, {method}"), &size, time(best)?.0, command);
        }
    }
    Ok(())
}
