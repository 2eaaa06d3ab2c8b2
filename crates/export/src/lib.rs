//! Writes thread-trace results in other tools' formats.
//!
//! | Item | Job |
//! |---|---|
//! | [`stats_csv`] | The totals per instruction that `rocprofv3` writes |
//! | [`ui`] | The `ui_output` folder that ROCprof Compute Viewer reads |
//! | [`perfetto`] | A timeline for Perfetto |
//! | [`cut`] | One dispatch as a capture of its own |
//! | [`Outputs`] | Files that appear all together or not at all, and replace nothing unasked |
//! | [`folders`] | Keeps apart the runs that would have the same file name |
//!
//! ```
//! use wavesight_capture::{Capture, Options, Selection, Sources};
//! use wavesight_export::stats_csv::Stats;
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let (stats, _health) = Stats::of(&capture.runs()[0], &Selection::default()).unwrap();
//! let mut csv = Vec::new();
//! stats.write(&mut Sources::default(), &mut csv)?;
//! assert!(csv.starts_with(br#""CodeObj","Vaddr","Instruction""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod cut;
mod outputs;
pub mod perfetto;
mod places;
mod selected;
mod spill;
pub mod stats_csv;
pub mod ui;

pub use outputs::{Error, Outputs};
pub use places::folders;
