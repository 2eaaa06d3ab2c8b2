//! Finds the files of a thread-trace capture, joins the traces to their code, and streams the
//! placed waves into analyses.
//!
//! | Item | Job |
//! |---|---|
//! | [`Capture`] | What is under the user's paths: `rocprofv3` trees, `.rgp` files, `ui_output` folders |
//! | [`Run`] | The traces that were recorded together, one for each shader engine |
//! | [`Code`] | The instruction, function and source line at a PC |
//! | [`SourceFinder`] | The text of a source file, checked against the line table |
//! | [`Fold`] | An analysis; [`Run::fold`] feeds it from several threads |
//! | [`side`] | The GPUs, launches and counters that `rocprofv3` lists beside the traces |
//! | [`Selection`] | The dispatches that the user wants |
//! | [`Watch`] | Whether the files have changed since they were opened |
//! | [`ui_format`] | The files of a `ui_output` folder, for its reader and its writer |
//!
//! ```
//! use wavesight_capture::{Capture, Context, Fold, Options};
//! use wavesight_sqtt::Wave;
//!
//! #[derive(Default)]
//! struct Instructions(usize);
//!
//! impl Fold for Instructions {
//!     fn wave(&mut self, wave: &Wave, _: &Context<'_>) {
//!         self.0 += wave.instructions.len();
//!     }
//!     fn merge(&mut self, other: Self) {
//!         self.0 += other.0;
//!     }
//! }
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! for run in capture.runs() {
//!     let count = run.fold(Instructions::default).fold.0;
//!     println!("{}: {count} instructions", run.name());
//!     assert!(count > 0);
//! }
//! # Ok::<(), wavesight_capture::Error>(())
//! ```

mod bytes;
mod capture;
mod code;
mod decode;
mod dispatch;
mod error;
mod find;
mod fold;
mod inputs;
mod listed;
mod memory;
mod parallel;
mod rgp;
mod run;
pub mod side;
mod source_files;
mod trace;
mod ui;
#[allow(missing_docs)]
pub mod ui_format;
mod watch;

pub use bytes::TraceBytes;
pub use capture::{Capture, CodeObjectChoice, Options};
pub use code::{
    Code, CompiledFile, Function, MarkerDefinition, MissingCode, Origin, SourceFrame, Sources,
};
pub use dispatch::{
    DispatchKey, DispatchNumber, Launches, MAX_SEPARATE_DISPATCHES, Position, Selection,
};
pub use error::Error;
pub use fold::{Context, Fold};
pub use listed::ListedWaves;
pub use rgp::{DerivedSamples, DerivedSeries, DerivedUnit};
pub use run::{Folded, Format, Reach, RecordedTotals, Run};
pub use source_files::{Audience, MissingSource, SourceFinder, SourceText, base_name, real_path};
pub use trace::{Trace, TraceOutcome};
pub use ui::{Totals, copy_name, is_copy_name};
pub use watch::Watch;
