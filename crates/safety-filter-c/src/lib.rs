//! The safety filter as a static library for C.
//!
//! These functions only pass pointers on to `safety_filter`. They use no heap and no global state.
//! The header is `include/safeloop_filter.h`, and `safeloop export design.json --out converter.h`
//! writes a design's tables and the size of its storage.
//!
//! ```c
//! #include "converter.h"
//!
//! static SafeloopFilter filter;
//! static double storage[CONVERTER_STORAGE];
//!
//! int main(void) {
//!     double state[CONVERTER_STATES] = {1.9, 0.4}, input[CONVERTER_INPUTS] = {3.0};
//!     if (safeloop_filter_init(&filter, &CONVERTER_TABLES, storage, CONVERTER_STORAGE) != 0) return 1;
//!     return safeloop_filter_step(&filter, state, input, input) < 0;
//! }
//! ```

#![no_std]
#![allow(unsafe_code, reason = "C hands over raw pointers")]

// A static library needs a panic handler. Under an operating system it takes the standard one.
#[cfg(not(target_os = "none"))]
extern crate std;

mod tables;

use core::slice;

use safety_filter::{Error, Filter, Guard, Status};

pub use tables::SafeloopTables;

/// The number of this interface, which an exported design checks.
pub const SAFELOOP_INTERFACE: i32 = 1;

/// The wanted input is safe, and comes back bit for bit.
pub const SAFELOOP_PASSED: i32 = 0;
/// The nearest safe input comes back.
pub const SAFELOOP_CORRECTED: i32 = 1;
/// The state is not in the safe set: no guarantee. The input is within its limits, and steers
/// toward the set.
pub const SAFELOOP_OUTSIDE: i32 = 2;
/// The state or the wanted input holds a NaN or an infinity. Nothing was written.
pub const SAFELOOP_NOT_FINITE: i32 = -1;
/// A null pointer, tables that do not fit together, too little storage, or a filter that was not
/// initialised. Nothing was written.
pub const SAFELOOP_INVALID: i32 = -2;

/// A filter. Its contents are private; do not copy it. One thread may use it at a time.
#[repr(C)]
pub struct SafeloopFilter {
    /// `READY` after a successful initialisation.
    ready: usize,
    words: [usize; 31],
}

/// Unlikely to stand in memory by chance, and never in a zeroed static.
const READY: usize = 0x5afe_100b;

/// What [`SafeloopFilter::words`] holds. The caller vouches for the lifetimes.
struct Running {
    filter: Filter<'static>,
    states: usize,
    /// The answer is made here and then copied, so that the caller's arrays may overlap.
    answer: &'static mut [f64],
}

const _: () = assert!(size_of::<Running>() <= size_of::<SafeloopFilter>() - size_of::<usize>());
const _: () = assert!(align_of::<Running>() <= align_of::<usize>());

/// # Safety
/// `filter` is null or points to a `SafeloopFilter` that nothing else is using.
unsafe fn running<'a>(filter: *mut SafeloopFilter) -> Option<&'a mut Running> {
    // SAFETY: `ready` is `READY` only while `words` holds a `Running`.
    unsafe {
        let ready = !filter.is_null() && (*filter).ready == READY;
        ready.then(|| &mut *(&raw mut (*filter).words).cast())
    }
}

fn code(error: Error) -> i32 {
    if matches!(error, Error::NotFinite { .. }) { SAFELOOP_NOT_FINITE } else { SAFELOOP_INVALID }
}

/// Makes a filter that has seen no step yet. Returns 0, or `SAFELOOP_INVALID`.
///
/// `storage` has `length` numbers, at least the design's `_STORAGE`.
///
/// # Safety
/// The arrays of `tables` have their stated lengths. They and `storage` outlive the filter, and
/// nothing else writes to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safeloop_filter_init(
    filter: *mut SafeloopFilter,
    tables: *const SafeloopTables,
    storage: *mut f64,
    length: usize,
) -> i32 {
    if filter.is_null() {
        return SAFELOOP_INVALID;
    }
    // SAFETY: each pointer is checked for null, and the caller vouches for what it points to.
    unsafe {
        (*filter).ready = 0;
        let started = tables.as_ref().filter(|_| !storage.is_null()).and_then(|tables| {
            let tables = tables.view()?;
            let storage = slice::from_raw_parts_mut(storage, length);
            let (answer, storage) = storage.split_at_mut_checked(tables.inputs)?;
            Some(Running {
                filter: Filter::new(tables, storage).ok()?,
                states: tables.states,
                answer,
            })
        });
        let Some(started) = started else { return SAFELOOP_INVALID };
        (&raw mut (*filter).words).cast::<Running>().write(started);
        (*filter).ready = READY;
    }
    0
}

/// Writes to `input` what to apply at `state`, where the controller asks for `wanted`.
///
/// Returns `SAFELOOP_PASSED`, `SAFELOOP_CORRECTED` or `SAFELOOP_OUTSIDE`, or a negative code and
/// no input. `wanted` and `input` may be the same array.
///
/// # Safety
/// `state` has an entry for each state, and `wanted` and `input` one for each input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safeloop_filter_step(
    filter: *mut SafeloopFilter,
    state: *const f64,
    wanted: *const f64,
    input: *mut f64,
) -> i32 {
    if state.is_null() || wanted.is_null() || input.is_null() {
        return SAFELOOP_INVALID;
    }
    // SAFETY: the caller vouches for the lengths, and `input` is written after the last read.
    let status = unsafe {
        let Some(Running { filter, states, answer }) = running(filter) else {
            return SAFELOOP_INVALID;
        };
        let state = slice::from_raw_parts(state, *states);
        let status = filter.step(state, slice::from_raw_parts(wanted, answer.len()), answer);
        status.inspect(|_| input.copy_from_nonoverlapping(answer.as_ptr(), answer.len()))
    };
    status.map_or_else(code, |status| match status {
        Status::Passed => SAFELOOP_PASSED,
        Status::Corrected => SAFELOOP_CORRECTED,
        Status::Outside => SAFELOOP_OUTSIDE,
    })
}

/// Returns `SAFELOOP_PASSED` if `state` is in the safe set, `SAFELOOP_OUTSIDE` if not, or a
/// negative code. The next step loses its warm start.
///
/// # Safety
/// `state` has an entry for each state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safeloop_filter_check_state(
    filter: *mut SafeloopFilter,
    state: *const f64,
) -> i32 {
    // SAFETY: the caller vouches for the filter and for the length.
    let inside = unsafe {
        let Some(running) = running(filter).filter(|_| !state.is_null()) else {
            return SAFELOOP_INVALID;
        };
        running.filter.contains(slice::from_raw_parts(state, running.states))
    };
    inside.map_or_else(code, |inside| if inside { SAFELOOP_PASSED } else { SAFELOOP_OUTSIDE })
}

/// Caps the solver's iterations in a step that follows a safe one. Any cap is safe; under a low
/// one, a corrected input need not be the nearest. Returns 0, or `SAFELOOP_INVALID`.
///
/// # Safety
/// `filter` points to a `SafeloopFilter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn safeloop_filter_set_iteration_cap(
    filter: *mut SafeloopFilter,
    cap: usize,
) -> i32 {
    // SAFETY: the caller vouches for the filter.
    let Some(running) = (unsafe { running(filter) }) else { return SAFELOOP_INVALID };
    running.filter.set_iteration_cap(cap);
    0
}

/// No request is known to reach this. If one does, the firmware's own `abort` decides what happens.
///
/// cbindgen:ignore
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
