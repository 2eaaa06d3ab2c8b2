//! Errors as Python's exceptions, and doubts as its warnings.

use std::ffi::CString;
use std::io::{self, ErrorKind};

use pyo3::exceptions::{PyException, PyOSError, PyUserWarning};
use pyo3::prelude::*;
use wavesight_capture::Error as Reading;
use wavesight_export::Error as Writing;
use wavesight_query::style::printable;
use wavesight_query::{FrontEnd, Warning};

pyo3::create_exception!(
    wavesight,
    CaptureError,
    PyException,
    "A capture cannot be read, or does not hold what was asked for."
);
pyo3::create_exception!(
    wavesight,
    CaptureWarning,
    PyUserWarning,
    "A result lacks something, because its capture is damaged or incomplete."
);

/// What the system refused is the `OSError` of its kind.
pub fn exception(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    if let Some(error) = error.downcast_ref::<wavesight_query::Error>() {
        return CaptureError::new_err(printable(error.words(FrontEnd::Python)));
    }
    let message = printable(format_args!("{error:#}"));
    let kind = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Reading::Unreadable { cause, .. }), _) => cause.kind(),
        (_, Some(Writing::Unwritable(_, cause))) => cause.kind(),
        (_, Some(Writing::Exists(path))) => {
            let path = printable(path.display());
            let message = format!("{path}: it exists already; give force=True to replace it");
            return io::Error::new(ErrorKind::AlreadyExists, message).into();
        }
        (_, Some(_)) => ErrorKind::Other,
        _ => return CaptureError::new_err(message),
    };
    io::Error::new(kind, message).into()
}

/// Whether `error` says that a capture cannot be read, and is not an interruption or a bug.
pub fn is_about_capture(py: Python<'_>, error: &PyErr) -> bool {
    error.is_instance_of::<CaptureError>(py) || error.is_instance_of::<PyOSError>(py)
}

/// Blames the caller of the package's method that called us.
pub fn warn(py: Python<'_>, warnings: Vec<Warning>) -> PyResult<()> {
    warnings.into_iter().try_for_each(|warning| {
        let message = CString::new(printable(warning.words(FrontEnd::Python)))?;
        PyErr::warn(py, &py.get_type::<CaptureWarning>(), &message, 2)
    })
}
