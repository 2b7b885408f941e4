//! Taking the times, and setting them in a table.

use std::fs::{self, File};
use std::hint::black_box;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::workspace::output;

/// A measurement is repeated for this long, and the least time counts.
const PATIENCE: Duration = Duration::from_millis(400);

/// The command's seconds, and its peak memory in bytes.
pub type Usage = (f64, f64);

pub struct Timer {
    program: PathBuf,
    folder: tempfile::TempDir,
    rows: Vec<(String, String)>,
}

/// Calls `job` at least once, and again until the patience is spent.
pub fn repeat<T>(mut job: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    let (start, mut results) = (Instant::now(), vec![job()?]);
    while start.elapsed() < PATIENCE {
        results.push(job()?);
    }
    Ok(results)
}

/// The least seconds that a job takes, and what it gives.
pub fn time<T, E: Into<anyhow::Error>>(mut job: impl FnMut() -> Result<T, E>) -> Result<(f64, T)> {
    let mut once = || {
        let start = Instant::now();
        let result = black_box(job()).map_err(Into::into)?;
        Ok::<_, anyhow::Error>((start.elapsed().as_secs_f64(), result))
    };
    let (mut least, result) = once()?;
    if least < PATIENCE.as_secs_f64() {
        least = repeat(|| Ok(once()?.0))?.into_iter().fold(least, f64::min);
    }
    Ok((least, result))
}

impl Timer {
    pub fn new(program: PathBuf) -> Result<Self> {
        let timer = Self { program, folder: tempfile::tempdir()?, rows: Vec::new() };
        timer.write("requests", "")?;
        Ok(timer)
    }

    /// Writes a file for the command to read.
    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.folder.path().join(name), text)?)
    }

    /// From the start of `safeloop` with these arguments to its end.
    pub fn command(&self, arguments: &str) -> Result<Usage> {
        self.watch(arguments).map(|[seconds, _, bytes]| (seconds, bytes))
    }

    /// For each of these requests, once the command has begun to answer.
    pub fn stream(&self, arguments: &str, requests: &str) -> Result<Usage> {
        self.write("requests", requests)?;
        self.watch(arguments).map(|[_, seconds, bytes]| (seconds, bytes))
    }

    fn watch(&self, arguments: &str) -> Result<[f64; 3]> {
        let runs = repeat(|| {
            let mut watcher = Command::new(std::env::current_exe()?);
            watcher.args(["watch", "--"]).arg(&self.program).args(arguments.split(' '));
            watcher
                .current_dir(&self.folder)
                .stdin(File::open(self.folder.path().join("requests"))?);
            Ok(serde_json::from_str::<[f64; 3]>(&output(&mut watcher)?)?)
        })?;
        Ok([0, 1, 2].map(|k| runs.iter().map(|run| run[k]).fold(f64::INFINITY, f64::min)))
    }

    pub fn row(
        &mut self,
        feature: &str,
        size: &str,
        library: impl Into<Option<f64>>,
        command: impl Into<Option<Usage>>,
    ) {
        let library = library.into().map(duration).unwrap_or_default();
        let usage =
            |(seconds, bytes): Usage| format!("{} | {:.0} MB", duration(seconds), bytes / 1e6);
        let cells = format!("{size} | {library} | {}", command.into().map_or("|".into(), usage));
        println!("{feature} | {cells}");
        self.rows.push((feature.into(), cells));
    }

    /// The rows so far, with the sizes of each feature together.
    pub fn table(&mut self) -> String {
        let mut rows = std::mem::take(&mut self.rows);
        let order: Vec<String> = rows.iter().map(|(feature, _)| feature.clone()).collect();
        rows.sort_by_key(|(feature, _)| order.iter().position(|first| first == feature));
        let mut text = String::from(
            "| feature | size | crate | command | peak memory |\n|---|---|--:|--:|--:|\n",
        );
        for sizes in rows.chunk_by(|one, next| one.0 == next.0) {
            for (k, (feature, cells)) in sizes.iter().enumerate() {
                text += &format!("| {} | {cells} |\n", if k == 0 { feature } else { "" });
            }
        }
        text
    }
}

/// Two or three significant digits, in the unit that suits them.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= *unit).unwrap_or((1e-9, "ns"));
    format!("{:.*} {name}", usize::from(seconds / unit < 9.95), seconds / unit)
}
