//! Measures one run of a program.
//!
//! This is a process of its own, since a child's peak memory starts from that of its parent.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// Prints the seconds of the whole run, the seconds for each line after the first that arrive,
/// and the peak memory in bytes.
pub fn watch(words: &[String]) -> Result<()> {
    let (program, arguments) = words.split_first().context("name a program")?;
    let start = Instant::now();
    let mut child = Command::new(program).args(arguments).stdout(Stdio::piped()).spawn()?;
    let mut printed = BufReader::new(child.stdout.take().context("it has no output")?);
    let first = printed.fill_buf()?.len();
    printed.consume(first);
    let (ready, mut rest) = (Instant::now(), Vec::new());
    io::copy(&mut printed, &mut rest)?;
    let streaming = ready.elapsed().as_secs_f64();
    let ended = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(ended.status.success(), "{words:?} ended with {}", ended.status);
    ensure!(!rest.windows(8).any(|text| text == b"{\"error\""), "{words:?} refused a request");
    let lines = rest.iter().filter(|byte| **byte == b'\n').count().max(1);
    println!("[{seconds}, {}, {}]", streaming / lines as f64, ended.rusage.maxrss);
    Ok(())
}
