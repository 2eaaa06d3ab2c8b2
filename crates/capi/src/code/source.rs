//! Addresses to source lines. Each answer is complete before a callback sees it, so that no lock is
//! held during the callback.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use super::arguments::{ItemCallback, TextCallback, c_string, item_sink, text_sink};
use super::failure::{ErrorMessage, reporting};
use super::object::Code;
use crate::types::Status;

/// `wavesight_frame_t`.
#[repr(C)]
struct Frame {
    function: *const c_char,
    file: *const c_char,
    line: u32,
    column: u32,
    approximate: bool,
}

/// Passes on each frame of an instruction's inline stack, the innermost first.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_frames(
    code: Option<&Code>,
    address: u64,
    callback: ItemCallback<Frame>,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let pointer = |text: &Option<CString>| text.as_ref().map_or(ptr::null(), |it| it.as_ptr());
    let list = || {
        // SAFETY: the caller vouches for the callback.
        let send = unsafe { item_sink(callback, userdata) }?;
        for frame in Code::of(code)?.ask(|symbolizer| symbolizer.frames(address)) {
            let (line, column) = frame.location.as_ref().map_or((0, 0), |it| (it.line, it.column));
            let function = frame.function.map(c_string);
            let file = frame.location.map(|location| c_string(location.file));
            let (function, file) = (pointer(&function), pointer(&file));
            send(&Frame { function, file, line, column, approximate: frame.approximate })?;
        }
        Ok(())
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, list) }
}

/// Passes on the text of the Source column in AMD's files.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_source_column(
    code: Option<&Code>,
    address: u64,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let text = || Code::of(code).map(|code| code.ask(|it| it.source_column(address)));
    // SAFETY: the caller vouches for the pointer and the callback.
    unsafe { reporting(error, || text_sink(callback, userdata)?(text()?.into())) }
}

/// Passes on the text that comgr's symbolizer gives for the address of code or of data.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavesight_code_symbolize(
    code: Option<&Code>,
    address: u64,
    is_code: bool,
    callback: TextCallback,
    userdata: *mut c_void,
    error: *mut ErrorMessage,
) -> Status {
    let answer = || {
        // SAFETY: the caller vouches for the callback.
        let send = unsafe { text_sink(callback, userdata) }?;
        let lines = Code::of(code)?
            .ask(|it| if is_code { it.describe_code(address) } else { it.describe_data(address) });
        send((lines.join("\n") + "\n").into())
    };
    // SAFETY: the caller vouches for the pointer.
    unsafe { reporting(error, answer) }
}
