//! What is concluded from the model of a capture: consumers of its waves, and the results that
//! they give.
//!
//! | Item | Job |
//! |---|---|
//! | [`RunAnalysis`] | Everything that is measured of a run, in one [`FirstPass`] |
//! | [`Profile`] | Its core: [`Loop`]s, the matrix [`Pipe`] and its [`Ledger`], [`WaitLink`]s, [`Barrier`]s |
//! | [`Report`] | The same with its lists cut short, as `wavesight report` prints it |
//! | [`annotate`] | The listing and source of one dispatch, with costs |
//! | [`diff`] | What changed between two captures |
//! | [`Bound`], [`Work`], [`Structure`] | What limits a kernel, what it does, and how it is laid out |
//! | [`SideFacts`] | Its GPU, launch and hardware counters, from the files beside its trace |
//! | [`Finding`] | What to try first |
//! | [`replay`] | What a change would gain |
//! | [`check`] | Whether a capture is sound; if not, where, why and what to change |
//! | [`Split`] | The parts of a wave's life |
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
mod bound;
pub mod check;
mod costs;
mod device;
pub mod diff;
mod findings;
mod first_pass;
mod loops;
mod occupancy;
mod pipe;
mod producers;
mod profile;
pub mod replay;
mod report;
mod run;
mod series;
mod side;
mod source;
mod split;
mod structure;
mod units;
mod waits;
mod work;

pub use barriers::Barrier;
pub use bound::{Bound, BoundKind, Shares};
pub use costs::{Costs, InstructionCost};
pub use device::GpuChoice;
pub use findings::{Finding, Pattern, Tactic, UnadvisedChange, words};
pub use first_pass::FirstPass;
pub use loops::{Loop, Periods, Phases};
pub use occupancy::{Limit, Limits, Occupancy, Resource, Resources, Round};
pub use pipe::{Coincidence, Entry, Ledger, Pipe};
pub use producers::{Delay, Producer};
pub use profile::{CostSummer, Profile, Profiler, RowCost, SummedWave};
pub use report::{DispatchReport, Report};
pub use run::{AnalysisOptions, DispatchAnalysis, DispatchSummary, PartProfiler, RunAnalysis};
pub use series::{
    Content, Counter, CounterCurves, Counters, DerivedCounter, DerivedCounters, DerivedTotal,
    DerivedWindow, Doubt, Mark, MarkKind, MarkerWalker, Markers, MemoryLatency, Ratio, Region,
    RunReport, Series, ShaderValues, Throughput, UnitUtilisation, ValueCount, WritingWave, Written,
};
pub use side::{CounterFigures, DescribedGpu, ListedLaunch, Pmc, Roofline, SideFacts, Unjoined};
pub use source::{Attributed, BlockCost, FunctionCost, LineCost, SourceCosts};
pub use split::{ByUnit, Split, Waits};
pub use structure::{EarlyExit, Filling, LoadLatency, Structure, WaveClass, WavePhase};
pub use units::{Exposure, Stretches, UnitCycles, Units};
pub use waits::{BackPressure, Latency, Stalls, WaitLink};
pub use work::{Rates, Work};
// The types of the model that results hold.
pub use wavesight_model::{
    Address, Clock, EngineClock, InstructionRef, Iteration, Memory, Status, Time, WaveCounts,
};

/// A copy of the first `top` of `rows`.
fn first<T: Clone>(rows: &[T], top: usize) -> Vec<T> {
    rows[..top.min(rows.len())].to_vec()
}

/// `part` of `whole`, or 0 of nothing.
pub fn fraction(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}
