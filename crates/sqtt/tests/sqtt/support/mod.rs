//! Decodes a trace into something that a test can compare.

pub mod agreement;
mod decoded;
mod describe;
pub mod pieces;

use std::ops::ControlFlow;

pub use decoded::Decoded;
pub use describe::{entries, timeline, token};
use wavesight_sqtt::{
    CodeObjectId, Decoder, Delivery, Error, EventKind, Generation, Pc, Place, Program, Record, Wave,
};
use wavesight_synth::{CodeObjectLoad, place};

/// A slot that every default header traces.
pub const WAVE: Place = place(0, 0, 0);

pub const RDNA: [Generation; 4] =
    [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Mi400];

impl Decoded {
    #[track_caller]
    pub fn wave(mut self) -> Wave {
        assert_eq!(self.waves.len(), 1, "{:?}", self.waves);
        self.waves.remove(0)
    }

    pub fn event_kinds(&self) -> Vec<EventKind> {
        self.events.iter().map(|event| event.kind).collect()
    }
}

/// A decoder whose order and batches are those of AMD's library.
pub fn compatible() -> Decoder {
    Decoder::new().with_delivery(Delivery::Compatible)
}

pub fn each_record(
    mut decoder: Decoder,
    trace: &[u8],
    program: &mut dyn Program,
    mut visit: impl FnMut(Record<'_>),
) -> Option<Error> {
    let mut sink = |record: Record<'_>| {
        visit(record);
        ControlFlow::Continue(())
    };
    decoder.decode(trace, program, &mut sink).err()
}

/// Decodes as far as the trace allows.
pub fn try_decode(trace: &[u8], program: &mut dyn Program) -> Decoded {
    try_decode_by(compatible(), trace, program)
}

pub fn try_decode_by(mut decoder: Decoder, trace: &[u8], program: &mut dyn Program) -> Decoded {
    let mut decoded = Decoded::default();
    decoded.error = decoder.decode(trace, program, &mut decoded).err();
    decoded
}

/// Decodes a sound trace.
#[track_caller]
pub fn decode_with(trace: &[u8], program: &mut dyn Program) -> Decoded {
    let decoded = try_decode(trace, program);
    assert_eq!(decoded.error, None);
    decoded
}

/// Decodes a sound trace whose program is unknown.
#[track_caller]
pub fn decode(trace: &[u8]) -> Decoded {
    decode_with(trace, &mut |_| None)
}

/// Checks every record of a sound trace, in the order of delivery. Layout does not matter.
#[track_caller]
pub fn assert_records(trace: &[u8], expected: &str) {
    let mut lines = Vec::new();
    let error = each_record(compatible(), trace, &mut |_| None, |record| {
        describe::record(record, &mut lines)
    });
    assert_eq!(error, None);
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let found = lines.join("\n");
    assert!(words(&found) == words(expected), "found\n{found}\nexpected\n{expected}");
}

/// Bytes from hexadecimal digits in file order; white space is ignored.
pub fn hex(text: &str) -> Vec<u8> {
    let digits: String = text.split_whitespace().collect();
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

pub fn pc(id: u64, address: u64) -> Pc {
    Pc::new(CodeObjectId(id), address)
}

/// A code object that is loaded while the trace runs.
pub fn object(id: u64, address: u64, size: u64) -> CodeObjectLoad {
    CodeObjectLoad { id, address, size, before_trace: false }
}
