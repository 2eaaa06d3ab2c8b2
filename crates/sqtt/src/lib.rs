//! Decodes AMD GPU thread traces (SQTT, also called ATT) into waves and other records.
//!
//! The input is the trace of one shader engine, as borrowed bytes; this crate does no I/O.
//!
//! | To | Use |
//! |---|---|
//! | get waves, occupancy, counters, events and dispatches | [`Decoder`], with a [`Sink`] for each [`Record`] |
//! | give instructions their PCs | a [`Program`], which answers with a [`Line`] |
//! | keep memory bounded however long waves live | [`Decoder::with_pieces`] |
//! | decode one trace on several threads | [`Survey`], or [`Decoder::decode_in_stages`] |
//! | list dispatches quickly, or cut one out | [`Scanner`] |
//! | see the tokens | [`Tokens`] |
//! | know what wrote a trace | [`Header`] |
//!
//! ```
//! use std::ops::ControlFlow;
//! use wavesight_sqtt::{Decoder, Line, Pc, Record};
//!
//! // A gfx9 header; a wave starts, issues one vector instruction, and ends.
//! let trace = [0, 0xA0, 0, 0, 0, 0, 0, 0, 3, 0, 0x40, 0, 0x1D, 2, 0, 0, 0x0A, 0x28, 0x16, 0];
//! let mut no_code = |_: Pc| None::<Line>;
//! let mut instructions = 0;
//! Decoder::new().decode(&trace, &mut no_code, &mut |record: Record<'_>| {
//!     if let Record::Wave(wave) = record {
//!         instructions += wave.instructions.len();
//!     }
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(instructions, 1);
//! # Ok::<(), wavesight_sqtt::Error>(())
//! ```

mod anchors;
mod batches;
mod bits;
mod decoder;
mod error;
mod generation;
mod gfx9;
mod header;
mod instruction;
mod machine;
mod numbers;
mod outlet;
mod output;
mod parts;
mod pc;
mod pieces;
mod prefetch;
mod program;
mod rdna;
mod record;
mod registers;
mod relay;
mod scan;
mod scout;
mod stitch;
mod text;
mod timeline;
mod tokens;
mod wave;

pub use decoder::{Decoder, Delivery, Summary};
pub use error::Error;
pub use generation::Generation;
pub use header::Header;
pub use instruction::{Category, Cycle, Instruction, Span, State};
pub use parts::{Outline, Part, Seam, Survey};
pub use pc::{CodeObjectId, Pc};
pub use pieces::PieceRules;
pub use program::{Class, Line, Program};
pub use record::{
    CounterSample, Dispatch, Event, EventKind, Occupancy, OtherSimd, Progress, Realtime, Record,
    ShaderData, Sink,
};
pub use scan::{Cut, Scanner};
pub use tokens::{Token, Tokens};
pub use wave::{Anchor, Misfit, MisfitCause, Place, UnknownCode, Wave};
