//! Measures how large the lifted safe sets are, and how short a log will do, for docs/method.md.

use anyhow::Result;
use closed_loop::examples::{self, Example};
use dense::Threads;
use invariance::Coverage;

use crate::workspace::replace_section;

const LONG: usize = 10_000;
const SAMPLES: usize = 10_000;

fn coverage(example: &Example, steps: usize, samples: usize) -> Option<Coverage> {
    example.design(steps, 0).ok().map(|design| invariance::coverage(&design, samples, Threads::All))
}

/// The least length of the log that is enough, by bisection to within 3%.
fn shortest(enough: impl Fn(usize) -> bool) -> usize {
    let (mut short, mut long) = (4, 2048);
    while long - short > 1 + long / 32 {
        let middle = usize::isqrt(short * long).max(short + 1);
        if enough(middle) { long = middle } else { short = middle }
    }
    long
}

pub fn run() -> Result<()> {
    let mut table = String::from(
        "| plant | states | inputs | share of the limits | upper bound | shortest log | its share \
         | log for 3/4 of the share |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
    );
    for example in
        [examples::chain(3), examples::chain(5), examples::quadrotor(), examples::chain(10)]
    {
        let share =
            |steps, samples| coverage(&example, steps, samples).map_or(0.0, |own| own.share);
        let long = coverage(&example, LONG, SAMPLES).ok_or(anyhow::anyhow!("no design"))?;
        let least = shortest(|steps| example.design(steps, 0).is_ok());
        let ample =
            shortest(|steps| steps >= least && share(steps, SAMPLES / 4) >= 0.75 * long.share);
        let layout = example.problem.layout();
        table += &format!(
            "| {} | {} | {} | {:.3} | {:.3} | {least} | {:.3} | {ample} |\n",
            example.title,
            layout.outputs,
            layout.inputs,
            long.share,
            long.upper_bound,
            share(least, SAMPLES)
        );
    }
    replace_section("docs/method.md", "coverage", &table)
}
