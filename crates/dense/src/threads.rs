//! Independent jobs on scoped threads.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// How many threads a call may use. They end with the call, so there is no global pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    /// One for each core.
    #[default]
    All,
    /// At most this many, the caller's included.
    AtMost(usize),
}

impl Threads {
    /// The caller's thread alone.
    pub const ONE: Self = Self::AtMost(1);

    /// These threads if the work is `large` enough to repay starting one (about 50 µs), else one.
    pub fn when(self, large: bool) -> Self {
        if large { self } else { Self::ONE }
    }

    /// The same threads, with the cores counted now. Counting takes tens of microseconds, which a
    /// caller of many short maps need spend only once.
    pub fn counted(self) -> Self {
        if self == Self::All { Self::AtMost(cores()) } else { self }
    }

    /// `job(0), .., job(count - 1)`, in that order whichever thread ran each.
    pub fn map<T: Send>(self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let threads = match self {
            Self::AtMost(threads) => threads,
            Self::All if count > 1 => cores(),
            Self::All => 1,
        };
        if threads.min(count) <= 1 {
            return (0..count).map(job).collect();
        }
        let next = AtomicUsize::new(0);
        let work = || {
            let tickets = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            tickets.take_while(|&i| i < count).map(|i| (i, job(i))).collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads.min(count)).filter_map(spawn).collect();
            let mut done = work();
            for other in others {
                done.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|(i, _)| *i);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}
