//! A `librocprof-trace-decoder.so` that decodes nothing.
//!
//! `rocprofv3 --att` does not start without a decoder, and writes all that one finds as JSON, which
//! can take gigabytes. Wavesight reads the raw traces, so this one finds nothing.
//!
//! Exporting these names is sound: they are the decoder's own, and `rocprofv3` opens the library
//! with `RTLD_LOCAL`.

#![no_std]

use core::ffi::{c_char, c_int, c_void};

const SUCCESS: c_int = 0;
const ERROR: c_int = 1;

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_parse_data(
    _read: *const c_void,
    _deliver: *const c_void,
    _disassemble: *const c_void,
    _user_data: *mut c_void,
) -> c_int {
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_info_string(_info: c_int) -> *const c_char {
    c"Wavesight decodes this trace later".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_status_string(_status: c_int) -> *const c_char {
    c"Wavesight decodes this trace later".as_ptr()
}

/// Newer releases of `rocprofv3` warn of an old decoder unless this name is there. They do not call it.
#[unsafe(no_mangle)]
extern "C" fn rocprof_trace_decoder_get_version(_version: *mut c_void) -> c_int {
    ERROR
}

/// Nothing here can panic, but a library without `std` must have a handler.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
