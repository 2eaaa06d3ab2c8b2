//! Why a call failed, as a status and a message.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavesight_codeobj::ErrorKind;

use crate::types::Status;

const MESSAGE_BYTES: usize = 1024;
const ELLIPSIS: &str = "...";

/// `wavesight_error_t`. The caller provides it, since a message kept for each thread would need a
/// destructor.
#[repr(C)]
pub struct ErrorMessage([u8; MESSAGE_BYTES]);

pub struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn argument(message: impl Display) -> Self {
        Self::new(Status::INVALID_ARGUMENT, message)
    }

    pub fn null(parameter: &str) -> Self {
        Self::argument(format_args!("`{parameter}` is a null pointer"))
    }
}

impl From<wavesight_codeobj::Error> for Failure {
    fn from(error: wavesight_codeobj::Error) -> Self {
        let unsupported = error.kind() == ErrorKind::Unsupported;
        Self::new(if unsupported { Status::NOT_IMPLEMENTED } else { Status::ERROR }, error)
    }
}

impl ErrorMessage {
    /// A message that is too long loses its start, a file's name, and keeps the cause at its end.
    fn of(text: &str) -> Self {
        let room = MESSAGE_BYTES - 1;
        let text = if text.len() > room {
            let start = text.ceil_char_boundary(text.len() - room + ELLIPSIS.len());
            &format!("{ELLIPSIS}{}", &text[start..])
        } else {
            text
        };
        let mut message = [0; MESSAGE_BYTES];
        message[..text.len()].copy_from_slice(text.as_bytes());
        Self(message)
    }
}

/// Runs `call`, and puts the reason for a failure or a panic in `error`.
///
/// # Safety
///
/// `error` must be null or writable.
pub unsafe fn reporting(
    error: *mut ErrorMessage,
    call: impl FnOnce() -> Result<(), Failure>,
) -> Status {
    let panicked = |_| Err(Failure::new(Status::ERROR, "internal error in Wavesight"));
    let Err(failure) = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(panicked) else {
        return Status::SUCCESS;
    };
    if !error.is_null() {
        // SAFETY: the caller vouches for the pointer.
        unsafe { error.write(ErrorMessage::of(&failure.message)) };
    }
    failure.status
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    fn outcome(call: impl FnOnce() -> Result<(), Failure>) -> (Status, String) {
        let mut error = ErrorMessage::of("untouched");
        // SAFETY: the pointer comes from a reference.
        let status = unsafe { reporting(&raw mut error, call) };
        (status, CStr::from_bytes_until_nul(&error.0).unwrap().to_str().unwrap().into())
    }

    #[test]
    fn a_panic_becomes_a_status_and_a_success_writes_nothing() {
        assert_eq!(outcome(|| panic!()), (Status::ERROR, "internal error in Wavesight".into()));
        assert_eq!(outcome(|| Ok(())), (Status::SUCCESS, "untouched".into()));
    }

    #[test]
    fn a_long_message_keeps_its_cause_and_whole_characters() {
        for cause in [": odd", ": even"] {
            let (_, message) = outcome(|| Err(Failure::argument("é".repeat(600) + cause)));
            assert!(message.starts_with("...é") && message.ends_with(cause), "{message}");
        }
    }
}
