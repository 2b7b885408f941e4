//! What a time column tells: the sampling period, and the gaps.

use super::clock::Readings;

/// A step is a gap once it is nearer to no period, or to two, than to one.
const MOST_JITTER: f64 = 0.5;
/// With more gaps than this share of its steps, a log has no one period.
const MOST_GAPS: f64 = 1.0 / 3.0;
/// Logs whose periods differ by more than this share record different discrete plants.
const MOST_MISMATCH: f64 = 0.05;

/// The mean time between rows, and the rows that come after a gap or a jump back.
///
/// Read the wrong way round, a date jumps by a month at midnight, so the reading with fewer gaps
/// is the right one. Within one day both give the same answer.
pub fn period_and_gaps(times: &[Readings]) -> Result<(f64, Vec<usize>), &'static str> {
    let readings = if times.iter().all(|both| both[0] == both[1]) { 0..1 } else { 0..2 };
    let found = readings.filter_map(|reading| under(times, reading));
    found.min_by(|a, b| a.1.len().cmp(&b.1.len()).then(a.0.total_cmp(&b.0))).ok_or(
        "does not rise in even steps. Sort or resample the log; or, if the rows are evenly spaced \
         and only their times are coarse, leave `time` out",
    )
}

fn under(times: &[Readings], reading: usize) -> Option<(f64, Vec<usize>)> {
    let steps = || times.windows(2).map(|pair| pair[1][reading] - pair[0][reading]);
    let mut sorted: Vec<f64> = steps().collect();
    let middle = sorted.len().saturating_sub(1) / 2;
    let usual = match sorted.is_empty() {
        true => 0.0,
        false => *sorted.select_nth_unstable_by(middle, f64::total_cmp).1,
    };
    let regular = |step: &f64| (step - usual).abs() < MOST_JITTER * usual;
    let gaps: Vec<usize> =
        (1..).zip(steps()).filter(|(_, s)| !regular(s)).map(|(row, _)| row).collect();
    if usual <= 0.0 || gaps.len() as f64 > MOST_GAPS * sorted.len() as f64 {
        return None;
    }
    Some((steps().filter(regular).sum::<f64>() / (sorted.len() - gaps.len()) as f64, gaps))
}

/// Whether two periods are those of the same discrete plant.
pub fn same_period(one: f64, other: f64) -> bool {
    (one - other).abs() <= MOST_MISMATCH * one.max(other)
}
