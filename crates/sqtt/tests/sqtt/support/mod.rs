//! Decodes a trace into something that a test can compare.

mod describe;

use std::ops::ControlFlow;

pub use describe::{entries, timeline, token};
use wavesight_sqtt::{
    CodeObjectId, CounterSample, Decoder, Delivery, Dispatch, Error, Event, EventKind, Generation,
    Occupancy, OtherSimd, Pc, Place, Program, Realtime, Record, ShaderData, Wave,
};
use wavesight_synth::{CodeObjectLoad, place};

/// A slot that every default header traces.
pub const WAVE: Place = place(0, 0, 0);

pub const RDNA: [Generation; 4] =
    [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Mi400];

/// Everything that a decode delivered.
#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub waves: Vec<Wave>,
    pub occupancy: Vec<Occupancy>,
    pub counters: Vec<CounterSample>,
    pub data: Vec<ShaderData>,
    pub realtime: Vec<Realtime>,
    pub frequency: Option<u64>,
    pub other_simd: Vec<OtherSimd>,
    pub events: Vec<Event>,
    pub dispatches: Vec<Dispatch>,
    /// The kind and size of each delivery, in order.
    pub deliveries: Vec<(&'static str, usize)>,
    pub error: Option<Error>,
}

impl Decoded {
    #[track_caller]
    pub fn wave(mut self) -> Wave {
        assert_eq!(self.waves.len(), 1, "{:?}", self.waves);
        self.waves.remove(0)
    }

    pub fn event_kinds(&self) -> Vec<EventKind> {
        self.events.iter().map(|event| event.kind).collect()
    }

    fn keep(&mut self, record: Record<'_>) {
        fn add<T: Clone>(all: &mut Vec<T>, batch: &[T]) -> usize {
            all.extend_from_slice(batch);
            batch.len()
        }
        let delivery = match record {
            Record::Wave(wave) => ("wave", add(&mut self.waves, std::slice::from_ref(wave))),
            Record::Occupancy(batch) => ("occupancy", add(&mut self.occupancy, batch)),
            Record::Counters(batch) => ("counters", add(&mut self.counters, batch)),
            Record::ShaderData(batch) => ("data", add(&mut self.data, batch)),
            Record::Realtime(batch) => ("realtime", add(&mut self.realtime, batch)),
            Record::OtherSimd(batch) => ("other SIMD", add(&mut self.other_simd, batch)),
            Record::Event(event) => ("event", add(&mut self.events, &[*event])),
            Record::Dispatch(dispatch) => ("dispatch", add(&mut self.dispatches, &[*dispatch])),
            Record::RealtimeFrequency(hz) => {
                self.frequency = Some(hz);
                ("frequency", 1)
            }
            Record::DataLost => ("data lost", 1),
            Record::Progress(_) => return,
            _ => panic!("unknown record {record:?}"),
        };
        self.deliveries.push(delivery);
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

pub fn try_decode_by(decoder: Decoder, trace: &[u8], program: &mut dyn Program) -> Decoded {
    let mut decoded = Decoded::default();
    decoded.error = each_record(decoder, trace, program, |record| decoded.keep(record));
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
