//! The functions that only answer: the names of values, and the version.

use std::ffi::c_char;

use crate::types::{Info, Status, Version};

/// The name of `status` in the C header. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    match status.0 {
        0 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
        1 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
        2 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES",
        3 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT",
        4 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA",
        5 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
        6 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST",
        _ => c"STATUS_UNKNOWN",
    }
    .as_ptr()
}

/// A sentence that explains the notice `info`. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_info_string(info: Info) -> *const c_char {
    match info {
        Info(0) => c"NONE",
        Info::DATA_LOST => c"Data Lost: the GPU made trace data faster than it could store it.",
        Info::STITCH_INCOMPLETE => {
            c"Stitch Incomplete: some instructions could not be placed in the program."
        }
        Info::WAVE_INCOMPLETE => c"Wave incomplete: waves were still running when the trace ended.",
        Info(4) => c"INFO_LAST",
        _ => c"Unknown info",
    }
    .as_ptr()
}

/// Gives the version of the interface.
///
/// # Safety
///
/// `version` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_get_version(version: *mut Version) -> Status {
    if version.is_null() {
        return Status::INVALID_ARGUMENT;
    }
    // SAFETY: the caller vouches for the pointer.
    unsafe { version.write(Version::INTERFACE) };
    Status::SUCCESS
}
