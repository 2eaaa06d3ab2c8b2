//! Analyses of a capture: folds over its waves, and the plain results that they give.
//!
//! | Item | Job |
//! |---|---|
//! | [`Report`] | Where each dispatch spends its cycles |
//! | [`Costs`] | Its core: [`Loop`]s, the matrix [`Pipe`] and its [`Ledger`], [`WaitLink`]s, [`Barrier`]s |
//! | [`annotate`] | The listing and source of one dispatch, with costs |
//! | [`diff`] | What changed between two captures |
//! | [`replay`], [`Dependencies`] | What each wave did and when, for timelines |
//! | [`Finding`] | What to try first |
//! | [`check`] | Whether a capture is sound; if not, where, why and what to change |
//! | [`Status`] | Whether a wave can be trusted |
//! | [`Split`] | The parts of a wave's life |
//! | [`PcTable`] | A value for each instruction, fast enough to update for each execution |
//!
//! ```
//! use wavesight_analysis::Report;
//! use wavesight_capture::{Capture, Options, Selection};
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let report = Report::of(&capture, &Selection::default(), 5);
//! let gemm = &report.dispatches[0].costs;
//! assert_eq!(gemm.split_cycles.total(), gemm.wave_cycles);
//! # Ok::<(), wavesight_capture::Error>(())
//! ```

pub mod annotate;
mod barriers;
pub mod check;
mod costs;
pub mod diff;
#[doc(hidden)]
pub mod explore;
mod findings;
mod histogram;
mod kind;
mod loops;
mod occupancy;
mod pipe;
mod profile;
pub mod replay;
mod report;
#[cfg(test)]
mod scatter;
mod series;
mod source;
mod split;
mod status;
mod survey;
mod table;
mod time;
mod units;
mod waits;
mod walk;
mod workgroups;

pub use barriers::Barrier;
pub use costs::{Address, Costs, InstructionCost, Spot};
pub use findings::{Finding, Pattern, words};
pub use loops::{Iteration, Loop, Periods, Phases};
pub use occupancy::{Limit, Limits, Occupancy, Resource, Resources};
pub use pipe::{Coincidence, Entry, Ledger, Pipe};
pub use report::{DispatchReport, Report, ReportOptions};
pub use series::{
    Counter, Counters, Markers, MemoryLatency, Recording, Region, Throughput, UnitUtilisation,
};
pub use source::{Attributed, BlockCost, FunctionCost, LineCost, SourceCosts};
pub use split::{ByUnit, Split, Waits};
pub use status::{Status, WaveCounts};
pub use table::PcTable;
pub use time::{Clock, EngineClock, Time};
pub use units::{Exposure, Stretches, UnitCycles, Units};
pub use waits::{BackPressure, Dependencies, Memory, Stalls, WaitLink, released_by_waits};
pub use workgroups::{PeriodSum, Workgroup};

/// `part` of `whole`, or 0 of nothing.
fn fraction(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}
