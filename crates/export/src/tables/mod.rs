//! A capture as Arrow tables, and as a Parquet dataset that many captures can share.
//!
//! | Item | Job |
//! |---|---|
//! | [`Table`] | The name and schema of each table |
//! | [`Tables::read`] | One table, a batch at a time |
//! | [`Tables::write_parquet`] | All of them, as files |
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use wavesight_capture::{Capture, Options, Selection};
//! use wavesight_export::tables::{Table, Tables};
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let mut rows = 0;
//! let health = Tables::new(&capture, &Selection::default()).read(Table::Instructions, |batch| {
//!     rows += batch.num_rows() as u64;
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(rows, health.instructions);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod column;
mod counts;
mod dataset;
mod derived;
mod earlier;
mod file;
mod identity;
mod instructions;
mod lanes;
mod read;
mod schema;
mod stream;
mod summary;

use wavesight_analysis::{AnalysisOptions, GpuChoice};
use wavesight_capture::{Capture, Selection};
use wavesight_model::Scope;

pub use schema::{SCHEMA_VERSION, Table};

/// The tables of the selected dispatches of a capture.
///
/// The same capture gives the same rows in the same order, on any number of threads.
#[derive(Clone)]
pub struct Tables<'a> {
    capture: &'a Capture,
    scope: Scope,
    name: Option<&'a str>,
    counter_names: &'a [String],
    options: AnalysisOptions,
}

impl<'a> Tables<'a> {
    /// Nothing is decoded yet.
    pub fn new(capture: &'a Capture, selection: &Selection) -> Self {
        Self::within(capture, &Scope::of(selection.clone()))
    }

    /// The tables of what `scope` takes of `capture`.
    pub fn within(capture: &'a Capture, scope: &Scope) -> Self {
        Self {
            capture,
            scope: scope.clone(),
            name: None,
            counter_names: &[],
            options: AnalysisOptions::costs_only(),
        }
    }

    /// Sets the `capture` column, which is otherwise the absolute path of each run's folder.
    #[must_use]
    pub fn named(self, name: Option<&'a str>) -> Self {
        Self { name, ..self }
    }

    /// Names the streamed counters, in place of what a `ui_output` folder says.
    #[must_use]
    pub fn with_counter_names(self, counter_names: &'a [String]) -> Self {
        Self { counter_names, ..self }
    }

    /// Supplies the GPU and its shader clock, where the capture does not show them.
    #[must_use]
    pub fn with_device(mut self, gpu: Option<GpuChoice>, clock_hertz: Option<f64>) -> Self {
        (self.options.gpu, self.options.clock_hertz) = (gpu, clock_hertz);
        self
    }
}
