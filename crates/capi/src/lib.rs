//! A drop-in replacement for AMD's `librocprof-trace-decoder`. The headers in `include/` state the
//! interface, and `install.sh` lays it out under AMD's names.
//!
//! | Module | Job |
//! |---|---|
//! | `types` | The C layouts |
//! | `parse` | The two decode calls |
//! | `deliver` | Records, as calls of the record callback |
//! | `isa`, `objects` | The program: from the ISA callback, or from loaded code objects |
//! | `handle` | Handles and their settings |
//! | `chunks` | The quick scan and the standalone cut |
//! | `strings` | Names and the version |
//!
//! `rocprofv3` decodes while its process exits, and then unloads the library. So nothing here starts
//! a thread, or has a static or thread-local value with a destructor. No panic crosses into C.

mod chunks;
mod deliver;
mod handle;
mod isa;
mod objects;
mod parse;
mod spare;
mod strings;
mod types;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use types::Status;

/// Runs `call`, turning a panic into a status.
fn guarded(call: impl FnOnce() -> Result<(), Status>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(Status::ERROR));
    result.err().unwrap_or(Status::SUCCESS)
}

/// A panic in one call must not fail all later ones.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The caller's bytes; none if `data` is null.
///
/// # Safety
///
/// Unless null, `data` must point to `size` bytes that stay unchanged for `'a`.
unsafe fn bytes<'a>(data: *const c_void, size: u64) -> Result<&'a [u8], Status> {
    if data.is_null() {
        return Ok(&[]);
    }
    let size = isize::try_from(size).map_err(|_| Status::INVALID_ARGUMENT)?;
    // SAFETY: the caller vouches for the bytes.
    Ok(unsafe { std::slice::from_raw_parts(data.cast(), size as usize) })
}
