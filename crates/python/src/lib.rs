//! `wavesight._native`: what the Python package in `python/wavesight` needs of the engine.
//!
//! | Module | Job |
//! |---|---|
//! | `source` | Where a capture comes from, and an open copy of it for each call |
//! | `task` | Work on other threads, while Python keeps the GIL and hears Ctrl-C |
//! | `handle` | Reports, comparisons and exports |
//! | `reader`, `batch` | Tables, through the Arrow PyCapsule interface |
//! | `error` | Exceptions and warnings |

mod batch;
mod error;
mod handle;
mod reader;
mod source;
mod task;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::batch::{Batch, columns, schema_capsule, stream_capsule};
    #[pymodule_export]
    use crate::error::{CaptureError, CaptureWarning};
    #[pymodule_export]
    use crate::handle::Handle;
    #[pymodule_export]
    use crate::reader::Reader;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const SCHEMA_VERSION: i32 = wavesight_export::tables::SCHEMA_VERSION;

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>, script: [OsString; 2]) -> u8 {
        py.detach(|| wavesight::main(arguments, Some(script)))
    }

    #[pyfunction]
    fn time_text(
        cycles: Option<u64>,
        microseconds: Option<f64>,
        at_least_cycles: Option<u64>,
    ) -> String {
        let mut time = wavesight_analysis::Time::default();
        (time.cycles, time.microseconds, time.at_least_cycles) =
            (cycles, microseconds, at_least_cycles);
        wavesight_query::layout::time(&time)
    }

    #[pyfunction]
    fn printable(text: &str) -> String {
        wavesight_query::style::printable(text)
    }
}
