//! Decodes AMD GPU thread traces into waves and other records.

mod bits;
mod error;
mod generation;
mod instruction;
mod pc;
mod program;
mod record;
mod text;
mod wave;

pub use error::Error;
pub use generation::Generation;
pub use instruction::{Category, Cycle, Instruction, Span, State};
pub use pc::{CodeObjectId, Pc};
pub use program::{Class, Line, Program};
pub use record::{
    CounterSample, Dispatch, Event, EventKind, Occupancy, OtherSimd, Realtime, Record, ShaderData,
    Sink,
};
pub use wave::{Anchor, Misfit, MisfitCause, Place, Wave};
