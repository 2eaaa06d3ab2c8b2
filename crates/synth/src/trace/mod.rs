//! Writes what happens on a shader engine in the tokens of any generation.

mod registers;
mod waves;

use std::io::{self, Write};

pub use registers::{CodeObjectLoad, Resources, register};
use wavesight_sqtt::{Cycle, Generation};

use crate::{Queue, gfx9, rdna};

/// Where gfx9's hardware counter stands when a trace begins.
const GFX9_ORIGIN: u64 = 0x5eed_0000;

#[derive(Clone, Debug)]
enum Encoder {
    Gfx9(gfx9::Encoder),
    Rdna(rdna::Encoder),
}

/// The trace of one shader engine, written event by event for any generation.
///
/// ```
/// use wavesight_sqtt::{Category, Generation};
/// use wavesight_synth::{Trace, place};
///
/// let wave = place(0, 0, 3);
/// for &generation in Generation::ALL {
///     let mut trace = Trace::new(generation);
///     trace.program(0x1000).start(wave);
///     trace.at(20).stall(wave).at(40).issue(wave, Category::Lds);
///     trace.at(100).immediate(wave).at(120).end_program(wave);
///     assert_eq!(Generation::detect(&trace.finish()), Ok(generation));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    encoder: Encoder,
    generation: Generation,
    now: Cycle,
    queue: Queue,
    /// gfx10 and gfx11: slots that stall now, which the trace reports a cycle later.
    late_stalls: u16,
    /// gfx9: whether the clock has been tied to the hardware's counter.
    has_origin: bool,
}

impl Trace {
    /// A trace of SIMD 0 of compute unit 0; on gfx9 of all its SIMDs.
    pub fn new(generation: Generation) -> Self {
        match generation {
            Generation::Gfx9 => Self::gfx9(gfx9::Header::default()),
            _ => Self::rdna(generation, rdna::Header::default()),
        }
    }

    /// A gfx9 trace with a header of choice.
    pub fn gfx9(header: gfx9::Header) -> Self {
        Self::of(Generation::Gfx9, Encoder::Gfx9(gfx9::Encoder::new(header)))
    }

    /// A trace of gfx10 or later with a header of choice.
    pub fn rdna(generation: Generation, header: rdna::Header) -> Self {
        Self::of(generation, Encoder::Rdna(rdna::Encoder::new(generation, header)))
    }

    fn of(generation: Generation, encoder: Encoder) -> Self {
        let queue = Queue::default();
        Self { encoder, generation, now: 0, queue, late_stalls: 0, has_origin: false }
    }

    /// The generation whose tokens it writes.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The time of the next events.
    pub fn now(&self) -> Cycle {
        self.now
    }

    /// Sets the time of the next events. On gfx9 it must be a multiple of 4.
    #[track_caller]
    pub fn at(&mut self, time: Cycle) -> &mut Self {
        match &mut self.encoder {
            Encoder::Gfx9(encoder) => _ = encoder.at(time),
            Encoder::Rdna(encoder) => {
                if self.late_stalls != 0 && time > self.now {
                    let slots = std::mem::take(&mut self.late_stalls);
                    encoder.at(self.now + 1).put(rdna::Token::Ready { slots });
                }
                encoder.at(time);
            }
        }
        self.now = time;
        self
    }

    /// Lets `cycles` pass.
    #[track_caller]
    pub fn after(&mut self, cycles: Cycle) -> &mut Self {
        self.at(self.now + cycles)
    }

    /// Sets the queue of the next register writes, events and wave starts.
    pub fn on(&mut self, queue: Queue) -> &mut Self {
        self.queue = queue;
        self
    }

    /// Appends a token to a gfx9 trace.
    #[track_caller]
    pub fn put_gfx9(&mut self, token: gfx9::Token) -> &mut Self {
        match &mut self.encoder {
            Encoder::Gfx9(encoder) => _ = encoder.put(token),
            Encoder::Rdna(_) => panic!("{} has no {token:?}", self.generation),
        }
        self
    }

    /// Appends a token to a trace of gfx10 or later.
    #[track_caller]
    pub fn put_rdna(&mut self, token: rdna::Token) -> &mut Self {
        match &mut self.encoder {
            Encoder::Gfx9(_) => panic!("gfx9 has no {token:?}"),
            Encoder::Rdna(encoder) => _ = encoder.put(token),
        }
        self
    }

    /// Appends whichever of the two tokens the generation understands.
    fn put(&mut self, gfx9: gfx9::Token, rdna: rdna::Token) -> &mut Self {
        if self.is_gfx9() { self.put_gfx9(gfx9) } else { self.put_rdna(rdna) }
    }

    fn is_gfx9(&self) -> bool {
        self.generation == Generation::Gfx9
    }

    /// The hardware drops trace data.
    pub fn lose_packets(&mut self) -> &mut Self {
        match self.generation {
            Generation::Gfx9 => self.put_gfx9(gfx9::Token::Misc(gfx9::Misc::PacketLost)),
            Generation::Gfx10 => {
                self.put_rdna(rdna::Token::Misc(rdna::Flags { lost: true, ..Default::default() }))
            }
            // The event takes its time from the next token that has no other effect.
            _ => self.put_rdna(rdna::Token::Lost).put_rdna(rdna::Token::WaveAlloc),
        }
    }

    /// gfx9 restates the clock, as it does every so often. The first call must come at time 0.
    pub fn restate_clock(&mut self) -> &mut Self {
        if !self.is_gfx9() {
            return self;
        }
        assert!(self.has_origin || self.now == 0, "a later first correction shifts the clock");
        // Decoders put the origin one tick after the first timestamp.
        let elapsed = if self.has_origin { self.now } else { -gfx9::TICK };
        self.has_origin = true;
        let timestamp = GFX9_ORIGIN.wrapping_add_signed(elapsed);
        self.put_gfx9(gfx9::Token::Misc(gfx9::Misc::TimeReset));
        self.put_gfx9(gfx9::Token::Time { timestamp })
    }

    /// The bytes that have been neither drained nor finished.
    pub fn buffered_bytes(&self) -> usize {
        match &self.encoder {
            Encoder::Gfx9(encoder) => encoder.bytes.len(),
            Encoder::Rdna(encoder) => encoder.bytes.len(),
        }
    }

    /// Moves the finished bytes to `out`, so that a long trace need not fit in memory.
    pub fn drain_to(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let (bytes, unfinished) = match &mut self.encoder {
            Encoder::Gfx9(encoder) => (&mut encoder.bytes, 0),
            Encoder::Rdna(encoder) => (&mut encoder.bytes, usize::from(encoder.half_byte)),
        };
        out.write_all(bytes.drain(..bytes.len() - unfinished).as_slice())
    }

    /// The trace, or what is left of it after [`Self::drain_to`].
    pub fn finish(&mut self) -> Vec<u8> {
        if self.late_stalls != 0 {
            self.after(1);
        }
        match &self.encoder {
            Encoder::Gfx9(encoder) => encoder.finish(),
            Encoder::Rdna(encoder) => encoder.finish(),
        }
    }
}
