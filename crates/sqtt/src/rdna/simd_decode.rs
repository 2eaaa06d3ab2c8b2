//! The vector path from gfx10 on. It applies the tokens that [`list`](super::list) finds, and
//! leaves to the plain path whatever is rare or depends on single tokens.

use std::ops::Range;

use super::Machine;
use super::format::{Format, Kind};
use super::formats::{FORMATS, SIMD_DECODERS};
use super::list::{Cursor, List, STRETCH_BYTES, opens_cycle, stretch_at};
use super::outline::{Stretches, outline};
use super::reader::{Reader, TimestampValue, advanced, word_at};

use crate::batches::BATCH;
use crate::bits::load;
use crate::output::{Output, RecordScope};
use crate::{Cycle, OtherSimd};

/// No `TIMESTAMP` token is shorter.
const TIMESTAMP_BYTES: usize = 6;

/// The entry points of the vector path for one format.
#[derive(Clone, Copy)]
pub(super) struct SimdDecoder {
    pub decode: unsafe fn(&mut Machine, &[u8], &mut Output<'_>) -> usize,
    pub outline: unsafe fn(&[u8], Range<usize>) -> Stretches,
}

impl SimdDecoder {
    pub const fn of<const FORMAT: usize>() -> Self {
        Self { decode: Machine::simd_decode::<FORMAT>, outline: outline::<FORMAT> }
    }
}

pub(super) fn simd_decoder(format: &Format) -> SimdDecoder {
    let index = FORMATS.iter().position(|other| other.generation == format.generation);
    SIMD_DECODERS[index.unwrap_or_default()]
}

impl Machine {
    /// The bytes that the vector path can take next. That path drops inert tokens and ignores held
    /// ones, so there are none while either could matter.
    #[inline]
    pub(super) fn next_stretch<'t>(
        &self,
        trace: &'t [u8],
        limit: usize,
        out: &mut Output<'_>,
    ) -> Option<&'t [u8]> {
        let Reader { position, after_long_start, .. } = self.reader;
        let samples = if out.prompt { 0 } else { out.scratch.batches.realtime.len() };
        let length = STRETCH_BYTES.min(TIMESTAMP_BYTES * (BATCH - 1).saturating_sub(samples));
        // It stops short of a stretch that has been framed ahead, so as to fall in step with those.
        let framed = out.scratch.ahead.next_start(position).filter(|&start| start > position);
        let stretch = stretch_at(
            trace,
            position,
            length,
            framed.map_or(limit, |start| limit.min(start / 2)),
        )?;
        let head = word_at(stretch, position % 2) as u32;
        let may_release = self.held.is_empty() || opens_cycle(self.format, head);
        (may_release && !after_long_start && !self.loss_unreported).then_some(stretch)
    }

    /// Processes a stretch, and returns the nibble up to which the plain path must go on.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn simd_decode<const FORMAT: usize>(&mut self, stretch: &[u8], out: &mut Output<'_>) -> usize {
        self.release_held(out);
        let start = self.reader.position;
        let mut list = out.scratch.list.take().unwrap_or_else(List::new);
        let listing = match out.scratch.ahead.take(start, start / 2 + stretch.len(), &mut list) {
            Some(listing) => listing,
            None => list.fill::<FORMAT>(stretch, start % 2),
        };
        let mut tokens = list.cursor(listing.count, start as u64 & !1, self.reader.clock);
        while tokens.peek().is_some() {
            let other_simd = &mut out.scratch.batches.other_simd;
            match out.scope {
                RecordScope::Survey => self.apply_fast::<FORMAT, false>(&mut tokens, other_simd),
                _ => self.apply_fast::<FORMAT, true>(&mut tokens, other_simd),
            }
            self.apply_others::<FORMAT>(stretch, &mut tokens, out);
        }
        self.reader.clock = tokens.clock + Cycle::from(listing.end.cycles);
        out.scratch.list = Some(list);
        let (next, plain_until) = listing.nibbles_from(start);
        self.reader.position = next;
        plain_until
    }

    /// Applies tokens up to the first that the fast path refuses. The loop makes no call, so it
    /// keeps its state in registers.
    #[inline(never)]
    fn apply_fast<const FORMAT: usize, const WAVES: bool>(
        &mut self,
        tokens: &mut Cursor<'_>,
        other_simd: &mut Vec<OtherSimd>,
    ) {
        let mut left = *tokens;
        while self.try_route::<WAVES>(FORMATS[FORMAT], &mut left, other_simd) {}
        *tokens = left;
    }

    /// Applies one token, and then any up to the next instruction token.
    #[inline(never)]
    fn apply_others<const FORMAT: usize>(
        &mut self,
        stretch: &[u8],
        tokens: &mut Cursor<'_>,
        out: &mut Output<'_>,
    ) {
        let (format, mut left, mut is_first) = (FORMATS[FORMAT], *tokens, true);
        while let Some((head, mut at)) = left.peek() {
            let position = (at.nibble - left.nibble) as usize;
            if format.shuffles.is(Kind::Reg, head) {
                self.register(format, short_word_at(stretch, position), at, out);
            } else if format.shuffles.is(Kind::Timestamp, head) {
                match TimestampValue::read(format, short_word_at(stretch, position).into()) {
                    TimestampValue::Time { cycles, .. } => {
                        left.clock += advanced(at.time, cycles) - at.time
                    }
                    TimestampValue::Realtime(value) => {
                        self.sample_realtime(format, at.time, value, out)
                    }
                    TimestampValue::Nothing => {}
                }
            } else {
                let row = format.row(head);
                if !is_first && row.kind.concerns_an_instruction() {
                    break;
                }
                let unlisted =
                    Cycle::from(row.delta(head)) - Cycle::from(format.shuffles.step(head).delta);
                left.clock += unlisted;
                at.time += unlisted;
                match row.kind {
                    Kind::Misc => self.misc(format, head, at, out),
                    kind => self.route(kind, word_at(stretch, position), at, out),
                }
            }
            left.advance();
            is_first = false;
        }
        *tokens = left;
    }
}

/// The 64 bits from a nibble on. It is quicker than a shift of 128 bits.
#[inline(always)]
fn short_word_at(stretch: &[u8], position: usize) -> u64 {
    let (bytes, shift) = (load(stretch, position / 2), 4 * (position % 2));
    bytes as u64 >> shift | ((bytes >> 8) as u64) << (8 - shift)
}
