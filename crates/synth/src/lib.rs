//! Encodes and simulates thread traces, for tests and examples.

pub mod gfx9;
pub mod rdna;
mod trace;
mod word;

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

/// A wave's place, in few words.
pub const fn place(cu: u8, simd: u8, slot: u8) -> Place {
    Place { cu, simd, slot }
}
