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
//! | `code` | Wavesight's own functions: disassembly, symbols and source lines |
//! | `strings` | Names and the version |
//!
//! `rocprofv3` decodes while its process exits, and then unloads the library. So no thread
//! outlives a call, and nothing here has a static or thread-local value with a destructor. No panic crosses into C.
//!
//! Rust programs want `wavesight-sqtt`. This counts the waves of a trace as a C program would:
//!
//! ```
//! use std::ffi::c_void;
//! # use rocprof_trace_decoder as _;
//!
//! type Callback = unsafe extern "C" fn(i32, *mut c_void, u64, *mut c_void) -> i32;
//! unsafe extern "C" {
//!     fn rocprof_trace_decoder_create_handle(handle: *mut u64) -> i32;
//!     fn rocprof_trace_decoder_codeobj_load(
//!         handle: u64, id: u64, address: u64, size: u64, elf: *const u8, elf_size: u64,
//!     ) -> i32;
//!     fn rocprof_trace_decoder_parse(
//!         handle: u64, trace: *const u8, size: u64, callback: Callback, userdata: *mut c_void,
//!     ) -> i32;
//!     fn rocprof_trace_decoder_destroy_handle(handle: u64) -> i32;
//! }
//!
//! unsafe extern "C" fn count(kind: i32, _: *mut c_void, records: u64, waves: *mut c_void) -> i32 {
//!     const WAVE: i32 = 3;
//!     // SAFETY: the user data is the `u64` below.
//!     unsafe { *waves.cast::<u64>() += if kind == WAVE { records } else { 0 } };
//!     0
//! }
//!
//! let elf = std::fs::read("../../examples/gemm/simulated_gfx942_code_object_id_1.out")?;
//! let trace = std::fs::read("../../examples/gemm/simulated_4000_shader_engine_0_1.att")?;
//! let (mut handle, mut waves) = (0, 0_u64);
//! // SAFETY: every pointer is valid for its size and outlives the call.
//! let statuses = unsafe {
//!     [
//!         rocprof_trace_decoder_create_handle(&mut handle),
//!         rocprof_trace_decoder_codeobj_load(handle, 1, 1 << 32, 1 << 16, elf.as_ptr(), elf.len() as u64),
//!         rocprof_trace_decoder_parse(handle, trace.as_ptr(), trace.len() as u64, count, (&raw mut waves).cast()),
//!         rocprof_trace_decoder_destroy_handle(handle),
//!     ]
//! };
//! assert_eq!((statuses, waves), ([0; 4], 8));
//! # Ok::<(), std::io::Error>(())
//! ```

mod chunks;
mod code;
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

/// Locks `mutex` even if it is poisoned, so that a panic in one call does not fail all later ones.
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
