//! The caller's pointers and callbacks, checked for null.

use std::ffi::{CStr, CString, c_char, c_void};

use super::failure::Failure;
use crate::types::Status;

/// Receives one item of a list.
pub type ItemCallback<T> = Option<unsafe extern "C" fn(&T, *mut c_void) -> Status>;
/// `wavesight_text_callback_t`.
pub type TextCallback = Option<unsafe extern "C" fn(*const c_char, u64, *mut c_void) -> Status>;

fn go_on(status: Status) -> Result<(), Failure> {
    status.result().map_err(|status| Failure::new(status, "the callback stopped the call"))
}

/// A function that passes items to `callback`.
///
/// # Safety
///
/// `callback` must accept `userdata` for as long as the result lives.
pub unsafe fn item_sink<T>(
    callback: ItemCallback<T>,
    userdata: *mut c_void,
) -> Result<impl Fn(&T) -> Result<(), Failure>, Failure> {
    let callback = callback.ok_or_else(|| Failure::null("callback"))?;
    // SAFETY: the caller vouches for the callback.
    Ok(move |item: &T| go_on(unsafe { callback(item, userdata) }))
}

/// A function that passes bytes to `callback`, with a NUL after them.
///
/// # Safety
///
/// `callback` must accept `userdata` for as long as the result lives.
pub unsafe fn text_sink(
    callback: TextCallback,
    userdata: *mut c_void,
) -> Result<impl Fn(Vec<u8>) -> Result<(), Failure>, Failure> {
    let callback = callback.ok_or_else(|| Failure::null("callback"))?;
    Ok(move |mut text: Vec<u8>| {
        let size = text.len() as u64;
        text.reserve_exact(1);
        text.push(0);
        // SAFETY: the caller vouches for the callback, and `text` outlives the call.
        go_on(unsafe { callback(text.as_ptr().cast(), size, userdata) })
    })
}

/// Stores a result through the parameter called `name`.
///
/// # Safety
///
/// `place` must be null or writable.
pub unsafe fn store<T>(place: *mut T, name: &str, value: T) -> Result<(), Failure> {
    if place.is_null() {
        return Err(Failure::null(name));
    }
    // SAFETY: the caller vouches for the pointer.
    unsafe { place.write(value) };
    Ok(())
}

/// The string in the parameter called `name`.
///
/// # Safety
///
/// `text` must be null, or a string with a NUL that stays unchanged for `'a`.
pub unsafe fn string<'a>(text: *const c_char, name: &str) -> Result<&'a CStr, Failure> {
    // SAFETY: the caller vouches for the string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }).ok_or_else(|| Failure::null(name))
}

/// The bytes in the parameters `data` and `size`. Null stands for no bytes, if the size agrees.
///
/// # Safety
///
/// Unless null, `data` must point to `size` bytes that stay unchanged for `'a`.
pub unsafe fn buffer<'a>(data: *const c_void, size: u64) -> Result<&'a [u8], Failure> {
    if data.is_null() && size > 0 {
        return Err(Failure::null("data"));
    }
    // SAFETY: the caller vouches for the bytes.
    let bytes = unsafe { crate::bytes(data, size) };
    bytes.map_err(|_| Failure::argument(format_args!("no buffer can have {size} bytes")))
}

/// `text` for C. Names and paths come from files in which a NUL ends them, so they hold none.
pub fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}
