//! Simulated plants with known models, their logs and their problem files.

use std::collections::VecDeque;
use std::fmt::Write;

use dense::Matrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::Folder;

/// `x+ = a x + b u_t-delay + e d + w`, seen as `x + v`. Every signal keeps to a box around zero.
#[derive(Clone)]
pub struct Plant {
    pub a: Matrix,
    pub b: Matrix,
    /// No columns if there is no measured disturbance. Each one lies between -1 and 1.
    pub e: Matrix,
    pub delay: usize,
    pub disturbance: f64,
    pub noise: f64,
    pub state_limit: f64,
    pub input_limit: f64,
    pub change_limit: Option<f64>,
}

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A point of the box `|x_i| <= radius`.
pub fn within(random: &mut ChaCha8Rng, radius: f64, size: usize) -> Vec<f64> {
    (0..size).map(|_| radius * random.random_range(-1.0..=1.0)).collect()
}

pub fn sum(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter().zip(other).map(|(a, b)| a + b).collect()
}

impl Plant {
    /// A stable plant with one input, whose input can drive it far past its limits.
    pub fn of(a: Matrix, b: &[f64]) -> Self {
        Self {
            e: Matrix::zeros(a.rows(), 0),
            a,
            b: Matrix::column(b),
            delay: 0,
            disturbance: 0.05,
            noise: 0.0,
            state_limit: 1.0,
            input_limit: 1.0,
            change_limit: None,
        }
    }

    pub fn first_order() -> Self {
        Self::of(Matrix::from([[0.8]]), &[0.6])
    }

    pub fn second_order() -> Self {
        Self::of(Matrix::from([[0.7, 0.2], [-0.1, 0.8]]), &[0.1, 0.6])
    }

    /// The next state, without the disturbance.
    pub fn drift(&self, state: &[f64], acting: &[f64], measured: &[f64]) -> Vec<f64> {
        sum(&sum(&self.a.apply(state), &self.b.apply(acting)), &self.e.apply(measured))
    }

    /// The lines of a log with random inputs, under the default names and after a time column `t`.
    pub fn log_lines(&self, steps: usize, seed: u64) -> Vec<String> {
        let (states, inputs, measured) = (self.a.rows(), self.b.columns(), self.e.columns());
        let names = |letter: char, count: usize| (1..=count).map(move |i| format!(",{letter}{i}"));
        let header = names('x', states).chain(names('u', inputs)).chain(names('d', measured));
        let mut lines = vec![format!("t{}", header.collect::<String>())];
        let (mut random, mut state) = (random(seed), vec![0.0; states]);
        let mut waiting = VecDeque::from(vec![vec![0.0; inputs]; self.delay]);
        for t in 0..=steps {
            let seen = sum(&state, &within(&mut random, self.noise, states));
            let input = within(&mut random, self.input_limit, inputs);
            let load = within(&mut random, 1.0, measured);
            let cells = seen.iter().chain(&input).chain(&load).map(|value| format!(",{value}"));
            lines.push(format!("{}{}", t as f64 / 4.0, cells.collect::<String>()));
            waiting.push_back(input);
            let drift = self.drift(&state, &waiting.pop_front().unwrap(), &load);
            state = sum(&drift, &within(&mut random, self.disturbance, states));
        }
        lines
    }

    pub fn log(&self, steps: usize, seed: u64) -> String {
        self.log_lines(steps, seed).join("\n") + "\n"
    }

    /// The problem file for `log.csv`. It ends in `[structure]`, so that keys can be added.
    pub fn problem(&self) -> String {
        let sides = |prefix: &str, radius: f64, size: usize| {
            let (lower, upper) = (vec![-radius; size], vec![radius; size]);
            format!("{prefix}lower = {lower:?}\n{prefix}upper = {upper:?}\n")
        };
        let (states, inputs) = (self.a.rows(), self.b.columns());
        let change = self.change_limit.map_or_else(String::new, |c| sides("change_", c, inputs));
        let mut text = String::from("data = \"log.csv\"\n");
        for (table, radius, size, more) in [
            ("disturbance", self.disturbance, states, ""),
            ("state", self.state_limit, states, ""),
            ("input", self.input_limit, inputs, &change),
            ("measurement", self.noise, states, ""),
            ("measured", 1.0, self.e.columns(), ""),
        ] {
            if radius > 0.0 && size > 0 {
                write!(text, "[{table}]\n{}{more}", sides("", radius, size)).unwrap();
            }
        }
        text + &format!("[structure]\ndelay = {}\n", self.delay)
    }

    /// A folder with `problem.toml` and a `log.csv` of this many steps.
    pub fn folder(&self, steps: usize) -> Folder {
        Folder::with(&[("problem.toml", &self.problem()), ("log.csv", &self.log(steps, 1))])
    }

    /// The same, with `design.json` made by this method.
    #[track_caller]
    pub fn designed(&self, steps: usize, method: &str) -> Folder {
        let folder = self.folder(steps);
        folder
            .write("problem.toml", format!("{}[design]\nmethod = \"{method}\"\n", self.problem()));
        let answer = folder.json("design problem.toml --out design.json");
        assert!(method == "auto" || answer["method"] == method, "{answer}");
        folder
    }
}
