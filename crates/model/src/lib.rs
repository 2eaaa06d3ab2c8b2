//! The one reading of a traced dispatch, which every analysis and export shares.
//!
//! A [`Pass`] decodes a run, routes each wave to its dispatch, interprets it into [`Execution`]s,
//! and hands those to a [`Consumer`] in [`Chunk`]s. The first pass over a run also gives its
//! [`RunModel`]. A second one serves a [`Scope`], and skips what lies outside it.
//!
//! | Item | Job |
//! |---|---|
//! | [`Program`], [`Listing`] | The instructions of a dispatch, with their text, source and loops |
//! | [`Execution`], [`Release`] | What one instruction did in one wave, and what a wait waited for |
//! | [`WaveTable`] | The waves of a dispatch, with the numbers that every command gives them |
//! | [`Event`] | What else a trace holds, such as the starts and ends of untraced waves |
//! | [`Scope`], [`Filter`] | A part of a capture as the user names it, and as a pass tests for it |
//! | [`Time`], [`Clock`] | How long a dispatch took |
//! | [`store`] | All executions of a dispatch in a few bytes each, for a timeline |
//!
//! ```
//! use wavesight_capture::{Capture, Context, Options, Selection};
//! use wavesight_model::{Chunk, Consumer, InParts, Pass, WaveStart, WaveState};
//!
//! #[derive(Default)]
//! struct BarrierCycles(u64);
//!
//! impl Consumer for BarrierCycles {
//!     type Wave = ();
//!
//!     fn begin(&mut self, start: &WaveStart, _: &Context<'_>) -> Option<()> {
//!         start.in_scope.then_some(())
//!     }
//!     fn chunk(&mut self, _: &mut (), chunk: &Chunk<'_>) {
//!         let barriers = chunk.in_scope.iter().filter(|one| one.state == WaveState::Barrier);
//!         self.0 += barriers.map(|one| one.cycles()).sum::<u64>();
//!     }
//!     fn merge(&mut self, other: Self) {
//!         self.0 += other.0;
//!     }
//! }
//! impl InParts for BarrierCycles {}
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let selection = Selection::default();
//! let (cycles, _) = Pass::first(&capture.runs()[0], &selection).in_parts(BarrierCycles::default);
//! assert!(cycles.0 > 0);
//! # Ok::<(), wavesight_capture::Error>(())
//! ```

mod consumer;
mod histogram;
mod interpret;
mod program;
mod route;
mod run;
mod scope;
mod state;
mod status;
pub mod store;
mod table;
mod time;
mod waves;

pub use consumer::{Consumer, InParts, Measured, Needs, PerDispatch};
pub use histogram::{Histogram, Summary};
pub use interpret::{
    Awaited, Chunk, Execution, Freed, LoopEvent, LoopStep, Memory, Release, UsualAges,
    released_by_waits,
};
pub use program::{
    Address, Behaviour, Flow, InstructionRef, Iteration, Listing, ListingRow, LoopId, LoopTimes,
    NaturalLoop, PathClass, PeriodSum, Phase, Program, Row, RowId, TimedLoop, Workgroup,
};
pub use route::{Ending, Event, Pass, SlotWave};
pub use run::{Dispatch, Reader, RunModel};
pub use scope::{
    DispatchFilter, Filter, LoopChoice, Scope, ScopeError, WaveChoice, hull, parse_iterations,
    parse_range,
};
pub use state::WaveState;
pub use status::{Status, WaveCounts};
pub use table::PcTable;
pub use time::{Clock, Condition, EngineClock, LaunchTime, TickScale, Time, median};
pub use waves::{WaveEnd, WaveInfo, WaveStart, WaveTable};
use wavesight_sqtt::{Cycle, Generation};

/// About five minutes. Only a damaged trace has longer waves, whose sums must not overflow.
const MAX_LIFE_CYCLES: Cycle = 1 << 39;

/// The cycles from `begin` to `end`: never negative, and never so many that sums overflow.
#[inline]
pub fn cycles_between(begin: Cycle, end: Cycle) -> u64 {
    end.saturating_sub(begin).clamp(0, MAX_LIFE_CYCLES) as u64
}

/// The cycles that a wait owns even if it has nothing to wait for.
pub fn issue_slot(generation: Generation) -> u64 {
    if generation == Generation::Gfx9 { 4 } else { 1 }
}
