//! Analyses of a capture: folds over its waves, and the plain results that they give.
//!
//! | Item | Job |
//! |---|---|
//! | [`Report`] | Where each dispatch spends its cycles |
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
//! let gemm = &report.dispatches[0];
//! assert_eq!(gemm.split_cycles.total(), gemm.wave_cycles);
//! # Ok::<(), wavesight_capture::Error>(())
//! ```

pub mod check;
mod counters;
#[allow(dead_code, unused_imports)]
mod occupancy;
mod profile;
mod report;
#[allow(dead_code, unused_imports)]
mod series;
#[allow(dead_code, unused_imports)]
mod source;
mod split;
mod status;
mod table;
#[allow(dead_code, unused_imports)]
mod units;

pub use occupancy::{Limit, Limits, Occupancy, Resource, Resources};
pub use report::{Address, DispatchReport, Hotspot, Report};
pub use series::{
    Clock, Counter, Counters, EngineClock, Markers, MemoryLatency, Recording, Region, Throughput,
    UnitUtilisation,
};
pub use source::{Attributed, BlockCost, FunctionCost, LineCost, SourceCosts};
pub use split::{ByUnit, Split, Waits};
pub use status::{Status, WaveCounts};
pub use table::PcTable;
pub use units::{Exposure, Stretches, UnitCycles, Units};
