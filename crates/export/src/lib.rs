//! Writes thread-trace results in other tools' formats.
//!
//! | Item | Job |
//! |---|---|
//! | [`stats_csv`] | The totals per instruction that `rocprofv3` writes |
//! | [`waves_csv`] | The waves and shader data of a run that has no such totals |
//! | [`ui`] | The `ui_output` folder that ROCprof Compute Viewer reads |
//! | [`perfetto`] | A timeline for Perfetto |
//! | `tables` | Arrow tables and Parquet datasets, with the feature `tables` |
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

mod spill;
pub mod stats_csv;
#[cfg(feature = "tables")]
pub mod tables;
pub mod ui;
pub mod waves_csv;

use rayon::prelude::*;
use wavesight_analysis::check::Health;
use wavesight_capture::Sources;
use wavesight_model::ScopeError;

pub use outputs::{Error, Outputs};
pub use places::folders;

/// What becomes of one run: a value with the verdict on the run, or `None` if it ran no selected
/// dispatch. It is [`Error::Scope`] if the rest of the scope holds nothing of the run.
pub type OfRun<T> = Result<Option<(T, Health)>, Error>;

/// Does `work` on each of `runs`, on rayon's threads. It leaves out the runs that give `None`, and
/// those of which the scope holds nothing. The latter is an error only if it leaves none.
pub fn each_run<'a, R: Sync, T: Send>(
    runs: &'a [R],
    work: impl Fn(&'a R, &mut Sources<'a>) -> Result<Option<T>, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let each =
        runs.par_iter().map_init(Sources::default, |sources, run| work(run, sources).transpose());
    let results: Vec<_> = each.flatten_iter().collect();
    let scoped = results.into_iter().map(|result| match result {
        Err(Error::Scope(cause)) => Ok(Err(cause)),
        other => other.map(Ok),
    });
    let scoped = scoped.collect::<Result<Vec<_>, _>>()?;
    ScopeError::of_all(&scoped).map_or(Ok(()), Err)?;
    Ok(scoped.into_iter().flatten().collect())
}
