//! The decoder through its public interface.
//!
//! Traces given in hexadecimal pin the bit layouts. The others come from `wavesight-synth`.

mod batches;
mod detection;
mod findings;
mod gfx9;
mod interruptions;
mod markers;
mod properties;
mod rdna;
mod real;
mod registers;
mod scan;
mod stitching;
mod support;
