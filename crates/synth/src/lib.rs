//! Encodes and simulates thread traces, for tests and examples.
//!
//! | Item | Job |
//! |---|---|
//! | [`gfx9`], [`rdna`] | Single tokens. The layouts share nothing with the decoder's tables |
//! | [`Trace`] | Events such as "this wave stalls", in the tokens of any generation |
//! | [`Listing`] | A program, from assembly text, machine code or `llvm-objdump` |
//! | [`Simulation`] | Runs [`Kernel`]s on a [`Machine`], and gives the trace with the truth |
//! | [`CaptureFolder`] | Streams simulations into files with the names of `rocprofv3` |
//! | [`rgp`] | Radeon GPU Profiler files, in both containers |
//! | [`Elf`] | A code object from machine words |
//! | [`TiledLoop`] | A ready kernel with its code object, and knobs that plant performance problems |
//! | [`example`] | Builds `examples/gemm` |
//!
//! ```
//! use wavesight_sqtt::Generation;
//! use wavesight_synth::{Kernel, Listing, Simulation};
//!
//! let listing = Listing::parse(
//!     Generation::Gfx11,
//!     "top:
//!        global_load_b32
//!        s_waitcnt vmcnt(0)
//!        s_cbranch_scc1 top
//!        s_endpgm",
//! )?;
//! let run = Simulation::new(Kernel { iterations: 10, ..Kernel::new(listing) }).run(0)?;
//! let wave = &run.waves[0];
//! assert_eq!(wave.instructions.len(), 31);
//! assert!(wave.instructions[1].stall() >= 499);
//! assert_eq!(Generation::detect(&run.trace), Ok(Generation::Gfx11));
//! # Ok::<(), wavesight_synth::Error>(())
//! ```

mod assembly;
mod capture;
mod elf;
mod error;
pub mod example;
pub mod gfx9;
mod listing;
mod random;
pub mod rdna;
pub mod rgp;
mod side_files;
mod simulator;
mod tiled_loop;
mod trace;
mod word;

pub use assembly::{Assembly, Step};
pub use capture::CaptureFolder;
pub use elf::Elf;
pub use error::Error;
pub use listing::{Listing, ListingRow};
pub use side_files::{ListedLaunch, ListedProcess};
pub use simulator::{Branch, Kernel, Machine, SimulatedTrace, Simulation, Totals, TrueWave};
pub use tiled_loop::TiledLoop;
pub use trace::{CodeObjectLoad, Resources, Trace, register};
use wavesight_sqtt::Place;

/// One of the eight hardware queues that launch kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Queue {
    /// The micro engine, 0 or 1.
    pub me: u8,
    /// The pipe, 0 to 3.
    pub pipe: u8,
}

/// A short way to write a wave's place.
pub const fn place(cu: u8, simd: u8, slot: u8) -> Place {
    Place { cu, simd, slot }
}
